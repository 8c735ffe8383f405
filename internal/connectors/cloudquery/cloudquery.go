// Package cloudquery runs CloudQuery syncs in this process.
package cloudquery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/storage"
)

// A Host is what a sync needs from the program that runs it.
type Host struct {
	Files     *storage.Client
	Databases *db.Manager
	Processes *process.Supervisor
	// Scratch is a folder for temporary files.
	Scratch string
	// Log takes the output of plugins, and Notify takes notes for the user.
	Log    io.Writer
	Notify func(string)
	// Progress, if set, is called up to ten times a second, and at the end.
	Progress func([]TableReport)
}

// A TableReport says how far a table has got. Errors that name no table are in
// a report whose Table is empty.
type TableReport struct {
	Source, Table string
	Rows, Errors  int64
	Done          bool
}

// Sync runs each source in turn. A table error is an error, and comes with the
// reports, but unlike any other it does not stop the sources that follow.
func Sync(ctx context.Context, host Host, specs *spec.Specs) ([]TableReport, error) {
	if reason := Unsupported(specs); reason != "" {
		return nil, fmt.Errorf("the built-in engine cannot run this spec: %s", reason)
	}
	if host.Notify == nil {
		host.Notify = func(string) {}
	}
	s := &session{Host: host, id: uuid.NewString()}
	stopWatching := s.tracker.watch(host.Progress)
	err := s.run(ctx, specs.Sources)
	stopWatching()
	return s.tracker.reports(), errors.Join(err, s.tracker.failure())
}

// A session is one call of Sync.
type session struct {
	Host
	id      string
	tracker tracker
}

func (s *session) run(ctx context.Context, sources []*spec.Source) error {
	for _, source := range sources {
		t := &transfer{
			session: s, config: source, start: time.Now().UTC().Truncate(time.Microsecond),
			tables: s.tracker.open(source.Name), destinations: map[*spec.Destination]plugin.Destination{},
		}
		if err := errors.Join(t.run(ctx), t.closeDestinations(ctx, nil)); err != nil {
			return err
		}
	}
	return nil
}

// closePlugin closes a plugin, even if the sync has been cancelled.
func closePlugin(ctx context.Context, open interface{ Close(context.Context) error }) error {
	const timeout = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	return open.Close(ctx)
}

// pluginError adds a plugin's name to an error, unless that is nil.
func pluginError(kind, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", kind, name, err)
}
