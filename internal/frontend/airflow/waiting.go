package airflow

import (
	"context"
	"encoding/json"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/operator"
)

// progress is what a try has to remember while it has no process.
type progress struct {
	// Waiting says that the try is only polling, which is safe to do again after a crash.
	Waiting     bool
	Reschedules int
	Deferral    *deferral
	// Slices counts the times that the deferral's trigger has run.
	Slices int
}

// A deferral is a trigger to wait for, and the method to call afterwards.
type deferral struct {
	Classpath  string          `json:"classpath"`
	Kwargs     json.RawMessage `json:"kwargs"`
	NextMethod string          `json:"next_method"`
	NextKwargs json.RawMessage `json:"next_kwargs"`
	Deadline   time.Time       `json:"deadline,omitzero"`
}

// slice is how long the trigger may run before it gives up its slot. A trigger
// restarts each time and may begin with a long sleep, so the 4th, 8th, 16th…
// slices are longer, and each twice the one before.
func (p *progress) slice() time.Duration {
	n := p.Slices + 1
	if n >= 4 && n&(n-1) == 0 {
		return time.Duration(n) * 15 * time.Second
	}
	return time.Duration(min(2*n, 30)) * time.Second
}

// pause counts a slice, and gives the time for which other tasks may have the slot.
func (p *progress) pause() time.Duration {
	p.Slices++
	return time.Duration(min(p.Slices, 10)) * time.Second
}

// begin takes a try up where it left off. As in Airflow, it starts with no XComs
// unless it was deferred.
func (a *attempt) begin(ctx context.Context) error {
	if err := a.loadProgress(ctx); err != nil || a.progress.Deferral != nil {
		return err
	}
	if a.Instance.TryNumber == 1 && a.progress.Reschedules == 0 {
		return nil
	}
	return a.store.ClearXComs(ctx, a.author())
}

func (a *attempt) loadProgress(ctx context.Context) error {
	query := a.ownXCom(store.ProgressKey)
	query.Limit = 1
	found, err := a.store.XComs(ctx, query)
	if err != nil || len(found) == 0 || found[0].TryNumber != a.Instance.TryNumber {
		return err
	}
	return json.Unmarshal([]byte(value{found[0].Value}.text()), &a.progress)
}

func (a *attempt) saveProgress(ctx context.Context) error {
	text, err := json.Marshal(a.progress)
	if err != nil {
		return err
	}
	return a.store.SetXCom(ctx, a.author(), a.ownXCom(store.ProgressKey), store.XCom{Value: string(text)})
}

// wait ends the attempt, to go on with the try later.
func (a *attempt) wait(ctx context.Context, pause time.Duration) error {
	a.progress.Waiting = true
	if err := a.saveProgress(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	if d := a.progress.Deferral; d != nil && !d.Deadline.IsZero() {
		pause = min(pause, time.Until(d.Deadline))
	}
	return operator.Reschedule(max(pause, 0))
}

func (a *attempt) deferTo(ctx context.Context, m *message, reported report) error {
	a.progress.Slices, a.progress.Deferral = 0, &deferral{
		Classpath: m.Classpath, Kwargs: dag.AppendJSON(nil, m.TriggerKwargs.of),
		NextMethod: m.NextMethod, NextKwargs: dag.AppendJSON(nil, m.NextKwargs.of), Deadline: reported.Deadline,
	}
	if reported.Wake.IsZero() {
		return a.wait(ctx, 0)
	}
	return a.wait(ctx, time.Until(reported.Wake))
}
