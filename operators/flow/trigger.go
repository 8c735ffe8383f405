package flow

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/operator"
)

var errNoPause = errors.New("poke_interval must be above zero")

// Trigger starts a run of another DAG.
type Trigger struct {
	DagID        string        `key:"trigger" doc:"The id of the DAG to run."`
	Params       *dag.Object   `key:"params" doc:"The run's params."`
	Wait         bool          `key:"wait_for_completion" doc:"Wait for the run to end, and fail if it fails."`
	PokeInterval time.Duration `key:"poke_interval" default:"60s" doc:"The longest time between looks at the run."`
}

// Validate refuses a wait that would never pause.
func (t *Trigger) Validate() error {
	if t.PokeInterval <= 0 {
		return errNoPause
	}
	return nil
}

// Repeatable is true, since a repeat finds the run that it has made.
func (*Trigger) Repeatable() bool { return true }

// Effects gives the DAG.
func (t *Trigger) Effects(*operator.Task) operator.Effects {
	return operator.Effects{Triggers: t.DagID}
}

// Run returns the run's id.
func (t *Trigger) Run(ctx context.Context, task *operator.Task) (any, error) {
	// Looks grow further apart, so that a short run is not waited for long.
	const shortestPause = 100 * time.Millisecond
	waited := time.Since(task.Started)
	pause := min(max(waited/4, shortestPause), t.PokeInterval)

	origin := fmt.Appendf(nil, "%s %s %d", task.RunKey, task.TaskID, task.MapIndex)
	if task.Generation > 0 {
		origin = fmt.Appendf(origin, " %d", task.Generation)
	}
	digest := sha256.Sum256(origin)
	runID := fmt.Sprintf("triggered__%x", digest[:10])
	if err := task.Runs.Trigger(ctx, t.DagID, runID, t.Params); err != nil {
		return nil, err
	}
	if firstLook := waited < pause; firstLook || !t.Wait {
		fmt.Fprintf(task.Log, "Triggered run %s of %s\n", runID, t.DagID)
	}
	if !t.Wait {
		return runID, nil
	}
	switch state, err := task.Runs.State(ctx, t.DagID, runID); {
	case err != nil:
		return nil, err
	case state == dag.Success:
		return runID, nil
	case state == dag.Failed:
		return nil, fmt.Errorf("run %s of %s failed", runID, t.DagID)
	}
	return nil, operator.Reschedule(pause)
}
