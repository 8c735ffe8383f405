package yaml_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

type idle struct{}

func (idle) Run(context.Context, *operator.Task) (any, error) { return nil, errors.ErrUnsupported }

type bash struct {
	idle
	Script string            `key:"bash"`
	Env    map[string]string `key:"env"`
}

type query struct {
	idle
	SQL    string `key:"sql" file:".sql"`
	ConnID string `key:"conn_id"`
}

const oneTask = "\ntasks: {a: {bash: x}}"

func project(t testing.TB, files map[string]string) load.Loader {
	t.Helper()
	c, err := registry.New(&bash{}, &query{})
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return load.New(dir, yaml.Frontend{Catalog: c})
}

func source(text string) model.Source {
	return model.Source{File: "d.yaml", Files: map[string]string{"d.yaml": text}}
}

func mustLoad(t *testing.T, text string) *model.DAG {
	t.Helper()
	d, err := project(t, nil).Source(source(text))
	if err != nil {
		t.Fatalf("%.2000v", err)
	}
	return d
}

func TestKeysAndDefaults(t *testing.T) {
	d := mustLoad(t, `
x-slow: &slow {execution_timeout: 2h}
start_date: 2026-01-01
timezone: Europe/Paris
schedule: 1d
tags: one
on_late: {conn_id: mail, to: a@example.com, after: 15m}
default_args: {retries: 2, conn_id: lake, pool: p}
tasks:
  a: {<<: *slow, bash: x, pool: null}
  g:
    default_args: {retries: 3}
    tasks: {b: {sql: x, expand: [1]}}
`)
	a, b := d.Task("a"), d.Task("g.b")
	got := []any{
		d.ID, d.MaxActiveRuns, d.MaxActiveTasks, d.Tags, d.Schedule.Start.UTC().Format(time.DateTime), d.Schedule.Every, *d.OnLate,
		a.Retries, a.Timeout, a.Pool, a.RetryDelay, a.TriggerRule, a.PoolSlots, len(a.Args), b.Retries, b.Pool, b.Args[1].Key, b.Expand.Value,
	}
	const want = "[d 1 16 [one] 2025-12-31 23:00:00 24h0m0s {mail [a@example.com] 15m0s} 2 2h0m0s  5m0s all_success 1 1 3 p conn_id [1]]"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestProblems(t *testing.T) {
	loader := project(t, nil)
	for text, want := range map[string]string{
		"":                                                "no tasks",
		"tasks: {}":                                       "no tasks",
		"tasks: [{task_id: a}]":                           "not a list",
		"schedule_interval: 1d" + oneTask:                 `1:1: unknown key "schedule_interval" in a DAG; here it is called "schedule"`,
		"shedule: 1d" + oneTask:                           `did you mean "schedule"`,
		"dag_id: ../x" + oneTask:                          "has only letters",
		"timezone: Mars" + oneTask:                        "not a time zone",
		"max_active_runs: 0" + oneTask:                    "1 or more",
		"default_args: {con_id: x}" + oneTask:             `did you mean "conn_id"`,
		"on_late: {conn_id: x}" + oneTask:                 `"after" needs a value`,
		"params: {a: {type: int}}" + oneTask:              `did you mean "integer"`,
		"params: {a: {default: 1, minimum: 2}}" + oneTask: "default of param",
		"params: {a: {type: string, $ref: 'file:///x.json'}}" + oneTask:                                  "only to parts of itself",
		"default_args: {env: 1}\ntasks: {a: {bash: x}, b: {bash: x}}":                                    "1:16: env: expected a map",
		"tasks: {a: {bash_command: x}}":                                                                  `called "bash"`,
		"tasks: {a: {retries: 1}}":                                                                       "has no operator",
		"tasks: {a: {bash: x, sql: y}}":                                                                  "exactly one operator",
		"tasks: {a: {bash: }}":                                                                           "needs a value",
		"tasks: {a: {bash: x, trigger_rule: all_don}}":                                                   `did you mean "all_done"`,
		"tasks: {a: {bash: x, expand: 3}}":                                                               "expected a list",
		"tasks: {a: {bash: '{{ item }}'}}":                                                               "has expand",
		"tasks: {a: {bash: '{{ 1 + }}'}}":                                                                "d.yaml:1:2",
		"tasks: {a: {sql: gone.sql}}":                                                                    `no file "gone.sql"`,
		"tasks: {a: {bash: '{{ ref(ds) }}'}}":                                                            "in depends_on",
		`tasks: {a: {bash: '{{ ref("a") }}'}}`:                                                           "its own result",
		`tasks: {a: {bash: '{{ ref("g") }}'}, g: {tasks: {b: {bash: x}}}}`:                               "is a group",
		"tasks: {g: {tasks: {b: {bash: x, depends_on: g}}}}":                                             "inside the other",
		"tasks: {g.b: {bash: x}, g: {tasks: {b: {bash: x}}}}":                                            "already in use",
		"tasks: {ducks: {bash: x}, b: {bash: x, depends_on: duks}}":                                      `1:52: depends_on: there is no task "duks"; did you mean "ducks"`,
		"tasks: {a: {bash: '{{ data_interval_start }} {{ data_interval_end }}'}}":                        "timetable: interval",
		"tasks: {a: {bash: x, depends_on: c}, b: {bash: x, depends_on: a}, c: {bash: x, depends_on: b}}": "a → b → c → a",
	} {
		_, err := loader.Source(source(text))
		if problems, _ := errors.AsType[model.Problems](err); len(problems) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\ngot %v\nwant %s", text, err, want)
		}
	}
}

