package store

import (
	"context"
	"database/sql"
	"math"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Progress says how far the server has got with a DAG.
type Progress struct {
	DagID  string
	Paused bool
	// Last is the latest slot of the schedule that has had its run.
	Last struct{ RunAfter, LogicalDate, Start, End time.Time }
	// LastEvent is the id of the last asset event that has had its effect.
	LastEvent int64
}

// RegisterDAG starts a DAG's progress, unless it has some. Earlier asset events pass it by.
func (tx *Tx) RegisterDAG(d *model.DAG) error {
	_, err := tx.exec(`
		INSERT INTO dags (dag_id, paused, last_event) SELECT $1, $2, coalesce(max(id), 0) FROM asset_events WHERE TRUE
		ON CONFLICT DO NOTHING`, d.ID, d.Paused)
	return err
}

// SetPaused pauses a registered DAG, or lets it go on.
func (tx *Tx) SetPaused(dagID string, paused bool) error {
	tx.wakesServer = true
	_, err := tx.exec("UPDATE dags SET paused = $1 WHERE dag_id = $2", paused, dagID)
	return err
}

// PauseIfFailing pauses a DAG whose last runs, by logical date, have all failed.
func (tx *Tx) PauseIfFailing(dagID string, runs int) error {
	var failed int
	err := tx.row(`SELECT count(*) FROM (SELECT state FROM runs WHERE dag_id = $1
		ORDER BY logical_date DESC NULLS LAST, run_key DESC LIMIT $2) latest WHERE state = 'failed'`, dagID, runs).Scan(&failed)
	if err != nil || failed < runs {
		return err
	}
	return tx.SetPaused(dagID, true)
}

// SaveProgress records all of a DAG's progress but whether it is paused.
func (tx *Tx) SaveProgress(p *Progress) error {
	_, err := tx.exec(`
		UPDATE dags SET last_run_after = $1, last_logical = $2, last_start = $3, last_end = $4, last_event = $5 WHERE dag_id = $6`,
		timestamp(p.Last.RunAfter), timestamp(p.Last.LogicalDate), timestamp(p.Last.Start), timestamp(p.Last.End), p.LastEvent, p.DagID)
	return err
}

// ForgetDAG removes a DAG's progress and its backfills.
func (tx *Tx) ForgetDAG(dagID string) error {
	tx.wakesServer = true
	for _, table := range []string{"dags", "backfills", "isolated_tasks", "pruned_dates"} {
		if _, err := tx.exec("DELETE FROM "+table+" WHERE dag_id = $1", dagID); err != nil {
			return err
		}
	}
	return nil
}

// Progress gives the progress of every registered DAG, by id.
func (s *Store) Progress(ctx context.Context) (map[string]*Progress, error) {
	all := map[string]*Progress{}
	_, err := list(ctx, s, func(rows *sql.Rows) (*Progress, error) {
		p := &Progress{}
		err := rows.Scan(&p.DagID, &p.Paused, (*timestamp)(&p.Last.RunAfter), (*timestamp)(&p.Last.LogicalDate),
			(*timestamp)(&p.Last.Start), (*timestamp)(&p.Last.End), &p.LastEvent)
		all[p.DagID] = p
		return p, err
	}, "SELECT dag_id, paused, last_run_after, last_logical, last_start, last_end, last_event FROM dags")
	return all, err
}

// PausedDAGs lists the DAGs that are paused.
func (s *Store) PausedDAGs(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, "SELECT dag_id FROM dags WHERE paused")
}

// A ConcurrencyGroup is the runs of one DAG that share a limit: those of one backfill, or
// with Backfill 0, all the others.
type ConcurrencyGroup struct {
	DagID    string
	Backfill int64
}

const openRuns = "runs {INDEXED BY runs_open} WHERE served AND state IN ('queued', 'running')"

// Uncounted is the count of a backfill that has open runs. It may have thousands.
const Uncounted = math.MaxInt

