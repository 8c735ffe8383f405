package airflow

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// loadingProject has the named files of testdata/airflowloading, and Airflow to read them.
func loadingProject(t *testing.T, names ...string) *harness.Project {
	_, python := airflowTasks(t)
	t.Parallel()
	p := harness.NewProject(t)
	for _, name := range names {
		text, err := os.ReadFile("testdata/airflowloading/dags/" + name)
		if err != nil {
			t.Fatal(err)
		}
		p.Write("dags/"+name, string(text))
	}
	p.Env = append(p.Env, python, "HOME="+p.Path("home"))
	return p
}

func TestCheckNamesWhatAPythonFileCannotDo(t *testing.T) {
	p := loadingProject(t, "refused.py")
	const head = "from airflow.sdk import DAG\nimport ctypes, os, sys, time\n"
	for name, line := range map[string]string{
		"hangs": "time.sleep(600)", "exits": "sys.exit(0)", "leaves": "os._exit(0)", "crashes": "ctypes.string_at(0)",
		"typo": "def (", "leans": "import faulty", "ignored": "1 / 0", "drafts/old": "1 / 0", "helper": "",
	} {
		p.Write("dags/"+name+".py", head+line+"\n")
	}
	p.Write("dags/faulty.py", "\nraise KeyError('gone')\n")
	p.Write("dags/.airflowignore", "ignor*.py # not yet\ndrafts/\n")
	p.Env = append(p.Env, "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT=8")
	checked := p.Start("check").Expect(2)
	harness.ExpectAll(t, checked.Stdout.String(), "dags/refused.py: fine, 1 task")
	harness.ExpectAll(t, checked.Stderr.String(),
		"hangs.py:3:1: error: importing the file takes over", "exits.py:3:1: error: the file exits",
		"leaves.py:3:1: error: Python ended", "crashes.py:3:1: error: Python crashed", "typo.py:3:1: error: SyntaxError",
		"leans.py:3:1: error: KeyError: 'gone' (in dags/faulty.py, line 2)",
		"@continuous", "Asset.ref(name='elsewhere')", "refused.py:9:1: error: DAG idle: Pintail does not support max_active_tasks below 1",
		"refused.py:20:1: error: DAG tasks: Pintail does not support run_as_user",
		"KubernetesExecutor", "max_active_tis_per_dagrun", "DAG circle: AirflowDagCycleException")
	harness.ExpectNone(t, checked.Stderr.String()+checked.Stdout.String(), "ignored.py", "old.py", "helper.py")
}

func TestPythonSchedulesMeanWhatTheyDoInAirflow(t *testing.T) {
	p := loadingProject(t, "schedules.py")
	next := func(name string) string {
		return strings.Join(strings.Fields(p.Start("next", name, "-n", "3", "--json").Expect(0).Stdout.String()), "")
	}
	harness.ExpectAll(t, next("nightly"), `"run_after":"2024-03-29T23:00:00Z"`, `"run_after":"2024-03-31T22:00:00Z"`)
	harness.ExpectAll(t, next("once"), `"run_after":"2024-03-29T23:00:00Z"`)
	if hourly := next("hourly"); strings.Count(hourly, "run_after") != 2 {
		t.Errorf("want two runs up to the end date: %s", hourly)
	}
	p.Env = append(p.Env, "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS=True")
	harness.ExpectAll(t, next("nightly"), `"run_after":"2024-03-30T23:00:00Z","logical_date":"2024-03-29T23:00:00Z"`)
	p.Write("dags/set.py", "from airflow.sdk import DAG, Variable\nd = DAG('settable', schedule=Variable.get('when', '11 * * * *'))\n")
	harness.ExpectAll(t, next("settable"), ":11:00Z")
	p.Start("variables", "set", "when", "22 * * * *").Expect(0)
	harness.ExpectAll(t, next("settable"), ":22:00Z")
	harness.ExpectAll(t, p.Start("run", "dags/schedules.py").Expect(2).Stderr.String(), "4 DAGs: nightly, once, hourly, mixed", "dags/schedules.py:nightly")
	p.Run(0, "run", "dags/schedules.py:hourly")
	harness.ExpectAll(t, p.Start("render", "once", "only").Expect(2).Stderr.String(), "is a Python DAG")
}

