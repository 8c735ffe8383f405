package duckdb_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// setUpWithPatience makes a table t, and has tasks wait so long for readers.
func setUpWithPatience(t *testing.T, patience time.Duration) fixture {
	f := setUp(t)
	connections := connection.NewResolver(new(secret.Masker), connection.Environment([]string{"AIRFLOW_CONN_A=duckdb:///data/a.duckdb"}))
	driver := duckdb.NewDriver(duckdb.Options{Home: t.TempDir(), Patience: patience})
	f.manager = db.NewManager(connections, map[string]database.Driver{"duckdb": driver})
	t.Cleanup(func() { f.ok(f.manager.Close()) })
	f.ok(f.try("a", "CREATE TABLE t AS FROM range(1000000) r(n)"))
	return f
}

// A stuckSink takes its first row only when it is let go, as a pager does.
type stuckSink struct{ reached, letGo chan struct{} }

func (stuckSink) Columns([]dag.Column) error { return nil }

func (s stuckSink) Row([]any) error {
	select {
	case s.reached <- struct{}{}:
	case <-s.letGo:
	}
	<-s.letGo
	return nil
}

// read has ann's query stay open until finish is called.
func (f fixture) read(sql string) (finish func() error) {
	sink, ended := stuckSink{make(chan struct{}), make(chan struct{})}, make(chan error, 1)
	go func() {
		ended <- f.manager.Query(f.Context(), db.QueryRequest{ConnID: "a", SQL: sql, Reader: "ann"}, sink)
	}()
	select {
	case <-sink.reached:
	case err := <-ended:
		f.Fatalf("the query ended with %v", err)
	}
	return func() error {
		close(sink.letGo)
		return <-ended
	}
}

func TestReadersKeepNoOrdinaryTaskWaiting(t *testing.T) {
	f := setUpWithPatience(t, time.Hour)
	finish := f.read("SET TimeZone = 'Asia/Tokyo'; SET default_order = 'desc'; CREATE TEMP TABLE mine (n INT); FROM t")
	for _, script := range []string{
		"INSERT INTO t VALUES (-1)", "CHECKPOINT", "DELETE FROM t WHERE n % 2 = 1", "UPDATE t SET n = n + 0 WHERE n < 10", "CHECKPOINT",
		"BEGIN; CREATE TABLE u (n INT); COMMIT",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		session := f.open(db.Request{ConnID: "a"})
		if _, err := session.Execute(ctx, sqlbuild.Script{SQL: sqlbuild.Text(script)}); err != nil {
			t.Errorf("%s: %v", script, err)
		}
		cancel()
		f.ok(session.Close())
	}
	f.gives(`[{"n":-1,"zone":"UTC"}]`, "a", "SELECT n, current_setting('TimeZone') AS zone FROM t ORDER BY n LIMIT 1")
	f.ok(finish())
}

func TestATaskThatNeedsTheFileCancelsReaders(t *testing.T) {
	f := setUpWithPatience(t, 50*time.Millisecond)
	for _, script := range []string{"ATTACH 'other.duckdb'", "UPDATE t SET n = 0 WHERE n < 10; FORCE CHECKPOINT"} {
		finish, log := f.read("FROM t"), make(chan string, 16)
		session := f.open(db.Request{ConnID: "a", Notify: func(message string) { log <- message }})
		_, err := session.Execute(t.Context(), sqlbuild.Script{SQL: sqlbuild.Text(script)})
		f.ok(errors.Join(err, session.Close()))
		f.fails(errors.New(<-log), "cancelled ann, after waiting 50ms for ")
		f.fails(finish(), "a task needs the database to itself")
	}
}

func TestATaskOfAnotherProcessCancelsReaders(t *testing.T) {
	f := setUpWithPatience(t, 50*time.Millisecond)
	finish := f.read("FROM t")
	other := f.start("INSERT INTO t VALUES (1)")
	f.ok(errors.Join(other.ran(), other.stop()))
	f.fails(finish(), "a task needs the database to itself")
}

