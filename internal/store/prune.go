package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// pruneBatch is the most small rows that go in one transaction.
const pruneBatch = 500

// OldestKeptRun gives the key of the oldest of a DAG's last count runs, or ""
// if it has fewer. The count must be positive.
func (s *Store) OldestKeptRun(ctx context.Context, dagID string, count int) (key string, err error) {
	err = s.row(ctx, `SELECT coalesce((
		SELECT run_key FROM runs {INDEXED BY runs_by_dag} WHERE dag_id = $1 ORDER BY run_key DESC LIMIT 1 OFFSET $2), '')`, dagID, count-1).Scan(&key)
	return key, s.explain(err)
}

// RunsEndedBefore gives a page of the runs that ended before a time, in the
// order of their keys, starting after the given one.
func (s *Store) RunsEndedBefore(ctx context.Context, cutoff time.Time, afterKey string, limit int) ([]*model.Run, error) {
	// A key starts with the time of its making, so younger runs are never read.
	return list(ctx, s, scanRun, "SELECT "+runColumns+` FROM runs
		WHERE run_key > $1 AND run_key < $2 AND {+}ended_at < $3 ORDER BY run_key LIMIT $4`,
		afterKey, fmt.Sprintf("%013x", max(cutoff.UnixMicro(), 0)), timestamp(cutoff), limit)
}

// IsNeeded reports whether a run that has ended has a notification to be sent,
// or holds what LatestResult would return for some task on its databases.
func (s *Store) IsNeeded(ctx context.Context, run *model.Run) (needed bool, err error) {
	err = s.row(ctx, `SELECT EXISTS (
			SELECT 1 FROM notifications WHERE run_key = $1 AND (tries > 0 OR due_at <= $2)
		) OR ($3 AND EXISTS (
			SELECT 1 FROM task_instances mine WHERE run_key = $1 AND map_index = -1 AND state = 'success' AND (
				SELECT 1 FROM runs r
				WHERE r.dag_id = $4 AND r.state = 'success' AND NOT r.partial AND r.ended_at >= coalesce(mine.ended_at, $2)
				AND `+successOf("mine.task_id")+` > coalesce(mine.ended_at, $2)
				AND `+databasesOf("$1")+` IN ('', `+databasesOf("r.run_key")+`) LIMIT 1) IS NULL))`,
		run.Key, timestamp(run.Ended), run.State == dag.Success && !run.Partial, run.DagID).Scan(&needed)
	return needed, s.explain(err)
}

// PruneRun removes a run's records, unless it has been reopened since it was read.
func (tx *Tx) PruneRun(run *model.Run) error {
	var same bool
	err := tx.row("SELECT EXISTS (SELECT 1 FROM runs WHERE run_key = $1 AND ended_at = $2)",
		run.Key, timestamp(run.Ended)).Scan(&same)
	if same && !run.Partial && !run.LogicalDate.IsZero() {
		_, err = tx.exec(`INSERT INTO pruned_dates (dag_id, logical_date, state) VALUES ($1, $2, $3)
			ON CONFLICT (dag_id, logical_date) DO UPDATE SET state = excluded.state`, run.DagID, timestamp(run.LogicalDate), run.State)
	}
	if !same || err != nil {
		return err
	}
	return tx.DeleteRun(run)
}

// PrunedDates gives how the pruned runs of a DAG ended, by their logical dates in a range, both ends included.
func (s *Store) PrunedDates(ctx context.Context, dagID string, from, to time.Time) (map[time.Time]dag.State, error) {
	states := map[time.Time]dag.State{}
	_, err := list(ctx, s, func(rows *sql.Rows) (state dag.State, err error) {
		var date timestamp
		err = rows.Scan(&date, &state)
		states[time.Time(date)] = state
		return state, err
	}, "SELECT logical_date, state FROM pruned_dates WHERE dag_id = $1 AND logical_date BETWEEN $2 AND $3", dagID, timestamp(from), timestamp(to))
	return states, err
}

// PruneDefinitions removes the definitions that no run has.
func (s *Store) PruneDefinitions(ctx context.Context) error {
	const unused = "NOT EXISTS (SELECT 1 FROM runs WHERE definition = hash)"
	hashes, err := column[string](ctx, s, "SELECT hash FROM definitions WHERE "+unused)
	if err != nil {
		return err
	}
	// A new run may take one up meanwhile.
	return deleteAll(ctx, s, "definitions", "hash", unused, hashes)
}

// PruneBackfills removes the backfills from before a time that have no runs left.
func (s *Store) PruneBackfills(ctx context.Context, cutoff time.Time) error {
	const empty = "NOT EXISTS (SELECT 1 FROM runs WHERE backfill <> 0 AND backfill = backfills.id)"
	ids, err := column[int64](ctx, s, "SELECT id FROM backfills WHERE created_at < $1 AND "+empty, timestamp(cutoff))
	if err != nil {
		return err
	}
	return deleteAll(ctx, s, "backfills", "id", empty, ids)
}

// PruneAudit removes the audit log's entries from before a time.
func (s *Store) PruneAudit(ctx context.Context, cutoff time.Time) error {
	for {
		ids, err := column[int64](ctx, s, "SELECT id FROM audit WHERE at < $1 LIMIT $2", timestamp(cutoff), pruneBatch)
		if len(ids) == 0 || err != nil {
			return err
		}
		if err := deleteAll(ctx, s, "audit", "id", "TRUE", ids); err != nil {
			return err
		}
	}
}

// PruneAssetEvents removes the events from before a time, but for each asset's
// latest. If an asset's URI is in actedOn, its events after that id stay too.
func (s *Store) PruneAssetEvents(ctx context.Context, cutoff time.Time, actedOn map[string]int64) error {
	for after := int64(0); ; {
		var spent []int64
		old, err := list(ctx, s, func(rows *sql.Rows) (isOld bool, err error) {
			var uri string
			var superseded bool
			err = rows.Scan(&after, &uri, &isOld, &superseded)
			if last, awaited := actedOn[uri]; isOld && superseded && (!awaited || after <= last) {
				spent = append(spent, after)
			}
			return isOld, err
		}, `SELECT e.id, uri, at < $1, EXISTS (SELECT 1 FROM asset_events WHERE asset = e.asset AND id > e.id)
			FROM asset_events e {CROSS} JOIN assets a ON a.id = e.asset WHERE e.id > $2 ORDER BY e.id LIMIT $3`, timestamp(cutoff), after, pruneBatch)
		if err == nil {
			err = deleteAll(ctx, s, "asset_events", "id", "TRUE", spent)
		}
		// Ids follow time, so nothing old comes after a page of young events.
		if err != nil || !slices.Contains(old, true) {
			return err
		}
	}
}

// deleteAll removes the rows with the given keys that still meet a condition.
func deleteAll[K any](ctx context.Context, s *Store, table, key, condition string, keys []K) error {
	for some := range slices.Chunk(keys, pruneBatch) {
		var args arguments
		query := fmt.Sprintf("DELETE FROM %s WHERE %s IN %s AND %s", table, key, addList(&args, some), condition)
		if _, err := s.change(ctx, query, args...); err != nil {
			return err
		}
	}
	return nil
}
