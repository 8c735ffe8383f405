package store

import (
	"context"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// A task that has items is listed as those. For NOT EXISTS, PostgreSQL would hash the whole table.
const notExpanded = ` AND (t.map_index >= 0 OR (
	SELECT 1 FROM task_instances WHERE run_key = t.run_key AND task_id = t.task_id AND map_index = 0) IS NULL)`

// hasFailed is written as its index is.
const hasFailed = "(t.state = 'failed' OR t.state = 'upstream_failed')"

// orderedIndexes have all instances in the order of a field.
var orderedIndexes = map[Field]string{TaskStartField: "task_instances_by_start", TaskSecondsField: "task_instances_by_duration"}

// SearchInstances gives a page of instances, and how many there are in all.
func (s *Store) SearchInstances(ctx context.Context, q Search) ([]*FoundInstance, int, error) {
	acrossRuns := len(q.tests) == 0 && q.RunID == ""
	var inOrder string
	if len(q.order) == 1 {
		inOrder = orderedIndexes[q.order[0].field]
	}
	succeeded := slices.Equal(q.States, []dag.State{dag.Success})
	unsucceeded := q.only(func(state dag.State) bool { return state != dag.Success })
	broad := acrossRuns && (inOrder != "" || succeeded || unsucceeded) && s.isMuchOfHistory(ctx, q.DagID)
	if succeeded = succeeded && broad; succeeded {
		q.States = nil
	}
	counted := acrossRuns && len(q.States) == 0
	from, where, key := " FROM runs r {CROSS} JOIN task_instances t ON t.run_key = r.run_key", q.narrow(TaskStateField), RunKeyField
	count := "SELECT coalesce(sum(total), 0) FROM instance_counts r" + where
	if q.TaskID != "" {
		count = "SELECT coalesce(sum(total), 0) FROM task_counts r" + strings.Replace(where, string(TaskIDField), "r.task_id", 1)
	}
	if where += notExpanded; succeeded {
		// The others are few, and have an index.
		count = "SELECT (" + count + ") - count(*)" + fromIndex("task_instances_not_succeeded") + where + " AND t.state <> 'success'"
		where += " AND t.state = 'success'"
	}
	switch {
	case q.RunID != "":
	case q.only(dag.State.Unsuccessful):
		from, key = fromIndex("task_instances_failed"), "t.run_key"
		where += " AND " + hasFailed
	case q.only(func(state dag.State) bool { return state != dag.None && !state.Finished() }):
		from = strings.Replace(from, "runs r", "runs r {INDEXED BY runs_not_succeeded}", 1)
		where += " AND r.state <> 'success' AND r.state IN ('queued', 'running')"
	case broad && unsucceeded:
		from, key = fromIndex("task_instances_not_succeeded"), "t.run_key"
		where += " AND t.state <> 'success'"
	case broad && inOrder != "" && counted:
		from, key = fromIndex(inOrder), "t.run_key"
	}
	if !counted {
		count = "SELECT count(*)" + from + where
	}
	return search(ctx, s, q, s.scanFoundInstance, count, "SELECT "+foundRunColumns+
		", t.task_id, t.map_index, t.state, t.try_number, t.retries_used, t.started_at, t.ended_at, t.error"+from+withVersion+
		" LEFT JOIN notes n ON n.run_key = t.run_key AND n.task_id = t.task_id AND n.map_index = t.map_index"+
		where+q.ordering(key, TaskIDField, MapIndexField))
}

func fromIndex(name string) string {
	return " FROM task_instances t {INDEXED BY " + name + "} {CROSS} JOIN runs r ON t.run_key = r.run_key"
}

// isMuchOfHistory reports whether an index of all DAGs' instances is likely to
// be quicker than reading those of this DAG. Either gives the same answer.
func (s *Store) isMuchOfHistory(ctx context.Context, dagID string) (isMuch bool) {
	const query = "SELECT 20 * total >= (SELECT sum(total) FROM instance_counts) FROM instance_counts WHERE dag_id = $1"
	return dagID == "" || s.row(ctx, query, dagID).Scan(&isMuch) == nil && isMuch
}
