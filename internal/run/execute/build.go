package execute

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// Build gives the task's operator, with its templates rendered.
func (e *Executor) Build(ctx context.Context, a Attempt) (operator.Operator, error) {
	return e.Catalog.Kind(a.Task.Operator).Build(a.Task.Args, e.rendererFor(ctx, a))
}

// MainArgument gives the task's main argument as it would run, with secrets masked.
func (e *Executor) MainArgument(ctx context.Context, a Attempt) (string, error) {
	text, err := e.Catalog.Kind(a.Task.Operator).BuildMain(a.Task.Args, e.rendererFor(ctx, a))
	return e.MaskerOf(a).Mask(text), err
}

// Items gives the list that a task expands over.
func (e *Executor) Items(ctx context.Context, a Attempt) ([]any, error) {
	defer e.ScopeSecrets(&a)()
	items, err := e.items(ctx, a)
	if problem, placed := errors.AsType[*model.Problem](err); placed {
		problem.Message = e.MaskerOf(a).Mask(problem.Message)
	}
	if err != nil {
		return items, e.MaskerOf(a).Error(err)
	}
	return e.attachSecrets(a, items).([]any), nil
}

func (e *Executor) items(ctx context.Context, a Attempt) ([]any, error) {
	expand := a.Task.Expand
	value, err := e.expansion(ctx, a)
	if err != nil {
		return nil, err
	}
	if table, isTable := value.(dag.Table); isTable {
		rows := &db.Collector{}
		if value, err = &rows.Rows, e.Databases.Read(ctx, table, &db.Limiter{Sink: rows, MaxRows: model.MaxExpandItems}); errors.Is(err, db.ErrEnoughRows) {
			return nil, model.Problemf(expand.At, "expand: the table has more rows than the limit of 100,000 items")
		} else if err != nil {
			return nil, model.Problemf(expand.At, "expand: %v", err)
		}
	}
	if rows, isRows := value.(*dag.Rows); isRows {
		if err := sqlbuild.CheckIsTable(rows); err != nil {
			return nil, &model.Problem{At: expand.At, Message: "expand: " + err.Error(), IsCertain: true}
		}
		value = e.itemsOf(a.Task, rows)
	}
	items, isList := value.([]any)
	switch {
	case !isList:
		return nil, model.Problemf(expand.At, "expand takes a list, but got %.80s", dag.AppendJSON(nil, e.MaskerOf(a).Value(value)))
	case len(items) > model.MaxExpandItems:
		return nil, model.Problemf(expand.At, "expand has %d items, and the limit is 100,000", len(items))
	}
	return items, e.checkTargets(ctx, a, items)
}

func (e *Executor) expansion(ctx context.Context, a Attempt) (any, error) {
	if _, expands := e.Catalog.Kind(a.Task.Operator).Prototype.(operator.Expander); !expands {
		return registry.Value(a.Task.Expand.Value, e.rendererFor(ctx, a))
	}
	op, err := e.Build(ctx, a)
	if err != nil {
		return nil, err
	}
	return op.(operator.Expander).Items(withAttempt(ctx, a), e.Describe(a))
}

// itemsOf makes each row an object, or for an operator that needs the columns'
// types, a result of one row.
func (e *Executor) itemsOf(task *model.Task, rows *dag.Rows) []any {
	if _, typed := e.Catalog.Kind(task.Operator).Prototype.(interface{ TakesTypedItems() }); !typed {
		return rows.Objects()
	}
	items := make([]any, len(rows.Values))
	for i := range items {
		items[i] = &dag.Rows{Columns: rows.Columns, Values: rows.Values[i : i+1]}
	}
	return items
}

func (e *Executor) rendererFor(ctx context.Context, a Attempt) registry.Render {
	scope := &render.Context{
		DAG: a.DAG, Task: a.Task, RunID: a.Run.ID, RunType: a.Run.Type,
		LogicalDate: a.Run.LogicalDate, DataIntervalStart: a.Run.DataIntervalStart, DataIntervalEnd: a.Run.DataIntervalEnd,
		RunAfter: a.Run.RunAfter, StartDate: a.Instance.Started,
		TryNumber: a.Instance.TryNumber, MapIndex: a.Instance.MapIndex, Item: a.Instance.Item,
		Params: a.Run.Params, Conf: a.Run.Params, Connections: e.Connections, Screen: a.screen,
		Result:     func(name string) (any, error) { return a.Others.Result(a.Task, name) },
		LastResult: func(name string) (any, bool, error) { return a.Others.LastResult(ctx, a.Task, name) },
	}
	plain := func(template model.Template) ([]dag.Piece, error) { return e.renderer.Render(ctx, template, scope) }
	return func(template model.Template) ([]dag.Piece, error) {
		withTable := *scope
		withTable.OwnTable = func() (*render.OwnTable, error) { return e.ownTable(ctx, a, template, plain) }
		pieces, err := e.renderer.Render(ctx, template, &withTable)
		if a.AfterRender != nil {
			a.AfterRender(pieces)
		}
		return pieces, err
	}
}
