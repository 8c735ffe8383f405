package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/model"
)

// pause is how long to wait before another look at work that began at a time.
func pause(began time.Time) time.Duration {
	return min(max(time.Since(began)/10, 20*time.Millisecond), time.Second)
}

// follow shows a run that a server drives, and then how it went.
func (s *session) follow(ctx context.Context, at service.Service, run *model.Run) error {
	progress := s.progress(ctx, at, run)
	instances, err := watch(ctx, at, run, progress.Changed)
	progress.Close()
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("interrupted; the run goes on, and this shows it: %s", s.commandFor("runs", fullName(run)))
	} else if err != nil {
		return err
	}
	return s.conclude(ctx, at, run, instances)
}

// watch keeps a run up to date until it ends, and reports each change of a task.
func watch(ctx context.Context, at service.Service, run *model.Run, report func([]model.Instance)) ([]*model.Instance, error) {
	type stage struct {
		state dag.State
		try   int
	}
	seen := map[string]stage{}
	for began := time.Now(); ; {
		instances, err := at.Refresh(ctx, run)
		if err != nil {
			return nil, err
		}
		var changed []model.Instance
		for _, instance := range instances {
			now := stage{instance.State, instance.TryNumber}
			if before, known := seen[instance.Name()]; !known || before != now {
				seen[instance.Name()], changed = now, append(changed, *instance)
			}
		}
		if report(changed); run.State.Finished() {
			return instances, nil
		}
		if !retry.Sleep(ctx, pause(began)) {
			return nil, ctx.Err()
		}
	}
}
