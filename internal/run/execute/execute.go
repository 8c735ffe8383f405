// Package execute turns one attempt at a task into an outcome and a log.
package execute

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/govalue"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/run/reuse"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// An Executor runs attempts, any number at once.
type Executor struct {
	Home string
	// Shared holds logs and scratch tables.
	Shared      shared.Path
	Catalog     *registry.Registry
	Connections *connection.Resolver
	Files       *storage.Client
	Databases   *db.Manager
	Processes   *process.Supervisor
	Masker      *secret.Masker
	// CloudQueryURL is the setting cloudquery_download_url.
	CloudQueryURL string

	Runs operator.Runs

	renderer render.Renderer
	reuse    reuse.Cache
}

// An Attempt is one try at a task, or at one of its items.
type Attempt struct {
	DAG      *model.DAG
	Run      *model.Run
	Task     *model.Task
	Instance model.Instance
	Others   Others
	// Notify, if set, hears what the task is waiting for.
	Notify func(message string)
	// AfterRender, if set, may change what each template renders to.
	AfterRender func([]dag.Piece)

	// screen is the Screen of the attempt's templates.
	screen func(any) any
}

type attemptKey struct{}

func withAttempt(ctx context.Context, a Attempt) context.Context {
	return context.WithValue(ctx, attemptKey{}, a)
}

// AttemptOf gives the attempt that an operator's context belongs to.
func AttemptOf(ctx context.Context) (Attempt, bool) {
	a, found := ctx.Value(attemptKey{}).(Attempt)
	return a, found
}

// Others is what a task may learn of other tasks, by the names that it writes.
type Others interface {
	Result(from *model.Task, name string) (any, error)
	LastResult(ctx context.Context, from *model.Task, name string) (result any, found bool, err error)
	// Branch gives the ids of the children that a branch named.
	Branch(from *model.Task, names []string) ([]string, error)
}

// An Outcome is how an attempt ended: in Success, Skipped, Failed or UpForReschedule.
type Outcome struct {
	State    dag.State
	Result   any
	Branched bool
	Skips    []string
	Error    *model.Problem
	// Final says that another try would not help.
	Final bool
	// CausedCrash says that the attempt ended the process that it had to itself.
	CausedCrash bool `json:",omitempty"`
	// After is the wait before a rescheduled task's next look.
	After time.Duration
	// Outlets are the assets that a successful task has changed.
	Outlets []string
	// Events are changes that it has described itself.
	Events []Event `json:",omitempty"`
}

// An Event says that an asset has changed. Extra is a JSON object.
type Event struct{ URI, Extra string }

// Changes is a result that comes with events, and with tasks to skip, however far downstream.
type Changes struct {
	Result any
	Events []Event
	Skips  []string
}

// stopTimeout is how long a task has to stop, once it has been asked to.
const stopTimeout = 5 * time.Second

// Run makes the attempt, and calls report once with its outcome. If the task
// ignores being stopped, that is before Run returns. Nothing that the task does
// can make Run panic.
func (e *Executor) Run(ctx context.Context, a Attempt, report func(Outcome)) {
	defer e.ScopeSecrets(&a)()
	log := e.openLog(ctx, a)
	if selection := a.Run.Options.Selection; selection != nil && selection.Added[a.Task.ID] != "" {
		log.line(selection.Added[a.Task.ID])
	}
	if a.Task.Timeout > 0 && !e.keepsTime(a.Task) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, a.Task.Timeout, fmt.Errorf("timed out after %s (execution_timeout)", a.Task.Timeout))
		defer cancel()
	}
	var once sync.Once
	end := func(outcome Outcome, err error) { once.Do(func() { report(e.conclude(a, log, outcome, err)) }) }
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(stopTimeout, func() {
			end(Outcome{}, fmt.Errorf("%w; it did not stop within %s, and was left behind", context.Cause(ctx), stopTimeout))
		})
	})()

	outcome, err := Outcome{}, errors.New("the task ended its goroutine without returning")
	defer func() {
		if cause := recover(); cause != nil {
			_, _ = log.Write(stackOfPanic())
			err = fmt.Errorf("panic: %v", cause)
		} else if err != nil && ctx.Err() != nil && !errors.Is(err, operator.ErrSkip) {
			err = context.Cause(ctx)
		}
		end(outcome, err)
	}()
	outcome, err = e.attemptWithLock(ctx, a, log)
}

