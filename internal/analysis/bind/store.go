package bind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// A store is what a user's database holds now.
type store struct {
	tables map[string]*storedTable
	// unreadable says why that is not known.
	unreadable string
}

type storedTable struct {
	columns []dag.Column
	// comments has the table's under "", and each column's under its name in lower case.
	comments map[string]string
	// query is set for a view that takes its columns' names from it.
	query     string
	isBinding bool
}

const storedTables = `
SELECT schema_name, table_name, name, type, comment, sql FROM (
	SELECT database_name, schema_name, table_name, column_index AS place, column_name AS name, data_type AS type, comment, NULL AS sql FROM duckdb_columns() WHERE NOT internal
	UNION ALL SELECT database_name, schema_name, table_name, 0, NULL, NULL, comment, NULL FROM duckdb_tables()
	UNION ALL SELECT database_name, schema_name, view_name, 0, NULL, NULL, comment, sql FROM duckdb_views() WHERE NOT internal
) WHERE database_name = current_database() ORDER BY place`

// stored looks at the user's database, once, if that needs no waiting and no credentials.
func (d *scratch) stored(ctx context.Context) *store {
	if d.store != nil {
		return d.store
	}
	d.store = &store{tables: map[string]*storedTable{}, unreadable: d.unusable}
	if d.files == nil && !d.isInMemory && d.unusable == "" {
		d.store.unreadable = fmt.Sprintf("the database of %s is remote", d.connID)
	}
	found := false
	for _, file := range slices.Backward(d.files) {
		tables := map[string]*storedTable{}
		found = d.glance(ctx, file, storedTables, func(row []string) { d.noteStored(tables, row) }) || found
		maps.Copy(d.store.tables, tables)
	}
	// With no default database, the project is new.
	if !found && d.files != nil && d.connID != db.DefaultConnID {
		d.store.unreadable = fmt.Sprintf("the database of %s is not on this machine", d.connID)
	}
	return d.store
}

// glance runs a query on one of the user's files, and reports whether that exists.
func (d *scratch) glance(ctx context.Context, file, query string, take eachRow) bool {
	err := d.manager.Glance(ctx, file, query, take)
	if errors.Is(err, database.ErrNoDatabase) {
		return false
	} else if err != nil {
		d.store.unreadable = fmt.Sprintf("the database of %s cannot be read now: %s", d.connID, firstLine(err))
	}
	return true
}

func (d *scratch) noteStored(tables map[string]*storedTable, row []string) {
	name, column, kind, comment, sql := dotted(d.localName(sqltext.Name{row[0], row[1]})), row[2], row[3], row[4], row[5]
	t := tables[name]
	if t == nil {
		t = &storedTable{comments: map[string]string{}}
		tables[name] = t
	}
	if comment != "" && comment != database.ProvisionalNote {
		t.comments[strings.ToLower(column)] = comment
	}
	if column != "" {
		t.columns = append(t.columns, dag.Column{Name: column, Type: kind})
	}
	tokens := sqltext.Significant(sql)
	if as := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is("(", "AS") }); as >= 0 && tokens[as].Is("AS") {
		t.query = strings.TrimRight(sql[tokens.At(as+1).Offset:], "; \n")
	}
}

// Stored gives a table's columns as they are now, if they can be had, and its
// comments: its own under "", and each column's under its name in lower case.
func (b *Binder) Stored(ctx context.Context, named Table) (columns []dag.Column, comments map[string]string) {
	if t := b.database(ctx, db.Request{ConnID: named.ConnID}).stored(ctx).tables[named.Name]; t != nil {
		return t.columns, t.comments
	}
	return nil, nil
}

// A routine is a macro, a type or a sequence, which a script or the database defines.
type routine struct {
	name                sqltext.Name
	sql                 string
	isGathering, isMade bool
}

// A stored macro's defaults cannot be had, so it gets none, and errors in its use are not certain.
const storedRoutines = `
SELECT schema_name, function_name, 'MACRO', '(' || array_to_string(list_transform(parameters, lambda p: '"' || replace(p, '"', '""') || '"'), ', ') || ') AS '
	|| CASE WHEN function_type = 'table_macro' THEN 'TABLE ' ELSE '' END || macro_definition
FROM duckdb_functions() WHERE NOT internal AND macro_definition IS NOT NULL
UNION ALL SELECT schema_name, type_name, 'TYPE', ' AS ' || CASE WHEN logical_type = 'ENUM' THEN 'VARCHAR' ELSE logical_type END FROM duckdb_types() WHERE NOT internal
UNION ALL SELECT schema_name, sequence_name, 'SEQUENCE', '' FROM duckdb_sequences()`

// learnRoutines finds the project's routines, and reports whether that has taught it any.
// That is slow, so it waits until some query fails.
func (d *scratch) learnRoutines(ctx context.Context, own *boundDAG) bool {
	if d.routines != nil {
		return false
	}
	d.routines = map[string]*routine{}
	for _, file := range slices.Backward(d.files) {
		if d.stored(ctx).unreadable == "" {
			d.glance(ctx, file, storedRoutines, func(row []string) {
				name := d.localName(sqltext.Name{row[0], row[1]})
				d.routines[strings.ToLower(row[1])] = &routine{name: name, sql: "CREATE " + row[2] + " " + name.String() + row[3]}
			})
		}
	}
	for _, other := range append(slices.Clip(own.binder.others(ctx)), own) {
		for _, s := range other.steps {
			if script := s.Script.String(); script != "" && own.binder.database(ctx, s.Requests()[0]) == d {
				d.noteRoutines(script)
			}
		}
	}
	return len(d.routines) > 0
}

func (d *scratch) noteRoutines(script string) {
	for _, statement := range sqlparse.Parse(sqltext.DuckDB, script) {
		tokens := statement.Tokens
		at := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return !t.Is("CREATE", "OR", "REPLACE", "TEMP", "TEMPORARY") })
		if statement.Verb != "CREATE" || !tokens.At(at).Is("MACRO", "FUNCTION", "TYPE", "SEQUENCE") {
			continue
		}
		start := at + 1
		if tokens.At(start).Is("IF") {
			start += 3
		}
		if name, _ := tokens.NameAt(start); name != nil {
			sql := statement.Text
			if tokens.At(at).Is("TYPE") && tokens.Has("SELECT", "FROM") { // Its labels come from a query, which is not to be run.
				sql = "CREATE TYPE " + name.String() + " AS VARCHAR"
			}
			d.routines[strings.ToLower(name.Last())] = &routine{name: d.localName(name), sql: sql}
		}
	}
}

// routinesIn lists the routines that a statement may use.
func (d *scratch) routinesIn(tokens sqltext.Tokens) (found []*routine) {
	if len(d.routines) == 0 {
		return nil
	}
	for _, token := range tokens {
		if token.IsName() || token.IsString() {
			if r := d.routines[strings.ToLower(token.Unquoted())]; r != nil && !slices.Contains(found, r) {
				found = append(found, r)
			}
		}
	}
	return found
}
