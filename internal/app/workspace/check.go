package workspace

import (
	"context"
	"strings"

	"github.com/pintail-data/pintail/internal/analysis/bind"
	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/store"
)

// Check finds what is wrong with DAG files, and runs no task.
func (w *Workspace) Check(ctx context.Context, files []string) []check.Verdict {
	w.LearnSecrets(ctx)
	return check.Files(ctx, w.executor, w.Loader, w.knownSlots(ctx), files)
}

// CheckLoaded is Check for a DAG that has been loaded. Call LearnSecrets first.
func (w *Workspace) CheckLoaded(ctx context.Context, binder *bind.Binder, d *model.DAG) model.Problems {
	problems, _ := check.DAG(ctx, w.executor, binder, w.knownSlots(ctx), d)
	return problems
}

// knownSlots gives the size of each pool, or nil if the store is out of reach.
func (w *Workspace) knownSlots(ctx context.Context) map[string]int {
	slots, err := w.poolSlots(ctx)
	if err != nil {
		return nil
	}
	return slots
}

// Render renders a task's main argument. If runID names a recorded run, the
// task sees that run's dates, params and results.
func (w *Workspace) Render(ctx context.Context, d *model.DAG, taskID string, request Request, runID string) (check.Rendering, error) {
	if d.ExternalTemplates {
		return check.Rendering{}, model.Invalidf("%s is a Python DAG, whose templates Airflow renders only as each task runs", d.ID)
	}
	run, err := w.runToRender(ctx, d, request, runID)
	if err != nil {
		return check.Rendering{}, err
	}
	w.learnSecretsOf(ctx, run)
	rendering, err := check.Render(ctx, w.executor, w.history, d, run, taskID)
	return rendering, model.Invalid(err)
}

// history gives the store, or nil where there is none yet.
func (w *Workspace) history(ctx context.Context) (*store.Store, error) {
	return reading(ctx, w, func(s *store.Store) (*store.Store, error) { return s, nil })
}

func (w *Workspace) runToRender(ctx context.Context, d *model.DAG, request Request, runID string) (*model.Run, error) {
	if runID != "" {
		recorded, err := w.Runs(ctx, store.RunFilter{DagID: d.ID, RunID: runID})
		if err != nil {
			return nil, err
		}
		if len(recorded) > 0 {
			if len(request.Params) > 0 || request.LogicalDate != "" {
				return nil, model.Invalidf("run %s has its own params and logical date", runID)
			}
			_, err := w.Definition(ctx, recorded[0])
			if err == nil {
				dispatch.AddNewParams(recorded[0], d)
			}
			return recorded[0], err
		}
	}
	run, err := newRun(d, request)
	if err == nil && runID != "" {
		run.ID = runID
		if kind, _, isTyped := strings.Cut(runID, "__"); isTyped {
			run.Type = kind
		}
	}
	return run, err
}
