package main

import (
	"context"
	"os"

	"github.com/pintail-data/pintail"
)

func mainWithCrashingTasks() {
	app := pintail.New()
	d := app.DAG("crashing", pintail.DAGOptions{})
	pintail.Task(d, "stray", func(ctx context.Context) (int, error) {
		go panic("in a goroutine")
		<-ctx.Done()
		return 0, nil
	})
	pintail.Task(d, "exits", func(context.Context) (int, error) { os.Exit(0); return 0, nil })
	first := pintail.Task(d, "twenty", func(context.Context) (int, error) { return 20, nil })
	pintail.Task1(d, "one_more", func(_ context.Context, n int) (int, error) { return n + 1, nil }, first)
	app.Main()
}
