package operator

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
)

type taskKey struct{}

// Begin returns the context for an attempt at task, and a function that ends
// the attempt by closing what it has kept.
func Begin(ctx context.Context, task *Task) (context.Context, func() error) {
	task.resources = &resources{}
	return context.WithValue(ctx, taskKey{}, task), task.resources.close
}

// TaskOf returns the task that ctx belongs to, or nil outside any.
func TaskOf(ctx context.Context) *Task {
	task, _ := ctx.Value(taskKey{}).(*Task)
	return task
}

// Keep opens a resource the first time that its key is asked for, and closes
// it when the attempt ends.
func (t *Task) Keep(key any, open func() (io.Closer, error)) (io.Closer, error) {
	k := t.resources
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := slices.Index(k.keys, key); i >= 0 {
		return k.closers[i], nil
	}
	resource, err := open()
	if err == nil {
		k.keys, k.closers = append(k.keys, key), append(k.closers, resource)
	}
	return resource, err
}

type resources struct {
	mu      sync.Mutex
	keys    []any
	closers []io.Closer
}

func (k *resources) close() (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, resource := range slices.Backward(k.closers) {
		err = errors.Join(err, resource.Close())
	}
	k.keys, k.closers = nil, nil
	return err
}
