package execute

import (
	"context"

	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// Effects gives what an attempt would read, write and open, with its templates
// rendered. It works on a dry run too. The error is that of Build.
func (e *Executor) Effects(ctx context.Context, a Attempt) (effects.Effects, error) {
	if !effects.Declares(e.Catalog.Kind(a.Task.Operator)) {
		return effects.Effects{}, nil
	}
	op, err := e.Build(ctx, a)
	if err != nil {
		return effects.Effects{}, err
	}
	return effects.Try(op, e.Describe(a)), nil
}

// Appends maps the ids of tasks to the tables that they would add rows to again.
func (e *Executor) Appends(tasks []*model.Task) map[string][]string {
	return effects.Appends(e.Catalog, tasks)
}

// MayAppend reports whether a try that failed may have committed an append.
// That cannot be ruled out for code that does its own writing, as opposed to
// writing through the table keys.
func (e *Executor) MayAppend(task *model.Task) bool {
	kind := e.Catalog.Kind(task.Operator)
	if _, repeats := kind.Prototype.(operator.Repeater); !repeats && (!effects.Declares(kind) || kind.Key("if_exists") == nil) {
		return true
	}
	return len(e.Appends([]*model.Task{task})) > 0
}

// checkTargets refuses items that would each replace the same table or file.
func (e *Executor) checkTargets(ctx context.Context, a Attempt, items []any) error {
	if len(effects.AsWritten(e.Catalog, a.Task).DeclaredWrites()) == 0 {
		return nil
	}
	replacedBy := map[effects.Target]int{}
	for index, item := range items {
		a.Instance.MapIndex, a.Instance.Item = index, item
		found, _ := e.Effects(ctx, a) // An item that cannot be rendered fails by itself.
		for _, write := range found.DeclaredWrites() {
			if write.Mode != operator.Replace {
				continue
			}
			if other, taken := replacedBy[write.Target]; taken && other != index {
				return model.Problemf(a.Task.Expand.At, "items %d and %d would both replace %s; "+
					"put {{ item }} in its name, or use if_exists: append", other, index, write.Target)
			}
			replacedBy[write.Target] = index
		}
	}
	return nil
}
