// Package enginetest has a scripted executor, and builders of DAGs and stores,
// for tests of the engine and of what drives it. All work inside testing/synctest.
package enginetest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// A Step is what one attempt does.
type Step func(context.Context, execute.Attempt) execute.Outcome

// Succeed ends an attempt well, with a result.
func Succeed(result any) Step { return End(execute.Outcome{State: dag.Success, Result: result}) }

// Fail ends an attempt with an error that may be retried.
func Fail(message string) Step { return End(failure(errors.New(message))) }

// Follow ends a branch task, which chooses the given children.
func Follow(ids ...any) Step {
	return End(execute.Outcome{State: dag.Success, Result: append([]any{}, ids...), Branched: true})
}

// End ends an attempt with any outcome.
func End(outcome execute.Outcome) Step {
	return func(context.Context, execute.Attempt) execute.Outcome { return outcome }
}

// Hang runs until the attempt is stopped, and then fails with the cause.
func Hang() Step { return When(nil, nil) }

// When takes the next step once gate is closed. If the attempt is stopped first, it fails with the cause.
func When(gate <-chan struct{}, next Step) Step {
	return func(ctx context.Context, a execute.Attempt) execute.Outcome { return await(ctx, a, gate, next) }
}

// After takes the next step after a delay. If the attempt is stopped first, it fails with the cause.
func After(delay time.Duration, next Step) Step {
	return func(ctx context.Context, a execute.Attempt) execute.Outcome {
		return await(ctx, a, time.After(delay), next)
	}
}

// IgnoreStop takes a step to its end, even if the attempt is stopped.
func IgnoreStop(step Step) Step {
	return func(ctx context.Context, a execute.Attempt) execute.Outcome {
		return step(context.WithoutCancel(ctx), a)
	}
}

func await[T any](ctx context.Context, a execute.Attempt, signal <-chan T, next Step) execute.Outcome {
	select {
	case <-signal:
		return next(ctx, a)
	case <-ctx.Done():
		return failure(context.Cause(ctx))
	}
}

func failure(err error) execute.Outcome {
	return execute.Outcome{State: dag.Failed, Error: &model.Problem{Message: err.Error()}}
}

// Values of Task.Operator that the executor treats specially.
const (
	// Inert tasks succeed without an attempt.
	Inert = "inert"
	// Repeatable tasks start again after a crash without using a retry, and never append.
	Repeatable = "repeatable"
)

// An Executor is an engine.Executor that follows scripts. The zero value has every attempt succeed at once.
type Executor struct {
	// Default, if set before any run, is the step of tasks that have no script.
	Default Step

	mu       sync.Mutex
	scripts  map[string][]Step
	attempts []execute.Attempt
	running  map[int]string
	dropped  map[string]bool
}

// On scripts a task, or an item such as load[2], in every run. Each attempt takes the next step, and the last one repeats.
func (e *Executor) On(name string, steps ...Step) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.scripts == nil {
		e.scripts = map[string][]Step{}
	}
	e.scripts[name] = steps
}

// Run takes the attempt's next step.
func (e *Executor) Run(ctx context.Context, a execute.Attempt, report func(execute.Outcome)) {
	id, step := e.begin(a)
	outcome := step(ctx, a)
	e.mu.Lock()
	delete(e.running, id)
	e.mu.Unlock()
	report(outcome)
}

func (e *Executor) begin(a execute.Attempt) (id int, step Step) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running == nil {
		e.running = map[int]string{}
	}
	id, e.attempts = len(e.attempts), append(e.attempts, a)
	e.running[id] = a.Instance.Name()
	for _, name := range []string{a.Instance.Name(), a.Task.ID} {
		if steps := e.scripts[name]; len(steps) > 0 {
			e.scripts[name] = steps[min(1, len(steps)-1):]
			return id, steps[0]
		}
	}
	if e.Default != nil {
		return id, e.Default
	}
	return id, Succeed(nil)
}

// Attempts lists every attempt so far, in the order that they began.
func (e *Executor) Attempts() []execute.Attempt {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.attempts)
}

// Started gives the name of the instance of each of Attempts.
func (e *Executor) Started() (names []string) {
	for _, a := range e.Attempts() {
		names = append(names, a.Instance.Name())
	}
	return names
}

// Running gives the sorted names of the instances that have an attempt under way.
func (e *Executor) Running() (names []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, name := range e.running {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Items gives the task's Expand.Value if that is a list, or else the result of the task that it names.
func (*Executor) Items(_ context.Context, a execute.Attempt) (_ []any, err error) {
	value := a.Task.Expand.Value
	if name, isName := value.(string); isName {
		if value, err = a.Others.Result(a.Task, name); err != nil {
			return nil, err
		}
	}
	items, isList := value.([]any)
	if !isList {
		return nil, errors.New("expand takes a list")
	}
	return items, nil
}

// Failure gives a failed outcome with the error's text.
func (*Executor) Failure(_ execute.Attempt, err error) execute.Outcome { return failure(err) }

// IsInert reports whether the task's operator is Inert.
func (*Executor) IsInert(task *model.Task) bool { return task.Operator == Inert }

// IsRepeatable reports whether the task's operator is Repeatable.
func (*Executor) IsRepeatable(_ context.Context, a execute.Attempt) bool {
	return a.Task.Operator == Repeatable
}

// Appends finds none.
func (*Executor) Appends([]*model.Task) map[string][]string { return nil }

// MayAppend is true unless the task's operator is Repeatable.
func (*Executor) MayAppend(task *model.Task) bool { return task.Operator != Repeatable }

// IsGone reports whether Release has had a table of the same name as one in the result.
func (e *Executor) IsGone(_ context.Context, result any) (bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.ContainsFunc(model.Leaves[dag.Table](result), func(table dag.Table) bool { return e.dropped[table.Name] }), nil
}

// Release notes that the tables in the results are gone.
func (e *Executor) Release(_ context.Context, _ *model.Run, results []any) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.dropped == nil {
		e.dropped = map[string]bool{}
	}
	for _, table := range model.Leaves[dag.Table](results) {
		e.dropped[table.Name] = true
	}
	return nil
}
