package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

type backfillFlags struct {
	wire.Backfill
	from, to       string
	dryRun, noWait bool
}

func (s *session) backfillCommand() *cobra.Command {
	var given backfillFlags
	command := &cobra.Command{
		Use: "backfill DAG_ID --from DATE --to DATE", Short: "Run a DAG for each of its slots in a range of dates",
		Example: "  pintail backfill ducks --from 2026-01-01 --to 2026-03-01 --dry-run\n" +
			"  pintail backfill ducks --from 2026-01-01 --to 2026-03-01 --redo failed",
		Args: cobra.ExactArgs(1), ValidArgsFunction: s.completeArgs(dagIDs),
	}
	flags := command.Flags()
	command.RunE = s.with(func(ctx context.Context, at service.Service, args []string) error {
		if given.DagID = args[0]; flags.Changed("max-active-runs") && given.MaxActiveRuns < 1 {
			return model.Invalidf("--max-active-runs must be 1 or more")
		}
		return s.backfill(ctx, at, given)
	})
	flags.SetNormalizeFunc(backfillSpelling)
	flags.StringVar(&given.from, "from", "", "the first logical `DATE` or time, in the DAG's time zone")
	flags.StringVar(&given.to, "to", "", "the last logical `DATE` or time, which is included")
	flags.BoolVar(&given.dryRun, "dry-run", false, "list the runs, and make none")
	flags.IntVar(&given.MaxActiveRuns, "max-active-runs", 0, "run at most `N` at a time, apart from the DAG's other runs (default: share its max_active_runs)")
	flags.StringVar(&given.Redo, "redo", "none", "`WHICH` dates that have a run are run again: none, failed or completed")
	flags.BoolVar(&given.Backwards, "backwards", false, "start with the latest date")
	flags.StringArrayVarP(&given.Params, "param", "p", nil, "set a param, as `NAME=VALUE`; may be repeated")
	addSelectFlags(command, &given.RunOptions)
	flags.BoolVar(&given.noWait, "no-wait", false, "queue the runs for the server, and return")
	command.AddCommand(
		&cobra.Command{
			Use: "list [DAG_ID]", Short: "List backfills", Args: cobra.MaximumNArgs(1),
			ValidArgsFunction: s.completeArgs(dagIDs), RunE: s.with(s.listBackfills),
		},
		&cobra.Command{
			Use: "follow ID", Short: "Follow a backfill to its end, and with no server, do its work", Args: cobra.ExactArgs(1),
			RunE: s.onBackfill(s.finishBackfill),
		},
		&cobra.Command{
			Use: "cancel ID", Short: "Keep a backfill's queued runs from starting", Args: cobra.ExactArgs(1),
			RunE: s.onBackfill(s.cancelBackfill),
		},
		&cobra.Command{
			Use: "resume ID", Short: "Go on with a cancelled backfill, and follow it", Args: cobra.ExactArgs(1),
			RunE: s.onBackfill(s.resumeBackfill),
		},
	)
	return command
}

// backfillSpelling accepts Airflow's names for the flags.
func backfillSpelling(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name {
	case "from-date", "start", "start-date":
		return "from"
	case "to-date", "end", "end-date":
		return "to"
	case "reprocess-behavior":
		return "redo"
	case "run-backwards":
		return "backwards"
	}
	return pflag.NormalizedName(name)
}

func (s *session) backfill(ctx context.Context, at service.Service, given backfillFlags) error {
	if given.from == "" || given.to == "" {
		return model.Invalidf("a backfill needs both --from and --to")
	}
	d, err := at.DAG(ctx, given.DagID)
	if err != nil {
		return err
	}
	if given.From, err = parseTimeFlag("from", given.from, d); err != nil {
		return err
	}
	if given.To, err = parseTimeFlag("to", given.to, d); err != nil {
		return err
	}
	if err := s.noteOpenBackfills(ctx, at, d.ID); err != nil {
		return err
	}
	if given.dryRun {
		return s.planBackfill(ctx, at, d, given.Backfill)
	}
	b, err := at.StartBackfill(ctx, given.Backfill)
	switch {
	case err != nil:
		return err
	case total(b) == 0:
		s.result(backfillJSON(b), "There is nothing to run: the range has no slot, or each has a run already (see --redo).")
		return nil
	case given.noWait:
		s.noteIfNoServer(ctx, at)
		s.result(backfillJSON(b), "Queued backfill %d of %s: %s.", b.ID, d.ID, view.Count(total(b), "run"))
		return nil
	}
	return s.finishBackfill(ctx, at, b)
}

