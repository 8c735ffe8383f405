package service

import (
	"cmp"
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/events"
)

// Summaries lists runs, newest first.
func (s *Server) Summaries(ctx context.Context, filter *wire.RunFilter) ([]wire.RunSummary, error) {
	runs, err := s.Runs(ctx, *filter)
	return summarize(runs), err
}

func summarize(runs []*model.Run) []wire.RunSummary {
	summaries := make([]wire.RunSummary, len(runs))
	for i, run := range runs {
		summaries[i] = wire.Summarize(run)
	}
	return summaries
}

// openRun finds a run with its definition, and tells the masker their secrets.
func (s *Server) openRun(ctx context.Context, path wire.RunPath) (*model.Run, *model.DAG, error) {
	run, err := s.scheduler.Run(ctx, path.DagID, path.RunID)
	if err != nil {
		return nil, nil, err
	}
	d, err := s.scheduler.Definition(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	s.refreshSecrets(ctx)
	s.workspace.Protect(d, run.Params)
	return run, d, nil
}

// Run gives a run with its tasks.
func (s *Server) Run(ctx context.Context, in *wire.RunInput) (*wire.Run, error) {
	run, d, err := s.openRun(ctx, in.RunPath)
	if err != nil {
		return nil, err
	}
	shown := &wire.Run{
		RunSummary: wire.Summarize(run), Started: wire.OrNull(run.Started.UTC()), Ended: wire.OrNull(run.Ended.UTC()),
		Error: wire.OrNull(s.masker.Mask(run.Error)), CanCancel: !run.State.Finished(),
	}
	describeTasks := s.describeInFull
	if in.Results == "brief" {
		describeTasks = s.describeBriefly
		shown.RunOrigin = &wire.RunOrigin{Type: run.Type, By: wire.OrNull(run.By), Served: run.Served, Params: s.value(run.Params)}
	}
	described, err := describeTasks(ctx, run)
	for _, task := range d.Tasks {
		if one, reached := described[task.ID]; reached || !run.Partial {
			one.ID = task.ID
			shown.Tasks = append(shown.Tasks, one)
		}
	}
	return shown, err
}

func (s *Server) describeInFull(ctx context.Context, run *model.Run) (map[string]wire.TaskRun, error) {
	instances, err := s.store.Instances(ctx, run.Key)
	described, items := map[string]wire.TaskRun{}, map[string][]wire.TaskRun{}
	for _, instance := range instances {
		task := wire.TaskRun{
			Status: s.status(instance), Result: s.value(instance.Result),
			ResultKind: wire.KindOf(instance.Result), Problem: s.problem(instance.Error),
		}
		if instance.MapIndex == model.NotMapped {
			described[instance.TaskID] = task
		} else {
			task.Item = new(s.item(instance))
			items[instance.TaskID] = append(items[instance.TaskID], task)
		}
	}
	for id, task := range described {
		task.Items = items[id]
		described[id] = task
	}
	return described, err
}

func (s *Server) describeBriefly(ctx context.Context, run *model.Run) (map[string]wire.TaskRun, error) {
	instances, counts, err := s.store.Outline(ctx, run.Key)
	if err != nil {
		return nil, err
	}
	tries, err := s.store.EarlierTries(ctx, run.Key, "", model.NotMapped, model.NotMapped)
	earlier := groupTries(tries)
	byTask := map[string]wire.StateCounts{}
	for _, count := range counts {
		if byTask[count.TaskID] == nil {
			byTask[count.TaskID] = wire.StateCounts{}
		}
		byTask[count.TaskID][cmp.Or(count.State, noState)] = int(count.Total)
	}
	described := map[string]wire.TaskRun{}
	for _, instance := range instances {
		task := wire.TaskRun{Status: s.status(instance), EarlierTries: earlier.of(instance), ItemCounts: byTask[instance.TaskID]}
		switch instance.Result.(type) {
		case dag.Table, dag.Path:
			task.Result = s.value(instance.Result)
		}
		described[instance.TaskID] = task
	}
	return described, err
}

func (s *Server) value(value any) wire.Value { return wire.Value{Any: s.masker.Value(value)} }

func (s *Server) item(instance *model.Instance) wire.Item {
	return wire.Item{MapIndex: instance.MapIndex, Value: s.value(instance.Item)}
}

func (s *Server) status(instance *model.Instance) wire.Status {
	status := wire.Status{
		Try:          wire.NewTry(instance.State, instance.TryNumber, instance.Started, instance.Ended),
		FirstStarted: wire.OrNull(instance.FirstStart().UTC()),
	}
	for _, warning := range model.WarningsOf(instance.Result) {
		status.Warnings = append(status.Warnings, s.masker.Mask(warning))
	}
	if instance.Error != nil {
		status.Error = new(s.masker.Mask(instance.Error.Summary()))
	}
	return status
}

// DescribeEvent gives an event as subscribers get it.
func (s *Server) DescribeEvent(event events.Event) wire.ServerEvent {
	shown, state := wire.ServerEvent{Kind: event.Kind, DagID: event.DagID, RunID: event.RunID}, event.State
	if task := event.Task; task != nil {
		shown.TaskEvent, state = &wire.TaskEvent{TaskID: task.TaskID, MapIndex: task.MapIndex, Status: s.status(task)}, task.State
	}
	if state != dag.None {
		shown.State = &wire.Value{Any: string(state)}
	} else if event.RunID != "" {
		shown.State = &wire.Value{}
	}
	return shown
}
