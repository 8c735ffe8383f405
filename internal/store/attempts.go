package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/pintail-data/pintail/internal/model"
)

// An Attempt is one that is with the workers. Only a shared store has any.
//
// A worker's own changes are single statements that do not wait their turn with
// Update, so workers neither hold each other up nor freeze while holding a lock.
type Attempt struct {
	ID int64
	Sender
	Queue string
	// Instance has the task, the try and its slots. It has Ended once this attempt has.
	model.Instance
	// Claimed is when a worker took it.
	Claimed time.Time
	// Outcome is a value. It is nil if the attempt has lost its worker, or never had one.
	Outcome any
	// Isolated says that it is to have a process of its own, Crashed that its worker
	// crashed while it ran, and Waiting that it waits for a database.
	Isolated, Crashed, Waiting bool
}

// A Sender is a run as one process has taken it up. Its definition and params
// stay the same for as long as its Turn does.
type Sender struct{ RunKey, Turn string }

// AddAttempts records attempts of one run that have just been queued.
func (tx *Tx) AddAttempts(sender Sender, attempts []*Attempt) error {
	var ids, indexes, tries, retried, slots []int64
	var tasks, pools, queues []string
	var items [][]byte
	var begun []timestamp
	var isolated []bool
	for _, a := range attempts {
		item, err := tx.store.encodeValue(a.Item)
		if err != nil {
			return err
		}
		ids, tasks, indexes, tries = append(ids, a.ID), append(tasks, a.TaskID), append(indexes, int64(a.MapIndex)), append(tries, int64(a.TryNumber))
		pools, slots, queues = append(pools, a.Pool), append(slots, int64(a.PoolSlots)), append(queues, a.Queue)
		items, begun, retried = append(items, item), append(begun, timestamp(a.Started)), append(retried, int64(a.RetriesUsed))
		isolated = append(isolated, a.Isolated)
	}
	_, err := tx.exec(`INSERT INTO attempts (run_key, turn, id, task_id, map_index, try_number, pool, pool_slots, queue, item, began_at, retried, isolated)
		SELECT $1, $2, * FROM unnest(
			$3::bigint[], $4::text[], $5::bigint[], $6::bigint[], $7::text[], $8::bigint[], $9::text[], $10::bytea[], $11::bigint[], $12::bigint[],
			$13::boolean[])`,
		sender.RunKey, sender.Turn, ids, tasks, indexes, tries, pools, slots, queues, items, begun, retried, isolated)
	return err
}

// Attempts lists a run's attempts, without their items.
func (s *Store) Attempts(ctx context.Context, runKey string) ([]*Attempt, error) {
	return s.attempts(ctx, "run_key = $1", runKey)
}

// MovedAttempts lists those of a run's attempts, from an id on, that have started, ended or wait.
func (s *Store) MovedAttempts(ctx context.Context, runKey string, fromID int64) ([]*Attempt, error) {
	return s.attempts(ctx, "run_key = $1 AND id >= $2 AND (coalesce(started_at, ended_at) IS NOT NULL OR waiting)", runKey, fromID)
}

func (s *Store) attempts(ctx context.Context, where string, args ...any) ([]*Attempt, error) {
	return list(ctx, s, func(rows *sql.Rows) (*Attempt, error) {
		a := &Attempt{}
		var outcome []byte
		err := rows.Scan(&a.ID, &a.TaskID, &a.MapIndex, &a.TryNumber, &a.Pool, &a.PoolSlots, (*timestamp)(&a.Claimed), (*timestamp)(&a.Ended), &outcome,
			&a.Crashed, &a.Waiting)
		if err == nil {
			a.Outcome, err = s.decodeValue(outcome)
		}
		return a, err
	}, "SELECT id, task_id, map_index, try_number, pool, pool_slots, started_at, ended_at, outcome, crashed, waiting FROM attempts WHERE "+where, args...)
}

// RemoveAttempts drops attempts whose ends this transaction records.
func (tx *Tx) RemoveAttempts(ids []int64) error {
	_, err := tx.exec("DELETE FROM attempts WHERE id = ANY($1)", ids)
	return err
}

// StopAttempts asks workers to stop some of a run's attempts, or all if ids is
// nil. Those that no worker has taken end at once.
func (tx *Tx) StopAttempts(runKey string, ids []int64, cause string) error {
	if !tx.store.IsClustered() {
		return nil
	}
	stopped, err := tx.exec(`UPDATE attempts SET stop = $3, ended_at = CASE WHEN worker IS NULL THEN $4::bigint END
		WHERE run_key = $1 AND ($2::bigint[] IS NULL OR id = ANY($2)) AND ended_at IS NULL`, runKey, ids, cause, timestamp(model.Now()))
	if err != nil || stopped == 0 {
		return err
	}
	if err := tx.publish(StopsTopic, ""); err != nil {
		return err
	}
	return tx.publish(AttemptsTopic, runKey)
}

