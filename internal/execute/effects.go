package execute

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/asset"
	"github.com/pintail-data/pintail/internal/lineage"
	"github.com/pintail-data/pintail/operator"
)

// A scripter is an operator that runs the user's own SQL statements.
type scripter interface {
	// Script gives the connection's id, and the statements as they would run.
	Script() (connID, statements string)
}

// Effects lists what an attempt's own SQL would do. It is empty if the
// attempt would fail before it got that far.
func (e *Executor) Effects(ctx context.Context, a Attempt) []lineage.Effect {
	if _, scripts := e.Catalog.Kind(a.Task.Operator).Prototype.(scripter); !scripts {
		return nil
	}
	op, err := e.Build(ctx, a)
	if err != nil {
		return nil
	}
	_, statements := op.(scripter).Script()
	return lineage.Effects(statements)
}

// scriptOutlets names the tables that an operator's own SQL has written.
func (e *Executor) scriptOutlets(op operator.Operator) (uris []string) {
	if script, scripts := op.(scripter); scripts {
		connID, statements := script.Script()
		for _, name := range lineage.Written(statements) {
			uris = append(uris, e.Masker.Mask(asset.OfTable(dag.Table{ConnID: connID, Name: name})))
		}
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

// MayAppend reports whether a try that failed may have committed an append.
// That cannot be ruled out for code that does its own writing.
func (e *Executor) MayAppend(task *dag.Task) bool {
	switch e.Catalog.Kind(task.Operator).Prototype.(type) {
	case operator.Tabler, operator.Repeater:
		return len(lineage.Appends([]*dag.Task{task})) > 0
	}
	return true
}
