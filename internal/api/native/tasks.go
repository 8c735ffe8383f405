package native

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// registerTasks adds the routes of one task of a run.
func (x *server) registerTasks(r *route.Router, run string) {
	read := func(path, summary string) route.Spec {
		return route.Spec{Method: "GET", Path: run + "/tasks/{task_id}" + path, Summary: summary, Role: route.Viewer}
	}
	const try = "/tries/{try_number}"
	route.Add(r, read("", "Get a task with its tries and result"), x.getTask)
	route.Add(r, read("/items", "List the items of a task with expand"), x.listItems)
	route.Add(r, read("/queues", "List the queues in which a task waits for a worker"), x.listAwaitedQueues)
	route.Add(r, read("/count", "Count the rows of a task's file"), x.countRows)
	route.Add(r, read(try+"/rendered", "Get the SQL or script that a try ran"), x.getRendered)
	route.Add(r, read(try+"/log", "Read some lines of a log"), x.readLog)
	route.Add(r, read(try+"/log/search", "Search a log"), x.searchLog)
	route.Add(r, read(try+"/log/download", "Download a log"), x.downloadLog)
}

// TaskPath names a task of a run, or one of its items.
type TaskPath struct {
	RunPath
	TaskID   string `path:"task_id"`
	MapIndex int    `query:"map_index" default:"-1" minimum:"-1"`
}

// An openedTask is an instance with its run and its definition.
type openedTask struct {
	*model.Instance
	run  *model.Run
	task *model.Task
}

// openTask reads one instance. A task that its run has yet to reach has a blank one.
func (x *server) openTask(ctx context.Context, path TaskPath) (*openedTask, error) {
	run, d, err := x.openRun(ctx, path.RunPath)
	if err != nil {
		return nil, err
	}
	instance, err := x.scheduler.Store.InstanceAt(ctx, run.Key, path.TaskID, path.MapIndex)
	if err != nil {
		return nil, err
	}
	blank := &model.Instance{TaskID: path.TaskID, MapIndex: path.MapIndex}
	i := slices.IndexFunc(d.Tasks, func(task *model.Task) bool { return task.ID == path.TaskID })
	if i < 0 || instance == nil && (run.Partial || path.MapIndex != model.NotMapped) {
		return nil, route.Errorf(http.StatusNotFound, "run %s has no task %s", run.ID, blank.Name())
	}
	return &openedTask{cmp.Or(instance, blank), run, d.Tasks[i]}, nil
}

func (x *server) getTask(ctx context.Context, in *TaskPath) (*route.Reply[document], error) {
	t, err := x.openTask(ctx, *in)
	if err != nil {
		return nil, err
	}
	attempts, err := x.scheduler.Store.EarlierAttempts(ctx, t.run.Key, t.TaskID, t.MapIndex)
	if err != nil {
		return nil, err
	}
	if t.TryNumber > 0 && t.State != dag.None { // A cleared task's last try is among the earlier ones.
		attempts = append(slices.DeleteFunc(attempts, func(a *model.Instance) bool { return a.TryNumber == t.TryNumber }), t.Instance)
	}
	tries := make([]any, len(attempts))
	for i, attempt := range attempts {
		tries[i] = x.describe(attempt).Set("problem", x.describeProblem(attempt.Error))
	}
	return &route.Reply[document]{Body: document{x.describeItem(t.Instance).Set("problem", x.describeProblem(t.Error)).
		Set("operator", t.task.OperatorName()).Set("mapped", t.task.Expand != nil).Set("tries", tries).Set("result", x.describeResult(t.Result)),
	}}, nil
}

func (x *server) describeItem(instance *model.Instance) *dag.Object {
	return x.describe(instance).Set("map_index", int64(instance.MapIndex)).Set("item", x.workspace.Masker.Value(instance.Item))
}

func (x *server) describeProblem(problem *model.Problem) any {
	if problem == nil {
		return nil
	}
	checks, _ := dag.ParseJSON([]byte(problem.Checks)) // Most problems have none.
	return x.workspace.Masker.Cell(new(dag.Object).Set("message", problem.Message).
		Set("file", textOrNull(problem.At.File)).Set("line", int64(problem.At.Line)).Set("column", int64(problem.At.Column)).
		Set("excerpt", textOrNull(problem.Excerpt)).Set("checks", checks))
}

// describeResult names the result's kind, so that no value can pass for a table.
func (x *server) describeResult(result any) any {
	described := new(dag.Object)
	switch result := x.workspace.Masker.Value(result).(type) {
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

func (x *server) listItems(ctx context.Context, in *struct {
	RunPath
	TaskID string `path:"task_id"`
	State  string `query:"state" enum:"none,queued,running,success,failed,up_for_retry,up_for_reschedule,upstream_failed,skipped"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"100"`
	Offset int    `query:"offset" minimum:"0"`
}) (*route.Reply[document], error) {
	t, err := x.openTask(ctx, TaskPath{in.RunPath, in.TaskID, model.NotMapped})
	if err != nil {
		return nil, err
	}
	counts, err := x.scheduler.Store.CountItems(ctx, t.run.Key, t.TaskID)
	if err != nil {
		return nil, err
	}
	var only *dag.State
	if in.State != "" {
		only = new(dag.State(strings.TrimPrefix(in.State, noState)))
	}
	states, total := new(dag.Object), 0
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		if states.Set(cmp.Or(string(state), noState), int64(counts[state])); only == nil || *only == state {
			total += counts[state]
		}
	}
	page, err := x.scheduler.Store.Items(ctx, t.run.Key, t.TaskID, only, in.Limit, in.Offset)
	var tries []store.Try
	if err == nil && len(page) > 0 {
		tries, err = x.scheduler.Store.EarlierTries(ctx, t.run.Key, t.TaskID, page[0].MapIndex, page[len(page)-1].MapIndex)
	}
	items, earlier := make([]any, len(page)), groupTries(tries)
	for i, item := range page {
		items[i] = earlier.addTo(x.describeItem(item), item)
	}
	return &route.Reply[document]{Body: document{new(dag.Object).
		Set("items", items).Set("total_entries", int64(total)).Set("states", states),
	}}, err
}

type renderedText struct {
	Text     string `json:"text"`
	Rendered bool   `json:"rendered" doc:"False if the text is still a template, because the try did not get as far as running it."`
}

// getRendered gives what the try recorded, or else what the author wrote. It renders nothing.
func (x *server) getRendered(ctx context.Context, in *TryPath) (*route.Reply[renderedText], error) {
	t, log, err := x.openTry(ctx, *in)
	if err != nil {
		return nil, err
	}
	var recorded strings.Builder
	err = log.Rendered().CopyTo(ctx, &recorded)
	shown := renderedText{recorded.String(), true}
	if shown.Text == "" {
		shown = renderedText{x.asWritten(t.task.Args[0].Value), !execute.IsTemplated(t.task)}
	}
	shown.Text = x.workspace.Masker.Mask(shown.Text)
	return &route.Reply[renderedText]{Body: shown}, err
}

func (x *server) asWritten(argument any) string {
	plain := x.workspace.Masker.Value(model.Transform(argument, func(leaf any) any {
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
