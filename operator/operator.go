// Package operator is the contract between Pintail and the code that a task
// runs.
//
// An operator is a struct with a Run method. Its tagged fields are its keys in
// a DAG file. The first is the main argument, and names the operator:
//
//	type Greet struct {
//		Name  string `key:"greet" doc:"Whom to greet."`
//		Times int    `key:"times" default:"1" doc:"How often."`
//	}
package operator

import (
	"context"
	"errors"
	"time"

	"github.com/pintail-data/pintail/dag"
)

// An Operator does a task's work. Each attempt gets a new one, filled from
// the task's keys with their templates rendered.
type Operator interface {
	// Run returns the task's result: a table, a path, or what JSON can hold.
	// A slice of structs becomes a table.
	Run(ctx context.Context, task *Task) (any, error)
}

// ErrSkip is what Run returns to mark the task skipped rather than failed.
var ErrSkip = errors.New("skipped")

// NoRetry marks an error as one that another try would not mend.
func NoRetry(err error) error {
	if err == nil {
		return nil
	}
	return FinalError{err}
}

// A FinalError fails a task whatever retries it has left.
type FinalError struct{ error }

// Unwrap returns the cause.
func (e FinalError) Unwrap() error { return e.error }

// Reschedule is what Run returns to be called again after a while, within the
// same try. Meanwhile the task holds no slot.
func Reschedule(after time.Duration) error { return RescheduleError{after} }

// A RescheduleError says when to run the task again.
type RescheduleError struct{ After time.Duration }

// Error says when the task wants to run.
func (e RescheduleError) Error() string { return "to be run again in " + e.After.String() }

// A Repeater is an operator that may be safe to run again after a crash has cut
// it off. Any other uses up a retry.
type Repeater interface {
	Repeatable() bool
}

// Follow is a result that skips the task's direct children but those named.
type Follow []string

// An Expander is an operator that works out its own items. Items is called in
// the scheduler's process, with no log.
type Expander interface {
	Items(ctx context.Context, task *Task) ([]any, error)
}

// A Composer is a field type that escapes template values for its own
// language, such as SQL or shell. A plain string field gets values as printed.
type Composer interface {
	Compose(pieces []dag.Piece) error
	// String is the text as it would run.
	String() string
}

// An Inert operator has no effect and no result, so its tasks are recorded as
// successful without being run.
type Inert interface {
	Inert()
}

// A Validator is an operator with rules that span its keys. Validate is called
// before Run, and when the DAG is loaded if no key needs rendering.
type Validator interface {
	Validate() error
}

// A Checker is an operator that can find mistakes in its main argument without
// running it, for `pintail check`.
type Checker interface {
	Check(ctx context.Context, task *Task) error
}
