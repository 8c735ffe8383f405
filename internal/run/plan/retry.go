package plan

import (
	"cmp"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// longestBackoff bounds back-off where max_retry_delay does not, as in Airflow.
const longestBackoff = 24 * time.Hour

// RetryDelay is the wait before a task's nth retry, counting from 1.
func RetryDelay(task *model.Task, nth int) time.Duration {
	delay := task.RetryDelay
	if task.ExponentialBackoff {
		limit := cmp.Or(task.MaxRetryDelay, max(longestBackoff, delay))
		for ; nth > 1 && delay > 0 && delay < limit; nth-- {
			delay += min(delay, limit-delay)
		}
	}
	if task.MaxRetryDelay > 0 {
		return min(delay, task.MaxRetryDelay)
	}
	return delay
}

// Completed reports whether an instance did its work, even if it has been marked otherwise since.
func Completed(instance *model.Instance) bool {
	return instance.State == dag.Success || instance.Result != nil
}
