package scheduler

import (
	"context"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/plan"
)

// Select lists the instances of a run that a selection picks, as they stand now.
func (s *Scheduler) Select(ctx context.Context, run *model.Run, selection plan.Selection) ([]*model.Instance, error) {
	d, err := s.Definition(ctx, run)
	if err != nil {
		return nil, err
	}
	instances, err := s.Store.Instances(ctx, run.Key)
	return plan.NewGraph(d).Pick(selection, instances), err
}

// An Edit is a change to a run's tasks.
type Edit struct {
	engine.Change
	// Latest has the run take its DAG's present definition.
	Latest bool
}

// Edit clears or marks instances of a run, which then goes on from there. It
// returns what will run because of that, as a dry run does too.
func (s *Scheduler) Edit(ctx context.Context, run *model.Run, edit Edit) ([]engine.Step, error) {
	if state := edit.State; state != dag.None && state != dag.Success && state != dag.Failed && state != dag.Skipped {
		return nil, workspace.Invalidf("a task can be marked success, failed or skipped, not %s", state)
	}
	if s.follows.Load() {
		return askLeader[[]engine.Step](ctx, s, "edit tasks", change{DagID: run.DagID, RunID: run.ID, Edit: edit})
	}
	d, err := s.Definition(ctx, run)
	if err == nil && edit.Latest {
		if d, err = s.definitionOf(run.DagID); err == nil {
			workspace.AddNewParams(run, d)
		}
	}
	if err != nil {
		return nil, err
	}
	s.workspace.Protect(d, run.Params)
	steps, err := s.engine.Edit(ctx, engine.Job{DAG: d, Run: run, Redefined: edit.Latest, Watcher: watcher{s, run}}, edit.Change)
	if err != nil || edit.DryRun {
		return steps, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unpark(run.DagID)
	s.wake()
	return steps, nil
}

// ConfineToLatest refuses a run whose params or id a confined user could not
// give to its DAG's present definition.
func (s *Scheduler) ConfineToLatest(ctx context.Context, run *model.Run) error {
	if _, err := s.Definition(ctx, run); err != nil {
		return err
	}
	d, err := s.definitionOf(run.DagID)
	if err != nil {
		return err
	}
	return s.confine(d, run)
}

func (s *Scheduler) confine(d *model.DAG, run *model.Run) error {
	chosenID := run.ID
	if strings.HasPrefix(run.ID, run.Type+"__") {
		chosenID = ""
	}
	return s.workspace.Confine(d, run.Params, chosenID)
}

// A RepeatedAppend is an append that a run has committed, and that is to be made again.
type RepeatedAppend struct {
	RunID       string    `json:"dag_run_id"`
	LogicalDate time.Time `json:"logical_date"`
	TaskID      string    `json:"task_id"`
	MapIndex    int       `json:"map_index"`
	Table       string    `json:"table"`
}

// RepeatedAppends lists the appends that a run's steps will repeat.
func RepeatedAppends(run *model.Run, steps []engine.Step) (repeats []RepeatedAppend) {
	for _, step := range steps {
		for _, table := range step.Repeats {
			repeats = append(repeats, RepeatedAppend{run.ID, run.LogicalDate.UTC(), step.TaskID, step.MapIndex, table})
		}
	}
	return repeats
}
