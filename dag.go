package pintail

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/godag"
	"github.com/pintail-data/pintail/operator"
)

// A DAG is a pipeline that is defined in Go. It is checked, run and shown just
// as one from a file is.
type DAG struct{ defined *godag.DAG }

// DAGOptions are the keys of a DAG file, and mean the same.
type DAGOptions struct {
	Description    string        `key:"description"`
	DocMD          string        `key:"doc_md"`
	Tags           []string      `key:"tags"`
	Schedule       any           `key:"schedule"`
	Timetable      string        `key:"timetable"`
	Timezone       string        `key:"timezone"`
	StartDate      string        `key:"start_date"`
	EndDate        string        `key:"end_date"`
	Catchup        bool          `key:"catchup"`
	Paused         bool          `key:"paused"`
	MaxActiveRuns  int           `key:"max_active_runs"`
	MaxActiveTasks int           `key:"max_active_tasks"`
	RunTimeout     time.Duration `key:"dagrun_timeout"`
	// Defaults go to every task that does not set them itself.
	Defaults TaskOptions `key:"default_args"`
}

// TaskOptions are the keys that every task accepts, and mean the same.
type TaskOptions struct {
	TriggerRule        dag.TriggerRule `key:"trigger_rule"`
	Teardown           bool            `key:"teardown"`
	Retries            int             `key:"retries"`
	RetryDelay         time.Duration   `key:"retry_delay"`
	ExponentialBackoff bool            `key:"retry_exponential_backoff"`
	MaxRetryDelay      time.Duration   `key:"max_retry_delay"`
	Timeout            time.Duration   `key:"execution_timeout"`
	DependsOnPast      bool            `key:"depends_on_past"`
	Pool               string          `key:"pool"`
	PoolSlots          int             `key:"pool_slots"`
	PriorityWeight     int             `key:"priority_weight"`
	Queue              string          `key:"queue"`
	Description        string          `key:"description"`
	DocMD              string          `key:"doc_md"`
	Outlets            []string        `key:"outlets"`
	// Expand is a template that gives a list. The operator runs once for each
	// {{ item }}. For a function, use [Map].
	Expand string `key:"expand"`
}

// An Output stands for a value of type T that a run will have: a task's result,
// or a param. Giving it to a task makes that task wait for it.
type Output[T any] struct {
	dag        *DAG
	expression string
	// task is nil for a param.
	task *godag.Task
}

// A Node is any [Output], whatever its type.
type Node interface {
	source() (*DAG, *godag.Task)
}

func (o Output[T]) source() (*DAG, *godag.Task) { return o.dag, o.task }

// String is a template for the value, to put in an operator's text. There too
// it makes the edge, and is escaped for its place.
func (o Output[T]) String() string { return "{{ " + o.expression + " }}" }

// MarshalText lets an Output stand in an operator's fields of type any.
func (o Output[T]) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// After makes the task wait for others, whose results it does not need.
func (o Output[T]) After(others ...Node) Output[T] {
	for _, other := range others {
		if task := o.dag.accept(other); task != nil && o.isTask() {
			o.task.After(task)
		}
	}
	return o
}

// With sets the task's options. Those that are zero stay as they were.
func (o Output[T]) With(options TaskOptions) Output[T] {
	if o.isTask() {
		o.task.Set(options)
	}
	return o
}

func (o Output[T]) isTask() bool {
	if o.task == nil {
		o.dag.defined.Fail("%s is a param, not a task", o)
	}
	return o.task != nil
}

// accept checks that a node belongs to the DAG, and returns its task if it has one.
func (d *DAG) accept(node Node) *godag.Task {
	owner, task := node.source()
	if owner != d {
		d.defined.Fail("a task can use only the outputs of its own DAG")
	}
	return task
}

func template[T any](d *DAG, input Output[T]) string {
	d.accept(input)
	return input.String()
}

func outputOf[T any](d *DAG, task *godag.Task) Output[T] {
	return Output[T]{d, task.Ref(), task}
}

// Param declares a param with its default, which --param may override.
func Param[T any](d *DAG, name string, fallback T) Output[T] {
	return Output[T]{dag: d, expression: d.defined.AddParam(name, fallback)}
}

// Add adds a task that runs an operator, built in or your own. The operator's
// text is a template, as in a DAG file. T is the type to read its result as.
func Add[T any](d *DAG, id string, op operator.Operator) Output[T] {
	return outputOf[T](d, d.defined.AddOperator(id, op))
}

// Task adds a task that calls a function with no inputs.
//
// A result may be anything that JSON can hold, a [Table], a [Path], a [Follow],
// or a slice of structs, which becomes a table.
func Task[R any](d *DAG, id string, run func(context.Context) (R, error)) Output[R] {
	call := func(ctx context.Context, _ func(...any) error) (any, error) { return run(ctx) }
	return outputOf[R](d, d.defined.AddFunction(id, call, ""))
}

// Task1 adds a task that calls a function with one input. An input from a task
// that was skipped or failed, if the trigger rule allows that, is the zero value.
func Task1[A, R any](d *DAG, id string, run func(context.Context, A) (R, error), a Output[A]) Output[R] {
	return outputOf[R](d, d.defined.AddFunction(id, withOneInput(run), "", template(d, a)))
}

// Task2 is [Task1] with two inputs.
func Task2[A, B, R any](d *DAG, id string, run func(context.Context, A, B) (R, error), a Output[A], b Output[B]) Output[R] {
	call := func(ctx context.Context, decode func(...any) error) (any, error) {
		a, b := new(A), new(B)
		if err := decode(a, b); err != nil {
			return nil, err
		}
		return run(ctx, *a, *b)
	}
	return outputOf[R](d, d.defined.AddFunction(id, call, "", template(d, a), template(d, b)))
}

// Task3 is [Task1] with three inputs.
func Task3[A, B, C, R any](d *DAG, id string, run func(context.Context, A, B, C) (R, error), a Output[A], b Output[B], c Output[C]) Output[R] {
	call := func(ctx context.Context, decode func(...any) error) (any, error) {
		a, b, c := new(A), new(B), new(C)
		if err := decode(a, b, c); err != nil {
			return nil, err
		}
		return run(ctx, *a, *b, *c)
	}
	return outputOf[R](d, d.defined.AddFunction(id, call, "", template(d, a), template(d, b), template(d, c)))
}

// Map adds a task that calls a function once for each item, side by side.
func Map[A, R any](d *DAG, id string, run func(context.Context, A) (R, error), items Output[[]A]) Output[[]R] {
	d.accept(items)
	// A nil slice is null, and has no items.
	expand := "{{ [] if " + items.expression + " is none else " + items.expression + " }}"
	return outputOf[[]R](d, d.defined.AddFunction(id, withOneInput(run), expand, "{{ item }}"))
}

func withOneInput[A, R any](run func(context.Context, A) (R, error)) godag.Function {
	return func(ctx context.Context, decode func(...any) error) (any, error) {
		var a A
		if err := decode(&a); err != nil {
			return nil, err
		}
		return run(ctx, a)
	}
}

// AsTable gives a slice of structs as the table that holds it, for a task that
// reads it with [Rows] or hands it to SQL, rather than having it all in memory.
func AsTable[S any](rows Output[[]S]) Output[Table] { return Output[Table](rows) }

// Follow is the result of a branch: the ids of the direct children to run.
// The others are skipped.
type Follow = operator.Follow

// ErrSkip is what a task returns to be marked skipped rather than failed.
var ErrSkip = operator.ErrSkip

// NoRetry marks an error so that it fails the task, whatever retries are left.
func NoRetry(err error) error { return operator.NoRetry(err) }
