package execute

import (
	"context"
	"fmt"
)

// Note adds a line to the log of an attempt that is not running here.
func (e *Executor) Note(ctx context.Context, a Attempt, line string) {
	log := e.openLog(ctx, a)
	log.line(line)
	_ = log.Close() // The attempt meets the same fault.
}

// Crashed gives the outcome of an attempt whose process ended without one, and
// logs what that process printed.
func (e *Executor) Crashed(ctx context.Context, a Attempt, output []byte, cause error) Outcome {
	log := e.openLog(ctx, a)
	_, _ = log.Write(output) // conclude closes the log.
	if ctx.Err() != nil {
		return e.conclude(a, log, Outcome{}, context.Cause(ctx))
	}
	outcome := e.conclude(a, log, Outcome{}, fmt.Errorf("the task crashed its process: %w", cause))
	outcome.CausedCrash = true
	return outcome
}
