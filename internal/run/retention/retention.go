// Package retention removes the history that a server no longer has to keep.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

// FirstPass leaves the server's first moments to the runs that are waiting.
const FirstPass = time.Second

// A policy keeps what is younger than age, and each DAG's last runs.
type policy struct {
	age  time.Duration
	runs int
}

func policyOf(w *workspace.Workspace) policy {
	settings := w.Settings()
	return policy{settings.RetentionAge, settings.RetentionRuns}
}

func (p policy) interval() time.Duration { return min(max(p.age/10, time.Second), time.Hour) }

type pruner struct {
	workspace *workspace.Workspace
	scheduler *scheduler.Scheduler
	log       *slog.Logger
	// failures counts, by database, the passes in a row that could not drop its tables.
	failures map[place]int
}

// Serve prunes soon after it starts, when the settings change, and at
// intervals, until ctx ends.
func Serve(ctx context.Context, w *workspace.Workspace, s *scheduler.Scheduler, log *slog.Logger) {
	p := &pruner{workspace: w, scheduler: s, log: log, failures: map[place]int{}}
	events := s.Events.Subscribe(ctx)
	current := policyOf(w)
	due := time.After(min(FirstPass, current.interval()))
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case _, open := <-events:
			if !open {
				events = s.Events.Subscribe(ctx)
			}
			if policyOf(w) != current {
				current, due = policyOf(w), time.After(0)
			}
		case <-due:
			if p.scheduler.Library.Snapshot().Parsing { // A DAG that is missing for now would not protect its history.
				due = time.After(time.Second)
				continue
			}
			current = policyOf(w)
			if err := p.prune(ctx, model.Now().Add(-current.age), current.runs); err != nil && ctx.Err() == nil {
				log.Error("pruning", "error", w.Masker.Error(err))
			}
			due = time.After(current.interval())
		}
	}
}

// prune makes one pass. A step that fails does not stop the others.
func (p *pruner) prune(ctx context.Context, cutoff time.Time, keep int) error {
	dags, err := p.scheduler.DAGs(ctx)
	if err != nil {
		return err
	}
	s := p.scheduler.Store
	return errors.Join(
		p.pruneRuns(ctx, dags, cutoff, keep),
		s.PruneDefinitions(ctx),
		s.PruneBackfills(ctx, cutoff),
		p.pruneAssetEvents(ctx, dags, cutoff),
		s.PruneAudit(ctx, cutoff),
		sweepHome(ctx, p.workspace),
		p.sweepShared(ctx),
	)
}

func (p *pruner) pruneAssetEvents(ctx context.Context, dags []scheduler.Status, cutoff time.Time) error {
	progress, err := p.scheduler.Store.Progress(ctx)
	if err != nil {
		return err
	}
	actedOn := map[string]int64{}
	for _, d := range dags {
		for _, uri := range d.DAG.Schedule.Assets {
			uri, mine := model.CanonicalAsset(uri), progress[d.DAG.ID]
			if last, found := actedOn[uri]; mine != nil && (!found || mine.LastEvent < last) {
				actedOn[uri] = mine.LastEvent
			}
		}
	}
	return p.scheduler.Store.PruneAssetEvents(ctx, cutoff, actedOn)
}
