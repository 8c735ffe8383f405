package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/store"
)

// A Fleet is the servers and workers that share a store, and their queues.
type Fleet struct {
	Members []store.Member
	// Queues, by name, are the default one and those that have a worker or a backlog.
	Queues []Queue
}

// A Queue is how one queue stands.
type Queue struct {
	Name string
	// Queued counts the attempts that wait, and Workers those that take them and are not draining.
	Queued, Workers int
	// Advice says what to start, if attempts wait and no worker takes them.
	Advice string
}

// Fleet reads who is at work. On SQLite it is empty.
func (w *Workspace) Fleet(ctx context.Context) (fleet Fleet, _ error) {
	s, err := w.Store(ctx)
	if err != nil || !w.IsClustered() {
		return fleet, err
	}
	members, err := s.Members(ctx)
	if err != nil {
		return fleet, err
	}
	backlog, err := s.Backlog(ctx)
	if err != nil {
		return fleet, err
	}
	workers := map[string]int{cluster.DefaultQueue: 0}
	for name := range backlog {
		workers[name] = 0
	}
	fleet.Members = slices.DeleteFunc(members, func(m store.Member) bool { return m.Role == store.RunRole })
	for _, m := range fleet.Members {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(m.Queues))) {
			if !m.Draining {
				workers[name]++
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(workers)) {
		queue := Queue{Name: name, Queued: backlog[name], Workers: workers[name]}
		if queue.Queued > 0 && queue.Workers == 0 {
			if queue.Advice, err = adviceFor(ctx, s, name); err != nil {
				return fleet, err
			}
		}
		fleet.Queues = append(fleet.Queues, queue)
	}
	return fleet, nil
}

func adviceFor(ctx context.Context, s *store.Store, queue string) (string, error) {
	if file, isFile := strings.CutPrefix(queue, store.FileQueuePrefix); isFile {
		claims, err := s.FileClaims(ctx, file)
		if err != nil {
			return "", err
		}
		if len(claims) > 0 && claims[0].Token != "" {
			return fmt.Sprintf("No worker has this file, which is %s on %s. Start pintail worker there. "+
				"If it has been moved or restored, run this beside it: pintail databases claim %s", claims[0].Path, claims[0].Host, shellWord(file)), nil
		}
	}
	command := "pintail worker"
	if queue != cluster.DefaultQueue {
		command += " --queue " + shellWord(queue)
	}
	return "No worker takes this queue. Start one with: " + command, nil
}

func shellWord(text string) string {
	word, _ := syntax.Quote(text, syntax.LangBash) // Only a NUL fails, which PostgreSQL cannot store.
	return word
}
