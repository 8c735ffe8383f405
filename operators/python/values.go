package python

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// tagged is how a value that JSON lacks travels. So that none is mistaken for
// one, objects are tagged too.
func tagged(tag string, content any) *dag.Object { return new(dag.Object).Set(tag, content) }

func listOf(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

func (in inputs) encode(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = in.encode(item)
		}
		return list
	case *dag.Object:
		return tagged("object", in.encodeFields(value))
	case *dag.Rows:
		return tagged("rows", in[value].describe().Set("records", in.encode(value.Objects())))
	case dag.Table:
		return tagged("table", in[value].describe())
	case dag.Path:
		return value.URL
	case dag.Decimal:
		return tagged("decimal", string(value))
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return tagged("float", value)
		}
	}
	return value
}

func (in inputs) encodeFields(object *dag.Object) *dag.Object {
	fields := new(dag.Object)
	for key, item := range object.All() {
		fields.Set(key, in.encode(item))
	}
	return fields
}

// context returns the values that a function gets by naming them.
func (in inputs) context(task *operator.Task) *dag.Object {
	values := new(dag.Object).
		Set("dag_id", task.DagID).Set("task_id", task.TaskID).Set("run_id", task.RunID).
		Set("try_number", int64(task.TryNumber)).Set("map_index", int64(task.MapIndex)).
		Set("params", in.encode(task.Params))
	if task.MapIndex != model.NotMapped {
		values.Set("item", in.encode(task.Item))
	}
	if task.LogicalDate.IsZero() {
		return values
	}
	date := task.LogicalDate.UTC()
	return values.
		Set("ds", string(task.DS)).Set("ds_nodash", strings.ReplaceAll(string(task.DS), "-", "")).
		Set("ts", isoFormat(date)).Set("ts_nodash", date.Format("20060102T150405")).
		Set("logical_date", tagged("time", isoFormat(date))).
		Set("data_interval_start", tagged("time", isoFormat(task.DataIntervalStart))).
		Set("data_interval_end", tagged("time", isoFormat(task.DataIntervalEnd)))
}

// isoFormat writes a time as Python does.
func isoFormat(t time.Time) string {
	if t.Nanosecond() < int(time.Microsecond) {
		return t.UTC().Format("2006-01-02T15:04:05-07:00")
	}
	return t.UTC().Format("2006-01-02T15:04:05.000000-07:00")
}

// decode reads what a function returned.
func decode(text []byte) (any, error) {
	if len(text) == 0 {
		return nil, nil
	}
	value, err := dag.ParseJSON(text)
	return untag(value), err
}

func untag(value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = untag(item)
		}
	case *dag.Object:
		for tag, content := range value.All() {
			return untagContent(tag, content)
		}
	}
	return value
}

func untagContent(tag string, content any) any {
	text, _ := content.(string)
	switch tag {
	case "decimal":
		return dag.Decimal(text)
	case "path":
		return dag.Path{URL: text}
	case "float":
		number, _ := strconv.ParseFloat(text, 64) // It is nan, inf or -inf.
		return number
	}
	fields, _ := content.(*dag.Object)
	for key, item := range fields.All() {
		fields.Set(key, untag(item))
	}
	return fields
}
