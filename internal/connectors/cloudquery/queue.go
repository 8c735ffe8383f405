package cloudquery

import (
	"context"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// How far a source may get ahead of a destination.
const (
	queuedMessages = 1024
	queuedRows     = 16384
)

// A writeQueue is the queue from a source to one destination. The queue is closed
// only after a whole sync; a failed one ends the context instead.
type writeQueue struct {
	config      *spec.Destination
	destination plugin.Destination
	stamper     *stamper
	queue       chan plugin.Message
	capacity    *semaphore.Weighted
}

func newWriteQueue(config *spec.Destination, destination plugin.Destination, stamper *stamper) *writeQueue {
	return &writeQueue{config, destination, stamper, make(chan plugin.Message, queuedMessages), semaphore.NewWeighted(queuedRows)}
}

// send queues a message in the form that the destination's settings call for.
func (o *writeQueue) send(ctx context.Context, message plugin.Message) error {
	switch m := message.(type) {
	case plugin.MigrateTable:
		message = plugin.MigrateTable{Schema: o.stamper.migrate(m.Schema), Force: o.config.ForceMigrate}
	case plugin.Insert:
		message = plugin.Insert{Record: o.stamper.stamp(m.Record)}
	}
	if err := o.capacity.Acquire(ctx, weight(message)); err != nil {
		return err
	}
	select {
	case o.queue <- message:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// write gives the destination all that is sent.
func (o *writeQueue) write(ctx context.Context) error {
	drained := false
	err := o.destination.Write(ctx, func(yield func(plugin.Message) bool) {
		for ctx.Err() == nil {
			select {
			case message, open := <-o.queue:
				if drained = !open; drained || !yield(message) {
					return
				}
				o.capacity.Release(weight(message))
			case <-ctx.Done():
			}
		}
	})
	switch {
	case err != nil || drained:
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return errors.New("it stopped taking rows before the end")
}

// weight is the capacity that a message takes. Two of any size fit, so that one can
// be read while the other is written.
func weight(message plugin.Message) int64 {
	if insert, found := message.(plugin.Insert); found {
		return min(insert.Record.NumRows(), queuedRows/2)
	}
	return 0
}
