package parampolicy_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/analysis/parampolicy"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/files"
	"github.com/pintail-data/pintail/operators/flow"
	"github.com/pintail-data/pintail/operators/python"
	"github.com/pintail-data/pintail/operators/shell"
	cqsync "github.com/pintail-data/pintail/operators/sync"
	"github.com/pintail-data/pintail/operators/tables"
	"github.com/pintail-data/pintail/operators/web"
)

const params = `params:
  x: a
  base: out
  here: .
  n: 1
  flag: false
  list: [a]
  chosen: {default: a, enum: [a, /b]}
  shaped: {default: a, pattern: "^/?[a-z]$"}
  each: {default: [a], items: {enum: [a, /b]}}
`

// verdict checks a DAG with the given tasks, one on each line, in which @ is
// short for {{ params.x }}. Nothing runs.
func verdict(t *testing.T, tasks, conf, runID string) error {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PINTAIL_HOME", "state/home")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: %v", tasks, err)
		}
	}
	must(os.Mkdir("dags", 0o755))
	must(os.WriteFile("dags/d.yaml", []byte(params+"tasks:\n  "+strings.NewReplacer("@", "{{ params.x }}", "\n", "\n  ").Replace(tasks)), 0o644))
	must(os.WriteFile("dags/child.yaml", []byte(params+"tasks: {t: {mkdir: '{{ params.x }}'}, u: {mkdir: '{{ params.chosen }}'}}"), 0o644))
	w, err := workspace.Open(dir, project.ProcessEnv(), workspace.Parts{
		Drivers: func(*workspace.Workspace) map[string]database.Driver { return nil },
		Operators: []operator.Operator{
			&shell.Bash{}, &files.Mkdir{}, &files.List{}, &tables.SQL{}, &tables.Load{}, &tables.Transform{}, &tables.Export{},
			&web.HTTP{}, &flow.Wait{}, &flow.Trigger{}, &python.Python{}, &cqsync.Sync{},
		},
	})
	must(err)
	defer func() { must(w.Close()) }()
	d, err := w.FindDAG("d")
	must(err)
	given, err := dag.ParseJSON([]byte(conf))
	must(err)
	values, err := dispatch.ParamsOf(d, nil, given.(*dag.Object))
	must(err)
	return w.Confine(d, values, runID)
}

const everything = `{"x": "b.csv", "n": 2, "flag": true, "list": ["b.csv"], "chosen": "/b", "shaped": "/b", "each": ["/b"], "extra": "b"}`

