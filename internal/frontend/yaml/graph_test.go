package yaml_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

func TestGroupsJoinByTheirFirstAndLastTasks(t *testing.T) {
	d := mustLoad(t, `
tasks:
  end: {bash: "{{ last_result('end', 0) }}", depends_on: [g, g.lone]}
  a: {bash: x}
  g:
    depends_on: a
    tasks:
      a: {bash: x}
      lone: {bash: x}
      h:
        depends_on: a
        tasks:
          b: {bash: x}
          c: {bash: "{{ ref('b') }}"}
`)
	for id, want := range map[string]string{"end": "[g.lone g.h.c]", "a": "[]", "g.a": "[a]", "g.lone": "[a]", "g.h.b": "[g.a]", "g.h.c": "[g.h.b]"} {
		if got := fmt.Sprint(d.Task(id).Upstream); got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}

func TestAGraphLoadsUnlessItHasACycle(t *testing.T) {
	loader := project(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		const size = 6
		upstream := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, size-1), 0, 2), size, size).Draw(t, "upstream")
		done := map[int]bool{}
		for range size {
			for task, needs := range upstream {
				if !slices.ContainsFunc(needs, func(need int) bool { return !done[need] }) {
					done[task] = true
				}
			}
		}
		text := tasks(size, func(i int) string { return "depends_on: " + strings.ReplaceAll(fmt.Sprint(upstream[i]), " ", ", ") })
		if _, err := loader.Source(source(text)); (err == nil) != (len(done) == size) {
			t.Fatalf("%s\ngot %v", text, err)
		}
	})
}

// tasks writes a DAG whose tasks are numbered from 0.
func tasks(count int, keys func(i int) string) string {
	var text strings.Builder
	text.WriteString("tasks:\n")
	for i := range count {
		fmt.Fprintf(&text, "  %d: {bash: x, %s}\n", i, keys(i))
	}
	return text.String()
}

func shapes(count int) map[string]string {
	after := func(upstream func(int) int) string {
		return tasks(count, func(i int) string {
			if i == count-1 {
				return ""
			}
			return fmt.Sprint("depends_on: ", upstream(i))
		})
	}
	chain := after(func(i int) int { return i + 1 })
	members := strings.ReplaceAll(strings.TrimSpace(strings.TrimPrefix(chain, "tasks:")), "\n", ",")
	return map[string]string{
		"chain":   chain,
		"fan-out": after(func(int) int { return count - 1 }),
		"fan-in":  "tasks: {z: {bash: x, depends_on: g}, g: {tasks: {" + strings.ReplaceAll(members[strings.Index(members, "},")+2:], "depends_on", "retries") + "}}}",
		"groups":  strings.Repeat("tasks: {g: {", 50) + "tasks: {" + members + "}" + strings.Repeat("}}", 50),
	}
}

func TestLargeGraphs(t *testing.T) {
	for name, text := range shapes(30_000) {
		edges := 0
		for _, task := range mustLoad(t, text).Tasks {
			edges += len(task.Upstream)
		}
		if edges != 29_999 {
			t.Errorf("%s has %d edges", name, edges)
		}
	}
}

func TestLimits(t *testing.T) {
	group := strings.ReplaceAll(tasks(1500, func(int) string { return "" }), "\n", "\n    ")
	for want, text := range map[string]string{
		"100001 tasks":    tasks(model.MaxTasks+1, func(int) string { return "" }),
		"100001 items":    "tasks: {a: {bash: x, expand: [" + strings.Repeat("1,", model.MaxExpandItems+1) + "]}}",
		"dependencies":    "tasks:\n  a:\n    " + group + "\n  b:\n    depends_on: a\n    " + group,
		"(4989 more)":     tasks(5000, func(i int) string { return fmt.Sprint("depends_on: ", (i+1)%5000) }),
		`no task "x4999"`: tasks(5000, func(i int) string { return fmt.Sprint("depends_on: x", i) }),
	} {
		_, err := project(t, nil).Source(source(text))
		if problems, _ := errors.AsType[model.Problems](err); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %.300v, want %s", err, want)
		}
	}
}

func BenchmarkLargeGraphs(b *testing.B) {
	loader := project(b, nil)
	for _, count := range []int{30_000, model.MaxTasks} {
		for name, text := range shapes(count) {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					if _, err := loader.Source(source(text)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkSmallFile(b *testing.B) {
	loader := project(b, map[string]string{"d.yaml": `
schedule: "0 6 * * *"
start_date: 2026-01-01
params: {n: 3}
tasks:
  a: {bash: echo hello, retries: 2}
  b: {sql: "SELECT * FROM {{ ref('a') }} LIMIT {{ params.n }}"}
  c: {bash: "echo {{ ds }}", depends_on: b}
`})
	path := filepath.Join(loader.Dir, "d.yaml")
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			text, err := yamldoc.ReadFile(path, "d.yaml")
			if root, _ := yamldoc.Parse("d.yaml", text); root == nil || err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("load", func(b *testing.B) {
		for b.Loop() {
			if _, err := loader.File(path); err != nil {
				b.Fatal(err)
			}
		}
	})
}
