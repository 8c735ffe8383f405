package store

import (
	"context"
	"database/sql"
)

// Pools gives the slots of each pool that is defined in the store.
func (s *Store) Pools(ctx context.Context) (map[string]int, error) {
	return byName[int](ctx, s, "SELECT name, slots FROM pools")
}

// SlotsInUse gives the slots that running tasks hold in each pool.
func (s *Store) SlotsInUse(ctx context.Context) (map[string]int, error) {
	return byName[int](ctx, s, "SELECT pool, sum(pool_slots) FROM task_instances WHERE state IN ('queued', 'running') AND pool <> '' GROUP BY pool")
}

// SlotsInUse gives the slots that running tasks, of any process, hold in pool.
// One that was cleared or marked holds its own until its worker has stopped it.
func (tx *Tx) SlotsInUse(pool string) (slots int, err error) {
	err = tx.row(`SELECT
		(SELECT coalesce(sum(pool_slots), 0) FROM task_instances WHERE state IN ('queued', 'running') AND pool <> '' AND pool = $1) +
		(SELECT coalesce(sum(pool_slots), 0) FROM attempts a WHERE stop IS NOT NULL AND pool = $1 AND ended_at IS NULL AND NOT EXISTS (
			SELECT 1 FROM task_instances t WHERE t.run_key = a.run_key AND t.task_id = a.task_id AND t.map_index = a.map_index
			AND t.state IN ('queued', 'running')))`, pool).Scan(&slots)
	return slots, err
}

// SetPool makes a pool, or changes its size.
func (s *Store) SetPool(ctx context.Context, name string, slots int) error {
	_, err := s.change(ctx, "INSERT INTO pools (name, slots) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET slots = $2", name, slots)
	return err
}

// DeletePool removes a pool.
func (s *Store) DeletePool(ctx context.Context, name string) error {
	return s.remove(ctx, "DELETE FROM pools WHERE name = $1", name)
}

// DescribePool sets the description of a stored pool.
func (s *Store) DescribePool(ctx context.Context, name, description string) error {
	_, err := s.change(ctx, "UPDATE pools SET description = $1 WHERE name = $2", description, name)
	return err
}

// PoolDescriptions gives the description of each stored pool.
func (s *Store) PoolDescriptions(ctx context.Context) (map[string]string, error) {
	return byName[string](ctx, s, "SELECT name, description FROM pools")
}

// UnpooledTasks counts the running tasks that no pool limits.
func (s *Store) UnpooledTasks(ctx context.Context) (count int, err error) {
	err = s.row(ctx, `SELECT count(*) FROM task_instances WHERE state = 'running' AND pool = '' AND pool_slots > 0
		AND run_key IN (SELECT run_key FROM runs {INDEXED BY runs_owned} WHERE owner IS NOT NULL)`).Scan(&count)
	return count, s.explain(err)
}

// OpenRunsByState counts the server's queued and running runs.
func (s *Store) OpenRunsByState(ctx context.Context) (map[string]int, error) {
	return byName[int](ctx, s, "SELECT state, count(*) FROM "+openRuns+" GROUP BY state")
}

// byName maps the first column of a query to its second.
func byName[T any](ctx context.Context, s *Store, query string, args ...any) (map[string]T, error) {
	values := map[string]T{}
	_, err := list(ctx, s, func(rows *sql.Rows) (name string, err error) {
		var value T
		err = rows.Scan(&name, &value)
		values[name] = value
		return name, err
	}, query, args...)
	return values, err
}
