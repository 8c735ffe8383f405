// Package retention removes the history that a server no longer has to keep.
package retention

import (
	"context"
	"errors"
	"time"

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

func policyOf(s *scheduler.Scheduler) policy {
	settings := s.Settings()
	return policy{settings.RetentionAge, settings.RetentionRuns}
}

func (p policy) interval() time.Duration { return min(max(p.age/10, time.Second), time.Hour) }

type pruner struct {
	*scheduler.Scheduler
	// failures counts, by database, the passes in a row that could not drop its tables.
	failures map[database]int
}

// Serve prunes soon after it starts, when the settings change, and at
// intervals, until ctx ends.
func Serve(ctx context.Context, s *scheduler.Scheduler) {
	p := &pruner{Scheduler: s, failures: map[database]int{}}
	events := s.Events.Subscribe(ctx)
	current := policyOf(s)
	due := time.After(min(FirstPass, current.interval()))
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case _, open := <-events:
			if !open {
				events = s.Events.Subscribe(ctx)
			}
			if policyOf(s) != current {
				current, due = policyOf(s), time.After(0)
			}
		case <-due:
			if p.Library.Snapshot().Parsing { // A DAG that is missing for now would not protect its history.
				due = time.After(time.Second)
				continue
			}
			current = policyOf(s)
			if err := p.prune(ctx, model.Now().Add(-current.age), current.runs); err != nil && ctx.Err() == nil {
				s.Log.Error("pruning", "error", s.Masker.Error(err))
			}
			due = time.After(current.interval())
		}
	}
}

// prune makes one pass. A step that fails does not stop the others.
func (p *pruner) prune(ctx context.Context, cutoff time.Time, keep int) error {
	dags, err := p.DAGs(ctx)
	if err != nil {
		return err
	}
	s := p.Store
	return errors.Join(
		p.pruneRuns(ctx, dags, cutoff, keep),
		s.PruneDefinitions(ctx),
		s.PruneBackfills(ctx, cutoff),
		p.pruneAssetEvents(ctx, dags, cutoff),
		s.PruneAudit(ctx, cutoff),
		sweepHome(ctx, p.Store, p.Executor),
		p.sweepShared(ctx),
	)
}

func (p *pruner) pruneAssetEvents(ctx context.Context, dags []scheduler.Status, cutoff time.Time) error {
	progress, err := p.Store.Progress(ctx)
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
	return p.Store.PruneAssetEvents(ctx, cutoff, actedOn)
}
