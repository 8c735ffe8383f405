package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// ErrStale says that a later attempt at the task is already on record.
var ErrStale = errors.New("a later attempt has taken its place")

const instanceColumns = `task_id, map_index, state, try_number, generation, retries_used,
	first_started_at, started_at, ended_at, pool, pool_slots, branched, skips, error, item, result`

// SaveInstances records tasks of a run as they stand now. It refuses a report
// from an attempt older than the one on record.
func (tx *Tx) SaveInstances(runKey string, instances ...model.Instance) error {
	for len(instances) > 0 {
		size := min(bits.Len(uint(len(instances))), len(saveQueries())) - 1
		if err := tx.saveInstances(saveQueries()[size], runKey, instances[:1<<size]); err != nil {
			return err
		}
		instances = instances[1<<size:]
	}
	return nil
}

// saveQueries save 1, 2, 4 and so on instances. So few stay prepared.
var saveQueries = sync.OnceValue(func() (queries [7]string) {
	columns := strings.Fields(strings.ReplaceAll(instanceColumns, ",", ""))
	var rows, changes []string
	for _, column := range columns[2:] {
		changes = append(changes, column+" = excluded."+column)
	}
	for size := range queries {
		for len(rows) < 1<<size {
			row := "($1"
			for i := range columns {
				row += fmt.Sprintf(", $%d", 2+len(rows)*len(columns)+i)
			}
			rows = append(rows, row+")")
		}
		queries[size] = "INSERT INTO task_instances (run_key, " + instanceColumns + ") VALUES " + strings.Join(rows, ", ") +
			" ON CONFLICT (run_key, task_id, map_index) DO UPDATE SET " + strings.Join(changes, ", ") +
			" WHERE task_instances.try_number <= excluded.try_number"
	}
	return queries
})

func (tx *Tx) saveInstances(query, runKey string, instances []model.Instance) error {
	args := []any{runKey}
	for _, i := range instances {
		item, err := tx.store.encodeValue(i.Item)
		if err != nil {
			return err
		}
		result, err := tx.store.encodeValue(i.Result)
		if err != nil {
			return err
		}
		if i.TryNumber > 0 && i.State == dag.None || i.TryNumber > 1 && (i.State == dag.Queued || i.State == dag.Running) {
			if err := tx.keepAttempt(runKey, &i); err != nil {
				return err
			}
		}
		args = append(args, i.TaskID, i.MapIndex, string(i.State), i.TryNumber, i.Generation, i.RetriesUsed, timestamp(i.FirstStarted),
			timestamp(i.Started), timestamp(i.Ended), i.Pool, i.PoolSlots, i.Branched, strings.Join(i.Skips, "\n"), encodeProblem(i.Error), item, result)
	}
	saved, err := tx.exec(query, args...)
	if err == nil && saved < int64(len(instances)) {
		return ErrStale
	}
	return err
}

// keepAttempt copies the attempt on record before it is written over.
func (tx *Tx) keepAttempt(runKey string, i *model.Instance) error {
	_, err := tx.exec(`
		INSERT INTO earlier_attempts (run_key, task_id, map_index, try_number, state, started_at, ended_at, error)
		SELECT run_key, task_id, map_index, try_number, replace(state, 'up_for_retry', 'failed'), started_at, ended_at, error
		FROM task_instances WHERE run_key = $1 AND task_id = $2 AND map_index = $3 AND ended_at IS NOT NULL
		ON CONFLICT DO NOTHING`, runKey, i.TaskID, i.MapIndex)
	return err
}

// DeleteInstance takes a task or an item out of a run.
func (tx *Tx) DeleteInstance(runKey string, i *model.Instance) error {
	for _, table := range []string{"task_instances", "xcoms"} {
		if _, err := tx.exec("DELETE FROM "+table+" WHERE run_key = $1 AND task_id = $2 AND map_index = $3", runKey, i.TaskID, i.MapIndex); err != nil {
			return err
		}
	}
	return nil
}

// Instances lists a run's tasks by id, each followed by its items.
func (s *Store) Instances(ctx context.Context, runKey string) ([]*model.Instance, error) {
	return s.instances(ctx, "run_key = $1", runKey)
}

// Instance returns one task of a run, or nil if the run has no such task.
func (s *Store) Instance(ctx context.Context, runKey, taskID string) (*model.Instance, error) {
	instances, err := s.instances(ctx, "run_key = $1 AND task_id = $2", runKey, taskID)
	if len(instances) == 0 {
		return nil, err
	}
	return instances[0], nil
}

// successOf is SQL for when a task succeeded in the run r, or NULL. Given a join
// instead, PostgreSQL would read that task in all runs.
func successOf(taskID string) string {
	return `(SELECT coalesce(t.ended_at, r.ended_at) FROM task_instances t
		WHERE t.run_key = r.run_key AND t.task_id = ` + taskID + " AND t.map_index = -1 AND t.state = 'success')"
}

func (s *Store) instances(ctx context.Context, where string, args ...any) ([]*model.Instance, error) {
	all, err := list(ctx, s, s.scanInstance, "SELECT "+instanceColumns+" FROM task_instances WHERE "+where+" ORDER BY task_id, map_index", args...)
	// The result of a task with items is not stored a second time.
	end := len(all)
	for i, instance := range slices.Backward(all) {
		if instance.MapIndex == model.NotMapped {
			if items := all[i+1 : end]; len(items) > 0 && instance.State.Finished() {
				instance.Result = model.ResultsOf(items)
			}
			end = i
		}
	}
	return all, err
}

func (s *Store) scanInstance(rows *sql.Rows) (*model.Instance, error) {
	i := &model.Instance{}
	var problem sql.NullString
	var item, result []byte
	var skips string
	err := rows.Scan(&i.TaskID, &i.MapIndex, &i.State, &i.TryNumber, &i.Generation, &i.RetriesUsed, (*timestamp)(&i.FirstStarted),
		(*timestamp)(&i.Started), (*timestamp)(&i.Ended), &i.Pool, &i.PoolSlots, &i.Branched, &skips, &problem, &item, &result)
	if skips != "" {
		i.Skips = strings.Split(skips, "\n")
	}
	if err == nil && problem.Valid {
		i.Error, err = fromJSON[*model.Problem](problem.String)
	}
	if err == nil {
		i.Item, err = s.decodeValue(item)
	}
	if err == nil {
		i.Result, err = s.decodeValue(result)
	}
	return i, err
}
