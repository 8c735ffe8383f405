package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A Listed is a table or view, with its columns' types as its database spells them.
type Listed struct {
	// Name has only the parts that a query on the same connection needs.
	Name    sqltext.Name
	Columns []dag.Column
}

// catalogQuery gives each column's database, schema, table, name and type. A
// database or schema is empty where a query may leave it out.
func catalogQuery(syntax sqltext.Syntax) string {
	switch syntax {
	case sqltext.SQLite:
		// Asking for the columns of a view that is broken would fail the whole list.
		return `SELECT '', '', t.name, coalesce(c.name, ''), coalesce(c.type, '')
			FROM pragma_table_list t LEFT JOIN pragma_table_xinfo(CASE WHEN t.ncol > 0 THEN t.name END) c ON c.hidden <> 1
			WHERE t.schema = 'main' AND t.type <> 'shadow' AND substr(t.name, 1, 7) <> 'sqlite_' ORDER BY t.name, c.cid`
	case sqltext.PostgreSQL:
		return `SELECT '', CASE WHEN n.nspname = current_schema() AND pg_table_is_visible(t.oid) THEN '' ELSE n.nspname::text END,
				t.relname::text, c.attname::text, format_type(c.atttypid, c.atttypmod)
			FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
			WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT t.relispartition AND c.attnum > 0 AND NOT c.attisdropped
				AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
				AND has_column_privilege(t.oid, c.attnum, 'SELECT')
			ORDER BY 2, 3, c.attnum`
	}
	// DuckDB finds schema.table ambiguous if a database has the schema's name.
	return `SELECT CASE WHEN database_name = current_database() AND (schema_name = current_schema()
					OR lower(schema_name) NOT IN (SELECT lower(database_name) FROM duckdb_databases())) THEN '' ELSE database_name END,
			CASE WHEN database_name = current_database() AND schema_name = current_schema() THEN '' ELSE schema_name END,
			table_name, column_name, data_type
		FROM duckdb_columns() WHERE NOT internal ORDER BY 1, 2, 3, column_index`
}

var errEnoughTables = errors.New("enough tables")

// Catalog lists up to limit of a connection's tables and views, and reports
// whether there are more. It takes no lock, does not wait long for one, and
// makes no database.
func (m *Manager) Catalog(ctx context.Context, connID string, limit int) (tables []Listed, more bool, err error) {
	if remote, err := m.remote(ctx, Request{ConnID: connID}); err != nil {
		return nil, false, err
	} else if remote != nil {
		return remote.Catalog(ctx, connID, limit)
	}
	s, err := m.Open(ctx, Request{ConnID: connID})
	if err != nil {
		return nil, false, err
	}
	list := &lister{limit: limit}
	if err = s.connectOrGiveUp(ctx, database.Access{Inspect: true}); err == nil {
		err = s.conn.Run(ctx, catalogQuery(s.Syntax()), nil, list)
	}
	if more = errors.Is(err, errEnoughTables); more || errors.Is(err, database.ErrNoDatabase) {
		err = nil
	}
	return list.tables, more, errors.Join(err, s.Close())
}

// A lister gathers the rows of catalogQuery into tables.
type lister struct {
	limit  int
	tables []Listed
}

func (*lister) Columns([]dag.Column) error { return nil }

func (l *lister) Row(values []any) error {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	name := sqltext.Name(slices.DeleteFunc(texts[:3], func(part string) bool { return part == "" }))
	if len(name) == 0 || slices.ContainsFunc(name, isOurs) {
		return nil
	}
	if len(l.tables) == 0 || !slices.Equal(l.tables[len(l.tables)-1].Name, name) {
		if len(l.tables) == l.limit {
			return errEnoughTables
		}
		l.tables = append(l.tables, Listed{Name: name})
	}
	if table := &l.tables[len(l.tables)-1]; texts[3] != "" {
		table.Columns = append(table.Columns, dag.Column{Name: texts[3], Type: texts[4]})
	}
	return nil
}

// isOurs tells the tables and schemas in which Pintail keeps its own records.
func isOurs(name string) bool { return strings.HasPrefix(name, "_pintail") }
