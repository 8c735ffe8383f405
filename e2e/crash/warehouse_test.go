package crash

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/pintail-data/pintail/e2e/harness"
)

var (
	warehouseKills = flag.Int("kills", 5, "how often each victim is killed as it builds the warehouse")
	warehouseSeed  = flag.Uint64("seed", 1, "the seed of the warehouse's changes and kills")
)

const rowsInFile = 300

// Twins are two projects with the same sources. Only the victim is ever killed.
type twins struct {
	*testing.T
	sources, calm, victim *harness.Project
	random                *rand.Rand
	day, kills            int
	// span is how long the calm twin took today.
	span time.Duration
}

func newTwins(t *testing.T) *twins {
	t.Parallel()
	harness.SQLiteOnly(t, "the cluster has a chaos test of its own")
	archive, err := txtar.ParseFile("testdata/warehouse.txtar")
	if err != nil {
		t.Fatal(err)
	}
	w := &twins{T: t, sources: harness.NewProject(t), calm: harness.NewProject(t), victim: harness.NewProject(t), random: rand.New(rand.NewPCG(*warehouseSeed, 1))}
	for _, p := range []*harness.Project{w.sources, w.calm, w.victim} {
		p.Program = harness.Build(t, "cmd/pintail") // The race detector would leave no time for kills.
		p.Env = append(p.Env, "AIRFLOW_CONN_APP=sqlite:///"+w.sources.Path("app.sqlite"))
		for _, file := range archive.Files {
			p.Write(file.Name, string(file.Data))
		}
	}
	return w
}

// changeSources begins a day, on which rows and files come, change and go.
func (w *twins) changeSources() {
	w.day++
	var script strings.Builder
	for _, table := range []string{"items", "notes"} {
		fmt.Fprintf(&script, "CREATE TABLE IF NOT EXISTS %s (id INTEGER PRIMARY KEY, n INTEGER, day INTEGER); DELETE FROM %[1]s WHERE id %% 7 = %d;", table, w.random.IntN(7))
		for id := 1; id < 100; id += 1 + w.random.IntN(4) {
			fmt.Fprintf(&script, "REPLACE INTO %s VALUES (%d, %d, %d);", table, id, w.random.IntN(1000), w.day)
		}
	}
	w.sources.Says(0, "query", "--conn-id", "app", script.String())
	for _, name := range []any{"today", w.day, w.random.IntN(w.day)} {
		text := "id,n\n"
		for range rowsInFile {
			text += fmt.Sprintf("%d,%d\n", w.random.IntN(1000), w.random.Int32())
		}
		w.sources.Write(fmt.Sprintf("drop/%v.csv", name), text)
	}
}

