package effects_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/files"
	"github.com/pintail-data/pintail/operators/python"
	"github.com/pintail-data/pintail/operators/shell"
	"github.com/pintail-data/pintail/operators/tables"
	"github.com/pintail-data/pintail/operators/web"
)

type panics struct {
	Name string `key:"panics"`
}

func (*panics) Run(context.Context, *operator.Task) (any, error) { return nil, nil }
func (*panics) Effects(*operator.Task) operator.Effects          { panic("boom") }

func operators(t *testing.T) *registry.Registry {
	t.Helper()
	all, err := registry.New(&tables.SQL{}, &tables.Transform{}, &tables.Load{}, &tables.Export{}, &tables.Check{},
		&files.Copy{}, &files.Move{}, &files.List{}, &files.Delete{}, &shell.Bash{}, &python.Python{}, &web.HTTP{}, &panics{})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// task reads "key=value|key=value". The first key names the operator.
func task(id, keys string) *model.Task {
	defined := &model.Task{ID: id}
	for pair := range strings.SplitSeq(keys, "|") {
		key, value, _ := strings.Cut(pair, "=")
		defined.Args = append(defined.Args, model.Arg{Key: key, Value: model.Template{Source: value}})
	}
	defined.Operator = defined.Args[0].Key
	return defined
}

func asWritten(t *testing.T, keys string) effects.Effects {
	t.Helper()
	return effects.AsWritten(operators(t), task("t", keys))
}

func describe(e effects.Effects) string {
	modes := []string{"replace", "append", "update", "delete", "truncate", "drop", "alter"}
	var parts []string
	for _, request := range e.Requests() {
		parts = append(parts, "open "+request.ConnID)
	}
	for _, read := range e.AllReads() {
		parts = append(parts, "read "+read.Table.Name+read.Path.URL)
	}
	for _, write := range e.AllWrites() {
		parts = append(parts, modes[write.Mode]+" "+write.Target.Table+write.Target.Path)
	}
	return effects.Source(strings.Join(parts, ", "))
}

func TestEffectsAsWritten(t *testing.T) {
	for keys, want := range map[string]string{
		`transform=FROM a JOIN {{ ref('b') }} ON true|output_table=main."Out"`: "open duckdb_default, read a, replace out",
		"transform=FROM a|conn_id=pg":                                          "open pg, read a",
		"load=/in/{{ ds }}.csv|output_table=t|if_exists={{ params.mode }}":     "open duckdb_default, read /in/{{ ds }}.csv, append t",
		"load=/a.csv|output_table=t_{{ Item }}|if_exists=merge|key=id":         "open duckdb_default, read /a.csv, update t_{{ Item }}",
		"sql=TRUNCATE a; INSERT INTO a FROM '/b.csv'; DROP TABLE c_{{ ds }}":   "open duckdb_default, read /b.csv, truncate a, append a",
		"export=orders|to=/out|partition_by=day":                               "open duckdb_default, read orders, update /out",
		"check=sales.orders":                                                   "open duckdb_default, read sales.orders",
		"copy=/a.csv|to=/out/":                                                 "read /a.csv, replace /out/a.csv",
		"move=/*.csv|to=/out":                                                  "read /*.csv, update /out, drop /*.csv",
		"http=https://example.com|to=/a.json|timeout={{ params.wait }}":        "replace /a.json",
		"http=https://example.com":                                             "",
		"python=f.py:f":                                                        "",
		"bash=true|conn_id=w":                                                  "open w",
		"panics=now":                                                           "",
		"unregistered=x":                                                       "",
	} {
		if got := describe(asWritten(t, keys)); got != want {
			t.Errorf("%s\n got %s\nwant %s", keys, got, want)
		}
	}
}

func TestAssets(t *testing.T) {
	paths := []any{dag.Path{URL: "/out/a.csv"}}
	for _, c := range []struct {
		keys   string
		result any
		want   string
	}{
		{"transform=FROM a|output_table=B", dag.Table{Name: "B"}, "[table://duckdb_default/b]"},
		{"transform=FROM a|output_table=b", dag.Table{Name: "b", File: "scratch.parquet"}, "[]"},
		{"transform=FROM a", dag.Table{Temporary: true}, "[]"},
		{"sql=INSERT INTO b FROM a; DELETE FROM a; DELETE FROM b; DROP TABLE c; COPY a TO '/a.csv'|conn_id=w", nil, "[table://w/a table://w/b]"},
		{"copy=/*.csv|to=/out", paths, "[file:///out/a.csv]"},
		{"copy=/*.csv|to=/out", []any{}, "[]"},
		{"python=f.py:f", paths, "[file:///out/a.csv]"},
		{"list=/out", paths, "[]"},
		{"delete=/out/a.csv", paths[0], "[]"},
	} {
		if got := fmt.Sprint(asWritten(t, c.keys).Assets(c.result)); got != c.want {
			t.Errorf("%s changes %s, want %s", c.keys, got, c.want)
		}
	}
}

func TestClashes(t *testing.T) {
	for _, c := range []struct {
		mine, theirs        string
		hasDownstream, want bool
	}{
		{"transform=FROM a|output_table=t", "transform=FROM a|output_table=main.T", true, true},
		{"transform=FROM a|output_table=t", "", false, false},
		{"transform=FROM a|output_table=t", "transform=FROM a|output_table=t|conn_id=other", true, false},
		{"transform=FROM a|output_table=t_{{ ds }}", "", true, false},
		{"transform=FROM a|output_table=t|if_exists=append", "", true, false},
		{"transform=FROM a", "", true, false},
		{"sql=CREATE OR REPLACE TABLE t AS FROM t", "", false, false},
		{"sql=CREATE OR REPLACE TABLE t AS FROM a; INSERT INTO b FROM t", "", false, true},
		{"sql=TRUNCATE t", "", false, true},
		{"sql=DELETE FROM t WHERE day = 1", "", false, true},
		{"sql=DELETE FROM t WHERE day = 1", "sql=DELETE FROM t WHERE day = 2", true, false},
		{"delete=/a.csv", "", true, false},
	} {
		if c.theirs == "" {
			c.theirs = c.mine
		}
		if got := asWritten(t, c.mine).Clashes(func() effects.Effects { return asWritten(t, c.theirs) }, c.hasDownstream); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestAppendsLeaveOutTablesThatAreMadeRoomIn(t *testing.T) {
	got := effects.Appends(operators(t), []*model.Task{
		task("a", "sql=INSERT INTO log FROM x; INSERT INTO log FROM y; INSERT INTO day FROM x"),
		task("b", "sql=DELETE FROM main.day WHERE d = '{{ ds }}'"),
		task("c", "load=a.csv|output_table=t_{{ ds }}|if_exists=append"),
	})
	if len(got) != 2 || !slices.Equal(got["a"], []string{"log"}) || !slices.Equal(got["c"], []string{"t_{{ ds }}"}) {
		t.Errorf("got %v", got)
	}
}

func TestSourceUndoesPlaceholders(t *testing.T) {
	parts := rapid.SampledFrom([]string{"{{", "}}", "{%", "%}", "{#", "#}", "ref('A')", " ", "é", "'", "/", "\nx"})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		if got := effects.Source(effects.Placeholders(model.Template{Source: source})[0].Text); got != source {
			t.Fatalf("%q came back as %q", source, got)
		}
	})
}
