package store

import "context"

// AwaitedQueues names the queues in which an instance waits for a worker. The
// instance of a task with expand stands for its items.
func (s *Store) AwaitedQueues(ctx context.Context, runKey, taskID string, mapIndex int) ([]string, error) {
	return column[string](ctx, s, `SELECT DISTINCT queue FROM attempts
		WHERE run_key = $1 AND task_id = $2 AND (map_index = $3 OR $3 < 0) AND worker IS NULL AND ended_at IS NULL`, runKey, taskID, mapIndex)
}

// SetWaiting tells an attempt's run whether it waits for a database.
func (m *Membership) SetWaiting(ctx context.Context, id int64, waiting bool) error {
	return m.store.setWaiting(ctx, "id = $3 AND worker = $4", waiting, id, m.ID)
}

// SetQueueWaiting tells the runs of the attempts that no worker has taken from a queue that they wait for a database.
func (s *Store) SetQueueWaiting(ctx context.Context, queue string) error {
	return s.setWaiting(ctx, "queue = $3 AND worker IS NULL", true, queue)
}

func (s *Store) setWaiting(ctx context.Context, where string, waiting bool, args ...any) error {
	_, err := column[int](ctx, s, `WITH changed AS (UPDATE attempts SET waiting = $1 WHERE waiting <> $1 AND ended_at IS NULL AND `+where+` RETURNING run_key)
		SELECT count(pg_notify($2, run_key)) FROM (SELECT DISTINCT run_key FROM changed) runs`, append([]any{waiting, s.channel(AttemptsTopic)}, args...)...)
	return err
}