// dagArgs are the arguments with which a command makes today's run of the DAG.
func (w *twins) dagArgs(command string) []string {
	date := time.Date(2026, 1, w.day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	return []string{command, "d", "--logical-date", date, "-p", fmt.Sprint("day=", w.day), "-p", "drop=" + w.sources.Path("drop")}
}

// live has both twins do each day's work, and compares them, until there have been enough kills.
func (w *twins) live(calmly func() []string, withKills func()) {
	for w.day < 3 || w.kills < *warehouseKills {
		w.changeSources()
		args := calmly()
		began := time.Now()
		w.calm.Says(0, args...)
		w.span = time.Since(began)
		withKills()
		if got, want := contents(w.victim), contents(w.calm); got != want {
			w.Fatalf("on day %d, after %d kills, the tables are\n%s, want\n%s", w.day, w.kills, got, want)
		}
	}
	w.Logf("%d kills over %d days", w.kills, w.day)
}

// contents counts and hashes the rows of each table and view.
func contents(p *harness.Project) string {
	const each = `SELECT string_agg(format('SELECT ''{0}'' AS name, count(*), sum(hash(t::VARCHAR)) FROM {0} t', table_schema || '.' || table_name), ' UNION ALL ') AS text
		FROM information_schema.tables WHERE table_schema != '_pintail'`
	query := harness.Decode[[]struct{ Text string }](p.Start("query", "--json", each).Expect(0))[0].Text
	return p.Says(0, "query", query+" ORDER BY name")
}

func (w *twins) moment() time.Duration { return time.Duration(w.random.Int64N(int64(w.span))) }

// finish kills a command at some moment, and then its retries, until the run has succeeded.
func (w *twins) finish(args ...string) {
	latest := func() (run harness.Report) {
		if runs := harness.Decode[[]harness.Report](w.victim.Start("runs", "--json", "-n", "1").Expect(0)); len(runs) > 0 {
			return runs[0]
		}
		return run
	}
	for before := latest().RunID; ; w.span += w.span / 10 {
		c := w.victim.Start(args...)
		timer := time.AfterFunc(w.moment(), func() { _ = c.Process.Kill() })
		_ = c.Wait()
		if timer.Stop(); c.ProcessState.Exited() {
			c.Expect(0)
			return
		}
		w.kills++
		switch run := latest(); {
		case run.RunID == before:
		case run.State == "success":
			return
		default:
			args = []string{"retry", run.RunID}
		}
	}
}

func TestAKilledRunBuildsTheSameWarehouse(t *testing.T) {
	w := newTwins(t)
	w.live(func() []string { return w.dagArgs("run") }, func() { w.finish(w.dagArgs("run")...) })
}

func TestAKilledDBTCommandBuildsTheSameWarehouse(t *testing.T) {
	w := newTwins(t)
	build := func() []string {
		return []string{"dbt", "build", "--threads", "4", "--vars", fmt.Sprintf("{day: %d}", w.day)}
	}
	w.live(func() []string {
		for _, p := range []*harness.Project{w.calm, w.victim} {
			p.Says(0, append(w.dagArgs("run"), "--select", "app,events")...)
		}
		return build()
	}, func() { w.finish(build()...) })
}

func TestAKilledServerBuildsTheSameWarehouse(t *testing.T) {
	w := newTwins(t)
	serve := func() *harness.Server { return w.victim.Serve("--sql", "127.0.0.1:0") }
	s := serve()
	s.AwaitAnswer("/api/v2/dags", `"d"`)
	w.live(func() []string { return w.dagArgs("run") }, func() {
		reader := w.connect(s)
		run := w.victim.Run(0, w.dagArgs("trigger")...).RunID
		for range 2 {
			w.read(reader, w.moment())
			if s.Call(200, "GET", harness.RunPath("d", run), "")["state"] == "success" {
				break
			}
			starts := strings.Count(s.Process.Stderr.String(), "msg=serving")
			switch w.kills++; w.kills % 3 {
			case 0:
				s.SignalAll(syscall.SIGKILL)
				fallthrough
			case 1:
				s.Kill()
				s = serve()
			default:
				_ = syscall.Kill(s.Children()[0], syscall.SIGKILL)
				harness.Eventually(t, "the restart", func() bool { return strings.Count(s.Process.Stderr.String(), "msg=serving") > starts })
			}
			_ = reader.Close(t.Context())
			reader = w.connect(s)
		}
		_ = reader.Close(t.Context())
		s.Finish("d", run, "success")
	})
}

func (w *twins) connect(s *harness.Server) *pgconn.PgConn {
	addresses := regexp.MustCompile(`"answering SQL" address=(\S+)`).FindAllStringSubmatch(s.Process.Stderr.String(), -1)
	conn, err := pgconn.Connect(w.Context(), "postgres://admin:"+strings.ReplaceAll(harness.AdminPassword, " ", "%20")+"@"+addresses[len(addresses)-1][1]+"/duckdb_default")
	if err != nil {
		w.Fatal(err)
	}
	return conn
}

// read looks for a file that is loaded in part or twice, for a while, and leaves a transaction open.
func (w *twins) read(conn *pgconn.PgConn, length time.Duration) {
	query := fmt.Sprint("ROLLBACK; BEGIN; SELECT _file FROM raw.events GROUP BY ALL HAVING count(*) != ", rowsInFile)
	for began := time.Now(); time.Since(began) < length; time.Sleep(5 * time.Millisecond) {
		results, err := conn.Exec(context.Background(), query).ReadAll()
		if err != nil && w.day > 1 || err == nil && len(results[2].Rows) > 0 {
			w.Fatalf("a reader got %v, %v", results[len(results)-1].Rows, err)
		}
	}
}
