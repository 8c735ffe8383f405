package store

import (
	"bytes"
	"context"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// RunsBetween lists a DAG's runs with logical dates in a range, both ends included, newest first.
func (s *Store) RunsBetween(ctx context.Context, dagID string, from, to time.Time) ([]*model.Run, error) {
	return list(ctx, s, scanRun, "SELECT "+runColumns+" FROM runs WHERE dag_id = $1 AND logical_date BETWEEN $2 AND $3 ORDER BY run_key DESC",
		dagID, timestamp(from), timestamp(to))
}

// RefuseSuperseded gives a conflict if a later run has the same logical date,
// and is a backfill's or has the same params. Going on with both would write that date twice.
func (s *Store) RefuseSuperseded(ctx context.Context, run *model.Run) error {
	runs, err := s.RunsBetween(ctx, run.DagID, run.LogicalDate, run.LogicalDate)
	for _, later := range runs {
		neverRan := later.State.Finished() && later.Started.IsZero()
		if later.Key <= run.Key || later.Partial || neverRan {
			continue
		}
		same, err := s.agreeOnParams(ctx, run, later)
		if err != nil {
			return err
		} else if same || later.Backfill != 0 {
			return conflictf("run %s is superseded by %s, a later run of the same logical date, "+
				"and going on with both would write that date twice; retry or clear the later one", run.ID, later.ID)
		}
	}
	return err
}

// agreeOnParams compares the params that both runs have, since a DAG may gain or lose some.
func (s *Store) agreeOnParams(ctx context.Context, a, b *model.Run) (bool, error) {
	_, first, err := s.Inputs(ctx, a.Key)
	if err != nil {
		return false, err
	}
	_, second, err := s.Inputs(ctx, b.Key)
	for name, value := range first.All() {
		if other, shared := second.Get(name); shared && !bytes.Equal(dag.AppendJSON(nil, value), dag.AppendJSON(nil, other)) {
			return false, err
		}
	}
	return true, err
}
