package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) controlCommands() []*cobra.Command {
	return []*cobra.Command{
		{Use: "dags", Short: "List DAGs, and when they run next", Args: cobra.NoArgs, RunE: s.with(s.listDAGs)},
		s.triggerCommand(),
		s.backfillCommand(),
		s.pauseCommand("pause", "Stop starting runs of a DAG", true),
		s.pauseCommand("unpause", "Let a paused DAG run again", false),
	}
}

func (s *session) listDAGs(ctx context.Context, at service.Service, _ []string) error {
	dags, problems, err := at.DAGs(ctx)
	if err != nil {
		return err
	}
	rows := make([][]any, len(dags))
	for i, d := range dags {
		next := ""
		if !d.NextRun.IsZero() {
			next = d.NextRun.UTC().Format(time.RFC3339)
		}
		rows[i] = []any{d.ID, s.optional(d.Schedule), d.Paused, s.optional(next)}
	}
	s.list("DAGs", []string{"dag_id", "schedule", "paused", "next_run"}, rows)
	_ = s.out.Flush() // So that the two streams come in trigger; Main reports any error.
	s.err.Problems(problems)
	return nil
}

// optional gives a cell that is null in JSON when it is empty.
func (s *session) optional(text string) any {
	if text == "" && s.json {
		return nil
	}
	return text
}

func (s *session) pauseCommand(verb, short string, paused bool) *cobra.Command {
	return &cobra.Command{
		Use: verb + " DAG_ID", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: s.completeArgs(dagIDs),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			if err := at.SetPaused(ctx, args[0], paused); err != nil {
				return err
			}
			s.result(new(dag.Object).Set("dag_id", args[0]).Set("paused", paused), "%s is %sd.", args[0], verb)
			return nil
		}),
	}
}

func (s *session) triggerCommand() *cobra.Command {
	var request workspace.Request
	var runID string
	var wait bool
	command := &cobra.Command{
		Use: "trigger DAG_ID", Short: "Queue a run for the server", Args: cobra.ExactArgs(1),
		Example:           "  pintail trigger ducks --param sample=5\n  pintail trigger ducks --logical-date 2026-03-01 --wait",
		ValidArgsFunction: s.completeArgs(dagIDs),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			run, err := s.trigger(ctx, at, args[0], runID, request)
			if err != nil {
				return err
			}
			if wait {
				return s.follow(ctx, at, run)
			}
			s.result(runIdentity(run), "Queued run %s of %s.", run.ID, run.DagID)
			return nil
		}),
	}
	addRequestFlags(command, &request)
	addOptionFlags(command, &request.Options)
	command.Flags().StringVar(&runID, "run-id", "", "the run's `ID` (default manual__ and the time)")
	command.Flags().BoolVar(&wait, "wait", false, "follow the run to its end, and fail if it fails")
	return command
}

// trigger queues a run, and says so if nothing is going to start it.
func (s *session) trigger(ctx context.Context, at service.Service, dagID, runID string, request workspace.Request) (*model.Run, error) {
	d, err := at.DAG(ctx, dagID)
	if err != nil {
		return nil, err
	}
	trigger := wire.Trigger{DagID: dagID, RunID: runID, Params: request.Params, Options: request.Options}
	if request.LogicalDate != "" {
		if trigger.LogicalDate, err = parseTimeFlag("logical-date", request.LogicalDate, d); err != nil {
			return nil, err
		}
	}
	run, err := at.Trigger(ctx, trigger)
	if err != nil {
		return nil, err
	}
	s.noteAdded(run)
	if d.Paused {
		s.err.Note("%s is paused, so the run stays queued until: %s", d.ID, s.commandFor("unpause", d.ID))
	}
	s.noteIfNoServer(ctx, at)
	return run, nil
}

func (s *session) noteIfNoServer(ctx context.Context, at service.Service) {
	if !at.HasServer(ctx) {
		s.err.Note("No server is up, so runs stay queued until: %s", s.commandFor("serve"))
	}
}

func parseTimeFlag(flag, text string, d wire.DAG) (time.Time, error) {
	moment, err := model.ParseTime(text, d.Zone)
	if err != nil {
		return moment, model.Invalidf("--%s: %w", flag, err)
	}
	return moment.UTC(), nil
}
