package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/store"
)

// relayEvery lets a burst of events share its messages.
const relayEvery = 20 * time.Millisecond

// relay passes each server's events to the others. A message is
// its sender's name, and then an event on each line.
func (s Server) relay(ctx context.Context, relays *sync.WaitGroup) {
	const greeting = "?"
	self := rand.Text()
	// A server on its own relays nothing.
	var hasPeers atomic.Bool
	relays.Go(func() {
		s.Store.Listen(ctx, store.EventsTopic, func(message string) {
			sender, lines, _ := strings.Cut(message, "\n")
			if sender == "" {
				_ = s.Store.Publish(ctx, store.EventsTopic, self+"\n"+greeting) // After an outage it greets again.
			} else if sender != self {
				if hasPeers.Store(true); lines == greeting {
					_ = s.Store.Publish(ctx, store.EventsTopic, self)
				}
				s.publishRelayed(lines)
			}
		})
	})
	relays.Go(func() {
		for ctx.Err() == nil {
			s.forwardEvents(ctx, self, &hasPeers, s.Scheduler.Events.Subscribe(ctx))
			s.Store.NotifyChange(ctx) // Events were missed, so everyone should look again.
		}
	})
}

func (s Server) publishRelayed(lines string) {
	for line := range strings.Lines(lines) {
		if event := (events.Event{Relayed: true}); json.Unmarshal([]byte(line), &event) == nil {
			s.Scheduler.Events.Publish(event)
		}
	}
}

func (s Server) forwardEvents(ctx context.Context, self string, hasPeers *atomic.Bool, changes <-chan events.Event) {
	var lines []byte
	send := func() {
		_ = s.Store.Publish(ctx, store.EventsTopic, self+"\n"+string(lines)) // Readers look again after an outage.
		lines = lines[:0]
	}
	for event := range changes {
		// Each server watches the store and the files for itself.
		if hasPeers.Load() && !event.Relayed && event.DagID != "" {
			line := encodeEvent(event)
			if len(self)+len(lines)+len(line) >= store.MaxMessageBytes {
				send()
			}
			lines = append(lines, line...)
		}
		if len(changes) == 0 && len(lines) > 0 {
			send()
			time.Sleep(relayEvery)
		}
	}
}

// encodeEvent leaves out a task's values, which may be large or secret.
func encodeEvent(event events.Event) []byte {
	if task := event.Task; task != nil {
		event.Task = &model.Instance{
			TaskID: task.TaskID, MapIndex: task.MapIndex, State: task.State, TryNumber: task.TryNumber,
			FirstStarted: task.FirstStarted, Started: task.Started, Ended: task.Ended,
		}
		if task.Error != nil {
			event.Task.Error = &model.Problem{Message: fmt.Sprintf("%.500s", task.Error.Summary())}
		}
	}
	line, _ := json.Marshal(event) // It has only texts, numbers and times.
	return append(line, '\n')
}
