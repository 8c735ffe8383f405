package store

import (
	"context"
	"errors"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/model"
)

// StopRun fails an open run, whichever process drives it, and returns once it has
// ended. The request is the error on a run that is still open.
func (s *Store) StopRun(ctx context.Context, run *model.Run, cause string) error {
	for {
		open := false
		err := s.Update(ctx, func(tx *Tx) error {
			asked, err := tx.exec("UPDATE runs SET error = $1 WHERE run_key = $2 AND ended_at IS NULL", cause, run.Key)
			if asked == 0 {
				return err
			}
			err = tx.MarkRun(run, dag.Failed, cause)
			if open = errors.Is(err, ErrConflict); open {
				return nil
			}
			return err
		})
		if err != nil || !open {
			return err
		}
		if !retry.Sleep(ctx, 100*time.Millisecond) {
			return context.Cause(ctx)
		}
		if err := s.FailAbandonedRuns(ctx); err != nil {
			return err
		}
	}
}

// RunsToStop gives, by their keys, why some runs that have an owner are to stop.
func (s *Store) RunsToStop(ctx context.Context) (map[string]string, error) {
	return byName[string](ctx, s, "SELECT run_key, error FROM runs {INDEXED BY runs_owned} WHERE owner IS NOT NULL AND error <> ''")
}
