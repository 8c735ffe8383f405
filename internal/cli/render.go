package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/workspace"
)

func (s *session) renderCommand() *cobra.Command {
	var request workspace.Request
	var runID string
	command := &cobra.Command{
		Use:               "render FILE|DAG_ID TASK",
		Short:             "Print a task's main argument as it would run",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: s.completeArgs(dagIDs, taskIDs),
		RunE: func(command *cobra.Command, args []string) error {
			w, d, err := s.openDAG(command.Context(), args[0])
			if err != nil {
				return err
			}
			rendering, err := w.Render(command.Context(), d, args[1], request, runID)
			if len(rendering.Unknown) > 0 {
				s.err.Note("Only a run can give the result of %s, so it stands here as `unknown`. Use --run-id to take it from a run.",
					strings.Join(rendering.Unknown, ", "))
			}
			if err != nil {
				return err
			}
			text := strings.Join(rendering.Texts, "\n")
			if s.json {
				s.out.JSON(new(dag.Object).Set("task_id", args[1]).Set("rendered", text))
			} else {
				s.out.Line("%s", text)
			}
			return nil
		},
	}
	addRequestFlags(command, &request)
	command.Flags().StringVar(&runID, "run-id", "", "the run's `ID`; a recorded run lends its dates, params and results")
	s.completeFlag(command, "run-id", runIDs)
	return command
}
