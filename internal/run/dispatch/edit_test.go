package dispatch_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/dispatch"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
)

func TestALateReportOfAClearedTaskIsIgnored(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("first"), task("second", "first"))
		f.tasks.On("first", enginetest.IgnoreStop(enginetest.After(time.Minute, enginetest.Succeed("stale"))), enginetest.Succeed("fresh"))
		f.serve(noSchedule{})
		run := f.trigger("d", "a")
		_, err := f.Edit(f.Context(), run, dispatch.Edit{})
		f.must(err)
		pass(2 * time.Minute)
		f.wantStarted("a/first a/first a/second")
		if first, err := f.Store.Instance(f.Context(), run.Key, "first"); err != nil || first.Result != "fresh" {
			f.Errorf("got %+v, %v", first, err)
		}
	})
}

func TestMarkingARunStopsItAndMakesRoom(t *testing.T) {
	for _, state := range []dag.State{dag.Success, dag.Failed} {
		t.Run(string(state), func(t *testing.T) {
			inBubble(t, func(f *fixture) {
				f.define("d", 1, task("t"))
				f.tasks.On("t", enginetest.Hang(), succeed)
				f.serve(noSchedule{})
				f.trigger("d", "a", "b", "c")
				f.must(f.SetRunState(f.Context(), f.run("d", "b"), state))
				f.must(f.SetRunState(f.Context(), f.run("d", "a"), state))
				pass(time.Second)
				f.wantRuns("d", "a="+string(state)+" b="+string(state)+" c=success")
				f.wantStarted("a/t c/t")
			})
		})
	}
}

func TestARunOfAnotherProcessCanBeFailedButNotPassed(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		f.tasks.Default = enginetest.Hang()
		f.serve(noSchedule{})
		run := f.trigger("d", "a")
		f.restart()
		if err := f.SetRunState(f.Context(), run, dag.Success); !errors.Is(err, model.ErrConflict) {
			f.Errorf("got %v, want a conflict", err)
		}
		f.must(f.SetRunState(f.Context(), run, dag.Failed))
		f.wantRuns("d", "a=failed")
	})
}

func TestARetryIsTheSameInTheForegroundAndOnTheServer(t *testing.T) {
	for name, retry := range map[string]func(*fixture, *model.Run) error{
		"foreground": func(f *fixture, run *model.Run) error {
			prepared, err := f.PrepareRetry(f.Context(), run, true)
			if err == nil {
				_, err = prepared.Drive(f.Context(), unwatched{})
			}
			return err
		},
		"server": func(f *fixture, run *model.Run) error {
			_, err := f.Edit(f.Context(), run, dispatch.Edit{Change: engine.Retry(), Latest: true})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(f *fixture) {
				f.define("d", 1, task("first"), task("second", "first"))
				f.tasks.On("second", enginetest.Fail("no"), succeed)
				f.serve(noSchedule{})
				f.trigger("d", "a")
				latest := f.define("d", 1, task("first"), task("second", "first"), task("added", "second"))
				latest.Params = []model.Param{{Name: "new", Schema: new(dag.Object).Set("default", "value")}}
				f.must(retry(f, f.run("d", "a")))
				pass(time.Second)
				f.wantStarted("a/first a/second a/second a/added")
				f.wantRuns("d", "a=success")
				if value, _ := f.tasks.Attempts()[3].Run.Params.Get("new"); value != "value" {
					f.Errorf("the new param is %v", value)
				}
			})
		})
	}
}

type refusingLeader struct {
	dispatch.Leader
	err error
}

func (l refusingLeader) Edit(context.Context, *model.Run, dispatch.Edit) ([]engine.Step, error) {
	return nil, l.err
}

func (l refusingLeader) SetRunState(context.Context, *model.Run, dag.State) error { return l.err }

func TestAFollowerLeavesChangesToItsLeader(t *testing.T) {
	inBubble(t, func(f *fixture) {
		f.define("d", 1, task("t"))
		run, leader := f.trigger("d", "a"), refusingLeader{err: errors.New("from the leader")}
		f.Follow(leader)
		for _, state := range []dag.State{dag.Queued, dag.Failed} {
			if err := f.SetRunState(f.Context(), run, state); !errors.Is(err, leader.err) {
				f.Errorf("marking it %s gave %v", state, err)
			}
		}
		f.wantRuns("d", "a=queued")
		f.Follow(nil)
		f.must(f.SetRunState(f.Context(), run, dag.Failed))
		f.wantRuns("d", "a=failed")
	})
}