// noteOpenBackfills points out earlier backfills, whose dates a new one passes over.
func (s *session) noteOpenBackfills(ctx context.Context, at service.Service, dagID string) error {
	backfills, err := backfillsOf(ctx, at, dagID)
	for _, b := range backfills {
		if b.CompletedAt == nil {
			s.err.Note("Backfill %d has not ended, and keeps its dates. To see it through: %s",
				b.ID, s.commandFor("backfill", "follow", strconv.FormatInt(b.ID, 10)))
		}
	}
	return err
}

func backfillsOf(ctx context.Context, at service.Service, dagID string) ([]*wire.BackfillProgress, error) {
	ids, err := at.BackfillIDs(ctx, dagID)
	backfills := make([]*wire.BackfillProgress, len(ids))
	for i, id := range ids {
		if backfills[i], err = at.Backfill(ctx, id); err != nil {
			return nil, err
		}
	}
	return backfills, err
}

// timeIn formats a time: in a time zone for people, and in UTC as JSON.
func (s *session) timeIn(zone *time.Location, moment time.Time) string {
	if s.json {
		zone = time.UTC
	}
	return moment.In(zone).Format(time.RFC3339Nano)
}

func total(b *wire.BackfillProgress) (runs int) {
	for _, count := range b.Runs {
		runs += count
	}
	return runs
}

func backfillJSON(b *wire.BackfillProgress) *dag.Object {
	runs := &dag.Object{}
	for _, state := range store.BackfillRunStates() {
		runs.Set(string(state), int64(b.Runs[state]))
	}
	return new(dag.Object).Set("id", b.ID).Set("dag_id", b.DagID).
		Set("from", b.FromDate.UTC().Format(time.RFC3339Nano)).Set("to", b.ToDate.UTC().Format(time.RFC3339Nano)).
		Set("state", string(b.State)).Set("runs", runs)
}

func (s *session) listBackfills(ctx context.Context, at service.Service, args []string) error {
	if len(args) == 1 {
		if _, err := at.DAG(ctx, args[0]); err != nil {
			return err
		}
	} else {
		dags, _, err := at.DAGs(ctx)
		if err != nil {
			return err
		}
		for _, d := range dags {
			args = append(args, d.ID)
		}
	}
	documents, rows := []any{}, [][]any{}
	for _, dagID := range args {
		backfills, err := backfillsOf(ctx, at, dagID)
		if err != nil {
			return err
		}
		for _, b := range backfills {
			documents = append(documents, backfillJSON(b))
			rows = append(rows, []any{b.ID, b.DagID, s.timeIn(time.UTC, b.FromDate), s.timeIn(time.UTC, b.ToDate), view.Tally(b.Runs)})
		}
	}
	if s.json {
		s.out.JSON(documents)
	} else {
		s.list("backfills", []string{"id", "dag_id", "from", "to", "runs"}, rows)
	}
	return nil
}

// onBackfill runs a command's work on the backfill that its argument names.
func (s *session) onBackfill(act func(context.Context, service.Service, *wire.BackfillProgress) error) func(*cobra.Command, []string) error {
	return s.with(func(ctx context.Context, at service.Service, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return model.Invalidf("a backfill's id is a number, not %q; `pintail backfill list` shows them", args[0])
		}
		b, err := at.Backfill(ctx, id)
		if err != nil {
			return err
		}
		return act(ctx, at, b)
	})
}

func (s *session) cancelBackfill(ctx context.Context, at service.Service, b *wire.BackfillProgress) error {
	if b.CompletedAt != nil {
		return model.Invalidf("backfill %d has already ended", b.ID)
	}
	if err := at.CancelBackfill(ctx, b.ID); err != nil {
		return err
	}
	s.confirm("Cancelled backfill %d. Runs that have started go on to their end.", b.ID)
	return nil
}

func (s *session) resumeBackfill(ctx context.Context, at service.Service, b *wire.BackfillProgress) error {
	b, err := at.ResumeBackfill(ctx, b.ID)
	if err != nil {
		return err
	}
	return s.finishBackfill(ctx, at, b)
}
