package plan_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
)

func TestTriggerRulesMatchAirflow(t *testing.T) {
	file, err := os.Open("testdata/trigger_rules.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	answers := map[dag.State]string{dag.Queued: "run", dag.None: "wait", dag.Skipped: "skipped", dag.UpstreamFailed: "upstream_failed"}
	cases := 0
	for decoder := json.NewDecoder(file); decoder.More(); cases++ {
		var c struct {
			ID, Expected string
			Rule         dag.TriggerRule `json:"trigger_rule"`
			Upstream     []dag.State
		}
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		tally := plan.Tally{Total: len(c.Upstream)}
		for _, state := range c.Upstream {
			tally.Add(state)
		}
		if got := answers[plan.Decide(c.Rule, tally)]; got != c.Expected {
			t.Errorf("%s: %s below %v gives %s, want %s", c.ID, c.Rule, c.Upstream, got, c.Expected)
		}
	}
	if cases != 793 {
		t.Errorf("read %d cases, want 793", cases)
	}
}

func TestNoRuleWaitsOnFinishedTasks(t *testing.T) {
	final := []dag.State{dag.Success, dag.Failed, dag.Skipped, dag.UpstreamFailed}
	rapid.Check(t, func(t *rapid.T) {
		rule := rapid.SampledFrom(dag.TriggerRules()).Draw(t, "rule")
		states := rapid.SliceOf(rapid.SampledFrom(final)).Draw(t, "upstream")
		tally := plan.Tally{Total: len(states)}
		for _, state := range states {
			tally.Add(state)
		}
		if plan.Decide(rule, tally) == dag.None {
			t.Fatal("the task would wait for ever")
		}
	})
}

func TestRetryDelay(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		task model.Task
		nth  int
		want time.Duration
	}{
		{model.Task{RetryDelay: 5 * s}, 4, 5 * s},
		{model.Task{RetryDelay: 5 * s, MaxRetryDelay: s}, 1, s},
		{model.Task{RetryDelay: s, ExponentialBackoff: true}, 1, s},
		{model.Task{RetryDelay: s, ExponentialBackoff: true}, 4, 8 * s},
		{model.Task{RetryDelay: s, ExponentialBackoff: true, MaxRetryDelay: 5 * s}, 4, 5 * s},
		{model.Task{RetryDelay: s, ExponentialBackoff: true}, 500, 24 * time.Hour},
		{model.Task{RetryDelay: s, ExponentialBackoff: true, MaxRetryDelay: math.MaxInt64}, 500, math.MaxInt64},
		{model.Task{ExponentialBackoff: true}, math.MaxInt, 0},
	} {
		if got := plan.RetryDelay(&c.task, c.nth); got != c.want {
			t.Errorf("retry %d of %+v waits %s, want %s", c.nth, c.task, got, c.want)
		}
	}
}

func TestBranchSparesAJoinBeyondTheFollowedTask(t *testing.T) {
	graph := plan.NewGraph(&model.DAG{Tasks: []*model.Task{
		{ID: "pick"},
		{ID: "extra", Upstream: []string{"pick"}},
		{ID: "other", Upstream: []string{"pick"}},
		{ID: "join", Upstream: []string{"pick", "extra"}},
	}})
	if got := graph.SkippedByBranch("pick", []string{"extra"}); !slices.Equal(got, []string{"other"}) {
		t.Errorf("passed over %v, want only other", got)
	}
}

func TestBranchSkipsExactlyTheChildrenThatItCannotReach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, want := &model.DAG{Tasks: []*model.Task{{ID: "0"}}}, []string{}
		var followed []string
		reached := map[string]bool{}
		for i := 1; i < 9; i++ {
			task := &model.Task{ID: strconv.Itoa(i)}
			for _, parent := range rapid.SliceOfDistinct(rapid.SampledFrom(d.Tasks), rapid.ID).Draw(t, "upstream") {
				task.Upstream = append(task.Upstream, parent.ID)
				reached[task.ID] = reached[task.ID] || reached[parent.ID]
			}
			if isChild := slices.Contains(task.Upstream, "0"); isChild && rapid.Bool().Draw(t, "follow") {
				followed, reached[task.ID] = append(followed, task.ID), true
			} else if isChild && !reached[task.ID] {
				want = append(want, task.ID)
			}
			d.Tasks = append(d.Tasks, task)
		}
		if got := plan.NewGraph(d).SkippedByBranch("0", followed); !slices.Equal(got, want) {
			t.Fatalf("passed over %v, want %v", got, want)
		}
	})
}
