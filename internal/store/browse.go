package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Field is something to filter or order a Search by. Those of tasks serve
// only in a search for instances.
type Field string

// The fields of runs, and of their tasks.
const (
	RunKeyField        Field = "r.run_key"
	RunDagField        Field = "r.dag_id"
	RunIDField         Field = "r.run_id"
	RunTypeField       Field = "r.run_type"
	RunStateField      Field = "r.state"
	RunUserField       Field = "r.triggered_by"
	RunVersionField    Field = "(SELECT number FROM dag_versions WHERE dag_id = r.dag_id AND definition = r.definition)"
	LogicalDateField   Field = "r.logical_date"
	IntervalStartField Field = "r.data_interval_start"
	IntervalEndField   Field = "r.data_interval_end"
	RunAfterField      Field = "r.run_after"
	RunStartField      Field = "r.started_at"
	RunEndField        Field = "r.ended_at"
	RunSecondsField    Field = "(r.ended_at - r.started_at) / 1e6"

	TaskIDField      Field = "t.task_id"
	MapIndexField    Field = "t.map_index"
	TaskStateField   Field = "t.state"
	TryNumberField   Field = "t.try_number"
	TaskStartField   Field = "t.started_at"
	TaskEndField     Field = "t.ended_at"
	TaskSecondsField Field = "(t.ended_at - t.started_at) / 1e6"
)

// A Search picks a page of runs or of instances. Empty fields pick all.
type Search struct {
	DagID, RunID string
	// TaskID serves only in a search for instances.
	TaskID string
	States []dag.State
	// A Limit of -1 is none.
	Limit, Offset int

	tests []string
	args  arguments
	order []sortKey
}

// Where keeps those whose field stands to value as an SQL operator says.
func (q *Search) Where(field Field, operator string, value any) {
	if at, isTime := value.(time.Time); isTime {
		value = timestamp(at)
	}
	q.tests = append(q.tests, fmt.Sprintf("%s %s %s", field, operator, q.args.add(value)))
}

// Like keeps those whose field matches a pattern, in any case. The pattern has no escape character.
func (q *Search) Like(field Field, pattern string) {
	q.tests = append(q.tests, fmt.Sprintf("%s {LIKE|ILIKE} %s {|ESCAPE ''}", field, q.args.add(pattern)))
}

// Among keeps those whose field has one of the values, if any are given.
func Among[T any](q *Search, field Field, values []T) {
	if len(values) > 0 {
		q.tests = append(q.tests, string(field)+" IN "+addList(&q.args, values))
	}
}

// AmongTimes is Among for times.
func (q *Search) AmongTimes(field Field, times []time.Time) {
	instants := make([]timestamp, len(times))
	for i, at := range times {
		instants[i] = timestamp(at)
	}
	Among(q, field, instants)
}

// WithFailedTasks keeps the runs in which some task is failed or upstream_failed.
func (q *Search) WithFailedTasks() {
	q.tests = append(q.tests, "r.run_key IN (SELECT t.run_key FROM task_instances t {INDEXED BY task_instances_failed} WHERE "+hasFailed+")")
}

// OrderBy adds a field to order by. Ties go by the age of the run.
func (q *Search) OrderBy(field Field, descending bool) {
	q.order = append(q.order, sortKey{field, descending})
}

type sortKey struct {
	field      Field
	descending bool
}

// PostgreSQL uses no index for an order that says where nulls go, unless the index says so too.
var nullableFields = []Field{
	LogicalDateField, IntervalStartField, IntervalEndField, RunStartField, RunEndField, RunSecondsField,
	TaskStartField, TaskEndField, TaskSecondsField,
}

// String puts nulls before all values.
func (k sortKey) String() string {
	direction, nulls := " ASC", " NULLS FIRST"
	if k.descending {
		direction, nulls = " DESC", " NULLS LAST"
	}
	if !slices.Contains(nullableFields, k.field) {
		nulls = ""
	}
	return string(k.field) + direction + nulls
}

