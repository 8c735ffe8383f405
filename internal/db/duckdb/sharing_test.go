package duckdb_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func TestRacingScriptsAllGetThrough(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", "CREATE TABLE n AS SELECT 0 AS n; CREATE TABLE days (day INT)"))
	f.together(40, func(i int) error {
		return errors.Join(
			f.try("a", "UPDATE n SET n = n + 1"),
			f.try("a", "DELETE FROM days WHERE day = 1; INSERT INTO main.days VALUES (1)"),
			f.try("a", "CREATE OR REPLACE MACRO m() AS {}", i),
			f.try("a", `CREATE SCHEMA IF NOT EXISTS s; CREATE TABLE IF NOT EXISTS s.u (k INT PRIMARY KEY, n INT);
				INSERT INTO s.u VALUES (1, 1) ON CONFLICT DO UPDATE SET n = n + 1`))
	})
	f.gives(`[{"n":40,"day":1,"u":40}]`, "a", "SELECT n.n, day, u.n AS u FROM n, days, s.u")
}

func TestOneFileHoweverItIsReached(t *testing.T) {
	f := setUp(t)
	f.ok(os.Symlink("data/a.duckdb", "link.duckdb"))
	f.ok(f.try("link", "CREATE TABLE t (n INT)"))
	f.together(16, func(i int) error {
		switch i % 4 {
		case 0:
			return f.try("link", "INSERT INTO t VALUES (1)")
		case 1:
			return f.try("b", "ATTACH 'link.duckdb' AS other; INSERT INTO other.t VALUES (1); DETACH other")
		case 2:
			return f.try("memory", "ATTACH 'data/a.duckdb' AS other; INSERT INTO other.t VALUES (1)")
		}
		_, err := f.write("a", "t", database.Append, fmt.Sprint(i), "SELECT 1 AS n")
		return err
	})
	f.gives(`[{"n":16}]`, "a", "SELECT count(*) AS n FROM t")
	f.fails(f.try("a", "ATTACH 'link.duckdb' AS again"), "database")
}

func TestTasksLeaveNothingBehind(t *testing.T) {
	f := setUp(t)
	f.together(4, func(int) error {
		return errors.Join(f.try("a", "CREATE TEMP TABLE t (n INT)"), f.try("a", "ATTACH ':memory:' AS x; SET default_order = 'desc'"))
	})
	f.gives(`[{"n":0},{"n":1}]`, "a", "FROM range(2) t(n) ORDER BY n")
	f.together(6, func(i int) error {
		settings := new(dag.Object).Set("search_path", "main").Set("TimeZone", "Asia/Tokyo")
		session := f.open(db.Request{ConnID: "a", HookParams: new(dag.Object).Set("threads", int64(i+1)).Set("settings", settings)})
		rows, err := session.Query(t.Context(), sqlbuild.Text("SELECT current_setting('threads') || current_setting('TimeZone')"))
		if err == nil && rows.Values[0][0] != fmt.Sprint(i+1, "Asia/Tokyo") {
			t.Errorf("task %d has %v", i, rows.Values)
		}
		return errors.Join(err, session.Close())
	})
}

func TestWaitsForAnotherProcess(t *testing.T) {
	f := setUp(t)
	holder := f.start("CREATE TABLE t AS SELECT 1 AS n; SELECT size FROM read_blob('data/a.duckdb') WHERE md5(content) <> ''")
	f.ok(holder.ran())
	named := fmt.Sprintf("duckdb.test (PID %d)", holder.Process.Pid)
	_, err := f.manager.Preview(t.Context(), dag.Table{ConnID: "a", Name: "t"}, 1)
	f.fails(err, named)

	ctx, cancel := context.WithCancel(t.Context())
	session := f.open(db.Request{ConnID: "a", Notify: func(string) { cancel() }})
	_, err = session.Query(ctx, sqlbuild.Text("FROM t"))
	f.fails(errors.Join(err, session.Close()), "canceled")

	notices := 0
	session = f.open(db.Request{ConnID: "a", Notify: func(message string) {
		f.fails(errors.New(message), named)
		notices++
		f.ok(holder.Process.Kill())
	}})
	rows, err := session.Query(t.Context(), sqlbuild.Text("FROM t"))
	if err = errors.Join(err, session.Close()); err != nil || len(rows.Values) != 1 || notices != 1 {
		t.Errorf("got %v, %v after %d notices", rows, err, notices)
	}
	f.fails(holder.Wait(), "killed")
}

func TestReadingTheFileKeepsItLocked(t *testing.T) {
	shell, err := exec.LookPath("duckdb")
	if err != nil {
		t.Skip("needs the duckdb shell")
	}
	f := setUp(t)
	session := f.open(db.Request{ConnID: "b"})
	_, err = session.Query(t.Context(), sqlbuild.Text("SELECT 1"))
	_, readErr := os.ReadFile("b.duckdb")
	output, _ := exec.CommandContext(t.Context(), shell, "b.duckdb", "SELECT 1").CombinedOutput()
	f.fails(errors.New(string(output)), "Could not set lock")
	f.ok(errors.Join(err, readErr, session.Close(), f.manager.Close(), exec.CommandContext(t.Context(), shell, "b.duckdb", "SELECT 1").Run()))
}

func TestABusyProcessGivesWay(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", "CREATE TABLE t (n INT)"))
	other := f.start("INSERT INTO t VALUES (1)")
	var done atomic.Bool
	f.together(4, func(i int) (err error) {
		if i == 0 {
			defer done.Store(true)
			return errors.Join(other.ran(), other.stop())
		}
		for err == nil && !done.Load() {
			err = f.try("a", "SELECT sleep_ms(5)")
		}
		return err
	})
	f.gives(`[{"n":1}]`, "a", "FROM t")
}

func TestInstancesShareMemory(t *testing.T) {
	f := setUp(t)
	const limit = "SELECT parse_formatted_bytes(current_setting('memory_limit'))"
	var limits []int64
	for range 2 {
		session := f.open(db.Request{ConnID: "memory"})
		defer func() { f.ok(session.Close()) }()
		rows, err := session.Query(t.Context(), sqlbuild.Text(limit))
		if err != nil {
			t.Fatal(err)
		}
		limits = append(limits, rows.Values[0][0].(int64))
	}
	if limits[1] > limits[0]*6/10 {
		t.Errorf("limits are %v", limits)
	}
}

// Each instance that opens or closes changes the others' limits, perhaps while they are being set up.
func TestSharingMemoryDisturbsNoInstanceThatIsOpening(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("b", "CREATE TABLE t AS SELECT 1 AS n"))
	f.ok(f.manager.Close())
	stored, err := os.ReadFile("b.duckdb")
	f.ok(err)
	driver := duckdb.NewDriver(duckdb.Options{Home: t.TempDir()})
	defer func() { f.ok(driver.Close()) }()
	f.together(24, func(i int) error {
		base := filepath.Join(t.TempDir(), "base.duckdb")
		source, err := driver.Resolve(connection.Connection{Host: fmt.Sprintf("own%d.duckdb", i)}, nil)
		if err = errors.Join(err, os.WriteFile(base, stored, 0o600)); err != nil {
			return err
		}
		source.(db.OverlaySource).Overlay(base)
		conn, err := source.Connect(t.Context(), database.Access{})
		if err != nil {
			return err
		}
		return errors.Join(conn.Run(t.Context(), "FROM t", nil, nil), conn.Close())
	})
}
