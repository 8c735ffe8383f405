// Package taskenv holds what Pintail's own operators need beyond the public
// operator.Task: databases, child processes and per-attempt resources.
package taskenv

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/operator"
)

// An Env is the value of operator.Task's field Env. Each task has its own.
type Env struct {
	Databases *db.Manager
	Processes *process.Supervisor
	// CloudQueryURL is the setting cloudquery_download_url, if there is one.
	CloudQueryURL string

	mu      sync.Mutex
	keys    []any
	closers []io.Closer
}

// Of returns the task's environment, which is empty if Pintail did not make the task.
func Of(task *operator.Task) *Env {
	if env, ok := task.Env.(*Env); ok {
		return env
	}
	return &Env{}
}

type taskKey struct{}

// Begin returns the context for an attempt at task, and a function that ends
// the attempt by closing its resources.
func Begin(ctx context.Context, task *operator.Task) (context.Context, func() error) {
	return context.WithValue(ctx, taskKey{}, task), Of(task).close
}

// TaskOf returns the task that ctx belongs to, or nil outside any.
func TaskOf(ctx context.Context) *operator.Task {
	task, _ := ctx.Value(taskKey{}).(*operator.Task)
	return task
}

// Resource opens a resource the first time that its key is asked for, and
// closes it when the attempt ends.
func (e *Env) Resource(key any, open func() (io.Closer, error)) (io.Closer, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.Index(e.keys, key); i >= 0 {
		return e.closers[i], nil
	}
	resource, err := open()
	if err == nil {
		e.keys, e.closers = append(e.keys, key), append(e.closers, resource)
	}
	return resource, err
}

func (e *Env) close() (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, resource := range slices.Backward(e.closers) {
		err = errors.Join(err, resource.Close())
	}
	e.keys, e.closers = nil, nil
	return err
}
