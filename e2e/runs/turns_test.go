package runs

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestRunsTakeTurnsAtAPool(t *testing.T) {
	t.Parallel()
	// A run lines up for the pool in the commit that starts its other task.
	waiter := func(name, keys string) string {
		return "tasks:\n  arrive: {bash: touch " + name + ".waits}\n  work: {bash: echo " + name + " >> order, pool: one, " + keys + "}\n"
	}
	p := harness.NewProject(t, "pintail.yaml", "pools: {one: 1}",
		"dags/hog.yaml", "tasks:\n  work: {bash: 'echo hog >> order; until [ -e go ]; do sleep 0.01; done', expand: [1, 2, 3], pool: one}",
		"dags/early.yaml", waiter("early", "expand: [1, 2]"), "dags/late.yaml", waiter("late", ""),
		"dags/urgent.yaml", waiter("urgent", "priority_weight: 9"), "dags/quitter.yaml", waiter("quitter", "priority_weight: 10"))
	s := p.Serve()
	runs := map[string]string{"hog": s.Trigger("hog")}
	p.AwaitFile("order")
	for _, name := range []string{"early", "late", "urgent", "quitter"} {
		runs[name] = s.Trigger(name)
		p.AwaitFile(name + ".waits")
	}
	s.Call(http.StatusOK, "PATCH", harness.RunPath("quitter", runs["quitter"]), `{"state": "failed"}`)
	delete(runs, "quitter")
	p.Write("go", "")
	for name, run := range runs {
		s.AwaitRun(name, run, "success")
	}
	if got, want := strings.Join(strings.Fields(p.Read("order")), " "), "hog urgent hog early late hog early"; got != want {
		t.Errorf("the pool went to %s, want %s", got, want)
	}
}

func TestAMarkedTaskKeepsItsSlotUntilItHasStopped(t *testing.T) {
	t.Parallel()
	harness.Need(t, "flock")
	p := harness.NewProject(t, "pintail.yaml", "pools: {one: 1}",
		"dags/stubborn.yaml", `tasks: {work: {bash: "trap '' TERM; exec 9> lock; flock 9; touch held; sleep 600", pool: one}}`,
		"dags/next.yaml", "tasks:\n  arrive: {bash: touch waits}\n  work: {bash: flock -n lock true, pool: one}")
	s := p.Serve()
	stubborn := s.Trigger("stubborn")
	p.AwaitFile("held")
	next := s.Trigger("next")
	p.AwaitFile("waits")
	s.Call(http.StatusOK, "PATCH", harness.RunPath("stubborn", stubborn)+"/taskInstances/work", `{"new_state": "success"}`)
	s.Finish("next", next, "success")
	s.Finish("stubborn", stubborn, "success")
}
