package airflow

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// projectFrom copies a folder of testdata, and gives it Airflow.
func projectFrom(t *testing.T, folder string) *harness.Project {
	_, python := airflowTasks(t)
	t.Parallel()
	p := harness.NewProject(t)
	if err := os.CopyFS(p.Dir, os.DirFS("testdata/"+folder)); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, python, "HOME="+p.Path("home"))
	return p
}

func slotsOf(p *harness.Project, dagID string) string {
	return strings.Join(strings.Fields(p.Start("next", dagID, "-n", "3", "--json").Expect(0).Stdout.String()), "")
}

func TestAirflow2FilesMeanWhatTheyMeant(t *testing.T) {
	p := projectFrom(t, "airflow2")
	p.ExpectBackfill(0, 1, 0, "weekly", "--from", "2024-01-14", "--to", "2024-01-14")
	const want = `{"ds": "2024-01-14", "next_ds": "2024-01-21", "prev_ds": "2024-01-07", "yesterday_ds_nodash": "20240113", ` +
		`"tomorrow_ds": "2024-01-15", "same": true, "latest": 2, "missing": "default", "several": [1, 2]}`
	if got := p.Read("2024-01-14.json"); got != want {
		t.Errorf("the task saw %s", got)
	}
	p.Run(0, "run", "weekly", "--logical-date", "2024-02-07")
	harness.ExpectAll(t, p.Read("2024-02-07.json"), `"next_ds": "2024-02-07", "prev_ds": "2024-02-07"`)

	// They catch up, and each run comes at the end of its interval.
	harness.ExpectAll(t, slotsOf(p, "templates"), `"run_after":"2024-01-02T00:00:00Z","logical_date":"2024-01-01T00:00:00Z"`)
	harness.ExpectNone(t, slotsOf(p, "either"), "2024-01-0")
	if slots := slotsOf(p, "unscheduled"); strings.Count(slots, "run_after") != 3 {
		t.Errorf("a DAG with no schedule runs daily in Airflow 2: %s", slots)
	}
}

func TestCheckSaysWhichAirflowAFileMeans(t *testing.T) {
	harness.SQLiteOnly(t, "check uses no store")
	p := projectFrom(t, "airflow2")
	p.Write("dags/sub.py", "from airflow import DAG\nfrom airflow.operators.subdag import SubDagOperator\n")
	p.Write("dags/astronomer.py", "from airflow import DAG\nfrom astro import sql\n")
	p.Write("dags/tidy.py", "from airflow import DAG\nfrom airflow.utils.session import provide_session\n"+
		"dag = DAG('tidy', schedule_interval=None)\n@provide_session\ndef tidy(session=None): pass\n")
	checked := p.Start("check").Expect(2)
	harness.ExpectAll(t, checked.Stdout.String(), "Airflow 3's meaning", "Airflow 2's meaning, because it uses prev_ds",
		"because it uses airflow.hooks.base_hook", "sql, 3 tasks")
	harness.ExpectAll(t, checked.Stderr.String(), "sub.py:2:1: error: Pintail does not support SubDAGs", "The Astro SDK in YAML",
		"tidy.py:4:1: error: DAG tidy: Pintail does not support opening Airflow's database")

	p.Write("pintail.yaml", "airflow_version: 2\n")
	harness.ExpectAll(t, slotsOf(p, "either"), `"logical_date":"2024-01-01T00:00:00Z"`)
}

func TestAProjectKeepsItsLayoutAndSettings(t *testing.T) {
	harness.SQLiteOnly(t, "it is about the project's files")
	p := projectFrom(t, "projects")
	p.Write("pintail.yaml", "base_url: https://pintail.example\n")
	p.Write("airflow.cfg", "[logging]\nremote_logging = True\n[secrets]\nbackend = vault.Vault\n")
	p.Write("plugins/broken.py", "raise KeyError('gone')\n")
	p.Write("dags/dbt/schema.yml", "version: 2\nmodels:\n  - name: orders\n")
	p.Write("dags/ours.yaml", "tasks: {a: {transform: \"SELECT {{ var.value.greeting }} AS said\", conn_id: kept, output_table: t}}\n")
	harness.ExpectAll(t, p.Start("check").Expect(0).Stdout.String(), "remote_logging has no effect", "plugins/broken.py does not load", `the pool "late"`)
	harness.ExpectOutcomes(t, p.Run(0, "run", "layout"), map[string]string{"read": "included policy https://pintail.example/dags/layout/runs/manual"})
	p.Run(0, "run", "ours")
	p.ExpectRows("FROM t", `[{"said":"from the vault"}]`, "--conn-id", "kept")
	if p.Has("logs") || !p.Has("vault.duckdb") {
		t.Error("want the back end's database, and none of Airflow's own files, in the project")
	}
	p.Write("dags/typo.yaml", "owner: me\ntaks: {a: {empty: true}}\n")
	harness.ExpectAll(t, p.Start("check", "dags").Expect(2).Stderr.String(), `unknown key "taks"`)
}

func TestTasksStartFromTheirFileAsItWouldBeImportedNow(t *testing.T) {
	p := projectFrom(t, "projects")
	harness.ExpectOutcomes(t, p.Run(0, "run", "dags/state.py"), map[string]string{
		"look": `[1,"old"]`, "look__1": `[1,"old"]`, "look__2": `[1,"new"]`, "look__3": `[1,"new"]`,
	})
	p.AwaitNoChildren()
}

func TestAirflowsRulesOfFlow(t *testing.T) {
	p := projectFrom(t, "projects")
	s := p.Serve()
	s.AwaitAnswer("/api/v2/dags", `"pooled"`, `"quitter"`)
	s.Finish("pooled", startPaused(s, "pooled", "{}"), "success")
	s.Finish("ahead", startPaused(s, "ahead", "{}"), "success") // Its first item waits for its second to get through.
	harness.ExpectOutcomes(t, s.Finish("hasty", startPaused(s, "hasty", "{}"), "failed"),
		map[string]string{"slow": "another task failed (fail_fast)", "never": "skipped"})

	s.AwaitAnswer("/api/v2/dags/quitter", `"is_paused":true`)
	if runs := s.Call(http.StatusOK, "GET", "/api/v2/dags/quitter/dagRuns", ""); runs["total_entries"] != 2.0 {
		t.Errorf("want the DAG paused after two failures: %v", runs)
	}
}

func TestOtherTimetablesAndATasksOwnDates(t *testing.T) {
	p := projectFrom(t, "projects")
	harness.ExpectAll(t, slotsOf(p, "workdays"), `"logical_date":"2024-01-05T00:00:00Z"`, `"run_after":"2024-01-09T00:00:00Z","logical_date":"2024-01-08T00:00:00Z"`)
	if slots := slotsOf(p, "events"); !strings.Contains(slots, "2099-05-01") || strings.Contains(slots, "2025") {
		t.Errorf("want only the event to come: %s", slots)
	}
	p.ExpectBackfill(0, 2, 0, "events", "--from", "2024-01-01", "--to", "2026-01-01")
	harness.ExpectOutcomes(t, p.Run(0, "run", "workdays", "--logical-date", "2024-02-10"), map[string]string{"say": "2024-02-07", "later": "skipped"})

	p.Run(1, "run", "patient", "--logical-date", "2024-01-01")
	harness.ExpectOutcomes(t, p.Run(1, "run", "patient", "--logical-date", "2024-01-02"), map[string]string{"head": "the downstream task tail did not succeed"})
}
