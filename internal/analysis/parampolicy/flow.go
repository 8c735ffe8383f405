package parampolicy

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A task is one under review, with its templates outlined.
type task struct {
	*review
	*model.Task
	slots   []slot
	effects effects.Effects
	// expand is what the task's items come from.
	expand []jinja.Segment
}

type slot struct {
	registry.Slot
	jinja.Outline
}

func outline(t model.Template) jinja.Outline {
	if !registry.HasMarkup(t) {
		return jinja.Outline{Segments: []jinja.Segment{{Text: t.Source}}}
	}
	parsed, err := render.Parse(t)
	if err != nil {
		return jinja.Outline{} // It cannot run either.
	}
	return parsed.Outline()
}

func (r *review) outlineTasks() (tasks []*task) {
	r.tasks = map[string]*task{}
	for _, definition := range r.dag.Tasks {
		t := &task{review: r, Task: definition, effects: effects.AsWritten(r.Catalog, definition)}
		for _, s := range r.Catalog.Kind(t.Operator).Slots(t.Args) {
			t.slots = append(t.slots, slot{s, outline(s.Template)})
		}
		if t.Expand != nil {
			for _, template := range model.Leaves[model.Template](t.Expand.Value) {
				t.expand = append(t.expand, outline(template).Segments...)
			}
		}
		tasks, r.tasks[t.ID] = append(tasks, t), t
	}
	return tasks
}

// traceResults takes a task's result to hold every input that its keys do.
func (r *review) traceResults(tasks []*task) {
	r.results = make(map[string][]input, len(tasks))
	for _, t := range tasks {
		r.results[t.ID] = nil
	}
	for grown := true; grown; {
		grown = false
		for _, t := range tasks {
			known := len(r.results[t.ID])
			for _, s := range t.slots {
				for _, in := range reworked(t.inputsOf(s.Segments...)) {
					in.checked = t.givesPath() || t.givesTable()
					in.inRows = t.givesTable() && s.Key != "output_table" && s.Key != "conn_id" || t.givesPath() && s.Type != reflect.TypeFor[dag.Path]()
					r.results[t.ID] = union(r.results[t.ID], in)
				}
			}
			grown = grown || len(r.results[t.ID]) > known
		}
	}
}

func (t *task) givesPath() bool { return t.isChecked(t.effects.Result.Path.URL) }

// givesTable is also true of records from a server, whose text the user does not choose.
func (t *task) givesTable() bool {
	table := t.effects.Result.Table
	return t.isChecked(table.Name) && t.isChecked(table.ConnID) || t.hasKey("http") && t.hasKey("records")
}

// isChecked reports whether a result's name is fixed, or is all from a key that hazardIn checks as a name.
func (t *task) isChecked(name string) bool {
	if !effects.HasPlaceholder(name) {
		return name != ""
	}
	return slices.ContainsFunc(t.slots, func(s slot) bool {
		isName := s.Type == reflect.TypeFor[dag.Path]() || s.Key == "output_table" || strings.HasSuffix(s.Key, "conn_id")
		return isName && strings.TrimSpace(s.Source) == strings.TrimSpace(effects.Source(name))
	})
}

func (t *task) hasKey(key string) bool {
	return slices.ContainsFunc(t.Args, func(arg model.Arg) bool { return arg.Key == key })
}

// inputsOf gives the inputs that segments may write.
func (t *task) inputsOf(segments ...jinja.Segment) (inputs []input) {
	for _, segment := range segments {
		for _, read := range segment.Reads {
			for _, in := range t.read(read) {
				// A part of a path, such as its name, could start another.
				in.checked = in.checked && segment.Exact && isWhole(read)
				inputs = union(inputs, in)
			}
		}
	}
	return inputs
}

func isWhole(read jinja.Read) bool {
	steps := map[string]int{"ref": 1, "last_result": 1, "ti": 2, "task_instance": 2}
	return len(read.Steps) == steps[read.Name]
}

func (t *task) read(read jinja.Read) []input {
	first, rest := "", read.Steps
	if len(rest) > 0 {
		first, rest = rest[0], rest[1:]
	}
	switch read.Name {
	case "params":
		return pick(t.params, read.Steps)
	case "run_id":
		return t.runID
	case "item":
		return t.items()
	case "ref", "last_result":
		return t.result(read.Steps)
	case "dag_run", "ti", "task_instance":
		switch first {
		case "":
			return slices.Concat(t.runID, pick(t.params, nil), t.result(nil))
		case "run_id":
			return t.runID
		case "conf":
			return pick(t.params, rest)
		case "xcom_pull":
			return t.result(rest)
		}
	}
	return nil
}

// pick gives the inputs under the first step, or with no step, all of them.
func pick(byName map[string][]input, steps []string) (inputs []input) {
	if len(steps) > 0 {
		return byName[steps[0]]
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		inputs = union(inputs, byName[name]...)
	}
	return inputs
}

func (t *task) result(steps []string) []input {
	if len(steps) > 0 {
		if id, found := model.ResolveName(t.ID, steps[0], func(id string) bool { _, found := t.results[id]; return found }); found {
			return t.results[id]
		}
	}
	return pick(t.results, nil)
}

// items gives the inputs in the task's items. Those of a list of paths stay
// checked, but a table's items are its rows.
func (t *task) items() []input {
	outside := *t
	outside.expand = nil
	inputs := outside.inputsOf(t.expand...)
	if len(t.expand) == 1 && t.expand[0].Exact && t.expand[0].Reads[0].Name == "ref" && isWhole(t.expand[0].Reads[0]) {
		id, _ := model.ResolveName(t.ID, t.expand[0].Reads[0].Steps[0], func(id string) bool { return t.dag.Task(id) != nil })
		if source := t.tasks[id]; source != nil && source.givesPath() {
			return inputs
		}
	}
	for i := range inputs {
		inputs[i].checked, inputs[i].inRows = false, false
	}
	return inputs
}
