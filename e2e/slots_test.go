package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
)

func (p *project) serveTwoAtOnce() *server {
	p.write("pintail.yaml", "parallelism: 2\n")
	if p.databaseURL != "" {
		return p.serve("--concurrency", "2")
	}
	return p.serve()
}

// awaitRunning waits until n of a run's tasks or items have started, and not ended.
func (s *server) awaitRunning(dagID, runID string, n float64) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint(n, " running tasks"), func() bool {
		return s.call(http.StatusOK, "GET", runPath(dagID, runID)+"/taskInstances?state=running", "")["total_entries"] == n
	})
}

func TestTasksThatWaitForAFileLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	p := newProject(t,
		"dags/hold.yaml", "tasks:\n  hold: {bash: "+gatedScript+", conn_id: duckdb_default}\n",
		"dags/load.yaml", "tasks:\n  add: {expand: [1, 2, 3, 4, 5, 6], transform: 'SELECT {{ item }} AS n', output_table: t, if_exists: append}\n",
		"dags/other.yaml", "tasks: {hello: {bash: echo hello}}")
	s := p.serveTwoAtOnce()
	hold := s.trigger("hold")
	p.awaitTries("hold", 1)
	load := s.trigger("load")
	s.awaitRunning("load", load, 6)
	s.awaitRun("other", s.trigger("other"), "success")
	p.write("go", "")
	s.awaitRun("hold", hold, "success")
	s.awaitRun("load", load, "success")
	p.expectRows("SELECT count(*) AS n FROM t", `[{"n":6}]`)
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
	p := newProject(t, "dags/other.yaml", "tasks: {hello: {bash: echo hello}}", "dags/load.yaml", `
tasks:
  add:
    expand: [1, 2, 3]
    http: `+source.URL+`
    query: {after: '{{ high_water("n", 0) }}'}
    output_table: t
    if_exists: append
`)
	s := p.serveTwoAtOnce()
	load := s.trigger("load")
	s.awaitRunning("load", load, 3)
	s.awaitRun("other", s.trigger("other"), "success")
	open()
	s.awaitRun("load", load, "success")
	p.expectRows("FROM t ORDER BY n", `[{"n":1},{"n":2},{"n":3}]`)
}

func TestTasksWhoseFileHasNoWorkerLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "pintail.yaml", "parallelism: 1\n", "dags/add.yaml", appendDAG, "dags/other.yaml", "tasks: {hello: {bash: echo hello}}")
	s, holder := c.serve(), c.worker()
	s.finish("add", s.trigger("add"), "success")
	holder.retire()
	c.worker()
	waiting := s.trigger("add")
	c.awaitStored("SELECT count(*) FROM attempts WHERE worker IS NULL", "1")
	s.finish("other", s.trigger("other"), "success")
	holder.worker()
	s.finish("add", waiting, "success")
}
