package render

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// Names returns every top-level name of the context.
func Names() []string {
	return []string{
		"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz",
		"logical_date", "data_interval_start", "data_interval_end",
		"params", "var", "conn", "macros", "ref", "last_result", "path", "item", "this", "high_water",
		"dag", "dag_run", "task", "ti", "task_instance", "run_id", "task_instance_key_str", "outlets",
	}
}

// A view is a Context as one rendering sees it. It makes each value once, on first use.
type view struct {
	*Context
	ctx  context.Context
	made map[memoKey]any
}

type memoKey struct{ kind, name string }

// undefined is what build gives for a name that has no value.
type undefined struct{}

func (v *view) once(kind, name string, build func(name string) any) any {
	key := memoKey{kind, name}
	value, found := v.made[key]
	if !found {
		if v.made == nil {
			v.made = map[memoKey]any{}
		}
		value = build(name)
		v.made[key] = value
	}
	return value
}

func (v *view) lookup(name string) (any, bool) {
	value := v.once("name", name, v.build)
	return value, value != undefined{}
}

func (v *view) build(name string) any {
	switch name {
	case "logical_date":
		return v.definedTime(v.LogicalDate)
	case "data_interval_start":
		return v.definedTime(v.DataIntervalStart)
	case "data_interval_end":
		return v.definedTime(v.DataIntervalEnd)
	case "params":
		return v.params()
	case "var":
		return v.variables()
	case "conn":
		return v.connections()
	case "macros":
		return macros()
	case "ref":
		return jinja.Func{Params: "task_id", Run: func(c *jinja.Call) any { return v.result(c.Text(0)) }}
	case "last_result":
		return jinja.Func{Params: "task_id default?", Run: v.lastResult}
	case "this":
		return this{v.ownTable()}
	case "high_water":
		return jinja.Func{Params: "column default", Run: v.highWater}
	case "path":
		return jinja.Func{Params: "url conn_id?", Run: newPath}
	case "item":
		if v.MapIndex >= 0 {
			return fromDAG(v.screened(v.Item))
		}
	case "run_id":
		return v.RunID
	case "dag":
		return v.dag()
	case "dag_run":
		return v.dagRun()
	}
	if stamp, found := stamps()[name]; found && !v.LogicalDate.IsZero() {
		return stamp(v.moment(v.LogicalDate, datetime.Pendulum))
	}
	return v.buildForTask(name)
}

func (v *view) buildForTask(name string) any {
	if v.Task == nil {
		return undefined{}
	}
	switch name {
	case "task":
		return v.task()
	case "ti", "task_instance":
		return v.taskInstance()
	case "outlets":
		return listOf(v.Task.Outlets)
	case "task_instance_key_str":
		run := v.RunID
		if !v.LogicalDate.IsZero() {
			run = stamps()["ds_nodash"](v.moment(v.LogicalDate, datetime.Pendulum))
		}
		return v.DAG.ID + "__" + v.Task.ID + "__" + run
	}
	return undefined{}
}

func (v *view) definedTime(t time.Time) any {
	if t.IsZero() {
		return undefined{}
	}
	return v.moment(t, datetime.Pendulum)
}

// optionalTime gives None for the zero time.
func (v *view) optionalTime(t time.Time, as func(time.Time) datetime.Moment) any {
	if t.IsZero() {
		return nil
	}
	return v.moment(t, as)
}

// moment gives a time in UTC, whose ds is its date in the DAG's zone.
func (v *view) moment(t time.Time, as func(time.Time) datetime.Moment) datetime.Moment {
	return as(t.UTC()).WithLocal(v.DAG.DayZone(v.RunType, t))
}

// params has the run's conf over the DAG's params, as in Airflow.
func (v *view) params() *jinja.Dict {
	params := &jinja.Dict{}
	for _, object := range []*dag.Object{v.Params, v.Conf} {
		for key, value := range object.All() {
			params.Set(key, fromDAG(v.screened(value)))
		}
	}
	return params
}

func (v *view) dag() *jinja.Module {
	zone := v.DAG.Schedule.Location
	if zone == nil {
		zone = time.UTC
	}
	return &jinja.Module{Name: "dag", Members: map[string]any{
		"dag_id":           v.DAG.ID,
		"description":      v.DAG.Description,
		"doc_md":           v.DAG.DocMD,
		"tags":             listOf(v.DAG.Tags),
		"timezone":         datetime.Zone{Location: zone},
		"start_date":       v.optionalTime(v.DAG.Schedule.Start, datetime.Pendulum),
		"end_date":         v.optionalTime(v.DAG.Schedule.End, datetime.Pendulum),
		"catchup":          v.DAG.Schedule.Catchup,
		"max_active_runs":  int64(v.DAG.MaxActiveRuns),
		"max_active_tasks": int64(v.DAG.MaxActiveTasks),
	}}
}

func (v *view) dagRun() *jinja.Module {
	return &jinja.Module{Name: "dag_run", Members: map[string]any{
		"dag_id":              v.DAG.ID,
		"run_id":              v.RunID,
		"run_type":            v.RunType,
		"conf":                fromDAG(v.screened(v.Conf)),
		"logical_date":        v.optionalTime(v.LogicalDate, datetime.Standard),
		"data_interval_start": v.optionalTime(v.DataIntervalStart, datetime.Standard),
		"data_interval_end":   v.optionalTime(v.DataIntervalEnd, datetime.Standard),
		"run_after":           v.optionalTime(v.RunAfter, datetime.Standard),
		"start_date":          v.optionalTime(v.StartDate, datetime.Standard),
	}}
}

func (v *view) task() *jinja.Module {
	return &jinja.Module{Name: "task", Members: map[string]any{
		"dag_id":            v.DAG.ID,
		"task_id":           v.Task.ID,
		"task_type":         v.Task.Operator,
		"upstream_task_ids": listOf(v.Task.Upstream),
		"trigger_rule":      string(v.Task.TriggerRule),
		"retries":           int64(v.Task.Retries),
		"retry_delay":       datetime.DeltaOf(v.Task.RetryDelay),
		"depends_on_past":   v.Task.DependsOnPast,
		"pool":              v.Task.Pool,
		"pool_slots":        int64(v.Task.PoolSlots),
		"priority_weight":   int64(v.Task.PriorityWeight),
		"queue":             v.Task.Queue,
		"doc_md":            v.Task.DocMD,
	}}
}

func (v *view) taskInstance() *jinja.Module {
	return &jinja.Module{Name: "ti", Members: map[string]any{
		"dag_id":     v.DAG.ID,
		"task_id":    v.Task.ID,
		"run_id":     v.RunID,
		"try_number": int64(v.TryNumber),
		"max_tries":  int64(v.Task.Retries),
		"map_index":  int64(v.MapIndex),
		"start_date": v.optionalTime(v.StartDate, datetime.Standard),
		"xcom_pull":  jinja.Func{Params: "task_ids dag_id? key? default?", Run: v.xcomPull},
	}}
}
