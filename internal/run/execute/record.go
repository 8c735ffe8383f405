package execute

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

// IsTemplated reports whether a task's main argument can differ from what is written.
func IsTemplated(task *model.Task) bool {
	return slices.ContainsFunc(model.Leaves[model.Template](task.Args[0].Value), registry.HasMarkup)
}

// buildOnRecord is Build, and keeps the main argument beside the log. Rendering
// it again later would give other variables, marks and times than those that ran.
func (e *Executor) buildOnRecord(ctx context.Context, a Attempt, log *attemptLog) (operator.Operator, error) {
	if !IsTemplated(a.Task) {
		return e.Build(ctx, a)
	}
	masker, sawSecret := e.MaskerOf(a), false
	a.screen = func(value any) any {
		sawSecret = sawSecret || masker.Holds(string(dag.AppendJSON(nil, value)))
		return value
	}
	op, err := e.Build(ctx, a)
	if err != nil {
		return op, err
	}
	text := e.Catalog.Kind(a.Task.Operator).Main(op)
	if sawSecret {
		// The masker would not know a secret that a filter has changed, so the filter gets none.
		a.screen = masker.Value
		text, err = e.MainArgument(ctx, a)
	}
	if err == nil {
		log.record(masker.Mask(text))
	}
	return op, nil
}

// Record is for an operator that renders its own templates. It keeps the text beside the task's log.
func (e *Executor) Record(a Attempt, task *operator.Task, text string) {
	if log, kept := task.Log.(*attemptLog); kept {
		log.record(e.MaskerOf(a).Mask(text))
	}
}