// Await makes the attempt and gives its outcome, without waiting for a task that ignores being stopped.
func (e *Executor) Await(ctx context.Context, a Attempt) Outcome {
	outcomes := make(chan Outcome, 1)
	go e.Run(ctx, a, func(outcome Outcome) { outcomes <- outcome })
	return <-outcomes
}

func (e *Executor) conclude(a Attempt, log *attemptLog, outcome Outcome, err error) Outcome {
	if errors.Is(err, operator.ErrSkip) {
		outcome, err = Outcome{State: dag.Skipped}, nil
	} else if again, ok := errors.AsType[operator.RescheduleError](err); ok {
		outcome, err = Outcome{State: dag.UpForReschedule, After: again.After}, nil
	}
	if err != nil {
		outcome = e.Failure(a, err)
		log.line(model.FailureMark + outcome.Error.Error())
	}
	logErr := log.Close()
	if errors.Is(logErr, syscall.ENOSPC) || errors.Is(logErr, syscall.EDQUOT) {
		// The task's work stands, and failing it would have that done twice.
		if a.Notify != nil {
			a.Notify(logErr.Error())
		}
	} else if logErr != nil && err == nil {
		return e.Failure(a, logErr)
	}
	return outcome
}

func (e *Executor) attempt(ctx context.Context, a Attempt, log *attemptLog) (outcome Outcome, err error) {
	rendered := watchDefinition(&a)
	op, err := e.buildOnRecord(ctx, a, log)
	if err != nil {
		return outcome, err
	}
	task := e.Describe(a)
	task.Log, task.ErrorLog = log, errorLog{log}
	task.Notify = func(message string) {
		log.line(message)
		if a.Notify != nil {
			a.Notify(e.MaskerOf(a).Mask(message))
		}
	}
	ctx, end := taskenv.Begin(withAttempt(ctx, a), task)
	defer func() { err = errors.Join(err, end()) }()
	if err := e.confine(ctx, op, task); err != nil {
		return outcome, err
	}
	declared := effects.Of(op, task)
	result, err := e.runOrReuse(ctx, op, task, declared, rendered)
	if err != nil {
		return outcome, e.Place(a, op, err)
	}
	changes, changed := result.(Changes)
	if changed {
		result = changes.Result
	}
	if _, isBranch := result.(operator.Follow); !isBranch {
		if result, err = govalue.Encode(ctx, task, result); err != nil {
			return outcome, fmt.Errorf("the result: %w", err)
		}
		result = e.attachSecrets(a, result)
	}
	outcome, err = success(a, result)
	outcome.Events, outcome.Skips = changes.Events, changes.Skips
	if model.IsReused(result) {
		return outcome, err
	}
	for _, uri := range declared.Assets(result) {
		outcome.Outlets = append(outcome.Outlets, e.Masker.Mask(uri))
	}
	return outcome, err
}

func success(a Attempt, result any) (Outcome, error) {
	if names, isBranch := result.(operator.Follow); isBranch {
		ids, err := a.Others.Branch(a.Task, names)
		list := make([]any, len(ids))
		for i, id := range ids {
			list[i] = id
		}
		return Outcome{State: dag.Success, Result: list, Branched: true}, err
	}
	if size := len(dag.AppendJSON(nil, result)); size > model.MaxResultBytes {
		return Outcome{}, fmt.Errorf("the result is %d bytes, and the limit is 1 MiB; write it to a table or a file instead", size)
	}
	return Outcome{State: dag.Success, Result: result}, nil
}
