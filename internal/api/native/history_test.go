package native_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
)

func (s *site) read(request string, into any) {
	s.t.Helper()
	status, body := s.send(request)
	if err := json.Unmarshal([]byte(body), into); err != nil || status != 200 || strings.Contains(body, password) {
		s.t.Fatalf("%s gave %d %.900s (%v), want 200 and no secret", request, status, body, err)
	}
}

func (s *site) define(dagID, text string) {
	s.t.Helper()
	if err := os.WriteFile("dags/"+dagID+".yaml", []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
	s.await("GET /api/v2/dags/"+dagID, `"is_stale":false`)
}

func TestHistoryPagesBackThroughRuns(t *testing.T) {
	const history = "GET /api/pintail/dags/h/history"
	s := openSite(t)
	s.define("h", "params: {n: '1'}\ntasks:\n  a: {sql: \"SELECT '{{ params.n }}'::INT\"}\n  b: {empty: true, depends_on: [a], expand: [1, 2]}\n")
	// The first two fall due together, so only their keys can order them.
	for i, run := range []struct{ day, n, state string }{{"2", "1", "success"}, {"2", "x", "failed"}, {"1", "1", "success"}} {
		s.expect(fmt.Sprintf(`POST /api/v2/dags/h/dagRuns {"dag_run_id": "r%d", "logical_date": null, "run_after": "2020-01-0%sT00:00:00Z", "conf": {"n": %q}}`, i, run.day, run.n), 200)
		s.await(fmt.Sprintf("%s?run_id=r%d", history, i), `"state":"`+run.state+`"`)
	}
	s.become(auth.Viewer)
	for query, want := range map[string]string{
		"limit=1":                "r1[failed upstream_failed] | r0[success success] | r2[success success] | ",
		"limit=2&task_id=b":      "r1[upstream_failed] r0[success] | r2[success] | ",
		"limit=1&state=success":  "r0[success success] | r2[success success] | ",
		"state=failed&task_id=a": "r1[failed] | ",
		"only_runs=true":         "r1[] r0[] r2[] | ",
	} {
		got := ""
		for before, more := "", true; more; more = before != "" {
			var page struct {
				Older string
				Runs  []struct {
					ID     string `json:"run_id"`
					States []string
				}
			}
			s.read(history+"?"+query+"&before="+before, &page)
			for _, run := range page.Runs {
				got += fmt.Sprintf("%s%v ", run.ID, run.States)
			}
			got, before = got+"| ", page.Older
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
	var page struct {
		Runs []struct{ Seconds []*float64 }
	}
	if s.read(history+"?run_id=r1", &page); page.Runs[0].Seconds[0] == nil || page.Runs[0].Seconds[1] != nil {
		t.Errorf("the durations are %v, want one only for the task that ran", page.Runs[0].Seconds)
	}
	s.expect(history+"?limit=1", 200, `"tasks":["a","b"]`)
	s.expect(history+"?through=r0&limit=1", 200, `"run_id":"r0"`, `"newer":""`)
	s.expect(history+"?through=deleted&limit=1", 200, `"run_id":"r1"`)
	var oldest struct{ Newer string }
	s.read(history+"?through=r2&limit=1", &oldest)
	s.expect(history+"?limit=1&before="+oldest.Newer, 200, `"run_id":"r0"`)
	s.expect(history+"?before=yesterday", 422, "older")
	s.expect(history+"?limit=501", 422)
}

func TestTheLatestRunIsTheLastToFallDue(t *testing.T) {
	s := openSite(t)
	s.define("h", "params: {n: '1'}\ntasks:\n  a: {sql: \"SELECT '{{ params.n }}'::INT\"}\n")
	for _, run := range []struct{ year, n, state string }{{"2021", "x", "failed"}, {"2020", "1", "success"}, {"2999", "1", "queued"}} {
		s.expect(fmt.Sprintf(`POST /api/v2/dags/h/dagRuns {"dag_run_id": "r%s", "logical_date": null, "run_after": "%[1]s-01-01T00:00:00Z", "conf": {"n": %q}}`, run.year, run.n), 200)
		s.await("GET /api/v2/dags/h/dagRuns/r"+run.year, `"state":"`+run.state+`"`)
	}
	s.expect("GET /api/pintail/dags?only=failed", 200, `"runs":[{"dag_id":"h","run_id":"r2021"`)
	s.expect("GET /api/v2/dags?last_dag_run_state=failed", 200, `"dag_id":"h"`)
}

func TestATaskLastsFromItsFirstTry(t *testing.T) {
	const run = "GET /api/pintail/dags/h/runs/r?results=brief"
	s := openSite(t)
	s.define("h", "tasks:\n  a: {sql: \"SELECT 'x'::INT\", retries: 1, retry_delay: 0s}\n")
	s.expect(`POST /api/v2/dags/h/dagRuns {"dag_run_id": "r", "logical_date": null}`, 200)
	// Each round has two tries, and a clear starts the count of time afresh.
	for _, tries := range []int{2, 4} {
		s.await(run, fmt.Sprintf(`"state":"failed","try_number":%d`, tries))
		s.await("GET /api/v2/dags/h/dagRuns/r", `"state":"failed"`)
		type try struct {
			Start time.Time `json:"start_date"`
		}
		var got struct {
			Tasks map[string]struct {
				First   time.Time `json:"first_start_date"`
				End     time.Time `json:"end_date"`
				Earlier []try     `json:"earlier_tries"`
			}
		}
		s.read(run, &got)
		task := got.Tasks["a"]
		if len(task.Earlier) != tries-1 || !task.First.Equal(task.Earlier[tries-2].Start) {
			t.Fatalf("after %d tries the task is %+v", tries, task)
		}
		var page struct{ Runs []struct{ Seconds []float64 } }
		s.read("GET /api/pintail/dags/h/history", &page)
		if page.Runs[0].Seconds[0] != float64(task.End.UnixMilli()-task.First.UnixMilli())/1000 {
			t.Errorf("the history has %v s for %+v", page.Runs[0].Seconds, task)
		}
		s.expect(`POST /api/v2/dags/h/dagRuns/r/clear {"dry_run": false}`, 200)
	}
}

func TestLineage(t *testing.T) {
	const lineage = "GET /api/pintail/assets/lineage"
	s := openSite(t)
	s.define("make", `tasks:
  sales: {transform: SELECT 1 AS n, output_table: main.Sales, outlets: [orders, "s3://b/`+password+`"]}
  daily: {export: "{{ ref('sales') }}", to: "daily/{{ ds }}.csv"}
  again: {sql: "FROM {{ ref('daily') }}"}
  parts: {export: "SELECT 1 AS n, 2 AS m", to: parts, partition_by: [n]}
`)
	s.define("use", `schedule: {assets: ["table://duckdb_default/sales"]}
paused: true
tasks:
  named: {sql: INSERT INTO totals FROM sales}
  elsewhere: {sql: FROM sales, conn_id: other}
  unknown: {sql: FROM sales, conn_id: "{{ var.value.where }}"}
  glob: {sql: "FROM 'daily/*.csv', read_parquet('parts/*/*.parquet')"}
  miss: {sql: "FROM 'daily/*.json'"}
`)
	s.expect(`POST /api/v2/dags/make/dagRuns {"logical_date": "2020-01-02T00:00:00Z"}`, 200)
	s.await("GET /api/pintail/runs?dag_id=make", `"state":"success"`)
	s.become(auth.Viewer)
	for query, want := range map[string]string{
		"search=SALES":                   "sales@duckdb_default changed [{make [sales] false}] [{make [daily] false} {use [named] true}]; sales@other [] [{use [elsewhere] false}]; ",
		"search=totals":                  "totals@duckdb_default [{use [named] false}] []; ",
		"search=quick":                   "orders@ changed [{make [sales] false}] [{quick [] true}]; ",
		"search=2020-01-02.csv":          "daily/2020-01-02.csv@ changed [{make [daily] false}] [{make [again] false} {use [glob] false}]; ",
		"uri=./parts":                    "parts@ changed [{make [parts] false}] [{use [glob] false}]; ",
		"search=s3:":                     "s3://b/***@ changed [{make [sales] false}] []; ",
		"search=hunter":                  "",
		"search=" + url.QueryEscape("%"): "",
		"uri=nothing":                    "",
		"search=sales&limit=1&offset=1":  "sales@other [] [{use [elsewhere] false}]; ",
		"search=table://&limit=1":        "kept@duckdb_default [{d [kept] false}] [{d [file] false}]; more",
	} {
		type users struct {
			DAGs []struct {
				ID        string `json:"dag_id"`
				Tasks     []string
				Scheduled bool
			}
		}
		var page struct {
			More   bool
			Assets []struct {
				Name            string
				ConnID          string `json:"conn_id"`
				Changed         string `json:"changed_at"`
				Makers, Readers users
			}
		}
		s.read(lineage+"?"+query, &page)
		got := ""
		for _, a := range page.Assets {
			got += a.Name + "@" + a.ConnID
			if a.Changed != "" {
				got += " changed"
			}
			got += fmt.Sprintf(" %v %v; ", a.Makers.DAGs, a.Readers.DAGs)
		}
		if page.More {
			got += "more"
		}
		if got != want {
			t.Errorf("%s gave\n%s, want\n%s", query, got, want)
		}
	}
	s.define("later", "tasks:\n  a: {sql: FROM totals}\n")
	s.expect(lineage+"?search=totals", 200, `"dag_id":"later"`)
}
