package cluster

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/cluster/rpc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// leaderAddress is where the leader takes RPC requests. No queue has this name.
const leaderAddress = " leader"

// The kinds of request that the leader serves.
const (
	editTasks = "edit tasks"
	markRun   = "mark"
	deleteDAG = "delete DAG"
)

// A change is a request to the leader.
type change struct {
	DagID, RunID string
	State        dag.State
	Edit         dispatch.Edit
}

// RemoteLeader is the dispatch.Leader that calls whichever server leads.
type RemoteLeader struct{ Store *store.Store }

// Edit clears or marks tasks.
func (l RemoteLeader) Edit(ctx context.Context, run *model.Run, edit dispatch.Edit) ([]engine.Step, error) {
	return l.call(ctx, editTasks, change{DagID: run.DagID, RunID: run.ID, Edit: edit})
}

// SetRunState marks a run.
func (l RemoteLeader) SetRunState(ctx context.Context, run *model.Run, state dag.State) error {
	_, err := l.call(ctx, markRun, change{DagID: run.DagID, RunID: run.ID, State: state})
	return err
}

// DeleteDAG removes a DAG's history.
func (l RemoteLeader) DeleteDAG(ctx context.Context, dagID string) error {
	_, err := l.call(ctx, deleteDAG, change{DagID: dagID})
	return err
}

func (l RemoteLeader) call(ctx context.Context, kind string, c change) ([]engine.Step, error) {
	steps, err := rpc.Call[[]engine.Step](ctx, l.Store, leaderAddress, kind, c)
	if errors.Is(err, rpc.ErrNoResponse) {
		err = fmt.Errorf("%w: the server that schedules does not answer; another takes over within 15 seconds, so try again", model.ErrConflict)
	}
	return steps, err
}

func (s Server) serveFollowers(ctx context.Context) {
	onRun := func(do func(context.Context, *model.Run, change) (any, error)) rpc.Handler {
		return rpc.Handle(func(ctx context.Context, c change) (any, error) {
			run, err := s.Scheduler.Run(ctx, c.DagID, c.RunID)
			if err != nil {
				return nil, err
			}
			return do(ctx, run, c)
		})
	}
	rpc.Serve(ctx, s.Store, func() []string { return []string{leaderAddress} }, rpc.Handlers{
		editTasks: onRun(func(ctx context.Context, run *model.Run, c change) (any, error) {
			return s.Scheduler.Edit(ctx, run, c.Edit)
		}),
		markRun: onRun(func(ctx context.Context, run *model.Run, c change) (any, error) {
			return nil, s.Scheduler.SetRunState(ctx, run, c.State)
		}),
		deleteDAG: rpc.Handle(func(ctx context.Context, c change) (any, error) { return nil, s.Scheduler.DeleteDAG(ctx, c.DagID) }),
	})
}
