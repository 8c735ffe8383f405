package extract

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/mysql"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A reader is one connection to the source.
type reader interface {
	// texts runs a statement, and returns its rows as text, in which NULL is empty.
	texts(ctx context.Context, statement string) ([][]string, error)
	unload(ctx context.Context, query string, columns []dag.Column, send func(*database.Batch) error) error
	Close() error
}

// A source is a database to copy from, and what differs in each kind.
type source interface {
	reader
	// catalog is a query for each table's schema and name, whether the name
	// alone finds it (1 or 0), and whether it is a view (likewise).
	catalog() string
	// keyQuery is a query for the columns of a table's primary key.
	keyQuery(table sqltext.Name) string
	// begin starts the snapshot that all later reads see.
	begin(ctx context.Context) error
	columnNames(ctx context.Context, table sqltext.Name) ([]string, error)
	// describe returns the types of some columns in the rows of from, and SQL for each.
	describe(ctx context.Context, table sqltext.Name, names []string, from string) ([]dag.Column, []string, error)
	// since returns a condition for a quoted column's values from a time on.
	since(column string, moment time.Time) string
}

// A splitter is a source that several connections can read in one snapshot.
type splitter interface {
	// split returns conditions that share out a table's rows, or none if it is small.
	split(ctx context.Context, table sqltext.Name) ([]string, error)
	// join returns another reader in the snapshot, and a function that gives it back.
	join(ctx context.Context) (_ reader, release func(), _ error)
}

// open connects to a request's source.
func (r *Request) open(ctx context.Context, sameDatabase bool) (source, error) {
	request := db.Request{ConnID: r.From.ID, Notify: r.Into.Notify}
	_, isFile := r.Databases.FileOf(ctx, request)
	switch {
	case r.From.Type == "mysql":
		return openMySQL(ctx, func(ctx context.Context) (*mysql.Conn, error) {
			conn, err := mysql.Connect(ctx, r.From)
			if err != nil {
				return nil, fmt.Errorf("connection %s: %w", r.From.ID, err)
			}
			conn.NullZeroDates = r.NullZeroDates
			return conn, nil
		})
	case r.From.Type == "sqlite" && sameDatabase:
		return nil, fmt.Errorf("connection %s is the destination too, and SQLite cannot write a file that is being read; use transform", r.From.ID)
	case r.From.Type == "duckdb" && !sameDatabase && isFile:
		request.HookParams = new(dag.Object).Set("read_only", true)
	}
	conn, err := r.Databases.ConnectToRead(ctx, request)
	if err != nil {
		return nil, err
	}
	switch conn.Syntax() {
	case sqltext.PostgreSQL:
		request.Notify = nil
		return &postgresSource{driverSource: driverSource{conn}, connect: func(ctx context.Context) (*db.Conn, error) {
			return r.Databases.ConnectToRead(ctx, request)
		}}, nil
	case sqltext.SQLite:
		return sqliteSource{driverSource{conn}}, nil
	default:
		return duckDBSource{driverSource{conn}}, nil
	}
}

// A driverSource is the part of a source that any database.Driver serves.
type driverSource struct{ *db.Conn }

func (s driverSource) texts(ctx context.Context, statement string) ([][]string, error) {
	values, err := s.Fetch(ctx, statement)
	rows := make([][]string, len(values))
	for i, row := range values {
		rows[i] = make([]string, len(row))
		for j, value := range row {
			if value != nil {
				rows[i][j] = sqlbuild.PlainText(value)
			}
		}
	}
	return rows, err
}

func (s driverSource) unload(ctx context.Context, query string, columns []dag.Column, send func(*database.Batch) error) error {
	return s.Unload(ctx, query, nil, columns, send)
}

func (s driverSource) columnNames(ctx context.Context, table sqltext.Name) ([]string, error) {
	columns, err := s.Columns(ctx, table)
	return namesOf(db.PlainColumns(columns)), err
}

func (s driverSource) describe(ctx context.Context, _ sqltext.Name, names []string, from string) ([]dag.Column, []string, error) {
	quoted := quoteAll(names)
	columns, err := s.Describe(ctx, selectFrom(quoted, from), nil)
	return columns, quoted, err
}

// since leaves the time untyped, for the database to read as the column's type.
func (driverSource) since(column string, moment time.Time) string {
	return column + " >= " + sqltext.Quote(sqlbuild.FormatTime(moment, zoned))
}

func selectFrom(expressions []string, from string) string {
	return "SELECT " + strings.Join(expressions, ", ") + " FROM " + from
}

func quoteAll(names []string) []string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sqltext.QuoteName(name)
	}
	return quoted
}

func namesOf(columns []dag.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// execAll runs statements until one fails.
func execAll(ctx context.Context, on reader, statements ...string) error {
	for _, statement := range statements {
		if _, err := on.texts(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// firstColumn runs a query, and returns the first value of each row.
func firstColumn(ctx context.Context, on reader, query string) ([]string, error) {
	rows, err := on.texts(ctx, query)
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[0]
	}
	return values, err
}

type duckDBSource struct{ driverSource }

func (duckDBSource) catalog() string {
	return `SELECT table_schema, table_name, (table_schema = current_schema())::INT, (table_type = 'VIEW')::INT
		FROM information_schema.tables WHERE table_catalog = current_database() ORDER BY 1, 2`
}

func (duckDBSource) keyQuery(table sqltext.Name) string {
	return fmt.Sprintf(`SELECT unnest(constraint_column_names) FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY'
		AND database_name = current_database() AND schema_name = %s AND table_name = %s`, sqltext.Quote(table[0]), sqltext.Quote(table[1]))
}

func (s duckDBSource) begin(ctx context.Context) error {
	return s.Exec(ctx, "BEGIN TRANSACTION READ ONLY")
}

type sqliteSource struct{ driverSource }

func (sqliteSource) catalog() string {
	return `SELECT 'main', name, 1, type = 'view' FROM pragma_table_list
		WHERE schema = 'main' AND type <> 'shadow' AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name`
}

func (sqliteSource) keyQuery(table sqltext.Name) string {
	return "SELECT name FROM pragma_table_info(" + sqltext.Quote(table.Last()) + ") WHERE pk > 0 ORDER BY pk"
}

// begin uses a savepoint, as the driver's BEGIN takes the lock for writing.
func (s sqliteSource) begin(ctx context.Context) error { return s.Exec(ctx, "SAVEPOINT snapshot") }

// since compares moments, however the text spells them. The comparison of days
// is for an index, and allows for any time zone.
func (sqliteSource) since(column string, moment time.Time) string {
	return fmt.Sprintf("%s >= '%s' AND (julianday(%[1]s) < julianday('%[3]s')) IS NOT TRUE",
		column, moment.UTC().AddDate(0, 0, -1).Format(time.DateOnly), sqlbuild.FormatTime(moment.UTC().Add(-time.Millisecond), "TIMESTAMP"))
}
