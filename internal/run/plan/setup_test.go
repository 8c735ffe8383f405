package plan_test

import (
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/run/plan"
)

func TestSetupsDecideForWorkAndTeardowns(t *testing.T) {
	type tally = plan.Tally
	succeeded, failed, skipped := plan.TallyOf(dag.Success), plan.TallyOf(dag.Failed), plan.TallyOf(dag.Skipped)
	for name, c := range map[string]struct {
		rule   dag.TriggerRule
		inputs plan.Inputs
		want   dag.State
	}{
		"work waits for its setup":        {dag.OneSuccess, plan.Inputs{Upstream: succeeded, Setups: tally{Total: 1}}, dag.None},
		"work fails with its setup":       {dag.AllDone, plan.Inputs{Upstream: failed, Setups: failed}, dag.UpstreamFailed},
		"work is skipped with its setup":  {dag.NoneFailed, plan.Inputs{Upstream: skipped, Setups: skipped}, dag.Skipped},
		"a teardown follows failed work":  {dag.AllDoneSetupSuccess, plan.Inputs{Upstream: tally{Total: 2, Success: 1, Failed: 1}, DirectSetups: succeeded}, dag.Queued},
		"a teardown waits for its work":   {dag.AllDoneSetupSuccess, plan.Inputs{Upstream: tally{Total: 2, Success: 1}, DirectSetups: succeeded}, dag.None},
		"nothing was set up":              {dag.AllDoneSetupSuccess, plan.Inputs{Upstream: failed, DirectSetups: failed}, dag.UpstreamFailed},
		"every setup was skipped":         {dag.AllDoneSetupSuccess, plan.Inputs{Upstream: skipped, DirectSetups: skipped}, dag.Skipped},
		"a teardown with no setup at all": {dag.AllDoneSetupSuccess, plan.Inputs{Upstream: failed}, dag.Queued},
	} {
		if got := c.inputs.Decide(c.rule); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
