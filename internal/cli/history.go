package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// fullName tells a run from those of other DAGs with the same id.
func fullName(run *model.Run) string { return run.DagID + "/" + run.ID }

// shortName leaves the DAG out where the id is a moment that no other run has.
func shortName(run *model.Run) string {
	if strings.HasPrefix(run.ID, model.ManualRun+"__") {
		return run.ID
	}
	return fullName(run)
}

// runNamed finds the run with an id or a full name, and gives nil if there is none.
func runNamed(ctx context.Context, at service.Service, name string) (*model.Run, error) {
	filter := wire.RunFilter{RunID: name, Limit: 2}
	if dagID, runID, isFull := strings.Cut(name, "/"); isFull {
		filter.DagID, filter.RunID = dagID, runID
	}
	if filter.RunID == "" {
		return nil, nil
	}
	runs, err := at.Runs(ctx, filter)
	switch {
	case err != nil || len(runs) == 0:
		return nil, err
	case len(runs) > 1:
		return nil, model.Invalidf("several DAGs have a run %q; say which, as in %s", name, fullName(runs[0]))
	}
	return runs[0], nil
}

// findRun finds a run by its name, or the latest run of the DAG with that id.
// With no name it finds the latest run of all.
func findRun(ctx context.Context, at service.Service, name string) (*model.Run, error) {
	if run, err := runNamed(ctx, at, name); run != nil || err != nil {
		return run, err
	}
	runs, err := at.Runs(ctx, wire.RunFilter{DagID: name, Limit: 1})
	switch {
	case err != nil:
		return nil, err
	case len(runs) > 0:
		return runs[0], nil
	case name == "":
		return nil, model.Invalidf("nothing has run in %s yet", at.Name())
	}
	return nil, model.Invalidf("there is no run %q in %s; `pintail runs` lists them", name, at.Name())
}

func (s *session) runsCommand() *cobra.Command {
	var filter wire.RunFilter
	command := &cobra.Command{
		Use:               "runs [DAG_ID|RUN_ID]",
		Short:             "List runs, newest first, or show one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: s.completeArgs(runIDs),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			if !slices.Contains([]dag.State{dag.None, dag.Queued, dag.Running, dag.Success, dag.Failed}, filter.State) {
				return model.Invalidf("a run's state is queued, running, success or failed, not %q", filter.State)
			}
			if len(args) == 1 {
				if run, err := runNamed(ctx, at, args[0]); err != nil {
					return err
				} else if run != nil {
					return s.showRecordedRun(ctx, at, run)
				}
				filter.DagID = args[0]
			}
			runs, err := at.Runs(ctx, filter)
			if err == nil {
				s.listRuns(runs)
			}
			return err
		}),
	}
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 0, "list at most `N` runs")
	command.Flags().StringVar((*string)(&filter.State), "state", "", "list only runs in this `STATE`")
	return command
}

func (s *session) listRuns(runs []*model.Run) {
	if s.json {
		list := make([]any, len(runs))
		for i, run := range runs {
			list[i] = runIdentity(run).Set("logical_date", run.LogicalDate.Format(time.RFC3339Nano))
		}
		s.out.JSON(list)
		return
	}
	rows := make([][]any, len(runs))
	for i, run := range runs {
		took := ""
		if !run.Started.IsZero() {
			took = view.Duration(run.Duration())
		}
		rows[i] = []any{run.DagID, run.ID, run.State, run.LogicalDate.Format(time.RFC3339), took}
	}
	s.list("runs", []string{"dag_id", "run_id", "state", "logical_date", "took"}, rows)
}

// list prints records as a table, or as JSON objects with the headings for keys.
func (s *session) list(what string, headings []string, records [][]any) {
	rows := &dag.Rows{Values: records}
	for _, heading := range headings {
		rows.Columns = append(rows.Columns, dag.Column{Name: heading})
	}
	switch {
	case s.json:
		s.out.JSON(rows)
	case len(records) == 0:
		s.err.Note("There are no %s.", what)
	default:
		s.out.Listing(rows)
	}
}

func (s *session) showRecordedRun(ctx context.Context, at service.Service, run *model.Run) error {
	instances, err := at.Refresh(ctx, run)
	if err == nil {
		s.showRun(ctx, at, run, instances)
	}
	return err
}

func (s *session) logsCommand() *cobra.Command {
	var try int
	command := &cobra.Command{
		Use:   "logs [RUN_ID [TASK]]",
		Short: "Print the logs of a run, or of one task",
		Long: "Print the logs of a run, or of one task, with every try.\n" +
			"A DAG id stands for that DAG's latest run, and no id for the latest run of all.",
		Example:           "  pintail logs\n  pintail logs ducks count --try 2\n  pintail logs ducks 'fetch[3]'",
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: s.completeArgs(runIDs, tasksOfRun),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			args = append(args, "", "")
			run, err := findRun(ctx, at, args[0])
			if err != nil {
				return err
			}
			instances, err := at.Refresh(ctx, run)
			if err != nil {
				return err
			}
			attempts, err := pickAttempts(instances, args[1], try)
			if err != nil {
				return err
			}
			return s.printLogs(ctx, at, run, attempts)
		}),
	}
	command.Flags().IntVar(&try, "try", 0, "print only try `N`")
	return command
}

type attempt struct {
	instance *model.Instance
	try      int
}

// pickAttempts lists the tries at the named task or item, or at all of them.
func pickAttempts(instances []*model.Instance, name string, onlyTry int) ([]attempt, error) {
	var attempts []attempt
	var names []string
	for _, instance := range instances {
		names = append(names, instance.Name())
		if name != "" && name != instance.TaskID && name != instance.Name() {
			continue
		}
		for try := 1; try <= instance.TryNumber; try++ {
			if onlyTry == 0 || try == onlyTry {
				attempts = append(attempts, attempt{instance, try})
			}
		}
	}
	switch {
	case name != "" && !slices.Contains(names, name):
		return nil, model.Invalidf("the run has no task %q%s", name, suggest.Hint(name, names))
	case onlyTry != 0 && len(attempts) == 0:
		return nil, model.Invalidf("there was no try %d", onlyTry)
	}
	return attempts, nil
}

func (s *session) printLogs(ctx context.Context, at service.Service, run *model.Run, attempts []attempt) error {
	documents := []any{}
	for _, a := range attempts {
		var text strings.Builder
		var to io.Writer = s.out
		if s.json {
			to = &text
		} else if len(attempts) > 1 {
			to = s.out.Section("%s, try %d", a.instance.Name(), a.try)
		}
		if err := at.CopyLog(ctx, to, run, a.instance, a.try); err != nil {
			return err
		}
		documents = append(documents, new(dag.Object).Set("task_id", a.instance.TaskID).
			Set("map_index", int64(a.instance.MapIndex)).Set("try_number", int64(a.try)).Set("log", text.String()))
	}
	if s.json {
		s.out.JSON(documents)
	} else if !s.out.Used() {
		s.err.Note("Nothing was logged.")
	}
	return nil
}
