package scheduler

import (
	"context"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// The kinds of event.
const (
	// DAGsChanged says that files have been loaded again, or a DAG paused.
	DAGsChanged = "dags"
	RunChanged  = "run"
	TaskChanged = "task"
	// StoreChanged says that some process has queued, begun or ended a run, changed an
	// asset, or queued a notification.
	StoreChanged = "store"
)

// An Event says that something has changed, and is already on disk.
type Event struct {
	Kind         string
	DagID, RunID string
	State        dag.State
	// Task is set for TaskChanged.
	Task *model.Instance
	// Relayed says that it happened on another server.
	Relayed bool `json:"-"`
}

// Subscribe gives events until ctx ends. The channel is closed then, or sooner
// if its reader falls far behind.
func (s *Scheduler) Subscribe(ctx context.Context) <-chan Event {
	const backlog = 4096
	events := make(chan Event, backlog)
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if s.feed.readers == nil {
		s.feed.readers = map[chan Event]bool{}
	}
	s.feed.readers[events] = true
	context.AfterFunc(ctx, func() {
		s.feed.mu.Lock()
		defer s.feed.mu.Unlock()
		s.feed.drop(events)
	})
	return events
}

type feed struct {
	mu      sync.Mutex
	readers map[chan Event]bool
}

func (f *feed) publish(event Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for reader := range f.readers {
		select {
		case reader <- event:
		default:
			f.drop(reader)
		}
	}
}

func (f *feed) drop(reader chan Event) {
	if f.readers[reader] {
		delete(f.readers, reader)
		close(reader)
	}
}

// A watcher passes on what happens in a run.
type watcher struct {
	*Scheduler
	run *model.Run
}

func (w watcher) Changed(instances []model.Instance) {
	for i := range instances {
		task := &instances[i]
		w.feed.publish(Event{Kind: TaskChanged, DagID: w.run.DagID, RunID: w.run.ID, State: task.State, Task: task})
		if task.Error != nil {
			w.log.Warn("task failed", "dag_id", w.run.DagID, "run_id", w.run.ID, "task", task.Name(), "state", task.State, "error", task.Error.Summary())
		}
	}
}

func (w watcher) Notice(name, message string) {
	w.log.Info(message, "dag_id", w.run.DagID, "run_id", w.run.ID, "task", name)
}