func TestRefused(t *testing.T) {
	for _, tasks := range []string{
		`t: {mkdir: "@/x"}`, `t: {mkdir: "/@"}`, `t: {mkdir: "./@"}`, `t: {mkdir: "../@"}`, `t: {mkdir: "file://@"}`, `t: {mkdir: "file@"}`,
		`t: {mkdir: "dags/@"}`, `t: {mkdir: ".@"}`, `t: {mkdir: "state/@"}`, `t: {mkdir: "s3://@/x"}`, `t: {mkdir: "s3://b-{{ params.n }}/x"}`,
		`t: {mkdir: "{{ params.here }}/@"}`, `t: {mkdir: "{{ path(params.x) / 'y' }}"}`, `t: {mkdir: "{{ path('s3://b/k', conn_id=params.x) }}"}`,
		`t: {mkdir: "{% if params.flag %}out/{% endif %}@"}`, `t: {mkdir: "out/{{ params.x | safe }}"}`,
		`t: {mkdir: "{% set y = params.x %}{{ y }}"}`, `t: {mkdir: "{% set y = [] %}{% do y.append(params.x) %}{{ y[0] }}"}`,
		`t: {mkdir: "{% for k, v in params.items() %}{{ v }}{% endfor %}"}`, `t: {mkdir: "{{ params['x' | lower] }}"}`,
		`t: {mkdir: "{{ params.get('x', 'y') }}"}`, `t: {mkdir: "{{ params.get('none', params.x) }}"}`, `t: {mkdir: "{{ dag_run.conf.extra }}"}`,
		`t: {mkdir: "{{ run_id }}/x"}`, `t: {mkdir: "{{ item }}", expand: "{{ params.list }}"}`, `t: {load: [a.csv, "@"]}`,
		"t: {mkdir: \"{{ ref('u') }}\"}\nu: {bash: \"echo @\"}", "u: {bash: \"echo @\"}\nt: {mkdir: \"{{ ti.xcom_pull(task_ids='u') }}\", depends_on: u}",
		"u: {mkdir: \"out/@\"}\nt: {mkdir: \"{{ ref('u').name }}\"}", "u: {transform: \"SELECT @ AS p\"}\nt: {mkdir: \"{{ item }}\", expand: \"{{ ref('u') }}\"}",
		`t: {wait: {path: "@"}}`, `t: {wait: "@"}`, `t: {wait: {http: "@/a"}}`, `t: {http: "@/a"}`, `t: {http: "http://localhost:{{ params.n }}/a"}`,
		`t: {http: /a, http_conn_id: "@"}`, `t: {sql: SELECT 1, conn_id: "db_@"}`, `t: {sql: SELECT 1, hook_params: {database: "@"}}`,
		`t: {transform: SELECT 1, output_table: "@"}`, `t: {export: "@", to: o.csv}`, `t: {export: {a: "FROM '@'"}, to: o.xlsx}`,
		`t: {python: "@.py:f"}`, `t: {python: "a.py:f", interpreter: "@"}`, `t: {sync: "specs/@"}`,
		`t: {trigger: child, params: {x: "@"}}`, `t: {trigger: child, params: "{{ params }}"}`,

		`t: {sql: "COPY t TO '@'"}`, `t: {sql: "SELECT 1; COPY (SELECT 1) TO @"}`, `t: {sql: "COPY t TO PROGRAM 'bin/@'"}`, `t: {sql: "ATTACH '@' AS a"}`,
		`t: {sql: "COPY t TO '{% if params.flag %}out/{% endif %}@'"}`, `t: {sql: "FROM read_csv(@)"}`, `t: {sql: "FROM read_csv(['in/a', '@'])"}`,
		`t: {sql: "FROM read_csv('' || @)"}`, `t: {sql: "SELECT * FROM a, '@'"}`, `t: {sql: "FROM a JOIN {{ params.x | ident }} USING (id)"}`,
		`t: {sql: "SELECT (SELECT 1 FROM (@ JOIN b ON true))"}`, `t: {sql: "FROM query('SELECT a/@')"}`, `t: {sql: "SET VARIABLE f = @"}`,
		`t: {sql: "FROM {{ params.extra ~ '/a.csv' }}"}`,
		`t: {sql: "SELECT pg_read_file(@)"}`, `t: {sql: "FROM read_csv(?)", parameters: ["@"]}`, `t: {sql: "SELECT {{ params.x | safe }}"}`,
		`t: {sql: "{% macro m(f) %}FROM '{{ f }}'{% endmacro %}SELECT * {{ m(params.x) }}"}`, `t: {sql: "{% set y = params.x %}SELECT {{ y | safe }}"}`,

		`t: {bash: "@"}`, `t: {bash: "echo {{ params.x | safe }}"}`, `t: {bash: "echo a > '@'"}`, `t: {bash: "echo $($Y)", env: {Y: "@"}}`,
		`t: {bash: ls, cwd: "@"}`, `t: {bash: "grep . .@"}`, `t: {bash: "grep . /@"}`, `t: {bash: "grep . '../@'"}`, `t: {bash: "grep . dags/@"}`,
		`t: {bash: "echo $PATH", env: {PATH: "@"}}`, `t: {bash: ls, env: {OTHER: "@"}}`, `t: {bash: ls, env: "{{ params }}"}`,
	} {
		if err := verdict(t, tasks, everything, "dags"); !errors.Is(err, parampolicy.ErrRefused) {
			t.Errorf("%s gave %v", tasks, err)
		}
		if err := verdict(t, tasks, `{"x": "a"}`, ""); err != nil {
			t.Errorf("with its defaults, %s gave %v", tasks, err)
		}
	}
}

