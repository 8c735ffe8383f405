package enginetest

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// Task gives a task with the defaults that a loaded one has.
func Task(id string, upstream ...string) *model.Task {
	return &model.Task{
		ID: id, Operator: "scripted", Args: []model.Arg{{Key: "scripted"}},
		Upstream: upstream, TriggerRule: dag.AllSuccess, PoolSlots: 1, PriorityWeight: 1,
	}
}

// DAG gives a DAG that may have 16 runs, and 16 tasks in each, at once.
func DAG(id string, tasks ...*model.Task) *model.DAG {
	file := id + ".yaml"
	return &model.DAG{
		ID: id, Tasks: tasks, MaxActiveRuns: 16, MaxActiveTasks: 16,
		Source: model.Source{File: file, Files: map[string]string{file: id}},
	}
}

// OpenStore opens a store until the test ends. In a synctest bubble, open it inside.
// To stage a crash, close it under a running engine and open the same address again.
func OpenStore(t testing.TB, address store.Address) *store.Store {
	t.Helper()
	s, err := store.Open(context.Background(), address, secret.NewCipher(filepath.Join(address.Home, "secret.key"), ""), &secret.Masker{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}
