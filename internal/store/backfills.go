package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Backfill is a set of runs over a range of logical dates.
type Backfill struct {
	ID       int64
	DagID    string
	From, To time.Time
	// Redo says which dates that have a run are run again: none, failed or completed.
	Redo          string
	MaxActiveRuns int
	// OwnLimit says that MaxActiveRuns was asked for. Otherwise the backfill's
	// runs count with the DAG's others, against whatever limit the DAG has.
	OwnLimit  bool
	Backwards bool
	Params    *dag.Object
	Created   time.Time

	// Runs counts its runs by state, and Ended is set once they all have.
	Runs  map[dag.State]int
	Ended time.Time
}

// Cancelled is the state of a backfill that was cancelled, and what it counts
// the runs that therefore never started as. Each is on record as failed.
const Cancelled dag.State = "cancelled"

const (
	cancelledCause = "its backfill was cancelled"
	isCancelled    = "state = 'failed' AND error = '" + cancelledCause + "'"
	// isResumable picks the cancelled runs of the backfill $1 whose dates have had no later run.
	isResumable = "backfill <> 0 AND backfill = $1 AND " + isCancelled + ` AND NOT EXISTS (
		SELECT 1 FROM runs later WHERE later.dag_id = runs.dag_id AND later.logical_date = runs.logical_date
		AND later.run_key > runs.run_key AND NOT later.partial)`
)

// State is Cancelled, Running, Failed or Success.
func (b *Backfill) State() dag.State {
	switch {
	case b.Runs[Cancelled] > 0:
		return Cancelled
	case b.Runs[dag.Queued]+b.Runs[dag.Running] > 0:
		return dag.Running
	case b.Runs[dag.Failed] > 0:
		return dag.Failed
	}
	return dag.Success
}

// BackfillRunStates lists what a backfill counts its runs by.
func BackfillRunStates() []dag.State {
	return []dag.State{dag.Queued, dag.Running, dag.Success, dag.Failed, Cancelled}
}

// CreateBackfill records a backfill, and gives it its id.
func (tx *Tx) CreateBackfill(b *Backfill) error {
	params, err := tx.store.encodeValue(b.Params)
	if err != nil {
		return err
	}
	return tx.row(`
		INSERT INTO backfills (dag_id, from_date, to_date, redo, max_active_runs, own_limit, backwards, params, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id`,
		b.DagID, timestamp(b.From), timestamp(b.To), b.Redo, b.MaxActiveRuns, b.OwnLimit, b.Backwards, params, timestamp(b.Created)).Scan(&b.ID)
}

// CancelBackfill fails those of a backfill's runs that have not started.
func (tx *Tx) CancelBackfill(id int64) error {
	_, err := tx.exec(`UPDATE runs SET state = 'failed', owner = NULL, ended_at = $1, error = '`+cancelledCause+`'
		WHERE backfill <> 0 AND backfill = $2 AND state = 'queued'`, timestamp(model.Now()), id)
	tx.wakesServer = true
	return err
}

// LeaveBackfill keeps a failed run in its backfill's counts, before another takes it over.
func (tx *Tx) LeaveBackfill(run *model.Run) error {
	counter := "left_failed"
	if run.Error == cancelledCause {
		counter = "left_cancelled"
	}
	_, err := tx.exec("UPDATE backfills SET "+counter+" = "+counter+" + 1 WHERE id = $1", run.Backfill)
	return err
}

// ResumeBackfill queues a backfill's cancelled runs again, but for dates that have had a later run since.
func (tx *Tx) ResumeBackfill(id int64) error {
	tx.wakesServer = true
	resumed, err := tx.exec("UPDATE runs SET state = 'queued', ended_at = NULL, error = '' WHERE "+isResumable, id)
	if err == nil && resumed == 0 {
		return conflictf("every date that backfill %d left has had a later run since, so there is nothing to resume", id)
	}
	return err
}

// CanResumeBackfill reports whether ResumeBackfill would queue any run.
func (s *Store) CanResumeBackfill(ctx context.Context, id int64) (can bool, err error) {
	err = s.row(ctx, "SELECT EXISTS (SELECT 1 FROM runs WHERE "+isResumable+")", id).Scan(&can)
	return can, s.explain(err)
}

// BackfillIDs lists a DAG's backfills, oldest first.
func (s *Store) BackfillIDs(ctx context.Context, dagID string) ([]int64, error) {
	return column[int64](ctx, s, "SELECT id FROM backfills WHERE dag_id = $1 ORDER BY id", dagID)
}

// BackfillLimit returns a backfill's own max_active_runs, or 0, and its direction.
// Unlike Backfill, it takes no longer for one with many runs.
func (s *Store) BackfillLimit(ctx context.Context, id int64) (limit int, backwards bool, err error) {
	err = s.row(ctx, "SELECT CASE WHEN own_limit THEN max_active_runs ELSE 0 END, backwards FROM backfills WHERE id = $1", id).Scan(&limit, &backwards)
	return limit, backwards, s.explain(err)
}

// Backfill returns a backfill, with how far it has got.
func (s *Store) Backfill(ctx context.Context, id int64) (*Backfill, error) {
	b := &Backfill{ID: id, Runs: map[dag.State]int{}}
	var leftFailed, leftCancelled int
	found, err := list(ctx, s, func(rows *sql.Rows) (params []byte, err error) {
		err = rows.Scan(&b.DagID, (*timestamp)(&b.From), (*timestamp)(&b.To), &b.Redo, &b.MaxActiveRuns, &b.OwnLimit, &b.Backwards, &params,
			(*timestamp)(&b.Created), &leftFailed, &leftCancelled)
		return params, err
	}, "SELECT dag_id, from_date, to_date, redo, max_active_runs, own_limit, backwards, params, created_at, left_failed, left_cancelled"+
		" FROM backfills WHERE id = $1", id)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fmt.Errorf("backfill %d: %w", id, ErrNotFound)
	}
	params, err := s.decodeValue(found[0])
	if err != nil {
		return nil, err
	}
	b.Params, _ = params.(*dag.Object)
	ends, err := list(ctx, s, func(rows *sql.Rows) (ended time.Time, err error) {
		var state dag.State
		var count int
		err = rows.Scan(&state, &count, (*timestamp)(&ended))
		b.Runs[state] = count
		return ended, err
	}, "SELECT CASE WHEN "+isCancelled+" THEN 'cancelled' ELSE state END, count(*), max(ended_at) AS ended"+
		" FROM runs WHERE backfill <> 0 AND backfill = $1 GROUP BY 1 ORDER BY ended DESC NULLS LAST", id)
	b.Runs[dag.Failed] += leftFailed
	b.Runs[Cancelled] += leftCancelled
	if b.Runs[dag.Queued]+b.Runs[dag.Running] == 0 {
		b.Ended = append(ends, b.Created)[0]
	}
	return b, err
}
