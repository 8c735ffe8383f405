package service

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/store"
)

func (l *Local) backfill(ctx context.Context, b wire.Backfill, dryRun bool) (*store.Backfill, *dispatch.BackfillPlan, error) {
	s, err := l.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	return s.Backfill(ctx, dispatch.Backfill{ParamTexts: b.Params, Options: b.RunOptions, DryRun: dryRun, Backfill: store.Backfill{
		DagID: b.DagID, From: b.From, To: b.To, Redo: b.Redo, MaxActiveRuns: b.MaxActiveRuns, Backwards: b.Backwards,
	}})
}

// PlanBackfill says what StartBackfill would do.
func (l *Local) PlanBackfill(ctx context.Context, request wire.Backfill) (*wire.BackfillDates, error) {
	b, plan, err := l.backfill(ctx, request, true)
	if err != nil {
		return nil, err
	}
	return l.DescribePlan(ctx, b, plan)
}

// DescribePlan lists the dates of a backfill that has been planned.
func (l *Local) DescribePlan(ctx context.Context, b *store.Backfill, plan *dispatch.BackfillPlan) (*wire.BackfillDates, error) {
	s, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	status, err := s.DAG(ctx, b.DagID)
	if err != nil {
		return nil, err
	}
	dates := &wire.BackfillDates{
		Backfills: []wire.BackfillDate{}, TotalEntries: len(plan.Runs), MaxActiveRuns: b.MaxActiveRuns,
		Repeats: append([]model.RepeatedAppend{}, plan.Repeats...),
	}
	for _, run := range plan.Runs {
		date := wire.BackfillDate{LogicalDate: run.LogicalDate.UTC(), Day: status.DAG.DayOf(run.Run), Resumes: run.Resumes}
		if run.Resumes {
			date.RunID = run.ID
		}
		dates.Backfills = append(dates.Backfills, date)
	}
	return dates, nil
}

// StartBackfill queues a backfill's runs.
func (l *Local) StartBackfill(ctx context.Context, request wire.Backfill) (*wire.BackfillProgress, error) {
	b, _, err := l.backfill(ctx, request, false)
	if err != nil {
		return nil, err
	}
	return progressOf(b), nil
}

// Backfill says how far a backfill has got.
func (l *Local) Backfill(ctx context.Context, id int64) (*wire.BackfillProgress, error) {
	stored, err := l.workspace.Store(ctx)
	if err != nil {
		return nil, err
	}
	b, err := stored.Backfill(ctx, id)
	if err != nil {
		return nil, badName(err)
	}
	progress := progressOf(b)
	if b.State() == store.Cancelled {
		progress.CanResume, err = stored.CanResumeBackfill(ctx, id)
	}
	return progress, err
}

func progressOf(b *store.Backfill) *wire.BackfillProgress {
	progress := &wire.BackfillProgress{
		ID: b.ID, DagID: b.DagID, State: b.State(), FromDate: b.From, ToDate: b.To, CreatedAt: b.Created,
		CompletedAt: wire.OrNull(b.Ended), Runs: map[dag.State]int{}, CanCancel: b.Runs[dag.Queued] > 0,
	}
	for _, state := range store.BackfillRunStates() {
		progress.Runs[state] = b.Runs[state]
	}
	return progress
}

// BackfillIDs lists a DAG's backfills, oldest first.
func (l *Local) BackfillIDs(ctx context.Context, dagID string) ([]int64, error) {
	stored, err := l.workspace.Store(ctx)
	if err != nil {
		return nil, err
	}
	return stored.BackfillIDs(ctx, dagID)
}

// CancelBackfill fails the runs that have not started.
func (l *Local) CancelBackfill(ctx context.Context, id int64) error {
	s, err := l.load(ctx)
	if err != nil {
		return err
	}
	return badName(s.CancelBackfill(ctx, id))
}

// ResumeBackfill queues a cancelled backfill's runs again.
func (l *Local) ResumeBackfill(ctx context.Context, id int64) (*wire.BackfillProgress, error) {
	s, err := l.load(ctx)
	if err == nil {
		err = s.ResumeBackfill(ctx, id)
	}
	if err != nil {
		return nil, badName(err)
	}
	return l.Backfill(ctx, id)
}

// DriveBackfill drives a backfill's runs in this process, for when no server is up.
func (l *Local) DriveBackfill(ctx context.Context, id int64) error {
	s, err := l.load(ctx)
	if err != nil {
		return err
	}
	b, err := s.Store.Backfill(ctx, id)
	if err == nil {
		s.Work(ctx, b)
	}
	return err
}
