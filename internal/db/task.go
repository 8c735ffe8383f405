package db

import "context"

// A Task tells the connections of one try from those of others.
type Task struct {
	_ byte // Pointers to empty values may be equal.
}

type taskKey struct{}

// AsTask marks the connections that are made under ctx as one task's.
func AsTask(ctx context.Context) context.Context { return context.WithValue(ctx, taskKey{}, &Task{}) }

// TaskOf returns the task that ctx belongs to, or nil.
func TaskOf(ctx context.Context) *Task {
	task, _ := ctx.Value(taskKey{}).(*Task)
	return task
}
