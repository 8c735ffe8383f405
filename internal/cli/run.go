package cli

import (
	"context"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/querysocket"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/model"
)

func addRequestFlags(command *cobra.Command, request *workspace.Request) {
	command.Flags().StringArrayVarP(&request.Params, "param", "p", nil, "set a param, as `NAME=VALUE`; may be repeated")
	command.Flags().StringVar(&request.LogicalDate, "logical-date", "", "the run's logical date, as a date or an ISO 8601 `TIME` (default now)")
}

func addOptionFlags(command *cobra.Command, options *model.RunOptions) {
	command.Flags().BoolVar(&options.FullRefresh, "full-refresh", false, "have tasks that go on from where they were start from nothing, and replace their tables")
	addSelectFlags(command, options)
}

// addSelectFlags adds the flags that have a run do less.
func addSelectFlags(command *cobra.Command, options *model.RunOptions) {
	flags := command.Flags()
	flags.StringArrayVarP(&options.Select, "select", "s", nil,
		"run only what `SELECTOR` matches: task, task+ (and what follows), +task (and what it needs), a group, a glob or tag:name; may be repeated")
	flags.StringArrayVar(&options.Exclude, "exclude", nil, "leave out what `SELECTOR` matches; may be repeated")
	flags.BoolVar(&options.Reuse, "reuse", false, "do not run a load, transform or model whose table is certain to come out the same")
}

// noteAdded tells of the tasks that run though they were not selected.
func (s *session) noteAdded(run *model.Run) {
	if selection := run.Options.Selection; selection != nil && !s.quiet {
		for _, id := range slices.Sorted(maps.Keys(selection.Added)) {
			s.err.Note("%s.", selection.Added[id])
		}
		_ = s.err.Flush() // Main reports any error.
	}
}

func (s *session) runCommand() *cobra.Command {
	var request workspace.Request
	command := &cobra.Command{
		Use:               "run FILE|DAG_ID",
		Short:             "Run a DAG once, with live progress",
		Example:           "  pintail run dags/ducks.yaml --param sample=5\n  pintail run ducks --logical-date 2026-03-01 --task count\n  pintail run dags/several.py:ducks",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(dagIDs),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if isRemote() {
				return s.runRemotely(ctx, args[0], request)
			}
			_, d, err := s.openDAG(ctx, args[0])
			if err != nil {
				return err
			}
			execution, err := s.local.Start(ctx, d, request)
			if err != nil {
				return err
			}
			s.noteAdded(execution.Run)
			return s.finish(ctx, s.local, execution)
		},
	}
	addRequestFlags(command, &request)
	addOptionFlags(command, &request.Options)
	command.Flags().StringArrayVar(&request.Tasks, "task", nil, "run only the task or group `ID` and what it needs; may be repeated")
	command.Flags().BoolVarP(&s.quiet, "quiet", "q", false, "print only failures")
	for _, flag := range []string{"task", "select", "exclude"} {
		s.completeFlag(command, flag, taskIDs)
	}
	return command
}

func (s *session) runRemotely(ctx context.Context, dagID string, request workspace.Request) error {
	if namesFile(dagID) {
		return client.Unsupported("running a file, as against a DAG id,")
	}
	if len(request.Tasks) > 0 {
		return client.Unsupported("--task")
	}
	server, err := s.service()
	if err != nil {
		return err
	}
	run, err := s.trigger(ctx, server, dagID, "", request)
	if err != nil {
		return err
	}
	return s.follow(ctx, server, run)
}

func (s *session) retryCommand() *cobra.Command {
	var latest bool
	command := &cobra.Command{
		Use:   "retry RUN_ID",
		Short: "Go on with a run from what failed",
		Long: "Go on with a run from what failed. Tasks that succeeded are not run again.\n" +
			"A DAG id stands for that DAG's latest run.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(runIDs),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			run, err := findRun(ctx, at, args[0])
			if err != nil {
				return err
			}
			execution, err := at.Retry(ctx, run, latest)
			if err != nil {
				return err
			}
			if execution.ChangedFile != "" {
				s.err.Note("%s has changed, but the run keeps the definition that it started with. To use your changes: %s",
					execution.ChangedFile, s.commandFor("retry", shortName(run), "--latest"))
			}
			return s.finish(ctx, at, execution)
		}),
	}
	command.Flags().BoolVar(&latest, "latest", false, "use the DAG's files as they are now, not as the run started with")
	command.Flags().BoolVarP(&s.quiet, "quiet", "q", false, "print only failures")
	return command
}

// finish shows a run as it goes, and then how it went.
func (s *session) finish(ctx context.Context, at service.Service, execution wire.Execution) error {
	if execution.Drive == nil {
		return s.follow(ctx, at, execution.Run)
	}
	// A reader that has had enough, such as head, must not kill the run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer querysocket.Serve(ctx, s.workspace)()
	progress := s.progress(ctx, at, execution.Run)
	instances, err := execution.Drive(ctx, progress)
	progress.Close()
	if err != nil {
		return err
	}
	return s.conclude(context.WithoutCancel(ctx), at, execution.Run, instances)
}

func (s *session) progress(ctx context.Context, at service.Service, run *model.Run) view.Progress {
	if s.quiet {
		return view.NoProgress()
	}
	if isRemote() { // A log is too much to fetch for every frame.
		return s.err.Progress(run, func(*model.Instance, int) []string { return nil })
	}
	return s.err.Progress(run, logTail(ctx, at, run))
}

// conclude shows a run that has ended, and fails unless it succeeded.
func (s *session) conclude(ctx context.Context, at service.Service, run *model.Run, instances []*model.Instance) error {
	s.showRun(ctx, at, run, instances)
	if run.State != dag.Success {
		return shownError{exitFailed}
	}
	return nil
}

func logTail(ctx context.Context, at service.Service, run *model.Run) view.LogTail {
	return func(instance *model.Instance, lines int) []string { return at.LogTail(ctx, run, instance, lines) }
}

// showRun prints how a run stands, and on standard error, why it failed.
func (s *session) showRun(ctx context.Context, at service.Service, run *model.Run, instances []*model.Instance) {
	summary := view.Summary{
		Run: run, Name: shortName(run), Instances: instances, LogTail: logTail(ctx, at, run),
		Command: s.commandFor, Shorten: s.shorten,
		Locate: func(table dag.Table) string { return s.shorten(at.Locate(ctx, table)) },
		Preview: func(task *model.Instance, limit int) *dag.Rows {
			rows, _ := at.Preview(ctx, run, task, limit) // The summary does without.
			return rows
		},
	}
	if s.json {
		s.out.JSON(runJSON(run, instances))
	} else if !s.quiet {
		s.out.Summary(summary)
	}
	_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
	s.err.Failures(summary)
}

func runJSON(run *model.Run, instances []*model.Instance) *dag.Object {
	tasks := &dag.Object{}
	for _, instance := range instances {
		if instance.MapIndex != model.NotMapped {
			continue
		}
		var state, cause any
		if instance.State != dag.None {
			state = string(instance.State)
		}
		if instance.Error != nil {
			cause = instance.Error.Summary()
		}
		task := new(dag.Object).Set("state", state).Set("try_number", int64(instance.TryNumber)).Set("result", instance.Result).Set("error", cause)
		if model.IsReused(instance.Result) {
			task.Set("reused", true)
		}
		tasks.Set(instance.TaskID, task)
	}
	return runIdentity(run).Set("tasks", tasks)
}

func runIdentity(run *model.Run) *dag.Object {
	return new(dag.Object).Set("dag_id", run.DagID).Set("run_id", run.ID).Set("state", string(run.State))
}