// endAttempts ends, with no outcome, those that meet a condition.
func (tx *Tx) endAttempts(condition string, args ...any) error {
	ended, err := tx.exec("UPDATE attempts SET ended_at = "+databaseNow+" WHERE ended_at IS NULL AND "+condition, args...)
	if err != nil || ended == 0 {
		return err
	}
	return tx.publish(AttemptsTopic, "")
}

func (tx *Tx) endOrphans() error {
	return tx.endAttempts("worker IS NOT NULL AND NOT EXISTS (SELECT 1 FROM members WHERE members.id = worker)")
}

// TidyAttempts ends the attempts that nobody will: those of workers that are
// gone, and those given if no worker has them. It drops what no run will collect.
func (s *Store) TidyAttempts(ctx context.Context, undelivered []int64) error {
	return s.Update(ctx, func(tx *Tx) error {
		if err := tx.endOrphans(); err != nil {
			return err
		}
		if err := tx.endAttempts("worker IS NULL AND id = ANY($1)", undelivered); err != nil {
			return err
		}
		_, err := tx.exec(`DELETE FROM attempts a WHERE ended_at IS NOT NULL
			AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.run_key = a.run_key AND r.ended_at IS NULL)`)
		return err
	})
}

// Backlog counts, by queue, the attempts that wait for a worker.
func (s *Store) Backlog(ctx context.Context) (map[string]int, error) {
	return byName[int](ctx, s, "SELECT queue, count(*) FROM attempts WHERE worker IS NULL AND ended_at IS NULL GROUP BY queue")
}

// ClaimAttempts takes the attempts that are still wanted, and gives them by id.
// A worker that has been given up on gets none.
func (m *Membership) ClaimAttempts(ctx context.Context, ids []int64) (map[int64]*Attempt, error) {
	s, claimed := m.store, map[int64]*Attempt{}
	_, err := list(ctx, s, func(rows *sql.Rows) (*Attempt, error) {
		a := &Attempt{}
		var item []byte
		err := rows.Scan(&a.ID, &a.Isolated, &a.RunKey, &a.Turn, &a.TaskID, &a.MapIndex, &a.TryNumber, &a.RetriesUsed, (*timestamp)(&a.Started), &item, &a.Generation)
		if claimed[a.ID] = a; err == nil {
			a.Item, err = s.decodeValue(item)
		}
		return a, err
	}, `UPDATE attempts SET worker = $1, started_at = $2, waiting = FALSE WHERE id = ANY($3) AND ended_at IS NULL AND coalesce(worker, $1) = $1
		AND EXISTS (SELECT 1 FROM members WHERE members.id = $1)
		RETURNING id, isolated, run_key, turn, task_id, map_index, try_number, retried, coalesce(began_at, started_at), item,
		coalesce((SELECT generation FROM task_instances t
			WHERE (t.run_key, t.task_id, t.map_index) = (attempts.run_key, attempts.task_id, attempts.map_index)), 0)`, m.ID, timestamp(model.Now()), ids)
	return claimed, err
}

// ReportAttempts records how this worker's attempts ended, and tells their runs.
// One that has been given up on stays as it is.
func (m *Membership) ReportAttempts(ctx context.Context, attempts []*Attempt) (err error) {
	s := m.store
	ids, ends, outcomes := make([]int64, len(attempts)), make([]int64, len(attempts)), make([][]byte, len(attempts))
	for i, a := range attempts {
		ids[i], ends[i] = a.ID, a.Ended.UnixMicro()
		if outcomes[i], err = s.encodeValue(a.Outcome); err != nil {
			return err
		}
	}
	_, err = column[int](ctx, s, `WITH reported AS (
			UPDATE attempts a SET ended_at = ended.at, outcome = ended.outcome
			FROM unnest($2::bigint[], $3::bigint[], $4::bytea[]) ended (id, at, outcome)
			WHERE a.id = ended.id AND worker = $1 AND ended_at IS NULL RETURNING run_key)
		SELECT count(pg_notify($5, run_key)) FROM (SELECT DISTINCT run_key FROM reported) runs`, m.ID, ids, ends, outcomes, s.channel(AttemptsTopic))
	return err
}

// AttemptsToStop gives, by id, why some of this worker's attempts are to stop.
func (m *Membership) AttemptsToStop(ctx context.Context) (map[int64]string, error) {
	causes := map[int64]string{}
	_, err := list(ctx, m.store, func(rows *sql.Rows) (id int64, err error) {
		var cause string
		err = rows.Scan(&id, &cause)
		causes[id] = cause
		return id, err
	}, "SELECT id, stop FROM attempts WHERE worker = $1 AND stop IS NOT NULL AND ended_at IS NULL", m.ID)
	return causes, err
}