func TestServeParsesPythonOnlyWhenItChanges(t *testing.T) {
	p := loadingProject(t, "schedules.py", "shaped.py", "settings_of_shaped.py")
	counted := "from airflow.sdk import DAG\nprint('x', file=open('imports', 'a'), flush=True)\nd = DAG('counted', description='hush-hush')\n"
	p.Write("dags/counted.py", counted)
	s := p.Serve()
	s.AwaitAnswer("/api/v2/dags", `"shaped"`, `"counted"`, `"nightly"`)
	harness.ExpectAll(t, s.Fetch("/api/v2/dags/nightly"), `"is_paused":true`, `"max_active_runs":16`)
	s.AwaitSuccesses("once", 1)
	expectShaped(s)
	expectMixedCondition(s)

	p.Write("dags/settings_of_shaped.py", `DESCRIPTION = "other words"`)
	s.AwaitAnswer("/api/v2/dags/shaped", "other words")
	p.Write("dags/needy.py", "from airflow.sdk import DAG\nimport later\nd = DAG(later.NAME)\n")
	s.AwaitAnswer("/api/v2/importErrors", "needy.py:2:1", "No module named 'later'")
	p.Write("dags/later.py", "NAME = 'needy'\n")
	s.AwaitAnswer("/api/v2/dags", `"dag_id":"needy"`)

	s.Kill()
	s = p.Serve()
	harness.ExpectAll(t, s.Fetch("/api/v2/dags"), `"counted"`, "other words")
	p.Write("dags/later.py", "NAME = 'renamed'\n")
	s.AwaitAnswer("/api/v2/dags", `"dag_id":"renamed"`)
	if imports := p.Read("imports"); imports != "x\n" {
		t.Errorf("a file that never changed was imported again: %q", imports)
	}
	kept := 0
	_ = filepath.WalkDir(p.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(filepath.Dir(path)) == "parsed" {
			text, _ := os.ReadFile(path)
			harness.ExpectNone(t, string(text), "hush-hush")
			kept++
		}
		return nil
	})
	if kept == 0 {
		t.Error("the home keeps nothing that was parsed")
	}
}

func expectShaped(s *harness.Server) {
	const root = "/api/pintail/dags/shaped"
	harness.ExpectAll(s.T, s.Fetch(root+"/definition"), "All about shapes.", `"tags":["a","b"]`, `"operator":"EmptyOperator"`,
		`"operator":"@task"`, `"line":18`, `"groups":["outer","outer.bare"]`)
	source := s.Fetch(root + "/source")
	harness.ExpectAll(s.T, source, "def shaped():")
	harness.ExpectNone(s.T, source, "definition", "first words")
	// Weights add up downstream for inner and echo, and upstream for alone.
	tasks := s.Call(http.StatusOK, "GET", "/api/v2/dags/shaped/tasks", "")["tasks"].([]any)
	weights := map[any]any{}
	for _, task := range tasks {
		weights[task.(map[string]any)["task_id"]] = task.(map[string]any)["priority_weight"]
	}
	harness.ExpectAll(s.T, fmt.Sprint(weights), "map[alone:7 echo:6 inner:7]")
	s.Call(http.StatusBadRequest, "POST", "/api/v2/dags/shaped/dagRuns", `{"logical_date": null, "conf": {"size": 0}}`)
	runID := startPaused(s, "shaped", `{"size": 3, "anything": 4, "at": "01:02:03"}`)
	s.Finish("shaped", runID, "success") // Its items would fail if they overlapped.
	harness.ExpectAll(s.T, s.Fetch(harness.RunPath("shaped", runID)+"/taskInstances/echo/xcomEntries/return_value"), `"value":[3,4]`)
}

// expectMixedCondition tries a | (b & c). The runs of another DAG show that the scheduler has looked.
func expectMixedCondition(s *harness.Server) {
	s.Write("dags/witness.yaml", "schedule: {assets: [s3://lake/b]}\ntasks: {only: {empty: true}}\n")
	s.AwaitAnswer("/api/v2/dags", `"witness"`)
	change := func(name string) {
		s.Call(http.StatusOK, "POST", "/api/pintail/assets/events", `{"uri": "s3://lake/`+name+`"}`)
	}
	change("b")
	s.AwaitSuccesses("witness", 1)
	harness.ExpectAll(s.T, s.Fetch("/api/v2/dags/mixed/dagRuns"), `"total_entries":0`)
	change("c")
	s.AwaitSuccesses("mixed", 1)
	change("a")
	s.AwaitSuccesses("mixed", 2)
}

func TestPythonThatIsNoDAGNeedsNoAirflow(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/job.yaml", "tasks: {only: {empty: true}}\n",
		"dags/script.py", "# This was once an Airflow DAG.\nraise SystemExit(1)\n", "dags/plain.py", "raise SystemExit(1)\n")
	p.Env = append(p.Env, "PINTAIL_AIRFLOW_PYTHON=")
	p.Start("check").Expect(0)
	p.Write("dags/real.py", "from airflow.sdk import DAG\n")
	p.Write("dags/sly.yaml", "tasks: {only: {airflow: x}}\n")
	harness.ExpectAll(t, p.Start("check").Expect(2).Stderr.String(), "real.py: error: a Python DAG needs Airflow", `unknown key "airflow"`)
	p.Run(0, "run", "job")
}
