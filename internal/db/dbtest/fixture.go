// Package dbtest is the test suite that every database driver must pass.
package dbtest

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// Run tests a driver on an empty database, given the JSON of a connection to it.
func Run(t *testing.T, driver database.Driver, connectionJSON string) {
	described, err := dag.ParseJSON([]byte(connectionJSON))
	if err != nil {
		t.Fatal(err)
	}
	kind, _ := described.(*dag.Object).Get("conn_type")
	drivers := map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: t.TempDir()})}
	drivers[kind.(string)] = driver
	connections := connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		"AIRFLOW_CONN_TESTED=" + connectionJSON,
		`AIRFLOW_CONN_MEMORY={"conn_type": "duckdb"}`,
	}))
	for name, test := range map[string]func(fixture){
		"modes": modes, "new tables": newTables, "changing columns": changingColumns, "indexes": indexes,
		"writers at once": writersAtOnce, "repeats": repeats, "verify": verify, "rows from Go": rowsFromGo,
		"parameters": parameters, "values": values, "unions": unions, "round trip": roundTrip, "temporary tables": temporaryTables,
	} {
		t.Run(name, func(t *testing.T) {
			test(fixture{t, db.NewManager(connections, drivers), db.NewManager(connections, drivers), t.TempDir()})
		})
	}
	if err := db.NewManager(connections, drivers).Close(); err != nil {
		t.Error(err)
	}
}

// The connections of a fixture.
const (
	tested = "tested"
	memory = "memory"
)

type fixture struct {
	*testing.T
	// stranger shares no locks or memories with manager, as if it were another process's.
	manager, stranger *db.Manager
	scratch           string
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Error(err)
	}
}

// fails checks that an error holds some text, or with none that there is no error.
func (f fixture) fails(err error, want string) {
	f.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		f.Errorf("error is %v, want %q", err, want)
	}
}

func (f fixture) in(connID string, work func(*db.Session) error) error {
	session, err := f.manager.Open(f.Context(), db.Request{ConnID: connID, Scratch: f.scratch})
	if err != nil {
		return err
	}
	return errors.Join(work(session), session.Close())
}

// execute returns a script's rows as JSON lists.
func (f fixture) execute(connID string, script sqlbuild.Script) (text string, err error) {
	err = f.in(connID, func(session *db.Session) error {
		rows, err := session.Execute(f.Context(), script)
		if err == nil {
			text = show(rows)
		}
		return err
	})
	return text, err
}

func show(rows *dag.Rows) string {
	var text []byte
	for _, row := range rows.Values {
		text = dag.AppendJSON(text, row)
	}
	return string(text)
}

func (f fixture) gives(want, format string, args ...any) {
	f.Helper()
	if got, err := f.execute(tested, sqlbuild.Script{SQL: sqlbuild.Format(format, args...)}); got != want || err != nil {
		f.Errorf("%s\n got %s, %v\nwant %s", format, got, err, want)
	}
}

func (f fixture) write(connID string, write tablewrite.Write) (table dag.Table, err error) {
	err = f.in(connID, func(session *db.Session) error {
		table, err = tablewrite.Run(f.Context(), session, write)
		return err
	})
	return table, err
}

// load does a write whose query runs on DuckDB, as that of a load task does.
func (f fixture) load(write tablewrite.Write) (table dag.Table, err error) {
	err = f.in(tested, func(session *db.Session) error {
		if write.On, err = session.DuckDBSession(f.Context()); err == nil {
			table, err = tablewrite.Run(f.Context(), session, write)
		}
		return err
	})
	return table, err
}

// eachWay runs a test with queries on the database itself, and then on DuckDB.
func (f fixture) eachWay(test func(f fixture, way string, write func(tablewrite.Write) (dag.Table, error))) {
	test(f, "local", func(write tablewrite.Write) (dag.Table, error) { return f.write(tested, write) })
	test(f, "streamed", f.load)
}

func (f fixture) together(count int, work func(int) error) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { f.ok(work(i)) })
	}
	group.Wait()
}
