package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/cluster/rpc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// leaderAddress is where the server that leads takes errands. No queue has this name.
const leaderAddress = " leader"

// serveCluster schedules whenever this server leads. Tasks run on the workers,
// and go on while the lead changes hands, so there is nothing to drain.
func (s *Scheduler) serveCluster(ctx context.Context, options Options) error {
	var relays sync.WaitGroup
	defer relays.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.relay(ctx, &relays)
	return cluster.Server{
		Store: s.Store, Log: s.log, Version: options.Version, QueueOf: s.workspace.QueueOf,
		Lead: func(ctx context.Context, workers engine.Workers) {
			s.takeOffice(workers)
			defer s.takeOffice(nil)
			defer beside(ctx, append(options.BackgroundJobs, s.answerFollowers))()
			s.repeat(ctx, func() (next time.Time, err error) { return s.pass(context.WithoutCancel(ctx)) })
			s.drivers.Wait()
		},
	}.Run(ctx)
}

// takeOffice starts a term, or with no workers ends one. What another server has done meanwhile is in the store.
func (s *Scheduler) takeOffice(workers engine.Workers) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers, s.active = workers, map[string]*activeRun{}
	s.follows.Store(workers == nil)
	s.snapshot, s.scheduled = nil, map[string]*scheduledDAG{}
}

// A change is something that only the server which drives the runs can do.
type change struct {
	DagID, RunID string
	State        dag.State
	Edit         Edit
}

func askLeader[Reply any](ctx context.Context, s *Scheduler, kind string, c change) (Reply, error) {
	reply, err := rpc.Call[Reply](ctx, s.Store, leaderAddress, kind, c)
	if errors.Is(err, rpc.ErrNoResponse) {
		err = fmt.Errorf("%w: the server that schedules does not answer; another takes over within 15 seconds, so try again", store.ErrConflict)
	}
	return reply, err
}

func (s *Scheduler) tellLeader(ctx context.Context, kind string, c change) error {
	_, err := askLeader[struct{}](ctx, s, kind, c)
	return err
}

func (s *Scheduler) answerFollowers(ctx context.Context) {
	onRun := func(do func(context.Context, *model.Run, change) (any, error)) rpc.Handler {
		return rpc.Handle(func(ctx context.Context, c change) (any, error) {
			run, err := s.Run(ctx, c.DagID, c.RunID)
			if err != nil {
				return nil, err
			}
			return do(ctx, run, c)
		})
	}
	rpc.Serve(ctx, s.Store, func() []string { return []string{leaderAddress} }, rpc.Handlers{
		"edit tasks": onRun(func(ctx context.Context, run *model.Run, c change) (any, error) { return s.Edit(ctx, run, c.Edit) }),
		"mark": onRun(func(ctx context.Context, run *model.Run, c change) (any, error) {
			return nil, s.SetRunState(ctx, run, c.State)
		}),
		"delete DAG": rpc.Handle(func(ctx context.Context, c change) (struct{}, error) { return struct{}{}, s.DeleteDAG(ctx, c.DagID) }),
	})
}

// followProgress takes in how far the leader has got with each DAG.
func (s *Scheduler) followProgress(ctx context.Context) error {
	progress, err := s.Store.Progress(ctx)
	for id, t := range s.scheduled {
		if now := progress[id]; now != nil && *now != t.progress {
			t.progress = *now
			t.plan(model.Now())
		}
	}
	return err
}

// Leads reports whether this is the server of a cluster that schedules.
func (s *Scheduler) Leads() bool { return !s.follows.Load() }
