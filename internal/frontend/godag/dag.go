package godag

import (
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

// A DAG is one that is being defined.
type DAG struct {
	id       string
	at       dag.Position
	keys     *dag.Object
	params   dag.Object
	tasks    []*Task
	problems model.Problems
}

// A Task is one that is being defined.
type Task struct {
	dag      *DAG
	id       string
	at       dag.Position
	keys     *dag.Object
	after    []any
	function Function
	// operator is the type of the pointer that AddOperator was given.
	operator reflect.Type
}

// caller is the place in the user's code that called package pintail.
func caller() dag.Position {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for {
		frame, more := frames.Next()
		isOurs := func(pkg string) bool {
			return strings.HasPrefix(frame.Function, "github.com/pintail-data/pintail"+pkg+".")
		}
		if !more || !isOurs("") && !isOurs("/internal/app/program") && !isOurs("/internal/frontend/godag") {
			return dag.Position{File: frame.File, Line: frame.Line, Column: 1}
		}
	}
}

// New starts a DAG with the keys of a tagged struct.
func New(id string, options any) *DAG {
	d := &DAG{id: id, at: caller()}
	d.keys = d.encode(options, false).Set("dag_id", id)
	return d
}

// Fail notes a mistake in the definition, for Compile to report.
func (d *DAG) Fail(format string, args ...any) {
	d.problems = append(d.problems, model.Problemf(caller(), format, args...))
}

func (d *DAG) encode(filled any, keepFirst bool) *dag.Object {
	keys, err := registry.Encode(filled, keepFirst)
	if err != nil {
		d.Fail("%v", err)
		return &dag.Object{}
	}
	return keys
}

// AddParam declares a param, and returns a template expression for it.
func (d *DAG) AddParam(name string, fallback any) string {
	value, err := registry.Plain(fallback)
	if err != nil {
		d.Fail("param %s: %v", name, err)
	}
	// JSON writes the float 1 as it does the integer, and a nil slice as null.
	schema := new(dag.Object).Set("default", value)
	switch kind := reflect.ValueOf(fallback).Kind(); {
	case kind == reflect.Float64 || kind == reflect.Float32:
		schema.Set("type", "number")
	case kind == reflect.Slice && value == nil:
		schema.Set("default", []any{})
	}
	d.params.Set(name, schema)
	return "params[" + strconv.Quote(name) + "]"
}

// AddOperator adds a task that runs an operator, filled as op is.
func (d *DAG) AddOperator(id string, op operator.Operator) *Task {
	if t := reflect.TypeOf(op); t != nil && t.Kind() == reflect.Pointer && !reflect.ValueOf(op).IsNil() {
		task := d.add(id, d.encode(op, true))
		task.operator = t
		return task
	}
	d.Fail("the operator of task %s must be a pointer to a struct", id)
	return d.add(id, &dag.Object{})
}

// AddFunction adds a task that calls a function with what the templates in
// inputs give. With expand, it does so for each item of that template's list.
func (d *DAG) AddFunction(id string, function Function, expand string, inputs ...string) *Task {
	keys := new(dag.Object).Set("go", id)
	if len(inputs) > 0 {
		named := &dag.Object{}
		for i, input := range inputs {
			named.Set(strconv.Itoa(i+1), input)
		}
		keys.Set("inputs", named)
	}
	if expand != "" {
		keys.Set("expand", expand)
	}
	task := d.add(id, keys)
	task.function = function
	return task
}

func (d *DAG) add(id string, keys *dag.Object) *Task {
	task := &Task{dag: d, id: id, at: caller(), keys: keys}
	d.tasks = append(d.tasks, task)
	return task
}

// Ref is a template expression for the task's result.
func (t *Task) Ref() string { return "ref(" + strconv.Quote(t.id) + ")" }

// Set adds the keys of a tagged struct to the task.
func (t *Task) Set(options any) {
	for key, value := range t.dag.encode(options, false).All() {
		t.keys.Set(key, value)
	}
}

// After makes the task depend on another.
func (t *Task) After(other *Task) { t.after = append(t.after, other.id) }

// source writes the DAG in YAML, with each task on a line of its own.
func (d *DAG) source(name string) model.Source {
	var text []byte
	origins := map[int]dag.Position{}
	line := func(at dag.Position, indent, key string, value any) {
		origins[len(origins)+1] = at
		text = append(dag.AppendJSON(append(text, indent...), key), ':')
		if value != nil {
			text = dag.AppendJSON(append(text, ' '), value)
		}
		text = append(text, '\n')
	}
	for key, value := range d.keys.All() {
		line(d.at, "", key, value)
	}
	line(d.at, "", "params", &d.params)
	line(d.at, "", "tasks", nil)
	for _, task := range d.tasks {
		if len(task.after) > 0 {
			task.keys.Set("depends_on", task.after)
		}
		line(task.at, "  ", task.id, task.keys)
	}
	return model.Source{File: name, Files: map[string]string{name: string(text)}, Origins: origins}
}
