package yaml

import (
	"fmt"
	"slices"
	"strings"
)

// A visit is how far the search for cycles has got with a task.
type visit uint8

const (
	unvisited visit = iota
	onPath
	visited
)

// A step is a task on the search's path, and the next of its edges to follow.
type step struct {
	task *vertex
	next int
}

// findCycles searches depth first, on a stack of its own, since a chain may
// be as long as the DAG.
func (b *builder) findCycles() {
	const mostCycles = 20
	var path []step
	cycles := 0
	for _, start := range b.tasks {
		if start.visit == unvisited {
			start.visit, path = onPath, append(path, step{task: start})
		}
		for len(path) > 0 && cycles < mostCycles {
			top := &path[len(path)-1]
			if top.next == len(top.task.upstream) {
				top.task.visit, path = visited, path[:len(path)-1]
				continue
			}
			e := top.task.upstream[top.next]
			top.next++
			switch e.to.visit {
			case unvisited:
				e.to.visit, path = onPath, append(path, step{task: e.to})
			case onPath:
				cycles++
				b.Report(e.cause.at, "tasks wait for each other in a cycle: %s", showCycle(path, e.to))
			case visited:
			}
		}
	}
}

// showCycle draws, in running order, the cycle that the path closes at start.
func showCycle(path []step, start *vertex) string {
	const shownAtEachEnd = 6
	ids := []string{start.id}
	for _, s := range slices.Backward(path) {
		if ids = append(ids, s.task.id); s.task == start {
			break
		}
	}
	if hidden := len(ids) - 2*shownAtEachEnd; hidden > 1 {
		ids = slices.Replace(ids, shownAtEachEnd, shownAtEachEnd+hidden, fmt.Sprintf("(%d more)", hidden))
	}
	return strings.Join(ids, " → ")
}
