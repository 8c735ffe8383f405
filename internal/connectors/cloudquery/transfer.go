package cloudquery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// A transfer takes one source's tables to all of its destinations.
type transfer struct {
	*session
	config *spec.Source
	start  time.Time
	tables *tableSet
	queues []*writeQueue
	// destinations are those that are open, among them the backend.
	destinations map[*spec.Destination]plugin.Destination
}

// run leaves destinations open. Table errors are only recorded.
func (t *transfer) run(ctx context.Context) error {
	for _, config := range t.config.Destinations {
		destination, err := t.destination(ctx, config)
		if err != nil {
			return err
		}
		t.queues = append(t.queues, newWriteQueue(config, destination, newStamper(config, t.config.Name, t.id, t.start)))
	}
	request := plugin.SyncRequest{
		Tables: t.config.Tables, SkipTables: t.config.SkipTables,
		SkipDependentTables: t.config.SkipDependentTables, DeterministicCQID: t.config.DeterministicCQID,
	}
	if t.config.Backend != nil {
		return t.copyRowsWithCursors(ctx, request, t.config.Backend)
	}
	return t.copyRows(ctx, request)
}

// destination opens a destination the first time that it is asked for.
func (t *transfer) destination(ctx context.Context, config *spec.Destination) (plugin.Destination, error) {
	if destination, found := t.destinations[config]; found {
		return destination, nil
	}
	destination, err := t.openDestination(ctx, config)
	if err != nil {
		return nil, pluginError("destination", config.Name, err)
	}
	t.destinations[config] = destination
	return destination, nil
}

func (t *transfer) closeDestinations(ctx context.Context, except *spec.Destination) (err error) {
	for config, destination := range t.destinations {
		if config != except {
			delete(t.destinations, config)
			err = errors.Join(err, pluginError("destination", config.Name, closePlugin(ctx, destination)))
		}
	}
	return err
}

// copyRows returns once every destination has all that the source gives.
func (t *transfer) copyRows(ctx context.Context, request plugin.SyncRequest) (err error) {
	source, err := t.openSource(ctx, &t.config.Plugin)
	if err != nil {
		return pluginError("source", t.config.Name, err)
	}
	closed := false
	defer func() {
		if !closed {
			err = errors.Join(err, pluginError("source", t.config.Name, closePlugin(ctx, source)))
		}
	}()

	group, live := errgroup.WithContext(ctx)
	for _, o := range t.queues {
		group.Go(func() error { return pluginError("destination", o.config.Name, o.write(live)) })
	}
	group.Go(func() error {
		err := source.Sync(live, request, func(message plugin.Message) error { return t.forward(live, message) })
		if err == nil {
			// A plugin that is going down may end its stream as if all were well.
			closed, err = true, closePlugin(ctx, source)
		}
		if err == nil {
			err = t.finish(live)
		}
		return pluginError("source", t.config.Name, err)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	t.tables.markDone()
	return nil
}

func (t *transfer) forward(ctx context.Context, message plugin.Message) error {
	t.tables.observe(message)
	if _, failed := message.(plugin.TableError); failed {
		return nil
	}
	for _, o := range t.queues {
		if err := o.send(ctx, message); err != nil {
			return err
		}
	}
	return nil
}

// finish sends what follows a source's last row, and ends each queue.
func (t *transfer) finish(ctx context.Context) error {
	t.checkPatterns()
	for _, o := range t.queues {
		var last []plugin.Message
		for _, table := range t.staleTables(o.config) {
			last = append(last, plugin.DeleteStale{Table: table, SourceName: t.config.Name, SyncTime: t.start})
		}
		if o.config.SendSyncSummary {
			summary, err := t.summary(o.config)
			if err != nil {
				return err
			}
			last = append(last, plugin.MigrateTable{Schema: summary.Schema()}, plugin.Insert{Record: summary})
		}
		for _, message := range last {
			if err := o.send(ctx, message); err != nil {
				return err
			}
		}
		close(o.queue)
	}
	return nil
}

// checkPatterns reports patterns in tables that selected nothing, which
// not every plugin does for itself.
func (t *transfer) checkPatterns() {
	unmatched := slices.DeleteFunc(slices.Clone(t.config.Tables), t.tables.hasMatch)
	if len(unmatched) == 0 || t.tables.errorCount() > 0 {
		return
	}
	problem := "no table matches " + strings.Join(unmatched, ", ")
	if len(t.config.SkipTables) > 0 {
		t.Notify(fmt.Sprintf("source %s: %s, unless skip_tables left it out", t.config.Name, problem))
		return
	}
	t.tables.observe(plugin.TableError{Message: problem + "; the plugin's documentation lists its tables"})
}
