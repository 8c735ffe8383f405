package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A HistoryFilter picks a page of one DAG's runs.
type HistoryFilter struct {
	DagID, RunID string
	State        dag.State
	// Before has the RunAfter and Key of the last run of the page before.
	Before *model.Run
	// After turns the order round, and picks the runs that follow it.
	After *model.Run
	Limit int
}

// arguments numbers the values of a query.
type arguments []any

func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return fmt.Sprintf("$%d", len(*a))
}

// addList adds values, of which there must be some, as the list after an IN.
func addList[T any](a *arguments, values []T) string {
	marks := make([]string, len(values))
	for i, value := range values {
		marks[i] = a.add(value)
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

func (f HistoryFilter) query() (query string, args arguments) {
	query = "SELECT " + runColumns + " FROM runs WHERE dag_id = " + args.add(f.DagID)
	if f.RunID != "" {
		query += " AND run_id = " + args.add(f.RunID)
	}
	if f.State != dag.None {
		query += " AND state = " + args.add(string(f.State))
		if f.State != dag.Success {
			query += " AND state <> 'success'" // This admits the partial index.
		}
	}
	if f.Before != nil {
		query += fmt.Sprintf(" AND (run_after, run_key) < (%s, %s)", args.add(timestamp(f.Before.RunAfter)), args.add(f.Before.Key))
	}
	if f.After != nil {
		query += fmt.Sprintf(" AND (run_after, run_key) > (%s, %s)", args.add(timestamp(f.After.RunAfter)), args.add(f.After.Key))
		return query + fmt.Sprintf(" ORDER BY run_after, run_key LIMIT %d", f.Limit), args
	}
	return query + fmt.Sprintf(" ORDER BY run_after DESC, run_key DESC LIMIT %d", f.Limit), args
}

// History lists runs without their params, the last to fall due first.
func (s *Store) History(ctx context.Context, filter HistoryFilter) ([]*model.Run, error) {
	query, args := filter.query()
	return list(ctx, s, scanRun, query, args...)
}

// LatestRuns lists the runs of a DAG that fell due last. Neither a backfill of
// old dates nor a run that is queued for later takes the place of last night's.
func (s *Store) LatestRuns(ctx context.Context, dagID string, limit int) ([]*model.Run, error) {
	return s.History(ctx, HistoryFilter{DagID: dagID, Before: &model.Run{RunAfter: model.Now().Add(time.Microsecond)}, Limit: limit})
}

// A TaskSpan is the state of a task in one run, and its times over all its tries.
type TaskSpan struct {
	TaskID         string
	State          dag.State
	Started, Ended time.Time
}

// TaskSpans lists a run's tasks without their items: those with the given ids, or else all.
func (s *Store) TaskSpans(ctx context.Context, runKey string, taskIDs []string) ([]TaskSpan, error) {
	var args arguments
	query := "SELECT task_id, state, coalesce(first_started_at, started_at), ended_at FROM task_instances" +
		" WHERE map_index = -1 AND run_key = " + args.add(runKey)
	if len(taskIDs) > 0 {
		query += " AND task_id IN " + addList(&args, taskIDs)
	}
	return list(ctx, s, func(rows *sql.Rows) (span TaskSpan, err error) {
		err = rows.Scan(&span.TaskID, (*string)(&span.State), (*timestamp)(&span.Started), (*timestamp)(&span.Ended))
		return span, err
	}, query, args...)
}
