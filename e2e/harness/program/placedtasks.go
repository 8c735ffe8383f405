package main

import (
	"context"

	"github.com/pintail-data/pintail"
)

func mainWithPlacedTasks() {
	type row struct{ N int }
	app, away := pintail.New(), pintail.TaskOptions{Queue: "away"}
	d := app.DAG("placed", pintail.DAGOptions{})
	hook := func(ctx context.Context) (bool, error) {
		return true, pintail.DB(ctx, "").Exec(ctx, "CREATE OR REPLACE TABLE t AS SELECT 1")
	}
	first := pintail.Task(d, "first", hook)
	pintail.Task(d, "hook_away", hook).With(away).After(first)
	rows := func(context.Context) ([]row, error) { return []row{{1}, {2}}, nil }
	atHome, elsewhere := pintail.Task(d, "rows", rows).After(first), pintail.Task(d, "rows_away", rows).With(away).After(first)
	count := func(_ context.Context, rows []row) (int, error) { return len(rows), nil }
	pintail.Task1(d, "count", count, elsewhere)
	pintail.Task1(d, "count_away", count, atHome).With(away)
	app.Main()
}
