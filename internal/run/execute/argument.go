package execute

import (
	"context"

	"github.com/pintail-data/pintail/internal/project/registry"
)

// Argument renders one of the task's keys by itself. It is nil if the task lacks the key.
func (e *Executor) Argument(ctx context.Context, a Attempt, key string) (any, error) {
	for _, arg := range a.Task.Args {
		if arg.Key == key {
			return registry.Value(arg.Value, e.rendererFor(ctx, a))
		}
	}
	return nil, nil
}
