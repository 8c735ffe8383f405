package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/model"
)

// Select settles which tasks a new run has, if its options choose among them. A
// task that is left out, and whose result is read, runs too unless its table exists.
func (w *Workspace) Select(ctx context.Context, d *model.DAG, run *model.Run) error {
	if !run.Options.Selects() {
		return nil
	}
	dry := check.NewDryRun(ctx, w.executor, d, run)
	chosen, err := dry.Graph.Choose(run.Options.Select, run.Options.Exclude)
	if err != nil {
		return model.Invalid(err)
	}
	selection := &model.Selection{Tasks: chosen, Tables: map[string]dag.Table{}, Added: map[string]string{}}
	readers := slices.DeleteFunc(slices.Clone(d.Tasks), func(task *model.Task) bool { return !chosen[task.ID] })
	for i := 0; i < len(readers); i++ {
		names, known := lineage.ResultsRead(readers[i])
		if !known {
			names = append(names, readers[i].Upstream...)
		}
		for _, name := range names {
			input, err := dry.Graph.Resolve(readers[i].ID, name)
			if err != nil || chosen[input.ID] || selection.Tables[input.ID].Name != "" {
				continue
			}
			switch table, lack, err := w.tableOf(ctx, dry, input); {
			case err != nil:
				return fmt.Errorf("looking for the table of %s: %w", input.ID, w.Masker.Error(err))
			case lack == "":
				selection.Tables[input.ID] = table
			default:
				selection.Added[input.ID] = w.Masker.Mask(fmt.Sprintf("%s runs too, since %s reads its result, and %s", input.ID, readers[i].ID, lack))
				chosen[input.ID], readers = true, append(readers, input)
			}
		}
	}
	if run.Partial = len(chosen) < len(d.Tasks); run.Partial || len(selection.Added) > 0 {
		run.Options.Selection = selection
	}
	return nil
}

// tableOf gives the table that stands for a task's result, or else says why there is none.
func (w *Workspace) tableOf(ctx context.Context, dry *check.DryRun, task *model.Task) (table dag.Table, lack string, err error) {
	declared, err := w.executor.Effects(ctx, dry.Attempt(task))
	table = declared.Result.Table
	switch {
	case task.Expand != nil:
		return table, "that is a list", nil
	case err != nil:
		return table, "only a run can tell its table", nil
	case table.Name == "" || table.Temporary:
		return table, "it has no output_table", nil
	}
	watch, err := w.Databases.Watch(ctx, declared.RequestFor(table), table.Name)
	if err != nil {
		return table, "", err
	}
	table = watch.Table
	if exists, err := w.Databases.Exists(ctx, table); !exists {
		return table, "there is no table " + table.Name, err
	}
	table.Rows, err = w.Databases.Count(ctx, table)
	return table, "", err
}
