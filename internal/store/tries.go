package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// InstanceAt returns a task or one item, or nil if the run has none such. Unlike
// Instance it reads no other row, so a task with items has no result.
func (s *Store) InstanceAt(ctx context.Context, runKey, taskID string, mapIndex int) (*model.Instance, error) {
	found, err := s.instances(ctx, "run_key = $1 AND task_id = $2 AND map_index = $3", runKey, taskID, mapIndex)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// EarlierAttempts lists the tries that a later one has replaced, first to last.
// They have states, times and errors.
func (s *Store) EarlierAttempts(ctx context.Context, runKey, taskID string, mapIndex int) ([]*model.Instance, error) {
	return list(ctx, s, s.scanInstance, `
		SELECT task_id, map_index, state, try_number, 0, 0, NULL, started_at, ended_at, '', 0, FALSE, '', error, NULL, NULL
		FROM earlier_attempts WHERE run_key = $1 AND task_id = $2 AND map_index = $3 ORDER BY try_number`, runKey, taskID, mapIndex)
}

// A Try is the state and the times of one attempt.
type Try struct {
	TaskID           string
	MapIndex, Number int
	State            dag.State
	Started, Ended   time.Time
}

// EarlierTries is EarlierAttempts, without errors, for a range of map indexes.
// With no taskID it is for all of a run's tasks.
func (s *Store) EarlierTries(ctx context.Context, runKey, taskID string, firstIndex, lastIndex int) ([]Try, error) {
	var args arguments
	query := "SELECT task_id, map_index, try_number, state, started_at, ended_at FROM earlier_attempts WHERE run_key = " + args.add(runKey) +
		" AND started_at IS NOT NULL AND map_index BETWEEN " + args.add(firstIndex) + " AND " + args.add(lastIndex)
	if taskID != "" {
		query += " AND task_id = " + args.add(taskID)
	}
	return list(ctx, s, func(rows *sql.Rows) (try Try, err error) {
		err = rows.Scan(&try.TaskID, &try.MapIndex, &try.Number, &try.State, (*timestamp)(&try.Started), (*timestamp)(&try.Ended))
		return try, err
	}, query+" ORDER BY task_id, map_index, try_number", args...)
}

// Items gives a page of a task's items, without their results. A nil state picks all.
func (s *Store) Items(ctx context.Context, runKey, taskID string, state *dag.State, limit, offset int) ([]*model.Instance, error) {
	var only dag.State
	if state != nil {
		only = *state
	}
	return list(ctx, s, s.scanInstance, `
		SELECT task_id, map_index, state, try_number, generation, retries_used, first_started_at, started_at, ended_at, pool, pool_slots, branched, skips, error, item, NULL
		FROM task_instances WHERE run_key = $1 AND task_id = $2 AND map_index >= 0 AND ($3 OR state = $4)
		ORDER BY map_index LIMIT $5 OFFSET $6`, runKey, taskID, state == nil, string(only), limit, offset)
}

// CountItems counts a task's items by state.
func (s *Store) CountItems(ctx context.Context, runKey, taskID string) (map[dag.State]int, error) {
	counts := map[dag.State]int{}
	_, err := list(ctx, s, func(rows *sql.Rows) (state dag.State, err error) {
		var count int
		err = rows.Scan(&state, &count)
		counts[state] = count
		return state, err
	}, "SELECT state, count(*) FROM task_instances WHERE run_key = $1 AND task_id = $2 AND map_index >= 0 GROUP BY state", runKey, taskID)
	return counts, err
}