// ordering breaks ties in the direction of the last field, as an index would.
func (q *Search) ordering(ties ...Field) string {
	descending := len(q.order) > 0 && q.order[len(q.order)-1].descending
	for _, field := range ties {
		if !slices.Contains(q.order, sortKey{field, true}) && !slices.Contains(q.order, sortKey{field, false}) {
			q.OrderBy(field, descending)
		}
	}
	keys := make([]string, len(q.order))
	for i, key := range q.order {
		keys[i] = key.String()
	}
	return fmt.Sprintf(" ORDER BY %s LIMIT $%d OFFSET $%d", strings.Join(keys, ", "), len(q.args)+1, len(q.args)+2)
}

// narrow makes tests of the search's own fields, and returns them all.
func (q *Search) narrow(state Field) string {
	q.tests, q.args, q.order = slices.Clip(q.tests), slices.Clip(q.args), slices.Clip(q.order)
	if q.DagID != "" {
		q.Where(RunDagField, "=", q.DagID)
	}
	if q.RunID != "" {
		q.Where(RunIDField, "=", q.RunID)
	}
	if q.TaskID != "" {
		q.Where(TaskIDField, "=", q.TaskID)
	}
	Among(q, state, q.States)
	return " WHERE " + cmp.Or(strings.Join(q.tests, " AND "), "TRUE")
}

// only reports whether the search is for states that all pass a test.
func (q *Search) only(test func(dag.State) bool) bool {
	return len(q.States) > 0 && !slices.ContainsFunc(q.States, func(s dag.State) bool { return !test(s) })
}

// A Version is one of the definitions that a DAG has had.
type Version struct {
	Hash   string
	Number int
	Since  time.Time
}

// A FoundRun is a run with what is kept beside it.
type FoundRun struct {
	model.Run
	Version Version
	Note    string
}

// A FoundInstance is an instance without its item and result. Its run has no
// params and no note.
type FoundInstance struct {
	model.Instance
	Run  FoundRun
	Note string
}

const (
	foundRunColumns = `r.run_key, r.dag_id, r.run_id, r.run_type, r.state, r.partial, r.served, r.backfill, r.triggered_by,
		r.logical_date, r.data_interval_start, r.data_interval_end, r.run_after, r.started_at, r.ended_at, r.error, r.options,
		r.definition, v.number, v.since, n.note`
	withVersion = " LEFT JOIN dag_versions v ON v.dag_id = r.dag_id AND v.definition = r.definition"
)

// SearchRuns gives a page of runs with their params, and how many there are in all.
func (s *Store) SearchRuns(ctx context.Context, q Search) ([]*FoundRun, int, error) {
	counted := len(q.tests) == 0 && q.RunID == ""
	from, where, key := " FROM runs r", q.narrow(RunStateField), RunKeyField
	count := "SELECT coalesce(sum(total), 0) FROM run_counts r" + where
	if q.RunID == "" && q.only(func(state dag.State) bool { return state != dag.Success }) {
		from, where = from+" {INDEXED BY runs_not_succeeded}", where+" AND r.state <> 'success'"
	}
	if !counted {
		count = "SELECT count(*)" + from + where
		if len(q.order) == 0 {
			key = "{+}" + key // This has SQLite pick its index for the filter, not for the order.
		}
	}
	return search(ctx, s, q, s.scanFoundRun, count, "SELECT "+foundRunColumns+", r.params"+from+withVersion+
		" LEFT JOIN notes n ON n.run_key = r.run_key AND n.task_id = '' AND n.map_index = -1"+where+q.ordering(key))
}

