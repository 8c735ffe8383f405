package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// printedSchema compiles what `pintail schema` prints, which also checks it against draft 7.
func printedSchema(p *harness.Project) *jsonschema.Schema {
	p.T.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("dag.schema.json", harness.Decode[any](p.Start("schema").Expect(0))); err != nil {
		p.T.Fatal(err)
	}
	schema, err := compiler.Compile("dag.schema.json")
	if err != nil {
		p.T.Fatal(err)
	}
	return schema
}

func validateYAML(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	root, problems := yamldoc.Parse("dag.yaml", text)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	var document any
	if err := json.Unmarshal(dag.AppendJSON(nil, root.Value()), &document); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(document)
}

func TestSchemaAcceptsTheExamples(t *testing.T) {
	t.Parallel()
	schema := printedSchema(harness.NewProject(t))
	for _, path := range filesIn(t, "../examples", `/dags/.*\.ya?ml$`) {
		// That one has an operator of its own, and is validated where its program is built.
		own := strings.HasSuffix(path, "go/excel/dags/pond.yaml")
		if err := validateYAML(t, schema, harness.ReadText(t, path)); (err != nil) != own {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	t.Parallel()
	task := func(keys string) string {
		return "params: {p: 1, map: {A: b}, format: csv, flag: true}\ntasks: {t: {" + keys + "}}"
	}
	const one = "\ntasks: {t: {empty: true}}"
	var everyCommonKey string
	for _, key := range registry.CommonKeys() {
		everyCommonKey += ", " + key + ": null"
	}
	valid := []string{
		task(`bash: ls` + everyCommonKey),
		task(`bash: 42, env: {V: 1.10, B: true}, cwd: null, skip_on_exit_code: 3`),
		task(`bash: ls, env: "{{ params.map }}", skip_on_exit_code: [1, "{{ params.p }}"]`),
		task(`bash: ls, retries: "2", retry_delay: 1d12h, execution_timeout: 1.5, depends_on_past: "True", outlets: a`),
		task(`bash: "echo {{ item }}", expand: "{{ [1, 2] }}"`),
		task(`load: [a.csv, b.csv], format: "{{ params.format }}", if_exists: "{% if params.p %}append{% endif %}"`),
		task(`sql: [SELECT 1, SELECT 2], autocommit: "{{ params.flag }}"`),
		task(`export: {One: SELECT 1, Two: [SELECT 2]}, to: a.xlsx`),
		task(`http: "https://example.com", query: {a: null, b: [1, null]}, headers: {c: null}, timeout: "{{ params.p }}s"`),
		task(`check: SELECT 1 AS x, checks: {rules: {a: x > 0, b: {check_statement: x > 0}}, columns: {x: {min: 0, max: {leq_to: 3}}}}`),
		task(`wait: {until: 1s}, timeout: 60`),
		task(`branch: []`),
		"x-base: &base {retries: 1}\ntasks: {t: {<<: *base, bash: ls}}",
		"default_args: {to: a.csv, retries: 1}\ntasks: {g: {tasks: {t: {export: SELECT 1}}}}",
		"tasks: {g: {default_args: {to: a.csv}, doc_md: Hi, tasks: {t: {export: SELECT 1}}}}",
		"schedule: 3600\ntags: a\nstart_date: 2026-01-01\nparams: null\ndefault_args: null" + one,
		"schedule: {any_asset: a/b}\non_late: {conn_id: c, after: 5m}" + one,
	}
	mistaken := []string{
		"description: no tasks", "tasks: {}", "tasks: [{task_id: t, bash: ls}]", "tasks: {t: ls}",
		"schedul: 1d" + one, "retries: 1" + one, "catchup: yes" + one, "max_active_runs: 0" + one, "timetable: cron" + one,
		"schedule: [a/b]" + one, "schedule: {asset: a/b}" + one, "on_failure: {to: a}" + one, "on_late: {conn_id: c}" + one,
		"default_args: {retrys: 1}" + one, "default_args: {bash: ls}" + one, "default_args: {depends_on: t}" + one,
		"tasks: {g: {retries: 1, tasks: {t: {empty: true}}}}", "tasks: {g: {tasks: {t: {export: SELECT 1}}}}",
		task(`retries: 1`), task(`bahs: ls`), task(`bash: null`), task(`bash: [ls]`), task(`bash: ls, sql: SELECT 1`),
		task(`bash: ls, output_table: t`), task(`bash: ls, env: A=1`), task(`bash: ls, retries: many`), task(`bash: ls, retries: -1`),
		task(`bash: ls, retries: "{{ params.p }}"`), task(`bash: ls, pool: "{{ params.p }}"`), task(`bash: ls, retry_delay: 5 minutes`),
		task(`bash: ls, trigger_rule: all_succes`), task(`bash: ls, expand: a`), task(`export: SELECT 1`),
		task(`load: a.csv, if_exists: upsert`), task(`load: a.csv, checks: {columns: {a: {notnull: true}}}`),
		task(`check: t, checks: {rules: {a: {where: x > 0}}}`), task(`wait: {file: a.csv}`),
	}
	schema := printedSchema(harness.NewProject(t))
	for _, text := range slices.Concat(valid, mistaken) {
		want := slices.Contains(valid, text)
		if err := validateYAML(t, schema, text); (err == nil) != want {
			t.Errorf("the schema gives %v for\n%s", err, text)
		}
		check := harness.NewProject(t, "dags/d.yaml", text).Start("check")
		if (check.Wait() == nil) != want {
			t.Errorf("check says %s%s for\n%s", &check.Stdout, &check.Stderr, text)
		}
	}
}

func TestSchemaIsWhereInitTellsEditorsToLook(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "mine/.vscode/settings.json", "{}")
	p.Start("init").Expect(0)
	printed, starter := p.Start("schema").Expect(0).Stdout.String(), p.Read("dags/sightings.yaml")
	modeline := regexp.MustCompile(`^# yaml-language-server: \$schema=(.*)`).FindStringSubmatch(starter)
	if modeline == nil || p.Read("dags/"+modeline[1]) != printed {
		t.Errorf("the first line does not lead to the schema:\n%s", starter)
	}
	var settings struct {
		Schemas map[string][]string `json:"yaml.schemas"`
	}
	if err := json.Unmarshal([]byte(p.Read(".vscode/settings.json")), &settings); err != nil || len(settings.Schemas) != 1 {
		t.Errorf("the settings are %v: %v", settings, err)
	}
	for file := range settings.Schemas {
		if p.Read(file) != printed {
			t.Errorf("%s is not the schema", file)
		}
	}
	if err := validateYAML(t, printedSchema(p), starter); err != nil {
		t.Error(err)
	}
	harness.ExpectAll(t, p.Start("init", "mine").Expect(0).Stderr.String(), ".vscode/settings.json")
	if got := p.Read("mine/.vscode/settings.json"); got != "{}" {
		t.Errorf("the user's settings became %s", got)
	}
}
