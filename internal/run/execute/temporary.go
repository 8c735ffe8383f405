package execute

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/tasklog"
)

// Scratch is this machine's folder for a run's working files.
func (e *Executor) Scratch(run *model.Run) string {
	return filepath.Join(e.Home, "scratch", run.Key)
}

func isTemporary(table dag.Table) bool { return table.Temporary || table.File != "" }

// HoldsTemporary reports whether a result holds a table that lives only for its run.
func HoldsTemporary(result any) bool {
	return slices.ContainsFunc(model.Leaves[dag.Table](result), isTemporary)
}

// IsGone reports whether a result holds a table that lived only for its run,
// and is no longer there.
func (e *Executor) IsGone(ctx context.Context, result any) (bool, error) {
	for _, table := range model.Leaves[dag.Table](result) {
		if isTemporary(table) {
			// A machine that is down is taken to have its tables still.
			if exists, err := e.Databases.Exists(ctx, table); !exists && !errors.Is(err, db.ErrUnreachable) {
				return true, err
			}
		}
	}
	return false, nil
}

// Release drops what a run kept only so that it could be retried.
func (e *Executor) Release(ctx context.Context, run *model.Run, results []any) error {
	if err := e.Databases.Release(ctx, run.Key, model.Leaves[dag.Table](results)); err != nil {
		return e.Masker.Error(err)
	}
	return e.Masker.Error(e.removeScratch(ctx, run))
}

// ScratchTables has a folder for each run that keeps tables as files.
func (e *Executor) ScratchTables() shared.Path { return e.Shared.Join("scratch") }

// RemoveFiles deletes a run's logs, scratch tables and working files.
func (e *Executor) RemoveFiles(ctx context.Context, run *model.Run) error {
	return errors.Join(tasklog.Folder(e.Shared, run).Remove(ctx), e.removeScratch(ctx, run))
}

func (e *Executor) removeScratch(ctx context.Context, run *model.Run) error {
	return errors.Join(os.RemoveAll(e.Scratch(run)), e.ScratchTables().Join(run.Key).Remove(ctx))
}
