package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/official"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	cqsync "github.com/pintail-data/pintail/operators/sync"
)

func (s *session) syncCommand() *cobra.Command {
	var op cqsync.Sync
	command := &cobra.Command{
		Use:     "sync SPEC...",
		Short:   "Run CloudQuery spec files or folders, with no DAG",
		Example: "  pintail sync xkcd.yml\n  pintail sync --engine cli specs/",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if op.Paths, err = s.openSpecs(args); err != nil {
				return err
			}
			if err := op.Validate(); err != nil {
				return model.Invalid(err)
			}
			return s.sync(command.Context(), &op)
		},
	}
	command.Flags().StringVar(&op.Engine, "engine", cqsync.Auto, "the `ENGINE`: auto, builtin or cli")
	command.Flags().StringVar(&op.Version, "cloudquery-version", official.DefaultVersion, "the `VERSION` of CloudQuery's CLI")
	_ = command.RegisterFlagCompletionFunc("engine",
		cobra.FixedCompletions([]string{cqsync.Auto, cqsync.Builtin, cqsync.CLI}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// openSpecs opens the project of the first spec, and names them all from there.
func (s *session) openSpecs(args []string) (paths []string, err error) {
	paths = make([]string, len(args))
	for i, arg := range args {
		if _, err := os.Stat(arg); os.IsNotExist(err) {
			neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(arg), "*.y*ml"))
			return nil, model.Invalidf("there is no file or folder %s%s", arg, suggest.Hint(arg, neighbours))
		}
		if paths[i], err = filepath.Abs(arg); err != nil {
			return nil, err
		}
	}
	w, err := s.open(paths[0])
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		if relative, err := filepath.Rel(w.Dir, path); err == nil && filepath.IsLocal(relative) {
			paths[i] = relative
		}
	}
	return paths, nil
}

func (s *session) sync(ctx context.Context, op *cqsync.Sync) error {
	w, began := s.workspace, time.Now()
	w.LearnSecrets(ctx)
	board := s.err.SyncBoard()
	log := w.Masker.Writer(board)
	task := w.LoneTask()
	task.Log, task.Notify = log, func(message string) { _, _ = fmt.Fprintln(log, message) }
	defer func() { _ = os.RemoveAll(task.Scratch) }()
	job, err := op.Prepare(task)
	if err != nil {
		return model.Invalid(err)
	}
	progress := cqsync.LogProgress(log)
	if board.IsLive() {
		progress = func(reports []cloudquery.TableReport) { board.Show(reports, w.Masker.Mask) }
	}
	outcome, err := job.Run(ctx, progress)
	_ = log.Close() // The board takes whatever it is given.
	board.Close()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	s.showSync(outcome, time.Since(began), err)
	return err
}

func (s *session) showSync(outcome cqsync.Outcome, took time.Duration, err error) {
	masker := s.workspace.Masker
	if s.json {
		document := outcome.Value()
		if err != nil {
			document.Set("error", err.Error())
		}
		s.out.JSON(masker.Value(document))
		return
	}
	rows := &dag.Rows{Columns: []dag.Column{{Name: "table"}, {Name: "rows"}, {Name: "errors"}}}
	for _, name := range slices.Sorted(maps.Keys(outcome.Tables)) {
		rows.Values = append(rows.Values, []any{masker.Mask(name), outcome.Tables[name].Rows, outcome.Tables[name].Errors})
	}
	if len(rows.Values) > 0 {
		s.out.Listing(rows)
	}
	if err == nil {
		s.out.Done("Synced %s in %s.", view.Count(outcome.Rows, "row"), view.Duration(took))
	}
}