// OpenGroups counts the server's runs whose time has come and that have not ended.
func (s *Store) OpenGroups(ctx context.Context) (map[ConcurrencyGroup]int, error) {
	counts := map[ConcurrencyGroup]int{}
	_, err := list(ctx, s, func(rows *sql.Rows) (group ConcurrencyGroup, err error) {
		var count int
		if err = rows.Scan(&group.DagID, &group.Backfill, &count); group.Backfill != 0 {
			count = Uncounted
		}
		counts[group] = count
		return group, err
	}, `WITH RECURSIVE under_way (id) AS (
			SELECT min(backfill) FROM `+openRuns+` AND backfill > 0
			UNION ALL SELECT (SELECT min(backfill) FROM `+openRuns+` AND backfill > under_way.id) FROM under_way WHERE id IS NOT NULL)
		SELECT dag_id, id, 0 FROM under_way JOIN backfills USING (id)
		UNION ALL SELECT dag_id, 0, count(*) FROM `+openRuns+` AND backfill = 0 AND run_after <= $1 GROUP BY dag_id`, timestamp(model.Now()))
	return counts, err
}

// OpenInGroup counts a group's runs that have not ended, and stops at most.
func (s *Store) OpenInGroup(ctx context.Context, group ConcurrencyGroup, most int) (count int, err error) {
	err = s.row(ctx, "SELECT count(*) FROM (SELECT 1 FROM "+openRuns+" AND dag_id = $1 AND backfill = $2 LIMIT $3) AS open_runs",
		group.DagID, group.Backfill, most).Scan(&count)
	return count, s.explain(err)
}

// NextRunAfter says when the next run that is queued for later will be due, or zero.
func (s *Store) NextRunAfter(ctx context.Context) (next time.Time, err error) {
	// Few runs lie in the future, while a backfill may have many open.
	err = s.row(ctx, `SELECT min(run_after) FROM runs {INDEXED BY runs_by_run_after}
		WHERE run_after > $1 AND served AND state IN ('queued', 'running') AND backfill = 0`, timestamp(model.Now())).Scan((*timestamp)(&next))
	return next, s.explain(err)
}

// UnownedRuns lists the open runs of a group that no process has, in the order
// in which to take them up.
func (s *Store) UnownedRuns(ctx context.Context, group ConcurrencyGroup, backwards bool, limit int) ([]*model.Run, error) {
	order := "logical_date"
	if backwards {
		order += " DESC"
	}
	if group.Backfill == 0 {
		order = "state = 'queued', run_after"
	}
	return list(ctx, s, scanRun, "SELECT "+runColumns+" FROM "+openRuns+
		" AND dag_id = $1 AND backfill = $2 AND owner IS NULL ORDER BY "+order+" LIMIT $3", group.DagID, group.Backfill, limit)
}

// StateOn gives the state of a DAG's latest whole run for a logical date, or None.
func (tx *Tx) StateOn(dagID string, logicalDate time.Time) (state dag.State, err error) {
	err = tx.row(`SELECT coalesce((
		SELECT state FROM runs WHERE dag_id = $1 AND logical_date = $2 AND NOT partial ORDER BY run_key DESC LIMIT 1), '')`,
		dagID, timestamp(logicalDate)).Scan(&state)
	return state, err
}

// QueueNotification asks for one of a run's notifications to be sent when it is due.
func (tx *Tx) QueueNotification(run *model.Run, kind string, due time.Time) error {
	tx.wakesServer = true
	_, err := tx.exec("INSERT INTO notifications (run_key, kind, due_at) VALUES ($1, $2, $3)", run.Key, kind, timestamp(due))
	return err
}

// HasRun reports whether a DAG has a run of some type for a logical date.
func (tx *Tx) HasRun(dagID, runType string, logicalDate time.Time) (found bool, err error) {
	err = tx.row("SELECT EXISTS (SELECT 1 FROM runs WHERE dag_id = $1 AND logical_date = $2 AND run_type = $3)",
		dagID, timestamp(logicalDate), runType).Scan(&found)
	return found, err
}

// RunningDAGs lists the DAGs that have a run under way.
func (s *Store) RunningDAGs(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, "SELECT dag_id FROM run_counts WHERE state = 'running' AND total > 0")
}

// FailedDAGs lists the DAGs whose latest run failed, as LatestRuns has it.
func (s *Store) FailedDAGs(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, `SELECT dag_id FROM run_counts c WHERE state = 'failed' AND total > 0
		AND state = (SELECT state FROM runs WHERE dag_id = c.dag_id AND run_after <= $1 ORDER BY run_after DESC, run_key DESC LIMIT 1)`,
		timestamp(model.Now()))
}

// DAGsWithRuns lists the DAGs that have a run on record.
func (s *Store) DAGsWithRuns(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, "SELECT DISTINCT dag_id FROM run_counts WHERE total > 0")
}
