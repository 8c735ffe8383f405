package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

const keepIdleRuns = 30 * time.Second

// A runCache has the runs that a worker has lately had tasks of, loaded once each.
type runCache struct {
	mu   sync.Mutex
	runs map[store.Sender]*cachedRun
	// latest maps a DAG's id to the last *dag.DAG loaded, which its next run will most likely share.
	latest sync.Map
}

type cachedRun struct {
	used time.Time
	load func() (*loadedRun, error)
}

type loadedRun struct {
	execute.Attempt
	tasks map[string]*model.Task
}

// load gives all of an attempt but its instance.
func (c *runCache) load(ctx context.Context, w *Worker, sender store.Sender, taskID string) (execute.Attempt, error) {
	c.mu.Lock()
	if c.runs == nil {
		c.runs = map[store.Sender]*cachedRun{}
	}
	cached := c.runs[sender]
	if cached == nil {
		cached = &cachedRun{load: sync.OnceValues(func() (*loadedRun, error) { return c.read(ctx, w, sender.RunKey) })}
		c.runs[sender] = cached
	}
	cached.used = time.Now()
	c.mu.Unlock()

	loaded, err := cached.load()
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.runs, sender)
		return execute.Attempt{}, fmt.Errorf("cannot load the task %s: %w", taskID, err)
	}
	a := loaded.Attempt
	if a.Task = loaded.tasks[taskID]; a.Task == nil {
		return a, fmt.Errorf("%s no longer has the task %s", a.DAG.ID, taskID)
	}
	return a, nil
}

func (c *runCache) read(ctx context.Context, w *Worker, runKey string) (*loadedRun, error) {
	runs, err := w.Store.Runs(ctx, store.RunFilter{Key: runKey})
	if len(runs) == 0 {
		return nil, errors.Join(errors.New("its run is gone"), err)
	}
	run := runs[0]
	known, _ := c.latest.Load(run.DagID)
	latest, _ := known.(*model.DAG)
	d, err := w.Load(ctx, run, latest)
	if err != nil {
		return nil, fmt.Errorf("the worker's program may differ from the server's: %w", err)
	}
	c.latest.Store(run.DagID, d)
	loaded := &loadedRun{execute.Attempt{DAG: d, Run: run, Others: engine.StoredOthers(ctx, w.Store, d, run)}, map[string]*model.Task{}}
	for _, task := range d.Tasks {
		loaded.tasks[task.ID] = task
	}
	return loaded, nil
}

func (c *runCache) forgetIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.runs, func(_ store.Sender, run *cachedRun) bool { return time.Since(run.used) > keepIdleRuns })
}
