package airflow

import (
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// airflowTasks gives the files of a project whose DAGs use all of the Task SDK, and the entry that names Airflow's Python.
func airflowTasks(t *testing.T) (files []string, env string) {
	python := os.Getenv("PINTAIL_TEST_AIRFLOW_PYTHON")
	if python == "" {
		t.Skip("PINTAIL_TEST_AIRFLOW_PYTHON does not name an interpreter with Airflow")
	}
	folder := os.DirFS("testdata/airflowtasks")
	names, _ := fs.Glob(folder, "*/*.*")
	for _, name := range append(names, "pintail.yaml") {
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, name, string(text))
	}
	return files, "PINTAIL_AIRFLOW_PYTHON=" + python
}

func startPaused(s *harness.Server, dagID, conf string) string {
	s.T.Helper()
	s.AwaitAnswer("/api/v2/dags/"+dagID, `"is_paused"`)
	s.Call(http.StatusOK, "PATCH", "/api/v2/dags/"+dagID, `{"is_paused": false}`)
	return s.Call(http.StatusOK, "POST", "/api/v2/dags/"+dagID+"/dagRuns", `{"logical_date": null, "conf": `+conf+`}`)["dag_run_id"].(string)
}

func expectData(s *harness.Server) {
	runID := startPaused(s, "data", `{"given": 7}`)
	harness.ExpectOutcomes(s.T, s.Finish("data", runID, "success"), map[string]string{
		"shell": `success "DEFAULT"`, "big": "in scratch space", "read": "success", "gather": "success", "taken": "success", "passed": "skipped",
		"elsewhere": `success "me"`,
	})
	tasks := harness.RunPath("data", runID) + "/taskInstances/"
	harness.ExpectAll(s.T, s.Fetch(tasks+"odd/xcomEntries"), `"key":"return_value"`, `"key":"side"`, `"total_entries":2`)
	harness.ExpectAll(s.T, s.Fetch(tasks+"odd/xcomEntries/side"), `"value":{"n":1}`)
	harness.ExpectAll(s.T, s.Fetch(tasks+"elsewhere/logs/1"), "from afar")
	harness.ExpectAll(s.T, s.Fetch(tasks+"settings/logs/1"), "they are *** and ***")
	harness.ExpectAll(s.T, s.Fetch("/api/pintail/dags/data/runs/"+runID+"/tasks/shell/tries/1/rendered"), "echo DEFAULT")
}

// expectFaults reads the notes that the tasks' machine has.
func expectFaults(s *harness.Server, machine *harness.Project) {
	run := s.Finish("faults", startPaused(s, "faults", "{}"), "failed")
	harness.ExpectOutcomes(s.T, run, map[string]string{
		"flaky": "success 1.0", "broken": "dags/faults.py:34:9: KeyError: 'missing'", "final": "AirflowFailException: no use",
		"skips": "skipped", "exits": "exited before", "slow": "AirflowTaskTimeout", "human": "human-in-the-loop tasks are not supported",
	})
	if tries := run.Tasks["final"].TryNumber; tries != 1 {
		s.T.Errorf("a failure that is final got %d tries", tries)
	}
	harness.ExpectAll(s.T, machine.Read("notes"), "retry flaky 1", "retry broken 1", "failure broken 2", "failure final 1", "killed slow", "failure slow 1", "failure exits 1")
	harness.ExpectAll(s.T, s.Read("notes"), "dag task_failure")
}

func TestAirflowsTasksRunOnItsOwnSDK(t *testing.T) {
	files, python := airflowTasks(t)
	t.Parallel()
	p := harness.NewProject(t, files...)
	p.Env = append(p.Env, python, "HOME="+p.Path("home"))
	s := p.Serve()
	expectData(s)
	expectFaults(s, p)

	harness.ExpectOutcomes(t, s.Finish("waits", s.Trigger("waits"), "failed"), map[string]string{
		"timer": "success", "late": "TaskDeferralTimeout", "third_look": "success",
		"first": "success", "reset": "success", "external": "success", "again": "skipped",
	})
	harness.Eventually(t, "the second event to be read", func() bool { return strings.Contains(p.Read("notes"), "read {'rows': 3, 'try': 2} from make") })
	harness.ExpectAll(t, p.Read("notes"), "first {'rows': 3, 'try': 1} s3://bucket/today {'via': 'alias'}")
	if count := strings.Count(p.Read("notes"), "read {'rows': 3, 'try': 1}"); count != 1 {
		t.Errorf("the first event was given to %d runs", count)
	}

	runID := s.Trigger("survivor")
	p.AwaitFile("arrived.watched")
	harness.Eventually(t, "a child", func() bool { return p.Read("children") != "" })
	s.Kill()
	p.AwaitNoChildren()
	p.Write("dags/waits.py", strings.Replace(p.Read("dags/waits.py"), "as it began", "edited", 1))
	p.Write("arrived", "")
	s = p.Serve()
	harness.Eventually(t, "another child", func() bool { return p.Read("children") != "" })
	s.Call(http.StatusOK, "PATCH", harness.RunPath("survivor", runID)+"/taskInstances/stubborn", `{"new_state": "success"}`)
	run := s.Finish("survivor", runID, "success")
	harness.ExpectOutcomes(t, run, map[string]string{"wait": `"as it began"`})
	if got := harness.Compact(run.Tasks["wait"].Result); got != `["arrived",2,1,"as it began"]` || run.Tasks["wait"].TryNumber != 1 {
		t.Errorf("the deferred task gave %s at try %d", got, run.Tasks["wait"].TryNumber)
	}
	p.AwaitNoChildren()
	harness.ExpectAll(t, p.Read("notes"), "killed stubborn")
	if p.Has("home/airflow") || len(p.Matches(".pintail/airflow/*.db")) > 0 {
		t.Error("Airflow has made a home or a database")
	}
}

func TestAirflowsTasksRunOnWorkers(t *testing.T) {
	files, python := airflowTasks(t)
	t.Parallel()
	c := harness.NewCluster(t, files...)
	c.Env = append(c.Env, python)
	s, worker := c.Serve(), c.Worker()
	expectData(s)
	expectFaults(s, worker.Project)
}
