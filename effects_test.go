package pintail_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/pintailtest"
)

// tick stores one number in a table. It shares no key with a built-in operator.
type tick struct {
	Number int    `key:"tick"`
	Into   string `key:"into"`
	Anew   bool   `key:"anew"`
}

func (k *tick) Effects(*operator.Task) operator.Effects {
	write := operator.Write{Resource: operator.Table("", k.Into), Mode: operator.Append}
	if k.Anew {
		write.Mode = operator.Replace
	}
	return operator.Effects{Writes: []operator.Write{write}}
}

func (k *tick) Run(ctx context.Context, _ *operator.Task) (any, error) {
	options := pintail.WriteOptions{IfExists: database.Append}
	if k.Anew {
		options.IfExists = database.Replace
	}
	return pintail.DB(ctx, "").Write(ctx, k.Into, []struct{ N int }{{k.Number}}, options)
}

func runTicks(t *testing.T, tasks string) *pintailtest.Run {
	t.Helper()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "dags"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "dags", "ticks.yaml"), []byte("tasks:"+tasks), 0o644); err != nil {
		t.Fatal(err)
	}
	app := pintail.New()
	app.RegisterOperator(&tick{})
	return pintailtest.RunDAG(t, app, "ticks", pintailtest.Options{Dir: dir})
}

func TestEffectsGiveAnOperatorItsTablesLock(t *testing.T) {
	run := runTicks(t, `
  count: {tick: "{{ high_water('n', 0) + 1 }}", into: ticks, expand: [a, b, c, d, e, f]}
  read: {sql: SELECT n FROM ticks ORDER BY n, depends_on: count}`)
	type row struct{ N int }
	expectSame(t, pintailtest.Result[[]row](t, run, "read"), []row{{1}, {2}, {3}, {4}, {5}, {6}})
}

func TestEffectsKeepItemsFromReplacingOneTable(t *testing.T) {
	run := runTicks(t, `
  apart: {tick: 1, into: "t_{{ item }}", anew: true, expand: [a, b]}
  same: {tick: 1, into: "{{ item }}", anew: true, expand: [a, b, main.A]}`)
	const want = "items 0 and 2 would both replace table a on duckdb_default"
	if err := run.Tasks["same"].Err; err == nil || !strings.Contains(err.Error(), want) || run.Tasks["apart"].Err != nil {
		t.Errorf("got %v and %v, want only %q", err, run.Tasks["apart"].Err, want)
	}
}
