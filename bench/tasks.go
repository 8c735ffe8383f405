package main

import (
	"errors"
	"fmt"
	"strings"
)

// taskWorkloads time what it costs to run a task at all.
func taskWorkloads() []workload {
	const shell, empty = "bash: /bin/true", "empty: true"
	loop := func(n int) string { return fmt.Sprintf("for ((i = 0; i < %d; i++)); do bash -c /bin/true; done", n) }
	return []workload{
		{"One `empty` task", "`pintail version`", 0, againstScript(manyTasks(1, empty, true), "exec pintail version")},
		{"100 shell tasks in a chain", "A bash loop", 1.3, againstScript(manyTasks(100, shell, true), loop(100))},
		{"1,000 shell tasks in a chain", "A bash loop", 1.5, againstScript(manyTasks(1000, shell, true), loop(1000))},
		{"1,000 shell tasks, 16 at a time", "`xargs -P 16`", 1.3,
			againstScript(manyTasks(1000, shell, false), "seq 1000 | xargs -P 16 -n 1 bash -c /bin/true")},
		{"30,000 `empty` tasks in a chain", "3,000 of them", 12, againstDAG(manyTasks(30000, empty, true), manyTasks(3000, empty, true))},
		{"30,000 `empty` tasks side by side", "3,000 of them", 12, againstDAG(manyTasks(30000, empty, false), manyTasks(3000, empty, false))},
		{"30,000 items of one `expand`", "3,000 of them", 12, againstDAG(manyItems(30000), manyItems(3000))},
		{"100 layers of 30 tasks, each after all of the layer before", "Ten layers", 12, againstDAG(layers(100, 30), layers(10, 30))},
	}
}

func manyTasks(n int, body string, chained bool) string {
	var text strings.Builder
	text.WriteString("tasks:\n")
	for i := range n {
		fmt.Fprintf(&text, "  t%d:\n    %s\n", i, body)
		if chained && i > 0 {
			fmt.Fprintf(&text, "    depends_on: t%d\n", i-1)
		}
	}
	return text.String()
}

func manyItems(n int) string {
	return fmt.Sprintf("tasks:\n  t: {empty: true, expand: '{{ range(%d) | list }}'}\n", n)
}

func layers(deep, wide int) string {
	var text strings.Builder
	text.WriteString("tasks:\n")
	var before []string
	for layer := range deep {
		ids := make([]string, wide)
		for i := range ids {
			ids[i] = fmt.Sprintf("t%d_%d", layer, i)
			fmt.Fprintf(&text, "  %s: {empty: true, depends_on: [%s]}\n", ids[i], strings.Join(before, ", "))
		}
		before = ids
	}
	return text.String()
}

func againstScript(dag, script string) func(string) ([]string, []string, error) {
	return func(dir string) ([]string, []string, error) {
		pintail, err := writeDAG(dir, "work", dag)
		return pintail, []string{"bash", "-c", script}, err
	}
}

func againstDAG(dag, floorDAG string) func(string) ([]string, []string, error) {
	return func(dir string) ([]string, []string, error) {
		pintail, err := writeDAG(dir, "work", dag)
		floor, floorErr := writeDAG(dir, "floor", floorDAG)
		return pintail, floor, errors.Join(err, floorErr)
	}
}
