// Package events tells whoever listens in this process what has changed.
package events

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

// backlog is how far a subscriber may fall behind.
const backlog = 4096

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

// OfRun says that a run has a new state, or with None, has been deleted.
func OfRun(run *model.Run, state dag.State) Event {
	return Event{Kind: RunChanged, DagID: run.DagID, RunID: run.ID, State: state}
}

// A Bus passes each event to every subscriber. Its zero value is ready for use.
type Bus struct {
	mu          sync.Mutex
	subscribers map[chan Event]bool
}

// Subscribe gives events until ctx ends. The channel is closed then, or sooner
// if its reader falls far behind.
func (b *Bus) Subscribe(ctx context.Context) <-chan Event {
	events := make(chan Event, backlog)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subscribers == nil {
		b.subscribers = map[chan Event]bool{}
	}
	b.subscribers[events] = true
	context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.drop(events)
	})
	return events
}

// Publish never waits for a subscriber.
func (b *Bus) Publish(event Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for subscriber := range b.subscribers {
		select {
		case subscriber <- event:
		default:
			b.drop(subscriber)
		}
	}
}

func (b *Bus) drop(subscriber chan Event) {
	if b.subscribers[subscriber] {
		delete(b.subscribers, subscriber)
		close(subscriber)
	}
}