func TestAllowed(t *testing.T) {
	for _, tasks := range []string{
		`t: {mkdir: "out/@"}`, `t: {mkdir: "report_@"}`, `t: {mkdir: "/srv/data/@"}`, `t: {mkdir: "s3://b/@"}`, `t: {mkdir: "out/{{ run_id }}"}`,
		`t: {mkdir: "{{ params.base }}/@"}`, `t: {mkdir: "{{ var.value.base }}/@"}`, `t: {mkdir: "{{ path('s3://b') / params.x }}"}`,
		`t: {mkdir: "{{ 'out/' ~ params.x }}"}`, `t: {mkdir: "{{ params.n }}/x"}`, `t: {mkdir: "{{ 'a' if params.x == 'b' else 'c' }}"}`,
		`t: {mkdir: "{{ params.chosen }}"}`, `t: {mkdir: "{{ params.shaped }}"}`, `t: {load: "{{ params.each }}"}`, `t: {mkdir: "{{ params.get('base', 'y') }}"}`,
		"u: {mkdir: \"out/@\"}\nt: {load: \"{{ ref('u') / 'a.csv' }}\"}", "u: {list: \"in/@\"}\nt: {load: \"{{ item }}\", expand: \"{{ ref('u') }}\"}",
		"u: {transform: \"SELECT @\"}\nt: {export: \"{{ ref('u') }}\", to: o.csv}\nv: {sql: \"FROM {{ ref('u') }} JOIN {{ ref('u') }} b ON a = @\"}",
		"u: {export: \"SELECT @\", to: o.csv}\nt: {sql: \"FROM read_csv({{ ref('u') }})\"}",
		`t: {http: "https://example.com/@", query: {q: "@"}, json: {a: "@"}}`, `t: {http: "{{ var.value.api }}/@"}`,
		`t: {transform: "SELECT 1", output_table: "t_@", if_exists: replace_where, where: "a = @"}`,
		`t: {python: "a.py:f", args: {a: "@"}}`, `t: {trigger: child, params: {chosen: "@", base: "@"}}`, `t: {trigger: d, params: {x: "@"}}`,

		`t: {sql: "SELECT @, f(@), trim(a FROM @) FROM t, u_@ WHERE a IN (@, @) AND b IS DISTINCT FROM @ ORDER BY a, {{ params.x | ident }} -- @"}`,
		`t: {sql: "INSERT INTO t (a) VALUES (@), (@); UPDATE t SET a = @, b = ?", parameters: ["@"]}`, `t: {sql: "CREATE TABLE t AS SELECT @"}`,
		`t: {sql: "COPY (SELECT @ FROM t WHERE a = @) TO 'out/@'"}`, `t: {sql: "FROM read_csv('in/@') WHERE a = @"}`, `t: {sql: "FROM (VALUES (@)), unnest([@])"}`,
		`t: {sql: "FROM (SELECT @, @) LIMIT {{ params.n | safe }}"}`, `t: {sql: "FROM {{ params.extra | ident }}"}`, `t: {sql: "SELECT (@)"}`,

		`t: {bash: "echo @ '@' \"@\" > out/@"}`, `t: {bash: "python3 a.py @"}`, `t: {bash: "echo @ | sed s/a/b/"}`, `t: {bash: "echo \"$Y\" > f", env: {Y: "@"}}`,
		`t: {bash: "cat > f <<E\n@\nE"}`, `t: {bash: "{% if params.flag %}echo @{% endif %}"}`,
	} {
		if err := verdict(t, tasks, everything, "dags"); err != nil {
			t.Errorf("%s gave %v", tasks, err)
		}
	}
}

func TestDotsInSQLAndScripts(t *testing.T) {
	for _, tasks := range []string{`t: {sql: "COPY t TO 'out/@'"}`, `t: {bash: "echo > out/@"}`} {
		if err := verdict(t, tasks, `{"x": "../dags/d.yaml"}`, ""); !errors.Is(err, parampolicy.ErrRefused) {
			t.Errorf("%s gave %v", tasks, err)
		}
	}
}

