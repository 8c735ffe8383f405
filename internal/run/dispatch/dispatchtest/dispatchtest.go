// Package dispatchtest builds a dispatcher on a real store and engine, with a
// scripted executor in place of a project's tasks. It works inside testing/synctest.
package dispatchtest

import (
	"cmp"
	"context"
	"log/slog"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/store"
)

// A Project is a dispatch.Project with no pools or secrets, in which every run
// has its DAG's present definition.
type Project struct {
	Find func(id string) (*model.DAG, error)
	// HasServer and SharesData answer ServerIsUp and ReadsBackSharedData.
	HasServer, SharesData bool

	store *store.Store
}

// Open does what a process does when it starts in a home. To stage a crash, close
// the store under a running dispatcher, and open the same home again.
func Open(t testing.TB, home string, p Project, executor engine.Executor) *dispatch.Dispatcher {
	t.Helper()
	p.store = enginetest.OpenStore(t, store.Address{Home: home})
	if err := p.store.FailAbandonedRuns(t.Context()); err != nil {
		t.Fatal(err)
	}
	return dispatch.New(dispatch.Config{
		Store: p.store, Engine: engine.New(p.store, executor), Project: p, Current: p.Find,
		Masker: &secret.Masker{}, Log: slog.New(slog.DiscardHandler),
	})
}

// FindDAG calls Find.
func (p Project) FindDAG(id string) (*model.DAG, error) { return p.Find(id) }

// LoadLatest calls Find.
func (p Project) LoadLatest(_ context.Context, d *model.DAG) (*model.DAG, error) { return p.Find(d.ID) }

// LoadDefinition reads the run's params, and calls Find.
func (p Project) LoadDefinition(ctx context.Context, run *model.Run, _ *model.DAG) (*model.DAG, error) {
	_, params, err := p.store.Inputs(ctx, run.Key)
	if err != nil {
		return nil, err
	}
	run.Params = cmp.Or(params, &dag.Object{})
	return p.Find(run.DagID)
}

// Protect does nothing.
func (Project) Protect(*model.DAG, *dag.Object) {}

// Confine allows everything.
func (Project) Confine(*model.DAG, *dag.Object, string) error { return nil }

// PrepareJob gives a job no pools.
func (Project) PrepareJob(_ context.Context, job *engine.Job) error {
	job.Pools = func() map[string]int { return nil }
	return nil
}

// ReadsBackSharedData gives SharesData.
func (p Project) ReadsBackSharedData(context.Context, *model.DAG, *model.Run) bool {
	return p.SharesData
}

// ServerIsUp gives HasServer.
func (p Project) ServerIsUp(context.Context) bool { return p.HasServer }

// Select leaves every run with all its tasks.
func (Project) Select(context.Context, *model.DAG, *model.Run) error { return nil }
