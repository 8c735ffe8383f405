package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cancel RUN_ID",
		Short: "Stop a run's tasks, and fail it",
		Long: "Stop a run's tasks and fail it, whichever process drives it, and wait until it has ended.\n" +
			"A DAG id stands for that DAG's latest run.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(runIDs),
		RunE:              s.with(s.cancel),
	}
}

func (s *session) cancel(ctx context.Context, at service.Service, args []string) error {
	if args[0] == "" {
		return model.Invalidf("name the run to cancel; `pintail runs` lists them")
	}
	run, err := findRun(ctx, at, args[0])
	if err != nil {
		return err
	}
	if !run.State.Finished() {
		if err = at.Cancel(ctx, run); err == nil {
			run, err = findRun(ctx, at, fullName(run))
		}
		if err != nil {
			return err
		}
		if run.State == dag.Failed {
			s.result(runIdentity(run), "Cancelled run %s of %s. To go on with it: %s", run.ID, run.DagID, s.commandFor("retry", shortName(run)))
			return nil
		}
	}
	return model.Invalidf("run %s of %s has already ended (%s)", run.ID, run.DagID, run.State)
}
