package tables

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
)

func expectIDs(p *harness.Project, table string, count int) {
	p.T.Helper()
	p.ExpectRows("SELECT count(*) AS n, count(DISTINCT id) AS ids FROM "+table, fmt.Sprintf(`[{"n":%d,"ids":%[1]d}]`, count), "--conn-id", "db")
}

// eventsCSV has a row for each id, a quarter of a second apart.
func eventsCSV(count int) string {
	text := "id,seen\n"
	for id := 1; id <= count; id++ {
		text += fmt.Sprintf("%d,%s\n", id, time.Date(2026, 1, 1, 9, 0, 0, id*250_000_000, time.UTC).Format("2006-01-02 15:04:05.000"))
	}
	return text
}

func TestHighWaterAddsEachRowOnce(t *testing.T) {
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		p.Write("dags/d.yaml", `
schedule: "@daily"
start_date: 2026-01-01
default_args: {conn_id: db}
tasks:
  source: {load: events.csv}
  by_id:
    transform: SELECT * FROM {{ ref('source') }} WHERE id > {{ high_water('ID', 0) }}
    output_table: by_id
    if_exists: append
  by_time:
    transform: SELECT * FROM {{ ref('source') }} WHERE seen > {{ high_water('seen', '2000-01-01') }}
    output_table: by_time
    if_exists: append
  looking_back:
    transform: >-
      SELECT * FROM {{ ref('source') }}
      WHERE seen > {{ high_water('seen', macros.datetime(2000, 1, 1)) - macros.timedelta(seconds=1) }}
    output_table: looking_back
    if_exists: merge
    key: id
  by_this:
    transform: SELECT * FROM {{ ref('source') }} {% if this.exists %} WHERE id NOT IN (SELECT id FROM {{ this }}) {% endif %}
    output_table: by_this
    if_exists: append
`)
		expectEach := func(count int) {
			t.Helper()
			for _, table := range []string{"by_id", "by_time", "looking_back", "by_this"} {
				expectIDs(p, table, count)
			}
		}
		p.Start("check").Expect(0)
		harness.ExpectAll(t, p.Start("render", "d", "by_id").Expect(0).Stdout.String(), "id > 0")
		if p.Read("db.duckdb")+p.Read("db.sqlite") != "" {
			t.Error("check or render made the database")
		}
		p.Write("events.csv", eventsCSV(9))
		p.Start("backfill", "d", "--from", "2026-01-01", "--to", "2026-01-03").Expect(0)
		expectEach(9)
		harness.ExpectAll(t, p.Start("render", "d", "by_id").Expect(0).Stdout.String(), "id > 9")

		p.Write("events.csv", eventsCSV(22))
		for _, run := range []*harness.Process{p.Start("run", "d"), p.Start("run", "d"), p.Start("run", "d")} {
			run.Expect(0)
		}
		expectEach(22)
	})
}

// A run from another home shares no lock, as one on another machine would not.
func TestHighWaterStartsAgainIfTheMarkMoves(t *testing.T) {
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		var newest atomic.Int64
		var holds atomic.Bool
		arrived, resume := make(chan struct{}), make(chan struct{})
		release := sync.OnceFunc(func() { close(resume) })
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if holds.Swap(false) {
				close(arrived)
				<-resume
			}
			after, _ := strconv.ParseInt(r.FormValue("after"), 10, 64)
			if _, err := time.Parse(time.RFC3339, strings.TrimSuffix(r.FormValue("since"), "Z")+"Z"); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			records := []any{}
			for id := after + 1; id <= newest.Load(); id++ {
				records = append(records, map[string]any{"id": id, "seen": "2026-01-01T09:30:00Z"})
			}
			_ = json.NewEncoder(w).Encode(records)
		}))
		defer api.Close()
		defer release()
		p.Write("dags/d.yaml", `
tasks:
  events:
    http: `+api.URL+`
    query: {after: "{{ high_water('id', 0) }}", since: "{{ high_water('seen', '2000-01-01T00:00:00Z') }}"}
    conn_id: db
    output_table: events
    if_exists: append
`)
		newest.Store(3)
		p.Run(0, "run", "d")
		p.Run(0, "run", "d")
		newest.Store(5)
		holds.Store(true)
		slow := p.Start("run", "d", "--json")
		<-arrived
		elsewhere := *p
		elsewhere.Env, elsewhere.DatabaseURL = append([]string{"PINTAIL_HOME=" + t.TempDir()}, p.Env...), ""
		elsewhere.Run(0, "run", "d")
		newest.Store(7)
		release()
		if tries := harness.Decode[harness.Report](slow.Expect(0)).Tasks["events"].TryNumber; tries != 1 {
			t.Errorf("the task took %d tries", tries)
		}
		expectIDs(p, "events", 7)
	})
}