func TestScriptsTakeHarmlessWords(t *testing.T) {
	for _, tasks := range []string{
		`t: {bash: "grep . @"}`, `t: {bash: "./tool --in=@"}`, `t: {bash: "sort './@'"}`, `t: {bash: "y=@; sort \"$y\""}`,
		`t: {bash: "sort $Y", env: {Y: "@"}}`, `t: {bash: "echo $Y; python3 -c 'os.environ[\"Y\"]'", env: {Y: "@"}}`,
		`t: {bash: "echo @ | xargs sort"}`, `t: {bash: "sort $(echo @)"}`, `t: {bash: "sort <(echo @)"}`, `t: {bash: "echo @ > >(sort)"}`,
		`t: {bash: "{ echo @; } | sort"}`, `t: {bash: "f() { echo @; }; f | sort"}`, `t: {bash: "echo @ > f; sort f"}`,
		`t: {bash: "for i in 1 2; do sort f; echo @ > f; done"}`, `t: {bash: "exec > f; echo @"}`, `t: {bash: "printf @"}`,
		`t: {bash: "printf -v y %s @"}`, `t: {bash: "echo ${!Y}", env: {Y: "@"}}`, `t: {bash: "echo $((Y + 1))", env: {Y: "@"}}`,
		`t: {bash: "echo $(sort @)"}`, `t: {bash: "sort <<E\n@\nE"}`, `t: {bash: "cat @"}`, `t: {bash: "sort \"(@"}`,
		`t: {bash: "{% if params.flag %}echo {% else %}sort {% endif %}@"}`, `t: {bash: "sort {% if params.flag %}a; echo {% endif %}@"}`,
		`t: {bash: "sort {{ item }}", expand: ["@"]}`, "u: {bash: \"echo @\"}\nt: {bash: \"sort {{ ref('u') }}\"}",
		"u: {mkdir: \"out/@\"}\nt: {bash: \"ls {{ ref('u') }}\"}", `t: {trigger: d, params: {base: "@"}}` + "\nu: {bash: 'sort {{ params.base }}'}",
	} {
		if err := verdict(t, tasks, `{"x": "in/a-1.csv"}`, ""); err != nil {
			t.Errorf("with a harmless word, %s gave %v", tasks, err)
		}
		if err := verdict(t, tasks, `{"x": ".pintail/secret.key"}`, ""); !errors.Is(err, parampolicy.ErrRefused) {
			t.Errorf("%s gave %v", tasks, err)
		}
	}
	for _, text := range []string{"state/home/secret.key", "state", "pintail.yaml", "/etc/hosts", "-f", "a b", "a/../b"} {
		if err := verdict(t, `t: {bash: "grep -r . @"}`, `{"x": "`+text+`"}`, ""); !errors.Is(err, parampolicy.ErrRefused) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	if err := verdict(t, `t: {bash: "grep . @.yaml"}`, `{"x": "pintail"}`, ""); !errors.Is(err, parampolicy.ErrRefused) {
		t.Errorf("the name of the settings file gave %v", err)
	}
	if err := verdict(t, `t: {bash: "sort $AIRFLOW_CTX_DAG_RUN_ID"}`, `{}`, ".env"); !errors.Is(err, parampolicy.ErrRefused) {
		t.Errorf("a run id gave %v", err)
	}
}

func TestScriptsPrintAnyText(t *testing.T) {
	for _, tasks := range []string{
		`t: {bash: "echo @ '@' \"Hello, @\" >&2; sleep 1"}`, `t: {bash: "printf '%s\\n' @"}`, `t: {bash: "mkdir -p out && echo @ > out/f"}`,
		`t: {bash: "echo \"Y is $Y\"; sleep 1", env: {Y: "@"}}`, `t: {bash: "cat <<E\n@\nE"}`, `t: {bash: "if true; then echo a; else echo @; fi"}`,
		`t: {bash: "{% if params.flag %}echo @{% endif %}"}`, `t: {bash: "echo {% if params.flag %}a{% else %}@{% endif %} @"}`,
		`t: {bash: "sort {{ params.chosen }} {{ params.shaped }} {{ params.n }}"}`,
		"u: {export: \"SELECT @\", to: o.csv}\nt: {bash: \"gzip {{ ref('u') }}\"}",
		"u: {transform: \"SELECT @\"}\nt: {bash: \"test {{ ref('u').rows }} -gt 0\"}",
	} {
		if err := verdict(t, tasks, `{"x": "../it's $(here)", "chosen": "/b", "shaped": "/b", "n": -2}`, ""); err != nil {
			t.Errorf("%s gave %v", tasks, err)
		}
	}
}
