package godag

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/govalue"
	"github.com/pintail-data/pintail/operator"
)

// A Function is a user's function with its types erased. It calls decode with
// a pointer for each of its inputs.
type Function func(ctx context.Context, decode func(targets ...any) error) (any, error)

type functionKey struct{ dagID, taskID string }

// Call is the operator of a task that is a Go function.
type Call struct {
	Name   string      `key:"go" doc:"The task whose function to call."`
	Inputs *dag.Object `key:"inputs" doc:"The function's arguments, by position."`

	functions map[functionKey]Function
}

// TakesTypedItems has a function that maps over a table get each row with its types.
func (*Call) TakesTypedItems() {}

// Run calls the function.
func (c *Call) Run(ctx context.Context, task *operator.Task) (any, error) {
	function := c.functions[functionKey{task.DagID, c.Name}]
	if function == nil {
		return nil, operator.NoRetry(fmt.Errorf("this program has no Go task %s in the DAG %s", c.Name, task.DagID))
	}
	return function(ctx, func(targets ...any) error {
		if len(targets) != c.Inputs.Len() {
			return operator.NoRetry(fmt.Errorf("the function takes %d inputs, but the run was started when it took %d", len(targets), c.Inputs.Len()))
		}
		for i, position := range c.Inputs.Keys() {
			value, _ := c.Inputs.Get(position)
			if err := govalue.Decode(ctx, task, value, targets[i]); err != nil {
				return fmt.Errorf("input %s: %w", position, err)
			}
		}
		return nil
	})
}
