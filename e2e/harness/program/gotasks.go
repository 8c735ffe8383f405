package main

import (
	"context"

	"github.com/pintail-data/pintail"
)

// mainWithGoTasks is a program of a user's own.
func mainWithGoTasks() {
	app := pintail.New()
	d := app.DAG("mine", pintail.DAGOptions{})
	first := pintail.Task(d, "twenty", func(context.Context) (int, error) { return 20, nil })
	pintail.Task1(d, "one_more", func(_ context.Context, n int) (int, error) { return n + 1, nil }, first)
	app.Main()
}