// ask asks for a turn in the background. It returns once that is waiting or given.
func (f fixture) ask(turn db.Turn) (waitsFor string, given func() (end func(), err error)) {
	turn.Path, _ = db.RealPath(turn.Path)
	for i, held := range turn.Holds {
		turn.Holds[i], _ = db.RealPath(held)
	}
	said, done := make(chan string, 16), make(chan struct{})
	turn.Notify = func(message string) { said <- message }
	var end func()
	var err error
	go func() {
		defer close(done)
		end, err = f.manager.TakeTurn(f.Context(), turn)
	}()
	select {
	case waitsFor = <-said:
	case <-done:
	}
	return waitsFor, func() (func(), error) {
		<-done
		return end, err
	}
}

func (f fixture) take(turn db.Turn) (end func()) {
	f.Helper()
	waitsFor, given := f.ask(turn)
	if waitsFor != "" {
		f.Fatalf("%s is %s", turn.Borrower, waitsFor)
	}
	end, err := given()
	if err != nil {
		f.Fatal(err)
	}
	return end
}

func TestTurnsAreSharedByReadersAndGivenInOrder(t *testing.T) {
	f := setUp(t)
	endFirst := f.take(db.Turn{Path: "x.db", ReadOnly: true, Borrower: "first"})
	endSecond := f.take(db.Turn{Path: "x.db", ReadOnly: true, Borrower: "second"})
	waitsFor, writer := f.ask(db.Turn{Path: "x.db", Borrower: "writer"})
	f.fails(errors.New(waitsFor), "first, second")
	waitsFor, late := f.ask(db.Turn{Path: "x.db", ReadOnly: true, Borrower: "late"})
	f.fails(errors.New(waitsFor), "waiting for")
	endFirst()
	endSecond()
	for _, given := range []func() (func(), error){writer, late} {
		end, err := given()
		if err != nil {
			t.Fatal(err)
		}
		end()
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheLastOfACircleOfTurnsGivesUp(t *testing.T) {
	one := setUp(t)
	two := fixture{t, newManager(t.TempDir()), ""} // It stands for another Pintail.
	endX, endY := one.take(db.Turn{Path: "x.db", Borrower: "p"}), two.take(db.Turn{Path: "y.db", Borrower: "q"})
	_, p := one.ask(db.Turn{Path: "y.db", Borrower: "p", Holds: []string{"x.db"}})
	_, q := two.ask(db.Turn{Path: "x.db", Borrower: "q", Holds: []string{"y.db"}})
	_, err := q()
	one.fails(err, "x.db, open in p, which waits for ")
	endY()
	end, err := p()
	if err != nil {
		t.Fatal(err)
	}
	end()
	endX()
}

func TestATurnIsNotQueuedBehindWhatWaitsForItsHolder(t *testing.T) {
	f := setUp(t)
	endX := f.take(db.Turn{Path: "b.duckdb", ReadOnly: true, Borrower: "p"})
	waiting, ended := make(chan string, 16), make(chan error)
	go func() {
		session := f.open(db.Request{ConnID: "b", Notify: func(message string) { waiting <- message }})
		_, err := session.Execute(t.Context(), sqlbuild.Script{SQL: sqlbuild.Text("ATTACH 'y.db'")})
		ended <- errors.Join(err, session.Close())
	}()
	<-waiting
	f.take(db.Turn{Path: "y.db", Borrower: "p", Holds: []string{"b.duckdb"}})()
	endX()
	f.ok(<-ended)
}

func TestAReaderKeepsItsTimeZoneBesideATaskWithAnother(t *testing.T) {
	f := setUp(t)
	settings := new(dag.Object).Set("settings", new(dag.Object).Set("TimeZone", "Asia/Tokyo"))
	for _, c := range []struct {
		request db.Request
		want    string
	}{{db.Request{ConnID: "a", HookParams: settings}, "Asia/Tokyo"}, {db.Request{ConnID: "a", Reader: "ann"}, "UTC"}} {
		session := f.open(c.request)
		defer func() { f.ok(session.Close()) }()
		if rows, err := session.Query(t.Context(), sqlbuild.Text("SELECT current_setting('TimeZone')")); err != nil || rows.Values[0][0] != c.want {
			t.Errorf("got %v, %v, want %s", rows, err, c.want)
		}
	}
}
