package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/timetable"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/template/render"
)

const mostBackfillRuns = 100_000

// A Backfill asks for the runs of a range of logical dates, both ends included.
// Of the embedded record, DagID, From, To, Redo, MaxActiveRuns, Backwards and
// Params count; Redo is none and MaxActiveRuns the DAG's if they are zero.
type Backfill struct {
	store.Backfill
	// ParamTexts are as typed after --param.
	ParamTexts []string
	// Options, By and Confined are as in a Trigger.
	Options          model.RunOptions
	By               string
	Confined, DryRun bool
}

// Backfill queues the runs, and returns the backfill with its plan. A date whose
// run is still open is passed over, and so is one that lies in the future.
func (d *Dispatcher) Backfill(ctx context.Context, request Backfill) (*store.Backfill, *BackfillPlan, error) {
	definition, err := d.Project.FindDAG(request.DagID)
	if err != nil {
		return nil, nil, err
	}
	if request.Options.FullRefresh {
		return nil, nil, model.Invalidf("each run of a backfill would replace the one before; trigger one run with a full refresh")
	}
	planner := &backfillPlanner{Dispatcher: d, Backfill: request, dag: definition, given: request.Params.Keys()}
	for _, text := range request.ParamTexts {
		name, _, _ := strings.Cut(text, "=")
		planner.given = append(planner.given, name)
	}
	b := &planner.Backfill.Backfill
	b.OwnLimit = b.MaxActiveRuns != 0
	b.Redo, b.MaxActiveRuns, b.Created = cmp.Or(b.Redo, "none"), cmp.Or(b.MaxActiveRuns, definition.MaxActiveRuns), model.Now()
	slots, err := slotsOf(definition, b)
	if err != nil {
		return nil, nil, err
	}
	b.Params, err = ParamsOf(definition, request.ParamTexts, b.Params)
	if err == nil && request.Confined {
		err = d.Project.Confine(definition, b.Params, "")
	}
	if err != nil {
		return nil, nil, err
	}
	d.Project.Protect(definition, b.Params)
	if err = planner.planSlots(ctx, slots); err != nil || request.DryRun {
		return b, &planner.plan, err
	}
	defer d.Wake()
	return b, &planner.plan, d.Store.Update(ctx, func(tx *store.Tx) error { return saveBackfill(tx, definition, b, planner.plan.Runs) })
}

func saveBackfill(tx *store.Tx, d *model.DAG, b *store.Backfill, runs []PlannedRun) error {
	if err := tx.CreateBackfill(b); err != nil {
		return err
	}
	b.Runs = map[dag.State]int{}
	for _, run := range runs {
		state, err := tx.StateOn(d.ID, run.LogicalDate)
		if err == nil && state == run.found { // Otherwise the schedule, or a person, has got there meanwhile.
			b.Runs[dag.Queued]++
			err = run.save(tx, d, b.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (run PlannedRun) save(tx *store.Tx, d *model.DAG, backfill int64) error {
	if run.Resumes {
		if err := tx.LeaveBackfill(run.Run); err != nil {
			return err
		}
		run.Backfill = backfill
		return run.reopening.Save(tx)
	}
	if run.Backfill = backfill; run.isRepeat {
		run.ID += fmt.Sprintf("_%d", backfill) // The earlier run stays on record.
	}
	return engine.Queue(tx, d, run.Run)
}

// needsDateOrder reports whether each of a backfill's runs goes on from the one before.
func needsDateOrder(d *model.DAG) bool {
	return render.NeedsOrder(d, &model.Run{Type: model.BackfillRun})
}

func slotsOf(d *model.DAG, b *store.Backfill) (slots []timetable.Slot, err error) {
	dependsOnPast := slices.ContainsFunc(d.Tasks, func(task *model.Task) bool { return task.DependsOnPast })
	switch {
	case d.Schedule.Cron == "" && d.Schedule.Every == 0 && d.Schedule.Listed == nil:
		err = fmt.Errorf("%s has no times in its schedule, so there is nothing to backfill", d.ID)
	case b.To.Before(b.From):
		err = errors.New("the range ends before it starts")
	case b.From.After(b.Created):
		err = errors.New("the range lies in the future")
	case !slices.Contains([]string{"none", "failed", "completed"}, b.Redo):
		err = fmt.Errorf("the runs to redo are none, failed or completed, not %q", b.Redo)
	case b.MaxActiveRuns < 1:
		err = errors.New("at least one run must be allowed at a time")
	case b.Backwards && dependsOnPast:
		err = errors.New("a DAG with depends_on_past cannot be backfilled backwards")
	case b.Backwards && needsDateOrder(d):
		err = errors.New("a DAG that goes on from where its last run stopped, with high_water or last_result, cannot be backfilled backwards")
	}
	if err != nil {
		return nil, model.Invalid(err)
	}
	times, err := timetable.New(d.Schedule)
	if err != nil {
		return nil, err
	}
	for slot := range times.Between(b.From, b.To) {
		if slot.RunAfter.After(b.Created) {
			break
		}
		if slots = append(slots, slot); len(slots) > mostBackfillRuns {
			return nil, model.Invalidf("the range has more than the limit of 100,000 runs; split it")
		}
	}
	if b.Backwards {
		slices.Reverse(slots)
	}
	return slots, nil
}

// CancelBackfill fails the runs that have not started. Those that have go on.
func (d *Dispatcher) CancelBackfill(ctx context.Context, id int64) error {
	if _, err := d.Store.Backfill(ctx, id); err != nil {
		return err
	}
	return d.Store.Update(ctx, func(tx *store.Tx) error { return tx.CancelBackfill(id) })
}

// ResumeBackfill queues again the runs that cancelling a backfill kept from starting.
func (d *Dispatcher) ResumeBackfill(ctx context.Context, id int64) error {
	b, err := d.Store.Backfill(ctx, id)
	if err != nil {
		return err
	}
	if b.State() != store.Cancelled {
		return fmt.Errorf("%w: backfill %d has no cancelled runs to resume; to go on with those that failed, backfill again and redo failed runs", model.ErrConflict, id)
	}
	defer d.Wake()
	return d.Store.Update(ctx, func(tx *store.Tx) error { return tx.ResumeBackfill(id) })
}

// RunFor describes the run for one slot of a timetable.
func RunFor(dagID, runType string, slot timetable.Slot) *model.Run {
	run := model.NewRun(dagID, runType, slot.RunAfter)
	run.LogicalDate, run.DataIntervalStart, run.DataIntervalEnd = slot.LogicalDate, slot.Start, slot.End
	return run
}
