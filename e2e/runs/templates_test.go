package runs

import (
	"net/http"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestABareNameIsRefusedByCheckAndRun(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `
tasks:
  other: {bash: echo 1}
  t:
    transform: |
      {% macro hashed(c) %}md5(CAST({{ c }} AS VARCHAR)){% endmacro %}
      SELECT {{ hashed('id') }} AS k, {{ ref('other') }} AS o FROM range(2) r(id)
`)
	checked := p.Start("check").Expect(2)
	for _, message := range []string{checked.Stdout.String() + checked.Stderr.String(), p.Run(1, "run", "d").Tasks["t"].Error} {
		harness.ExpectAll(t, message, "d.yaml:6:40", "'{{ c }}'", "{{ c | ident }}")
	}
}

func TestAStatusIsNoTable(t *testing.T) {
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		p.Write("dags/d.yaml", `
tasks:
  made: {sql: "DROP VIEW IF EXISTS seen; DROP TABLE IF EXISTS made; CREATE TABLE made AS SELECT 1 AS id", conn_id: db}
  seen: {sql: "CREATE VIEW seen AS SELECT * FROM made", conn_id: db, depends_on: made}
  added: {sql: "INSERT INTO made VALUES (2), (3) RETURNING id", conn_id: db, depends_on: made}
  counted: {transform: "SELECT count(*) FROM {{ ref('made') }} AS m", conn_id: db}
  checked: {check: "{{ ref('seen') }}", checks: {rules: {few: count(*) < 9}}}
  exported: {export: "{{ ref('made') }}", to: out.csv}
  each: {bash: "echo {{ item }}", expand: "{{ ref('made') }}"}
  returned: {sql: "SELECT count(*) AS n FROM {{ ref('added') }} AS a", conn_id: db}
`)
		checked := p.Start("check").Expect(2)
		harness.ExpectAll(t, checked.Stdout.String()+checked.Stderr.String(), "d.yaml:6:", "d.yaml:7:", "d.yaml:8:", "d.yaml:9:")
		first := p.Run(1, "run", "d")
		const made = `task "made" ends with CREATE`
		// A retry reads the results from the store.
		for _, run := range []harness.Report{first, p.Run(1, "retry", first.RunID)} {
			harness.ExpectOutcomes(t, run, map[string]string{
				"counted": made, "checked": `task "seen" ends with CREATE`, "exported": made, "each": "depends_on: made", "returned": `"n":2`,
			})
		}
	})
}

func TestEachLocalDayGetsOneRun(t *testing.T) {
	t.Parallel()
	for _, schedule := range []string{`"@daily"`, "1d"} {
		p := harness.NewProject(t, "dags/d.yaml", `
schedule: `+schedule+`
timezone: Europe/London
start_date: 2025-01-01
tasks:
  t: {transform: "SELECT '{{ ds_nodash }}' AS day", output_table: t, if_exists: append}
`)
		p.Start("backfill", "d", "--from", "2025-03-29", "--to", "2025-04-01T02:00").Expect(0)
		p.Start("backfill", "d", "--from", "2025-10-25", "--to", "2025-10-28T02:00").Expect(0)
		p.Run(0, "run", "d", "--logical-date", "2025-12-01")
		p.ExpectRows("SELECT string_agg(day[5:], ' ' ORDER BY day) AS days FROM t", `[{"days":"0329 0330 0331 0401 1025 1026 1027 1028 1201"}]`)
	}
}

func TestAnOperatorGivesAScriptOnlyHarmlessWords(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "in/may.csv", "id\n",
		"dags/reads.yaml", "params: {file: a.csv}\ntasks: {t: {bash: 'grep . {{ params.file }}'}}",
		"dags/prints.yaml", "params: {file: a.csv}\ntasks: {t: {bash: 'echo {{ params.file }}'}}")
	s := p.Serve()
	s.AwaitAnswer("/api/v2/dags", `"reads"`, `"prints"`)
	p.Start("users", "add", "op", "--role", "operator", "--password", harness.AdminPassword).Expect(0)
	operator := *s
	operator.Token = s.Call(http.StatusCreated, "POST", "/auth/token", `{"username": "op", "password": "`+harness.AdminPassword+`"}`)["access_token"].(string)
	trigger := func(status int, dagID, file string) {
		t.Helper()
		run := operator.Call(status, "POST", "/api/v2/dags/"+dagID+"/dagRuns", `{"logical_date": null, "conf": {"file": "`+file+`"}}`)
		if status == http.StatusOK {
			s.AwaitRun(dagID, run["dag_run_id"].(string), "success")
		}
	}
	for _, file := range []string{".pintail/secret.key", p.Path(".pintail/secret.key"), "in/../.env", "pintail.yaml", "-r"} {
		trigger(http.StatusForbidden, "reads", file)
	}
	trigger(http.StatusOK, "reads", "in/may.csv")
	trigger(http.StatusOK, "prints", ".pintail/secret.key")
}
