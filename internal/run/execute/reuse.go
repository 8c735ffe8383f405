package execute

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

// A definition is a hash of a task's keys, which grows as its templates are rendered.
type definition struct{ hash.Hash }

// watchDefinition returns nil unless the attempt's run reuses tables.
func watchDefinition(a *Attempt) *definition {
	if !a.Run.Options.Reuse && !a.DAG.Reuse {
		return nil
	}
	d := &definition{sha256.New()}
	fmt.Fprintf(d, "%q", a.Task.Description)
	for _, arg := range a.Task.Args {
		fmt.Fprintf(d, "%q", arg.Key)
		d.add(arg.Value)
	}
	a.AfterRender = func(pieces []dag.Piece) {
		for _, piece := range pieces {
			fmt.Fprintf(d, "%q", piece.Text)
			d.add(piece.Value)
		}
		fmt.Fprintln(d)
	}
	return d
}

// add leaves out what has no bearing on the result: where a key stands, and what a table's last write did.
func (d *definition) add(value any) {
	fmt.Fprintf(d, "%T(", value)
	switch value := value.(type) {
	case model.Template:
		if !registry.HasMarkup(value) {
			fmt.Fprintf(d, "%q", value.Source)
		}
	case dag.Table:
		fmt.Fprintf(d, "%q", []string{value.ConnID, value.Name, value.Database, value.File})
	case []any:
		for _, item := range value {
			d.add(item)
		}
	case *dag.Object:
		for key, item := range value.All() {
			fmt.Fprintf(d, "%q", key)
			d.add(item)
		}
	default:
		fmt.Fprintf(d, "%s", dag.AppendJSON(nil, value))
	}
	fmt.Fprint(d, ")")
}

// runOrReuse runs an operator, unless its table is certain to come out as it is.
func (e *Executor) runOrReuse(ctx context.Context, op operator.Operator, task *operator.Task, declared effects.Effects, d *definition) (any, error) {
	if d == nil || declared.Result.Table.Name == "" {
		return op.Run(ctx, task)
	}
	candidate, reason := e.reuse.Consider(ctx, task, declared, fmt.Sprintf("%x", d.Sum(nil)))
	if candidate != nil && task.Generation > 0 {
		reason = errors.New("it has been cleared")
	} else if candidate != nil {
		var table dag.Table
		if table, reason = candidate.Reuse(ctx); reason == nil {
			fmt.Fprintf(task.Log, "Reused table %s, as neither it nor anything that it depends on has changed\n", table.Name)
			return table, nil
		}
	}
	fmt.Fprintf(task.Log, "Not reused, as %v\n", reason)
	if candidate == nil {
		return op.Run(ctx, task)
	}
	result, err := op.Run(candidate.Observe(ctx), task)
	if err == nil {
		if reason := candidate.Record(ctx, result); reason != nil {
			fmt.Fprintf(task.Log, "It cannot be reused next time, as %v\n", reason)
		}
	}
	return result, err
}
