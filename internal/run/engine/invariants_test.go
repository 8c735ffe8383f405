package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// checkCommit holds that only an edit changes a finished instance, and that none uses too many retries.
func (s *simulation) checkCommit(instances []model.Instance) {
	for _, i := range instances {
		s.note("commit %s=%s try %d", i.Name(), i.State, i.TryNumber)
		s.lock.Lock()
		before := s.recorded[i.Name()]
		s.recorded[i.Name()] = i
		if before.State.Finished() && i.State != before.State && !s.editing {
			s.Errorf("%s went from %s to %q by itself", i.Name(), before.State, i.State)
		}
		s.lock.Unlock()
		if i.RetriesUsed > s.dag.Task(i.TaskID).Retries {
			s.Errorf("%s has used %d retries", i.Name(), i.RetriesUsed)
		}
	}
}

// checkAttempt holds that an attempt is committed before it starts, is the only one
// at its instance, and keeps within every limit. It returns what to call at its end.
func (s *simulation) checkAttempt(ctx context.Context, a execute.Attempt) (ended func()) {
	name := a.Instance.Name()
	s.note("start %s try %d", name, a.Instance.TryNumber)
	s.lock.Lock()
	defer s.lock.Unlock()
	if i := s.recorded[name]; ctx.Err() == nil && s.workers == nil && (i.State != dag.Running || i.TryNumber != a.Instance.TryNumber) {
		s.Errorf("try %d of %s began while try %d was recorded as %q", a.Instance.TryNumber, name, i.TryNumber, i.State)
	}
	if s.active[name] != nil {
		s.Errorf("%s has two attempts at once", name)
	}
	s.active[name] = a.Task
	slots := 0
	for _, task := range s.active {
		if task.Pool != "" {
			slots += task.PoolSlots
		}
	}
	if slots > poolSize || len(s.active) > min(s.parallelism, s.dag.MaxActiveTasks) {
		s.Errorf("%d attempts are running, with %d of the pool's slots", len(s.active), slots)
	}
	end := func() {
		s.note("end %s", name)
		s.lock.Lock()
		defer s.lock.Unlock()
		delete(s.active, name)
	}
	if s.workers == nil {
		return end
	}
	// The attempt of a worker that has died no longer counts, though its goroutine may go on here.
	forget := context.AfterFunc(s.workers.lifetime(), end)
	return func() {
		if forget() {
			end()
		}
	}
}

// checkEnd holds that a run which has ended has nothing under way, and unless it was stopped, no task left.
func (s *simulation) checkEnd() {
	record := s.record()
	s.lock.Lock()
	active := len(s.active)
	s.lock.Unlock()
	if !record.State.Finished() || active > 0 {
		s.Fatalf("the run has returned with %d attempts running: %s", active, s.summary())
	}
	for _, i := range s.instances() {
		// Items never begin if their task was stopped, or ruled out after they were cleared.
		neverBegan := i.State == dag.None && (record.Error != "" || i.MapIndex != model.NotMapped && s.instance(i.TaskID).State != dag.Success)
		if !i.State.Finished() && !neverBegan {
			s.Fatalf("%s is unfinished: %s", i.Name(), s.summary())
		}
	}
}

// checkRules holds that a task has run if and only if its trigger rule allows, that
// items decide their task's state, and that the last tasks decide the run's.
func (s *simulation) checkRules() {
	wantRun := dag.Success
	for _, task := range s.dag.Tasks {
		var upstream []dag.State
		afterBranch := false
		for _, id := range task.Upstream {
			parent := s.instance(id)
			upstream = append(upstream, s.statesToCount(parent)...)
			afterBranch = afterBranch || parent.Branched && !task.IsTeardown && !slices.Contains(parent.Result.([]any), any(task.ID))
		}
		i, allowed := s.instance(task.ID), allows(task.TriggerRule, upstream)
		if ran := !i.Started.IsZero(); ran != allowed && (ran || !afterBranch) && task.MappedGroup == "" {
			s.Fatalf("%s ran: %t, with the rule %s after %q: %s", task.ID, ran, task.TriggerRule, upstream, s.summary())
		} else if ran && task.Expand != nil {
			s.checkItems(task, i)
		}
		isLast := !slices.ContainsFunc(s.dag.Tasks, func(other *model.Task) bool { return !other.IsTeardown && slices.Contains(other.Upstream, task.ID) })
		if isLast && !task.IsTeardown && i.State.Unsuccessful() {
			wantRun = dag.Failed
		}
	}
	if s.record().State != wantRun {
		s.Fatalf("the run should be %s: %s", wantRun, s.summary())
	}
}

// statesToCount gives a task's state, or its items' states if the DAG's trigger rules count those.
func (s *simulation) statesToCount(task *model.Instance) (states []dag.State) {
	for _, i := range s.instances() {
		if s.dag.CountsItems && i.TaskID == task.TaskID && i.MapIndex != model.NotMapped {
			states = append(states, i.State)
		}
	}
	if len(states) == 0 {
		return []dag.State{task.State}
	}
	return states
}

func (s *simulation) checkItems(task *model.Task, whole *model.Instance) {
	want, precedence := dag.Skipped, []dag.State{dag.Skipped, dag.Success, dag.UpstreamFailed, dag.Failed}
	for index := range task.Expand.Value.([]any) {
		switch state := s.instance(fmt.Sprintf("%s[%d]", task.ID, index)).State; {
		case !state.Finished():
			s.Fatalf("%s has an unfinished item: %s", task.ID, s.summary())
		case slices.Index(precedence, state) > slices.Index(precedence, want):
			want = state
		}
	}
	if whole.State != want {
		s.Fatalf("%s should be %s: %s", task.ID, want, s.summary())
	}
}

// allows restates the manual's trigger rules, for upstream tasks that have all finished.
func allows(rule dag.TriggerRule, upstream []dag.State) bool {
	count := map[dag.State]int{}
	for _, state := range upstream {
		count[state]++
	}
	all, succeeded, skipped, failed := len(upstream), count[dag.Success], count[dag.Skipped], count[dag.Failed]+count[dag.UpstreamFailed]
	return all == 0 || map[dag.TriggerRule]bool{
		dag.AllSuccess: succeeded == all, dag.AllFailed: failed == all, dag.AllSkipped: skipped == all,
		dag.AllDone: true, dag.Always: true, dag.AllDoneMinOneSuccess: skipped == 0 && succeeded > 0,
		dag.OneSuccess: succeeded > 0, dag.OneFailed: failed > 0, dag.OneDone: succeeded+count[dag.Failed] > 0,
		dag.NoneFailed: failed == 0, dag.NoneFailedMinOneSuccess: failed == 0 && succeeded > 0, dag.NoneSkipped: skipped == 0,
	}[rule]
}

// checkNoSlotIsLost holds that the whole pool, and exactly the engine's parallelism, are free afterwards.
func (s *simulation) checkNoSlotIsLost() {
	s.sleep(3 * time.Second) // The goroutines of a dead worker may still be running.
	s.watch(nil)
	s.Default = hang()
	remote := s.workers
	s.workers = nil
	defer func() { s.workers = remote }()
	s.serve(newDAG("probe", pooled(newTask("p"), poolSize), newTask("q"), newTask("r"), newTask("s"), newTask("t")))
	s.wantRunning(strings.Join([]string{"p", "q", "r", "s"}[:s.parallelism], " "))
}
