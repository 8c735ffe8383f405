package render

import (
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// An OwnTable is a task's output_table.
type OwnTable struct {
	dag.Table
	// HighWater gives the greatest value of a column, or nil. With no column it
	// says only whether the table exists.
	HighWater func(column string) (exists bool, value any, err error)
	// MayLoseRows says that the task replaces the table, though its author has not said to.
	MayLoseRows bool
}

func (v *view) ownTable() *OwnTable {
	return v.once("own table", "", func(string) any {
		if v.OwnTable == nil {
			jinja.Failf("this and high_water are about the task's own table, so they cannot say which that is")
		}
		return jinja.Must(v.OwnTable())
	}).(*OwnTable)
}

// this is a task's own table, whose rows have yet to be counted.
type this struct{ *OwnTable }

func (this) TypeName() string    { return "table" }
func (this) AttrNames() []string { return []string{"name", "conn_id", "exists"} }
func (t this) String() string    { return t.Name }
func (t this) JSON() any         { return asJSON(t.Table) }

func (t this) Attr(name string) (any, bool) {
	if name == "exists" {
		exists, _, err := t.HighWater("")
		return jinja.Must(exists, err), true
	}
	value, found := table(t.Table).Attr(name)
	return value, found && name != "rows"
}

func (v *view) highWater(c *jinja.Call) any {
	own := v.ownTable()
	if own.MayLoseRows {
		jinja.Failf("with high_water the task gets only new rows, and they would replace all of %s; add if_exists: append, or merge with a key", own.Name)
	}
	if c.Text(0) == "" {
		jinja.Failf("high_water needs the name of a column")
	}
	_, value, err := own.HighWater(c.Text(0))
	if jinja.Must(value, err) == nil {
		return c.Arg(1)
	}
	// Whatever the template does with the default, it can do on later days too.
	if like, isMoment := c.Arg(1).(datetime.Moment); isMoment {
		if text, isText := value.(string); isText {
			return timeLike(like, text)
		}
	}
	return fromDAG(value)
}

// timeLike reads a stored time. One that a template's datetime cannot hold stays text.
func timeLike(like datetime.Moment, text string) any {
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, time.DateTime + "Z07"} {
		if t, err := time.Parse(layout, text); err == nil && like.At(t).Time().Equal(t) {
			return like.At(t)
		}
	}
	return text
}

// Mentions reports whether a task's templates use one of the context's names.
func Mentions(task *model.Task, names ...string) bool {
	var values []any
	for _, arg := range task.Args {
		values = append(values, arg.Value)
	}
	if task.Expand != nil {
		values = append(values, task.Expand.Value)
	}
	return slices.ContainsFunc(model.Leaves[model.Template](values), func(template model.Template) bool {
		uses, _ := Inspect(template) // It parsed when the DAG was loaded.
		return slices.ContainsFunc(uses.Names, func(use Use) bool { return slices.Contains(names, use.Name) })
	})
}

// NeedsOrder reports whether a run goes on from where the run before it
// stopped, and so must overlap no other run of its DAG. Tasks with high_water
// or a history take turns by themselves, but a later slot must not pass an earlier one.
func NeedsOrder(d *model.DAG, run *model.Run) bool {
	names := []string{"last_result"}
	if run.Type == model.ScheduledRun || run.Type == model.BackfillRun {
		if slices.ContainsFunc(d.Tasks, buildsOnPast) {
			return true
		}
		names = append(names, "high_water")
	}
	return slices.ContainsFunc(d.Tasks, func(task *model.Task) bool { return Mentions(task, names...) })
}

func buildsOnPast(task *model.Task) bool {
	return task.BuildsOnPast || slices.ContainsFunc(task.Args, func(arg model.Arg) bool {
		mode, _ := arg.Value.(model.Template)
		return arg.Key == "if_exists" && mode.Source == "history"
	})
}
