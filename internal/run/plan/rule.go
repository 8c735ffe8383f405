// Package plan makes the engine's decisions. It is pure: it reads no clock,
// touches no store and starts nothing.
package plan

import "github.com/pintail-data/pintail/dag"

// A Tally counts some tasks by their final states.
type Tally struct {
	Total                                    int
	Success, Failed, Skipped, UpstreamFailed int
}

// Add counts one of the tasks as having reached state.
func (t *Tally) Add(state dag.State) {
	switch state {
	case dag.Success:
		t.Success++
	case dag.Failed:
		t.Failed++
	case dag.Skipped:
		t.Skipped++
	case dag.UpstreamFailed:
		t.UpstreamFailed++
	}
}

// TallyOf counts one finished task.
func TallyOf(state dag.State) Tally {
	t := Tally{Total: 1}
	t.Add(state)
	return t
}

// Include counts one of the tasks by its own tally, in which it may count as several items.
func (t *Tally) Include(one Tally) {
	t.Total += one.Total - 1
	t.Success, t.Failed = t.Success+one.Success, t.Failed+one.Failed
	t.Skipped, t.UpstreamFailed = t.Skipped+one.Skipped, t.UpstreamFailed+one.UpstreamFailed
}

// Done reports whether all the tasks have finished.
func (t Tally) Done() bool { return t.Success+t.Skipped+t.unsuccessful() == t.Total }

func (t Tally) unsuccessful() int { return t.Failed + t.UpstreamFailed }

// Combined is the state of a task whose items have all finished, and are counted in t.
func (t Tally) Combined() dag.State {
	switch {
	case t.Failed > 0:
		return dag.Failed
	case t.UpstreamFailed > 0:
		return dag.UpstreamFailed
	case t.Success == 0:
		return dag.Skipped
	}
	return dag.Success
}

// Decide applies a trigger rule to a task's upstream tasks. It gives Queued if
// the task may run, Skipped or UpstreamFailed if it never will, and None if it
// is too early to say.
func Decide(rule dag.TriggerRule, upstream Tally) dag.State {
	if upstream.Total == 0 {
		return dag.Queued
	}
	early, final := verdicts(rule, upstream)
	if early == dag.None && upstream.Done() {
		return final
	}
	return early
}

// verdicts gives what the rule says already, and what it says otherwise once
// every upstream task has finished.
func verdicts(rule dag.TriggerRule, t Tally) (early, final dag.State) {
	failed, skipped, succeeded := t.unsuccessful() > 0, t.Skipped > 0, t.Success > 0
	allSkipped := t.Skipped == t.Total
	switch rule {
	case dag.AllSuccess:
		return ifElse(failed, dag.UpstreamFailed, when(skipped, dag.Skipped)), dag.Queued
	case dag.AllFailed:
		return when(succeeded || skipped, dag.Skipped), dag.Queued
	case dag.AllSkipped:
		return when(succeeded || failed, dag.Skipped), dag.Queued
	case dag.AllDoneMinOneSuccess:
		return when(skipped, dag.Skipped), ifElse(succeeded, dag.Queued, dag.UpstreamFailed)
	case dag.OneSuccess:
		return when(succeeded, dag.Queued), ifElse(allSkipped, dag.Skipped, dag.UpstreamFailed)
	case dag.OneFailed:
		return when(failed, dag.Queued), dag.Skipped
	case dag.OneDone:
		return when(succeeded || t.Failed > 0, dag.Queued), dag.Skipped
	case dag.NoneFailed:
		return when(failed, dag.UpstreamFailed), dag.Queued
	case dag.NoneFailedMinOneSuccess:
		return when(failed, dag.UpstreamFailed), ifElse(allSkipped, dag.Skipped, dag.Queued)
	case dag.NoneSkipped:
		return when(skipped, dag.Skipped), dag.Queued
	case dag.Always:
		return dag.Queued, dag.Queued
	default: // all_done, and all_done_setup_success as far as it is the same
		return dag.None, dag.Queued
	}
}

func when(condition bool, state dag.State) dag.State { return ifElse(condition, state, dag.None) }

func ifElse(condition bool, yes, no dag.State) dag.State {
	if condition {
		return yes
	}
	return no
}
