package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// TaskPath names a task of a run, or one of its items.
type TaskPath struct {
	RunPath
	TaskID   string `path:"task_id"`
	MapIndex int    `query:"map_index" default:"-1" minimum:"-1"`
}

// RenderedText is the SQL or script of a try.
type RenderedText struct {
	Text     string `json:"text"`
	Rendered bool   `json:"rendered" doc:"False if the text is still a template, because the try did not get as far as running it."`
}

// TryPath names one try at a task.
type TryPath struct {
	TaskPath
	Try int `path:"try_number" minimum:"0"`
}

// ItemFilter picks a page of a task's items.
type ItemFilter struct {
	RunPath
	TaskID string `path:"task_id"`
	State  string `query:"state" enum:"none,queued,running,success,failed,up_for_retry,up_for_reschedule,upstream_failed,skipped"`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"100"`
	Offset int    `query:"offset" minimum:"0"`
}

// A Try is one try at a task or an item.
type Try struct {
	State   *dag.State `json:"state" ts:"State"`
	Number  int        `json:"try_number"`
	Started *time.Time `json:"start_date"`
	Ended   *time.Time `json:"end_date"`
}

// NewTry describes a try.
func NewTry(state dag.State, number int, started, ended time.Time) Try {
	return Try{OrNull(state), number, OrNull(started.UTC()), OrNull(ended.UTC())}
}

// A Status is a task or an item at its latest try.
type Status struct {
	Try
	FirstStarted *time.Time `json:"first_start_date"`
	Error        *string    `json:"error"`
	Warnings     []string   `json:"warnings,omitempty" doc:"The checks that failed with the severity warn."`
}

// An Item says which item of a task with expand an instance is.
type Item struct {
	MapIndex int   `json:"map_index"`
	Value    Value `json:"item"`
}

// StateCounts counts items by state, with "none" for those that have yet to run.
type StateCounts map[dag.State]int

// A Problem is why a try failed.
type Problem struct {
	Message string  `json:"message"`
	File    *string `json:"file"`
	Line    int     `json:"line"`
	Column  int     `json:"column"`
	Excerpt *string `json:"excerpt"`
	Checks  Value   `json:"checks"`
}

// An Attempt is a try with the cause of its failure.
type Attempt struct {
	Status
	Problem *Problem `json:"problem"`
}

// A Task is a task or an item, with all its tries.
type Task struct {
	Attempt
	Item
	Operator string    `json:"operator"`
	Mapped   bool      `json:"mapped"`
	Tries    []Attempt `json:"tries"`
	Result   Value     `json:"result"`
}

// A ListedItem is an item in a page of them.
type ListedItem struct {
	Status
	Item
	EarlierTries []Try `json:"earlier_tries,omitempty"`
}

// An ItemPage is a page of a task's items.
type ItemPage struct {
	Items  []ListedItem `json:"items"`
	Total  int          `json:"total_entries"`
	States StateCounts  `json:"states"`
}

// A TaskRun is a task within a Run, or one of its items.
type TaskRun struct {
	ID string `json:"-"`
	Status
	EarlierTries []Try `json:"earlier_tries,omitempty"`
	Result       Value `json:"result" ts:"Reference | null" doc:"With brief results, it is null unless it is a table or a path."`
	*Item        `ts:"-"`
	ItemCounts   StateCounts `json:"item_counts,omitempty" doc:"For a task with expand, once it has items."`

	// The rest are sent only with full results.
	Items      []TaskRun  `json:"items,omitempty" ts:"-"`
	ResultKind ResultKind `json:"result_kind,omitempty" ts:"-"`
	Problem    *Problem   `json:"problem,omitempty" ts:"-"`
}

func (t TaskRun) instance(taskID string) *model.Instance {
	instance := &model.Instance{
		TaskID: taskID, MapIndex: model.NotMapped, State: orZero(t.State), TryNumber: t.Number,
		FirstStarted: orZero(t.FirstStarted), Started: orZero(t.Started), Ended: orZero(t.Ended), Result: t.ResultKind.restore(t.Result.Any),
	}
	if t.Item != nil {
		instance.MapIndex, instance.Item = t.MapIndex, t.Value.Any
	}
	if p := t.Problem; p != nil {
		instance.Error = &model.Problem{
			At: dag.Position{File: orZero(p.File), Line: p.Line, Column: p.Column}, Message: p.Message, Excerpt: orZero(p.Excerpt),
		}
	} else if t.Error != nil { // The server is of an earlier version.
		instance.Error = &model.Problem{Message: *t.Error}
	}
	return instance
}

// TaskRuns are a JSON object with the tasks' ids for keys, in file order.
type TaskRuns []TaskRun

// MarshalJSON writes the object.
func (tasks TaskRuns) MarshalJSON() ([]byte, error) {
	text := []byte("{")
	for i, task := range tasks {
		fields, err := Marshal(task)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(dag.AppendJSON(text, task.ID), ':'), fields...)
	}
	return append(text, '}'), nil
}

// UnmarshalJSON reads the object.
func (tasks *TaskRuns) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	return ReadEach(decoder, func() error {
		id, err := decoder.Token()
		if err != nil {
			return err
		}
		task := TaskRun{ID: fmt.Sprint(id)}
		err = decoder.Decode(&task)
		*tasks = append(*tasks, task)
		return err
	})
}
