package engine

import (
	"context"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// An Executor runs attempts in this process, and answers the engine's questions
// about tasks. The real one is execute.Executor, and enginetest has a scripted one.
type Executor interface {
	// Run makes an attempt, and calls report once with its outcome, perhaps before it returns.
	Run(ctx context.Context, a execute.Attempt, report func(execute.Outcome))
	// Items gives the list that a task expands over.
	Items(context.Context, execute.Attempt) ([]any, error)
	// Failure turns an error into an outcome, with secrets masked.
	Failure(execute.Attempt, error) execute.Outcome

	// IsInert reports whether running the task would do nothing.
	IsInert(*model.Task) bool
	// IsRepeatable reports whether an attempt that a crash cut off may start again without using a retry.
	IsRepeatable(context.Context, execute.Attempt) bool
	// MayAppend reports whether a try that failed may have committed an append.
	MayAppend(*model.Task) bool
	// Appends maps the ids of tasks to the tables that they would add rows to again.
	Appends([]*model.Task) map[string][]string

	// IsGone reports whether a result holds a temporary table that no longer exists.
	IsGone(ctx context.Context, result any) (bool, error)
	// Release drops a run's temporary tables. Its error has secrets masked.
	Release(ctx context.Context, run *model.Run, results []any) error
}
