package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"github.com/pintail-data/pintail/internal/model"
)

const (
	// ResultKey is the XCom that is a task's result.
	ResultKey = "return_value"
	// ProgressKey is the XCom in which a try keeps its own place. Users never see it.
	ProgressKey = ""
)

// An XCom is a value that a task of a Python DAG has pushed.
type XCom struct {
	Value any
	// File, if set, has the real value.
	File      string
	Length    *int
	TryNumber int
	At        time.Time
}

// An Author is the try that changes XComs. It is refused once it is no longer under way.
type Author struct {
	RunKey, TaskID      string
	MapIndex, TryNumber int
}

func (a Author) isCurrent(args *arguments) string {
	return fmt.Sprintf(`EXISTS (SELECT 1 FROM task_instances t WHERE t.run_key = %s AND t.task_id = %s AND t.map_index = %s
		AND t.try_number = %s AND t.state IN ('queued', 'running'))`,
		args.add(a.RunKey), args.add(a.TaskID), args.add(a.MapIndex), args.add(a.TryNumber))
}

// An XComQuery picks the XComs of one task that have one key, in the order of its items.
type XComQuery struct {
	DagID, RunID, TaskID, Key string
	// MapIndex is nil for every item.
	MapIndex *int
	// PriorDates adds earlier runs, the latest first.
	PriorDates bool

	Backwards bool
	// A Limit of 0 is none.
	Offset, Limit int
}

// runs is the condition on runs, where $1 is the DAG's id and $4 the run's.
func (q XComQuery) runs() string {
	if q.PriorDates {
		return "r.logical_date <= (SELECT logical_date FROM runs WHERE dag_id = $1 AND run_id = $4)"
	}
	return "r.run_id = $4"
}

func (q XComQuery) from() (string, arguments) {
	args := arguments{q.DagID, q.TaskID, q.Key, q.RunID}
	from := " FROM runs r {CROSS} JOIN xcoms x ON x.run_key = r.run_key WHERE r.dag_id = $1 AND x.task_id = $2 AND x.xcom_key = $3 AND " + q.runs()
	if q.MapIndex != nil {
		from += " AND x.map_index = " + args.add(*q.MapIndex)
	}
	return from, args
}

// XComs lists what a query picks.
func (s *Store) XComs(ctx context.Context, q XComQuery) ([]XCom, error) {
	from, args := q.from()
	from += " ORDER BY x.map_index"
	if q.Backwards {
		from += " DESC"
	}
	if q.PriorDates {
		from += ", r.logical_date DESC, r.run_key DESC"
	}
	from += " LIMIT " + args.add(cmp.Or(q.Limit, math.MaxInt)) + " OFFSET " + args.add(q.Offset)
	return list(ctx, s, func(rows *sql.Rows) (x XCom, err error) {
		var blob []byte
		if err = rows.Scan(&x.TryNumber, (*timestamp)(&x.At), &x.File, &blob); err == nil {
			x.Value, err = s.decodeValue(blob)
		}
		return x, err
	}, "SELECT x.try_number, x.made_at, x.file, x.value"+from, args...)
}

// LatestXCom gives the query for the last XCom to be pushed among those that q picks,
// where an empty TaskID or Key matches any. It gives nil if there is none.
func (s *Store) LatestXCom(ctx context.Context, q XComQuery) (*XComQuery, error) {
	found, err := list(ctx, s, func(rows *sql.Rows) (*XComQuery, error) {
		at := &XComQuery{DagID: q.DagID, MapIndex: new(int)}
		return at, rows.Scan(&at.RunID, &at.TaskID, &at.Key, at.MapIndex)
	}, `SELECT r.run_id, x.task_id, x.xcom_key, x.map_index FROM runs r {CROSS} JOIN xcoms x ON x.run_key = r.run_key
		WHERE r.dag_id = $1 AND $2 IN ('', x.task_id) AND $3 IN ('', x.xcom_key) AND x.xcom_key <> '' AND `+q.runs()+`
		ORDER BY r.logical_date DESC, x.made_at DESC LIMIT 1`, q.DagID, q.TaskID, q.Key, q.RunID)
	return append(found, nil)[0], err
}

// CountXComs counts what a query picks.
func (s *Store) CountXComs(ctx context.Context, q XComQuery) (count int, err error) {
	from, args := q.from()
	err = s.row(ctx, "SELECT count(*)"+from, args...).Scan(&count)
	return count, s.explain(err)
}

// XComLength gives the Length of the XCom that a query picks, if it has one.
func (s *Store) XComLength(ctx context.Context, q XComQuery) (length int, found bool, err error) {
	from, args := q.from()
	lengths, err := column[int](ctx, s, "SELECT x.mapped_length"+from+" AND x.mapped_length IS NOT NULL", args...)
	return append(lengths, 0)[0], len(lengths) > 0, err
}

