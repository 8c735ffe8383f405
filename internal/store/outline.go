package store

import (
	"context"
	"database/sql"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// An ItemCount says how many of a task's items are in one state.
type ItemCount struct {
	TaskID string
	State  dag.State
	Total  int64
}

// Outline lists a run's tasks, and only counts their items. It leaves out any
// result that is too long to be a single table or path.
func (s *Store) Outline(ctx context.Context, runKey string) ([]*model.Instance, []ItemCount, error) {
	columns := strings.TrimSuffix(instanceColumns, "result") + "CASE WHEN length(result) <= 8192 THEN result END"
	tasks, err := list(ctx, s, s.scanInstance, "SELECT "+columns+" FROM task_instances WHERE run_key = $1 AND map_index = -1", runKey)
	if err != nil {
		return nil, nil, err
	}
	counts, err := list(ctx, s, func(rows *sql.Rows) (c ItemCount, err error) {
		err = rows.Scan(&c.TaskID, &c.State, &c.Total)
		return c, err
	}, "SELECT task_id, state, count(*) FROM task_instances WHERE run_key = $1 AND map_index >= 0 GROUP BY task_id, state", runKey)
	return tasks, counts, err
}
