package bind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
)

// A scratch stands for one of the user's databases. It is a DuckDB in memory,
// which is given empty tables as queries need them.
type scratch struct {
	manager *db.Manager
	connID  string
	number  int
	// unusable says why nothing can be bound for this database.
	unusable string
	// files has the database's file, if it is one, and then any that an environment reads through to.
	files []string
	// catalog is its name in SQL.
	catalog    string
	isInMemory bool
	// isCustom says that the connection has extensions or settings, which the scratch lacks.
	isCustom bool

	// conn is nil until a query needs it.
	conn database.Conn
	// present has the columns of the tables that are in it now.
	present  map[string][]dag.Column
	schemas  map[string]bool
	store    *store
	routines map[string]*routine
}

// database gives the scratch for a request. Connections to one file share one.
func (b *Binder) database(ctx context.Context, request db.Request) *scratch {
	key := request.ConnID
	if request.HookParams.Len() > 0 {
		key += string(dag.AppendJSON(nil, request.HookParams))
	}
	if known := b.databases[key]; known != nil && request.Connection == nil {
		return known
	}
	d := &scratch{manager: b.Databases, connID: request.ConnID, number: len(b.located), catalog: "memory", present: map[string][]dag.Column{}, schemas: map[string]bool{}}
	session, err := b.Databases.Open(ctx, request) // It never connects, so has nothing to close.
	file, isFile := b.Databases.FileOf(ctx, request)
	location := "connection " + key
	switch {
	case err != nil:
		d.unusable = fmt.Sprintf("the connection %s is not defined here, or is not valid", request.ConnID)
	case session.Syntax() != sqltext.DuckDB:
		d.unusable = fmt.Sprintf("the connection %s is not DuckDB", request.ConnID)
	case isFile:
		d.files, location = []string{file.Path}, file.Path
		if behind := b.Databases.FileBehind(ctx, request.ConnID); behind != "" && behind != file.Path {
			d.files = append(d.files, behind)
		}
		d.catalog, _, _ = strings.Cut(strings.TrimLeft(filepath.Base(file.Path), "."), ".")
	default:
		d.isInMemory = session.InMemory()
	}
	if b.located[location] == nil {
		b.located[location] = d
	}
	d = b.located[location]
	conn, _ := b.Connections.Get(ctx, request.ConnID) // Any error has made it unusable.
	for _, name := range slices.Concat(conn.Extra.Keys(), request.HookParams.Keys()) {
		d.isCustom = d.isCustom || name == "extensions" || name == "settings"
	}
	b.databases[key] = d
	return d
}

// localName leaves out the database's own name, and the main schema.
func (d *scratch) localName(name sqltext.Name) sqltext.Name {
	if len(name) > 1 && d.unusable == "" && strings.EqualFold(name[0], d.catalog) {
		name = name[1:]
	}
	if len(name) == 2 && strings.EqualFold(name[0], "main") {
		name = name[1:]
	}
	return name
}

// nameOf gives the one spelling of a table's name.
func (d *scratch) nameOf(text string) string {
	name, err := sqltext.ParseName(text)
	if err != nil {
		return strings.ToLower(text)
	}
	return dotted(d.localName(name))
}

func dotted(name sqltext.Name) string { return strings.ToLower(strings.Join(name, ".")) }

func (d *scratch) connect(ctx context.Context) error {
	if d.conn != nil {
		return nil
	}
	// With no storage client and no extensions to load, it cannot reach the network.
	options := new(dag.Object).Set("database", database.InMemory).Set("autoload_extensions", false).
		Set("threads", "1").Set("memory_limit", "1GB").Set("temp_directory", db.SpillDir())
	source, err := duckdb.NewDriver(duckdb.Options{Home: os.TempDir()}).Resolve(connection.Connection{Type: "duckdb"}, options)
	if err != nil {
		return err
	}
	if d.conn, err = source.Connect(ctx, database.Access{}); err != nil {
		return err
	}
	setup := "PRAGMA disable_optimizer" // No query of the user's is run.
	if name := sqltext.QuoteName(d.catalog); !slices.Contains([]string{"memory", "main", "temp", "system"}, strings.ToLower(d.catalog)) {
		setup += "; ATTACH ':memory:' AS " + name + "; USE " + name + "; DETACH memory"
	}
	return d.exec(ctx, setup)
}

func (d *scratch) close() error {
	if d.conn == nil {
		return nil
	}
	return d.conn.Close()
}

func (d *scratch) exec(ctx context.Context, text string) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	return d.conn.Run(ctx, text, nil, nil)
}

// value gives the text that a query of one value gives.
func (d *scratch) value(ctx context.Context, text string) (value string, err error) {
	err = d.conn.Run(ctx, text, nil, eachRow(func(row []string) { value = row[0] }))
	return value, err
}

// eachRow is a sink that gets rows as text, with NULL as empty text.
type eachRow func(row []string)

func (eachRow) Columns([]dag.Column) error { return nil }

func (take eachRow) Row(values []any) error {
	row := make([]string, len(values))
	for i, value := range values {
		row[i], _ = value.(string)
	}
	take(row)
	return nil
}

// provide gives the scratch just these versions of some tables, and then the routines.
func (d *scratch) provide(ctx context.Context, inputs []input, routines []*routine) error {
	if err := d.connect(ctx); err != nil {
		return err
	}
	for _, in := range inputs {
		key := dotted(in.name)
		if len(in.name) > 2 {
			return errors.New("it reads another database")
		} else if slices.Equal(d.present[key], in.columns) {
			continue
		}
		text := "DROP TABLE " + in.name.String()
		if in.columns != nil {
			columns := make([]string, len(in.columns))
			for i, column := range in.columns {
				columns[i] = sqltext.QuoteName(column.Name) + " " + column.Type
			}
			text = d.makeSchema(in.name) + "CREATE OR REPLACE TABLE " + in.name.String() + " (" + strings.Join(columns, ", ") + ")"
		}
		if err := d.exec(ctx, text); err != nil {
			return err
		}
		d.present[key] = in.columns
	}
	for _, r := range routines {
		if !r.isMade {
			if err := d.exec(ctx, d.makeSchema(r.name)+r.sql); err != nil {
				return err
			}
			r.isMade = true
		}
	}
	return nil
}

// makeSchema gives the statement that makes a name's schema, the first time.
func (d *scratch) makeSchema(name sqltext.Name) string {
	if len(name) != 2 || d.schemas[dotted(name[:1])] {
		return ""
	}
	d.schemas[dotted(name[:1])] = true
	return "CREATE SCHEMA IF NOT EXISTS " + name[:1].String() + "; "
}

// describe binds a query, and gives the columns of a table made from it. Nothing of it runs.
func (d *scratch) describe(ctx context.Context, query string, args []any) (columns []dag.Column, _ error) {
	err := d.conn.Run(ctx, "DESCRIBE FROM ("+query+"\n)", args, eachRow(func(row []string) {
		columns = append(columns, dag.Column{Name: row[0], Type: strings.ReplaceAll(row[1], `"NULL"`, "INTEGER")})
	}))
	return columns, err
}

// columnsOf gives the columns that a definition, such as (id INTEGER), makes.
func (d *scratch) columnsOf(ctx context.Context, definition string) ([]dag.Column, error) {
	if err := d.exec(ctx, "CREATE OR REPLACE TEMP TABLE _pintail_defined "+definition); err != nil {
		return nil, err
	}
	return d.describe(ctx, "FROM _pintail_defined", nil)
}