// SetXCom writes the XCom at a query that has a MapIndex.
func (s *Store) SetXCom(ctx context.Context, by Author, at XComQuery, x XCom) error {
	blob, err := s.encodeValue(x.Value)
	if err != nil {
		return err
	}
	args := arguments{at.TaskID, at.Key, *at.MapIndex, by.TryNumber, timestamp(model.Now()), x.Length, x.File, blob, at.DagID, at.RunID}
	query := `INSERT INTO xcoms (run_key, task_id, xcom_key, map_index, try_number, made_at, mapped_length, file, value)
		SELECT run_key, $1, $2, $3, $4, $5, $6, $7, $8 FROM runs WHERE dag_id = $9 AND run_id = $10 AND ` + by.isCurrent(&args) + `
		ON CONFLICT (run_key, task_id, xcom_key, map_index) DO UPDATE SET try_number = excluded.try_number,
		made_at = excluded.made_at, mapped_length = excluded.mapped_length, file = excluded.file, value = excluded.value`
	written, err := s.changeFromTask(ctx, query, args)
	if err == nil && written == 0 {
		return fmt.Errorf("%s has no run %s, or this try has ended: %w", at.DagID, at.RunID, ErrStale)
	}
	return err
}

// DeleteXCom removes the XCom at a query that has a MapIndex, if there is one.
func (s *Store) DeleteXCom(ctx context.Context, by Author, at XComQuery) error {
	args := arguments{at.DagID, at.RunID, at.TaskID, at.Key, *at.MapIndex}
	query := `DELETE FROM xcoms WHERE run_key = (SELECT run_key FROM runs WHERE dag_id = $1 AND run_id = $2)
		AND task_id = $3 AND xcom_key = $4 AND map_index = $5 AND ` + by.isCurrent(&args)
	_, err := s.changeFromTask(ctx, query, args)
	return err
}

// ClearXComs removes the author's own XComs, but for its try's progress.
func (s *Store) ClearXComs(ctx context.Context, by Author) error {
	var args arguments
	query := "DELETE FROM xcoms WHERE " + by.isCurrent(&args) +
		" AND run_key = $1 AND task_id = $2 AND map_index = $3 AND (xcom_key <> '' OR try_number <> $4)"
	_, err := s.changeFromTask(ctx, query, args)
	return err
}

// changeFromTask runs one statement. On a shared store it takes no turn, as a worker might freeze while it had one.
func (s *Store) changeFromTask(ctx context.Context, query string, args arguments) (int64, error) {
	if !s.IsClustered() {
		return s.change(ctx, query, args...)
	}
	changed, err := column[int](ctx, s, query+" RETURNING 1", args...)
	return int64(len(changed)), err
}

// Pack gives a value as bytes to keep elsewhere, encrypted if it holds a secret.
func (s *Store) Pack(value any) ([]byte, error) { return s.encodeValue(value) }

// Unpack undoes Pack.
func (s *Store) Unpack(data []byte) (any, error) { return s.decodeValue(data) }

// XComKeyField is the key, in SearchXComs.
const XComKeyField Field = "coalesce(x.xcom_key, 'return_value')"

// A FoundXCom names an XCom. Its instance has only its id, its times and its run.
type FoundXCom struct {
	FoundInstance
	Key string
}

// SearchXComs gives a page of XComs, with each task's result among them, and how many there are in all.
func (s *Store) SearchXComs(ctx context.Context, q Search) ([]*FoundXCom, int, error) {
	// Each instance is taken twice: once for its result, and once for its other keys.
	from := ` FROM runs r {CROSS} JOIN task_instances t ON t.run_key = r.run_key
		JOIN (SELECT 0 AS pushed UNION ALL SELECT 1) k ON TRUE
		LEFT JOIN xcoms x ON k.pushed = 1 AND x.run_key = t.run_key AND x.task_id = t.task_id AND x.map_index = t.map_index
		AND x.xcom_key NOT IN ('', 'return_value')`
	where := q.narrow(TaskStateField) + " AND (x.xcom_key IS NOT NULL OR k.pushed = 0 AND t.result IS NOT NULL)" + notExpanded
	return search(ctx, s, q, func(rows *sql.Rows) (*FoundXCom, error) {
		x := &FoundXCom{}
		r := &x.Run
		return x, rows.Scan(&r.Key, &r.DagID, &r.ID, (*timestamp)(&r.LogicalDate), (*timestamp)(&r.RunAfter),
			&x.TaskID, &x.MapIndex, (*timestamp)(&x.Started), (*timestamp)(&x.Ended), &x.Key)
	}, "SELECT count(*)"+from+where, `SELECT r.run_key, r.dag_id, r.run_id, r.logical_date, r.run_after,
		t.task_id, t.map_index, t.started_at, coalesce(x.made_at, t.ended_at), `+string(XComKeyField)+
		from+where+q.ordering(RunKeyField, TaskIDField, MapIndexField, XComKeyField))
}