func TestAllProblemsComeAtOnceInOrder(t *testing.T) {
	_, err := project(t, nil).Source(source("tasks:\n a: {bash: x, depends_on: z}\n a: {}\n b: {bash: x, retries: x}\nwhat: 1"))
	problems, _ := errors.AsType[model.Problems](err)
	if len(problems) != 4 {
		t.Fatal(err)
	}
	for i, problem := range problems {
		if problem.At.Line != i+2 || problem.Excerpt == "" {
			t.Errorf("problem %d is %v", i, problem)
		}
	}
}

func TestSchedules(t *testing.T) {
	loader := project(t, nil)
	for valid, schedules := range map[bool][]string{
		true: {
			"@once", "@quarterly", "3600", "0 0 30 2 *", "0 8 * * L5", "0 0 15,l * *", "0 0 * * FRI-MON", "0 0 * * 5-7", "0 22-2 * * *",
			"0 0 1 nov-feb *", "0 0 * * MON#1", "0 0 * * 1#1,5#3", "0 0 15W * *", "0 0 ? * 3", "* * * * * */20", "5/15 * * * *", "05  04 * * 7",
		},
		false: {"", "daily", "@reboot", "* * * *", "60 * * * *", "0 0 0 * *", "0 0 * * 8", "*/0 * * * *", "0 0 * * 1#6", "0 0 * * 5L", "0", "-60"},
	} {
		for _, schedule := range schedules {
			if _, err := loader.Source(source("schedule: '" + schedule + "'" + oneTask)); (err == nil) != valid {
				t.Errorf("%q: got %v", schedule, err)
			}
		}
	}
}

func TestScriptsAreKeptInTheSource(t *testing.T) {
	loader := project(t, map[string]string{
		"dags/d.yaml": "tasks:\n  a: {sql: top.sql}\n  b: {sql: [near.sql, 'SELECT 3;', SELECT 4]}",
		"top.sql":     "\ufeffSELECT\r\n1", "dags/top.sql": "hidden", "dags/near.sql": "FROM {{ ref('a') }} -- note\n",
	})
	d, err := loader.File(filepath.Join(loader.Dir, "dags/d.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	a, b := d.Tasks[0].Args[0].Value.(model.Template), d.Tasks[1].Args[0].Value.(model.Template)
	if a.Source != "SELECT\n1" || a.At.File != "top.sql" || b.Source != "FROM {{ ref('a') }} -- note\n;\nSELECT 3;\nSELECT 4;\n" {
		t.Errorf("got %+v and %+v", a, b)
	}
	if again, err := project(t, nil).Source(d.Source); err != nil || !reflect.DeepEqual(again, d) {
		t.Errorf("got %+v, %v", again, err)
	}
}

func FuzzSource(f *testing.F) {
	f.Add("schedule: 0 8 * * L5\nparams: {a: {type: integer, default: 1, minimum: 0}}\ndefault_args: {env: {A: 1}}" + oneTask)
	f.Add("tasks:\n a: &a {sql: [x, y], expand: [1]}\n g:\n  depends_on: a\n  tasks: {b: *a, c: {bash: \"{{ ref('b') }}\"}}")
	loader := project(f, nil)
	f.Fuzz(func(t *testing.T, text string) {
		d, err := loader.Source(source(text))
		if err != nil {
			if problems, _ := errors.AsType[model.Problems](err); problems.Error() == "" {
				t.Fatalf("got %#v", err)
			}
			return
		}
		for _, task := range d.Tasks {
			for _, id := range task.Upstream {
				if d.Task(id) == nil || id == task.ID {
					t.Fatalf("%s depends on %s", task.ID, id)
				}
			}
		}
	})
}
