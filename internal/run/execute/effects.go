package execute

import (
	"context"

	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// A scripter is an operator that runs the user's own SQL statements.
type scripter interface {
	// Script gives the connection's id, and the statements as they would run.
	Script() (connID, statements string)
}

// Effects lists what an attempt's own SQL would do. Where that takes results
// that are not known yet, it goes by the script as written.
func (e *Executor) Effects(ctx context.Context, a Attempt) []lineage.Effect {
	if _, scripts := e.Catalog.Kind(a.Task.Operator).Prototype.(scripter); !scripts {
		return nil
	}
	if op, err := e.Build(ctx, a); err == nil {
		_, statements := op.(scripter).Script()
		if effects := lineage.Effects(statements); len(effects) > 0 {
			return effects
		}
	}
	return lineage.EffectsAsWritten(a.Task)
}

// MayAppend reports whether a try that failed may have committed an append.
// That cannot be ruled out for code that does its own writing.
func (e *Executor) MayAppend(task *model.Task) bool {
	switch e.Catalog.Kind(task.Operator).Prototype.(type) {
	case operator.Tabler, operator.Repeater:
		return len(lineage.Appends([]*model.Task{task})) > 0
	}
	return true
}
