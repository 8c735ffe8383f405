package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func serveTwoAtOnce(p *harness.Project) *harness.Server {
	p.Write("pintail.yaml", "parallelism: 2\n")
	if p.DatabaseURL != "" {
		return p.Serve("--concurrency", "2")
	}
	return p.Serve()
}

// awaitRunning waits until n of a run's tasks or items have started, and not ended.
func awaitRunning(s *harness.Server, dagID, runID string, n float64) {
	s.T.Helper()
	harness.Eventually(s.T, fmt.Sprint(n, " running tasks"), func() bool {
		return s.Call(http.StatusOK, "GET", harness.RunPath(dagID, runID)+"/taskInstances?state=running", "")["total_entries"] == n
	})
}

func TestTasksThatWaitForAFileLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t,
		"dags/hold.yaml", "tasks:\n  hold: {bash: "+harness.GatedScript+", conn_id: duckdb_default}\n",
		"dags/load.yaml", "tasks:\n  add: {expand: [1, 2, 3, 4, 5, 6], transform: 'SELECT {{ item }} AS n', output_table: t, if_exists: append}\n",
		"dags/other.yaml", "tasks: {hello: {bash: echo hello}}")
	s := serveTwoAtOnce(p)
	hold := s.Trigger("hold")
	p.AwaitTries("hold", 1)
	load := s.Trigger("load")
	awaitRunning(s, "load", load, 6)
	s.AwaitRun("other", s.Trigger("other"), "success")
	p.Write("go", "")
	s.AwaitRun("hold", hold, "success")
	s.AwaitRun("load", load, "success")
	p.ExpectRows("SELECT count(*) AS n FROM t", `[{"n":6}]`)
}

func TestTasksThatWaitToReadAHighWaterMarkLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-gate
		after, _ := strconv.Atoi(r.FormValue("after"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `[{"n": %d}]`, after+1)
	}))
	defer source.Close()
	defer open()
	p := harness.NewProject(t, "dags/other.yaml", "tasks: {hello: {bash: echo hello}}", "dags/load.yaml", `
tasks:
  add:
    expand: [1, 2, 3]
    http: `+source.URL+`
    query: {after: '{{ high_water("n", 0) }}'}
    output_table: t
    if_exists: append
`)
	s := serveTwoAtOnce(p)
	load := s.Trigger("load")
	awaitRunning(s, "load", load, 3)
	s.AwaitRun("other", s.Trigger("other"), "success")
	open()
	s.AwaitRun("load", load, "success")
	p.ExpectRows("FROM t ORDER BY n", `[{"n":1},{"n":2},{"n":3}]`)
}

func TestTasksWhoseFileHasNoWorkerLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "pintail.yaml", "parallelism: 1\n", "dags/add.yaml", appendDAG, "dags/other.yaml", "tasks: {hello: {bash: echo hello}}")
	s, holder := c.Serve(), c.Worker()
	s.Finish("add", s.Trigger("add"), "success")
	retire(holder)
	c.Worker()
	waiting := s.Trigger("add")
	c.AwaitStored("SELECT count(*) FROM attempts WHERE worker IS NULL", "1")
	s.Finish("other", s.Trigger("other"), "success")
	holder.Worker()
	s.Finish("add", waiting, "success")
}
