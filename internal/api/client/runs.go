package client

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// A runRecord is a run as Airflow's API or Pintail's own gives it.
type runRecord struct {
	DagID       string    `json:"dag_id"`
	ID          string    `json:"run_id"`
	AirflowID   string    `json:"dag_run_id"`
	LogicalDate time.Time `json:"logical_date"`
	standing
}

// A standing is how far a run or a task has got.
type standing struct {
	State   dag.State
	Started time.Time `json:"start_date"`
	Ended   time.Time `json:"end_date"`
	Error   string
}

func (r runRecord) run() *model.Run {
	return &model.Run{
		DagID: r.DagID, ID: cmp.Or(r.ID, r.AirflowID), LogicalDate: r.LogicalDate,
		State: r.State, Started: r.Started, Ended: r.Ended, Error: r.Error,
	}
}

func runPath(run *model.Run) string { return path("/api/v2/dags/%s/dagRuns/%s", run.DagID, run.ID) }

func ownRunPath(run *model.Run) string {
	return path("/api/pintail/dags/%s/runs/%s", run.DagID, run.ID)
}

// Runs lists runs, newest first.
func (c *Client) Runs(ctx context.Context, filter store.RunFilter) ([]*model.Run, error) {
	query := path("/api/pintail/runs?dag_id=%s&run_id=%s&limit=%s", filter.DagID, filter.RunID, max(filter.Limit, 0))
	if filter.State != dag.None {
		query += path("&state=%s", filter.State)
	}
	var records []runRecord
	err := c.get(ctx, query, &records)
	runs := make([]*model.Run, len(records))
	for i, record := range records {
		runs[i] = record.run()
	}
	return runs, err
}

// Retry has the server go on with a run from what failed.
func (c *Client) Retry(ctx context.Context, run *model.Run, latest bool) error {
	if !run.State.Finished() {
		return model.Invalidf("run %s is still %s", run.ID, run.State)
	}
	var cleared standing
	err := c.call(ctx, http.MethodPost, runPath(run)+"/clear", fields{"dry_run": false, "only_failed": true, "run_on_latest_version": latest}, &cleared)
	if err == nil && cleared.State == dag.Failed && cleared.Ended.Equal(run.Ended) { // It was stopped with no task at fault.
		err = c.call(ctx, http.MethodPatch, runPath(run), fields{"state": dag.Queued}, nil)
	}
	return err
}

// An instanceRecord is a task, or one of its items.
type instanceRecord struct {
	standing
	FirstStarted time.Time `json:"first_start_date"`
	TryNumber    int       `json:"try_number"`
	MapIndex     int       `json:"map_index"`
	Result       value
	Items        []instanceRecord
}

// A value is any JSON, with its keys' order and every digit of its numbers.
type value struct{ any }

// UnmarshalJSON reads the value.
func (v *value) UnmarshalJSON(data []byte) (err error) {
	v.any, err = dag.ParseJSON(data)
	return err
}

// Refresh brings a run up to date, and lists its tasks in file order, each
// followed by its items.
func (c *Client) Refresh(ctx context.Context, run *model.Run) (instances []*model.Instance, _ error) {
	var record struct {
		runRecord
		Tasks value
	}
	if err := c.get(ctx, ownRunPath(run), &record); err != nil {
		return nil, err
	}
	*run = *record.run()
	tasks, _ := record.Tasks.any.(*dag.Object)
	for id, fields := range tasks.All() {
		task := instanceRecord{MapIndex: model.NotMapped}
		if err := json.Unmarshal(dag.AppendJSON(nil, fields), &task); err != nil {
			return nil, err
		}
		instances = append(instances, task.instance(id))
		for _, item := range task.Items {
			instances = append(instances, item.instance(id))
		}
	}
	return instances, nil
}

func (r instanceRecord) instance(taskID string) *model.Instance {
	instance := &model.Instance{
		TaskID: taskID, MapIndex: r.MapIndex, State: r.State, TryNumber: r.TryNumber,
		FirstStarted: r.FirstStarted, Started: r.Started, Ended: r.Ended, Result: r.Result.any,
	}
	if len(r.Items) == 0 {
		instance.Result = resultOf(r.Result.any)
	}
	if r.Error != "" {
		instance.Error = problemOf(r.Error)
	}
	return instance
}

var placed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^([^:\n]+):([1-9]\d*):([1-9]\d*): (.*)$`) })

// problemOf undoes dag.Problem.Summary.
func problemOf(summary string) *model.Problem {
	parts := placed().FindStringSubmatch(summary)
	if parts == nil {
		return &model.Problem{Message: summary}
	}
	line, _ := strconv.Atoi(parts[2]) // They are digits.
	column, _ := strconv.Atoi(parts[3])
	return &model.Problem{At: dag.Position{File: parts[1], Line: line, Column: column}, Message: parts[4]}
}

// resultOf takes a result for a table, a path or rows, if it has the JSON of one.
func resultOf(result any) any {
	text := dag.AppendJSON(nil, result)
	var table dag.Table
	var file struct{ URL string }
	_, _ = json.Unmarshal(text, &table), json.Unmarshal(text, &file) // What does not fit is caught below.
	table.Temporary = db.IsTemporaryName(table.Name)
	for _, candidate := range []any{table, dag.Path{URL: file.URL}, rowsOf(result)} {
		if slices.Equal(dag.AppendJSON(nil, candidate), text) {
			return candidate
		}
	}
	return result
}

// rowsOf gives the rows in a list of objects, and nil for anything else.
func rowsOf(result any) any {
	items, _ := result.([]any)
	rows := &dag.Rows{}
	for i, item := range items {
		object, _ := item.(*dag.Object)
		var row []any
		for name, cell := range object.All() {
			if row = append(row, cell); i == 0 {
				rows.Columns = append(rows.Columns, dag.Column{Name: name})
			}
		}
		if len(row) != len(rows.Columns) {
			return nil
		}
		rows.Values = append(rows.Values, row)
	}
	if len(rows.Columns) == 0 {
		return nil
	}
	return rows
}
