package sqldest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
	duckdriver "github.com/pintail-data/pintail/internal/db/duckdb"
	postgresdriver "github.com/pintail-data/pintail/internal/db/postgres"
	sqlitedriver "github.com/pintail-data/pintail/internal/db/sqlite"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

type fixture struct {
	testing.TB
	*destination
	hub    *db.Manager
	masker *secret.Masker
}

func open(t testing.TB, e engine, connectionString string) fixture {
	masker := new(secret.Masker)
	connections := connection.NewResolver(masker)
	hub := db.NewManager(connections, map[string]database.Driver{
		"duckdb": duckdriver.NewDriver(duckdriver.Options{Home: t.TempDir()}), "sqlite": sqlitedriver.NewDriver(), "postgres": postgresdriver.NewDriver(),
	})
	opened, err := Open(t.Context(), Host{Databases: hub}, string(e), new(dag.Object).Set("connection_string", connectionString))
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{t, opened.(*destination), hub, masker}
	t.Cleanup(func() { f.ok(opened.Close(t.Context())); f.ok(hub.Close()) })
	return f
}

func newFile(t testing.TB) string { return filepath.Join(t.TempDir(), "synced.db") }

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) try(messages ...plugin.Message) error {
	return f.Write(f.Context(), slices.Values(messages))
}

func (f fixture) write(messages ...plugin.Message) { f.Helper(); f.ok(f.try(messages...)) }

// query gives rows as "a b; c d".
func (f fixture) query(statement string) string {
	f.Helper()
	var lines []string
	f.ok(f.transact(f.Context(), []string{"any"}, func(db *db.Conn) error {
		rows, err := db.Fetch(f.Context(), statement)
		for _, row := range rows {
			lines = append(lines, strings.TrimSpace(fmt.Sprintln(row...)))
		}
		return err
	}))
	return strings.Join(lines, "; ")
}

func (f fixture) expect(statement, want string) {
	f.Helper()
	if got := f.query(statement); got != want {
		f.Errorf("%s\ngives %s\nwant  %s", statement, got, want)
	}
}

func (f fixture) insert(schema *arrow.Schema, rows string) plugin.Insert {
	f.Helper()
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	f.ok(err)
	return plugin.Insert{Record: record}
}

// field makes a column. A mark is key, unique, required or an extension's name.
func field(name string, kind arrow.DataType, marks ...string) arrow.Field {
	metadata := map[string]string{}
	for _, mark := range marks {
		switch mark {
		case "key":
			metadata[plugin.PrimaryKeyKey] = "true"
		case "unique":
			metadata[plugin.UniqueKey] = "true"
		case "required":
		default:
			metadata[ipc.ExtensionTypeKeyName] = mark
		}
	}
	return arrow.Field{Name: name, Type: kind, Nullable: !slices.Contains(marks, "required"), Metadata: arrow.MetadataFrom(metadata)}
}

func text(name string, marks ...string) arrow.Field {
	return field(name, arrow.BinaryTypes.String, marks...)
}

func number(name string, marks ...string) arrow.Field {
	return field(name, arrow.PrimitiveTypes.Int64, marks...)
}

func uuid(name string, marks ...string) arrow.Field {
	return field(name, &arrow.FixedSizeBinaryType{ByteWidth: 16}, append(marks, "uuid")...)
}

func syncTime() arrow.Field { return field(plugin.SyncTimeColumn, arrow.FixedWidthTypes.Timestamp_us) }

func schemaOf(table string, fields ...arrow.Field) *arrow.Schema {
	metadata := arrow.MetadataFrom(map[string]string{plugin.TableNameKey: table})
	return arrow.NewSchema(fields, &metadata)
}
