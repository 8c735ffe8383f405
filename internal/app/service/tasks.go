package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/tasklog"
	"github.com/pintail-data/pintail/internal/store"
)

// An OpenedTask is an instance with its run and its definition.
type OpenedTask struct {
	*model.Instance
	run  *model.Run
	task *model.Task
}

// OpenTask reads one instance. A task that its run has yet to reach has a blank one.
func (s *Server) OpenTask(ctx context.Context, path wire.TaskPath) (*OpenedTask, error) {
	run, d, err := s.openRun(ctx, path.RunPath)
	if err != nil {
		return nil, err
	}
	instance, err := s.store.InstanceAt(ctx, run.Key, path.TaskID, path.MapIndex)
	if err != nil {
		return nil, err
	}
	blank := &model.Instance{TaskID: path.TaskID, MapIndex: path.MapIndex}
	i := slices.IndexFunc(d.Tasks, func(task *model.Task) bool { return task.ID == path.TaskID })
	if i < 0 || instance == nil && (run.Partial || path.MapIndex != model.NotMapped) {
		return nil, model.Errorf(model.ErrNotFound, "run %s has no task %s", run.ID, blank.Name())
	}
	return &OpenedTask{cmp.Or(instance, blank), run, d.Tasks[i]}, nil
}

// Task gives a task with its tries and result.
func (s *Server) Task(ctx context.Context, in *wire.TaskPath) (*wire.Task, error) {
	t, err := s.OpenTask(ctx, *in)
	if err != nil {
		return nil, err
	}
	attempts, err := s.Attempts(ctx, t.run, t.Instance)
	if err != nil {
		return nil, err
	}
	task := &wire.Task{
		Attempt: wire.Attempt{Status: s.status(t.Instance), Problem: s.problem(t.Error)}, Item: s.item(t.Instance), Tries: []wire.Attempt{},
		Operator: t.task.OperatorName(), Mapped: t.task.Expand != nil, Result: wire.Value{Any: s.describeResult(t.Result)},
	}
	for _, attempt := range attempts {
		task.Tries = append(task.Tries, wire.Attempt{Status: s.status(attempt), Problem: s.problem(attempt.Error)})
	}
	return task, nil
}

func (s *Server) problem(problem *model.Problem) *wire.Problem {
	if problem == nil {
		return nil
	}
	checks, _ := dag.ParseJSON([]byte(problem.Checks)) // Most problems have none.
	return &wire.Problem{
		Message: s.masker.Mask(problem.Message), File: wire.OrNull(s.masker.Mask(problem.At.File)), Line: problem.At.Line, Column: problem.At.Column,
		Excerpt: wire.OrNull(s.masker.Mask(problem.Excerpt)), Checks: wire.Value{Any: s.masker.Cell(checks)},
	}
}

// describeResult names the result's kind, so that no value can pass for a table.
func (s *Server) describeResult(result any) any {
	described := new(dag.Object)
	switch result := s.masker.Value(result).(type) {
	case nil:
		return nil
	case dag.Table:
		return described.Set("kind", "table").Set("name", result.Name).Set("conn_id", result.ConnID).
			Set("rows", result.Rows).Set("temporary", result.Temporary || result.File != "")
	case dag.Path:
		return described.Set("kind", "file").Set("url", result.URL)
	case *dag.Rows:
		return described.Set("kind", "rows").Set("rows", int64(len(result.Values)))
	default:
		return described.Set("kind", "value").Set("value", result)
	}
}

// noState stands in a URL or a key for the state of what has yet to run.
const noState = "none"

// Items lists the items of a task with expand.
func (s *Server) Items(ctx context.Context, in *wire.ItemFilter) (*wire.ItemPage, error) {
	t, err := s.OpenTask(ctx, wire.TaskPath{RunPath: in.RunPath, TaskID: in.TaskID, MapIndex: model.NotMapped})
	if err != nil {
		return nil, err
	}
	counts, err := s.store.CountItems(ctx, t.run.Key, t.TaskID)
	if err != nil {
		return nil, err
	}
	var only *dag.State
	if in.State != "" {
		only = new(dag.State(strings.TrimPrefix(in.State, noState)))
	}
	shown := &wire.ItemPage{Items: []wire.ListedItem{}, States: wire.StateCounts{}}
	for state, count := range counts {
		if shown.States[cmp.Or(state, noState)] = count; only == nil || *only == state {
			shown.Total += count
		}
	}
	page, err := s.store.Items(ctx, t.run.Key, t.TaskID, only, in.Limit, in.Offset)
	var tries []store.Try
	if err == nil && len(page) > 0 {
		tries, err = s.store.EarlierTries(ctx, t.run.Key, t.TaskID, page[0].MapIndex, page[len(page)-1].MapIndex)
	}
	earlier := groupTries(tries)
	for _, item := range page {
		shown.Items = append(shown.Items, wire.ListedItem{Status: s.status(item), Item: s.item(item), EarlierTries: earlier.of(item)})
	}
	return shown, err
}

// Rendered gives what the try recorded, or else what the author wrote. It renders nothing.
func (s *Server) Rendered(ctx context.Context, in *wire.TryPath) (*wire.RenderedText, error) {
	t, log, err := s.OpenTry(ctx, *in)
	if err != nil {
		return nil, err
	}
	var recorded strings.Builder
	err = log.Rendered().CopyTo(ctx, &recorded)
	shown := wire.RenderedText{Text: recorded.String(), Rendered: true}
	if shown.Text == "" {
		shown = wire.RenderedText{Text: s.asWritten(t.task.Args[0].Value), Rendered: !execute.IsTemplated(t.task)}
	}
	shown.Text = s.masker.Mask(shown.Text)
	return &shown, err
}

func (s *Server) asWritten(argument any) string {
	plain := s.masker.Value(model.Transform(argument, func(leaf any) any {
		if template, isTemplate := leaf.(model.Template); isTemplate {
			return template.Source
		}
		return leaf
	}))
	if text, isText := plain.(string); isText {
		return text
	}
	return string(dag.AppendJSON(nil, plain))
}

// OpenTry finds the log of one try, which is not yet masked.
func (s *Server) OpenTry(ctx context.Context, path wire.TryPath) (*OpenedTask, tasklog.Log, error) {
	t, err := s.OpenTask(ctx, path.TaskPath)
	if err != nil {
		return nil, tasklog.Log{}, err
	}
	if path.Try > t.TryNumber {
		return nil, tasklog.Log{}, model.Errorf(model.ErrNotFound, "%s has no try %d; it has had %d", t.Name(), path.Try, t.TryNumber)
	}
	return t, s.workspace.Log(t.run, t.Instance, path.Try), nil
}
