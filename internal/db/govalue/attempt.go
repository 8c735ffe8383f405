package govalue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// An attempt is what one try at a task has done with databases.
type attempt struct {
	task *operator.Task

	mu    sync.Mutex
	hooks map[string]*Hook
	// unclaimed are the temporary tables that are not in the task's result.
	unclaimed []dag.Table
	isOver    bool
}

func attemptOf(task *operator.Task) *attempt {
	type key struct{}
	kept, _ := taskenv.Of(task).Resource(key{}, func() (io.Closer, error) { return &attempt{task: task}, nil }) // It cannot fail.
	return kept.(*attempt)
}

// spare leaves the temporary tables in a result for the run to drop.
func (a *attempt) spare(result any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.unclaimed) > 0 {
		tables := model.Leaves[dag.Table](result)
		a.unclaimed = slices.DeleteFunc(a.unclaimed, func(table dag.Table) bool { return slices.Contains(tables, table) })
	}
}

// Close ends the sessions, and drops the temporary tables that no other task can know of.
func (a *attempt) Close() (err error) {
	a.mu.Lock()
	a.isOver = true
	hooks, unclaimed := a.hooks, a.unclaimed
	a.mu.Unlock()
	for _, hook := range hooks {
		err = errors.Join(err, hook.close())
	}
	if len(unclaimed) > 0 {
		const patience = 5 * time.Second
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := taskenv.Of(a.task).Databases.Release(ctx, "", unclaimed); err != nil {
			fmt.Fprintf(a.task.Log, "The task's temporary tables were not dropped: %v\n", err)
		}
	}
	return err
}