func TestHighWaterInPythonAndLoad(t *testing.T) {
	harness.NeedPython(t)
	p := harness.NewProject(t, "f.py", `
def rows(after: int, ds: str) -> list[dict]:
    return [{"id": id, "day": ds} for id in range(after + 1, after + 3)]
`, "after_0.csv", "id\n1\n2\n", "after_2.csv", "id\n3\n", "dags/d.yaml", `
timezone: Europe/Paris
default_args: {if_exists: append, conn_id: db}
tasks:
  made: {python: "f.py:rows", args: {after: "{{ high_water('id', 0) }}"}, output_table: made}
  read: {load: "after_{{ high_water('id', 0) }}.csv", output_table: loaded}
`)
	p.Env = []string{"AIRFLOW_CONN_DB=duckdb:///db.duckdb"}
	for _, run := range []*harness.Process{p.Start("run", "d", "--logical-date", "2026-03-01"), p.Start("run", "d", "--logical-date", "2026-03-01")} {
		run.Expect(0)
	}
	expectIDs(p, "made", 4)
	expectIDs(p, "loaded", 3)
	p.ExpectRows("SELECT DISTINCT day::TEXT AS day FROM made", `[{"day":"2026-03-01"}]`, "--conn-id", "db")
}

func TestHighWaterRefusesWhatWouldLoseRows(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `
tasks:
  replaces: {transform: "SELECT {{ high_water('id', 0) }} AS id", output_table: a}
  unnamed: {transform: "FROM {{ this }}"}
  script: {bash: "echo {{ high_water('id', 0) }}"}
  circular: {transform: SELECT 1, output_table: "{{ this }}"}
`, "dags/typo.yaml", `tasks: {t: {transform: "SELECT {{ high_water('idd', 0) }} AS id", output_table: b, if_exists: append}}`)
	checked := p.Start("check", "dags/d.yaml").Expect(2)
	harness.ExpectAll(t, checked.Stdout.String()+checked.Stderr.String(), "d.yaml:3:", "add if_exists", "d.yaml:4:", "d.yaml:5:", "it has none", "d.yaml:6:")
	p.Run(0, "run", "typo")
	harness.ExpectAll(t, p.Run(1, "run", "typo").Tasks["t"].Error, `has no column "idd"`, `did you mean "id"`)
}

func TestLastResultFollowsTheDatabase(t *testing.T) {
	t.Parallel()
	const counter = `
schedule: "@daily"
start_date: 2026-01-01
tasks:
  mark: {sql: "SELECT {{ last_result('mark', [{'n': 0}])[0].n }} + 1 AS n", conn_id: db}
`
	p := harness.NewProject(t, "dags/d.yaml", counter)
	expectNext := func(file string, want int) {
		t.Helper()
		p.Env = []string{"AIRFLOW_CONN_DB=duckdb:///" + file}
		harness.ExpectAll(t, p.Start("render", "d", "mark").Expect(0).Stdout.String(), fmt.Sprintf("SELECT %d + 1", want-1))
		if got := harness.Compact(p.Run(0, "run", "d").Tasks["mark"].Result); got != fmt.Sprintf(`[{"n":%d}]`, want) {
			t.Errorf("on %s the mark is %s, want %d", file, got, want)
		}
	}
	expectNext("a.duckdb", 1)
	expectNext("a.duckdb", 2)
	expectNext("b.duckdb", 1)
	p.Write("dags/d.yaml", counter+"  added: {sql: SELECT 1}\n")
	expectNext("a.duckdb", 3)
	// Runs that overlapped would count from the same mark.
	for _, run := range []*harness.Process{
		p.Start("backfill", "d", "--from", "2026-01-01", "--to", "2026-01-05", "--max-active-runs", "5"), p.Start("run", "d"), p.Start("run", "d"),
	} {
		run.Expect(0)
	}
	expectNext("a.duckdb", 11)
	expectNext("b.duckdb", 2)
}