func search[T any](ctx context.Context, s *Store, q Search, scan func(*sql.Rows) (T, error), count, query string) ([]T, int, error) {
	if q.Limit < 0 {
		q.Limit = math.MaxInt
	}
	found, err := list(ctx, s, scan, query, append(slices.Clip(q.args), q.Limit, q.Offset)...)
	if err != nil || q.Offset == 0 && len(found) != q.Limit {
		return found, len(found), err
	}
	var total int
	err = s.row(ctx, count, q.args...).Scan(&total)
	return found, total, s.explain(err)
}

// scanFound reads foundRunColumns and then more, and returns the note.
func (s *Store) scanFound(rows *sql.Rows, r *FoundRun, more ...any) (string, error) {
	var since model.Run
	var blob []byte
	err := rows.Scan(append([]any{
		&r.Key, &r.DagID, &r.ID, &r.Type, &r.State, &r.Partial, &r.Served, &r.Backfill, &r.By,
		(*timestamp)(&r.LogicalDate), (*timestamp)(&r.DataIntervalStart), (*timestamp)(&r.DataIntervalEnd),
		(*timestamp)(&r.RunAfter), (*timestamp)(&r.Started), (*timestamp)(&r.Ended), &r.Error, (*runOptions)(&r.Options),
		&r.Version.Hash, &r.Version.Number, &since.Key, &blob,
	}, more...)...)
	if err != nil {
		return "", err
	}
	r.Version.Since = since.Made()
	value, err := s.decodeValue(blob)
	note, _ := value.(string)
	return note, err
}

func (s *Store) scanFoundRun(rows *sql.Rows) (r *FoundRun, err error) {
	r = &FoundRun{}
	var blob []byte
	if r.Note, err = s.scanFound(rows, r, &blob); err != nil {
		return nil, err
	}
	params, err := s.decodeValue(blob)
	r.Params, _ = params.(*dag.Object)
	return r, err
}

func (s *Store) scanFoundInstance(rows *sql.Rows) (i *FoundInstance, err error) {
	i = &FoundInstance{}
	var problem sql.NullString
	i.Note, err = s.scanFound(rows, &i.Run, &i.TaskID, &i.MapIndex, &i.State, &i.TryNumber, &i.RetriesUsed,
		(*timestamp)(&i.Started), (*timestamp)(&i.Ended), &problem)
	if err == nil && problem.Valid {
		i.Error, err = fromJSON[*model.Problem](problem.String)
	}
	return i, err
}

// ResultOf returns the result of a task or an item, or nil if it has none.
func (s *Store) ResultOf(ctx context.Context, i *FoundInstance) (any, error) {
	found, err := s.InstanceAt(ctx, i.Run.Key, i.TaskID, i.MapIndex)
	if found == nil {
		return nil, err
	}
	return found.Result, err
}

// SetNote writes the note of an instance, or with no taskID and NotMapped, of its run.
func (tx *Tx) SetNote(runKey, taskID string, mapIndex int, note string) error {
	blob, err := tx.store.encodeValue(note)
	if err == nil {
		_, err = tx.exec(`INSERT INTO notes SELECT run_key, $1, $2, $3 FROM runs WHERE run_key = $4
			ON CONFLICT (run_key, task_id, map_index) DO UPDATE SET note = excluded.note`, taskID, mapIndex, blob, runKey)
	}
	return err
}

// VersionOf gives a definition's version. One that has yet to run has the next
// number, and no Since.
func (s *Store) VersionOf(ctx context.Context, d *model.DAG) (Version, error) {
	v := Version{Hash: fmt.Sprintf("%x", sha256.Sum256([]byte(toJSON(d.Source))))}
	var since model.Run
	err := s.row(ctx, `
		SELECT coalesce(max(number) FILTER (WHERE definition = $1), count(*) + 1), coalesce(max(since) FILTER (WHERE definition = $1), '')
		FROM dag_versions WHERE dag_id = $2`, v.Hash, d.ID).Scan(&v.Number, &since.Key)
	if since.Key != "" {
		v.Since = since.Made()
	}
	return v, s.explain(err)
}
