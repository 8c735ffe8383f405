package store

import (
	"context"

	"github.com/pintail-data/pintail/internal/model"
)

// PreviousRun returns the whole run of the same DAG that comes before run by
// logical date, or nil.
func (s *Store) PreviousRun(ctx context.Context, run *model.Run, skipManual bool) (*model.Run, error) {
	kinds := ""
	if skipManual {
		kinds = " AND run_type <> '" + model.ManualRun + "'"
	}
	runs, err := list(ctx, s, scanRun, "SELECT "+runColumns+" FROM runs WHERE dag_id = $1 AND logical_date < $2 AND NOT partial"+kinds+
		" ORDER BY logical_date DESC NULLS LAST, run_key DESC LIMIT 1", run.DagID, timestamp(run.LogicalDate))
	if len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

// OpensBackfill reports whether run is the earliest of a backfill's.
func (s *Store) OpensBackfill(ctx context.Context, run *model.Run) (first bool, err error) {
	if run.Backfill == 0 {
		return false, nil
	}
	err = s.row(ctx, "SELECT NOT EXISTS (SELECT 1 FROM runs WHERE backfill <> 0 AND backfill = $1 AND logical_date < $2)",
		run.Backfill, timestamp(run.LogicalDate)).Scan(&first)
	return first, s.explain(err)
}

// HadTask reports whether any run of the same DAG with an earlier logical date has the task.
func (s *Store) HadTask(ctx context.Context, run *model.Run, taskID string) (had bool, err error) {
	err = s.row(ctx, `SELECT EXISTS (SELECT 1 FROM runs r WHERE dag_id = $1 AND logical_date < $2
		AND EXISTS (SELECT 1 FROM task_instances t WHERE t.run_key = r.run_key AND task_id = $3))`,
		run.DagID, timestamp(run.LogicalDate), taskID).Scan(&had)
	return had, s.explain(err)
}
