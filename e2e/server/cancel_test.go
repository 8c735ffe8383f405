package server

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestCancelStopsARunWhereverItIs(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+harness.GatedScript+", retries: 3, retry_delay: 0}\n  after: {bash: touch after, depends_on: slow}\n")
	tries := 0
	cancel := func(from *harness.Project, name string) string {
		t.Helper()
		tries++
		p.AwaitTries("slow", tries)
		cancelled := from.Run(0, "cancel", name)
		p.AwaitNoChildren()
		p.ExpectTasks(cancelled.RunID, map[string]string{"slow": "failed 1: marked failed"})
		if cancelled.State != "failed" || p.Has("after") {
			t.Errorf("the run is %s", cancelled.State)
		}
		return cancelled.RunID
	}
	if queued := p.Run(0, "cancel", p.Run(0, "trigger", "d").RunID); queued.State != "failed" {
		t.Errorf("with no server, a queued run is %s", queued.State)
	}
	command := p.Start("run", "d")
	cancel(p, "d")
	command.Expect(1)

	s := p.Serve()
	remote := s.Remote()
	command = p.Start("run", "d")
	cancel(remote, "d")
	command.Expect(1)
	cancel(remote, s.Trigger("d"))
	last := cancel(p, s.Trigger("d"))

	p.Write("go", "")
	remote.Run(0, "retry", last)
	for _, from := range []*harness.Project{p, remote} {
		harness.ExpectAll(t, from.Says(2, "cancel", last), "has already ended (success)")
		harness.ExpectAll(t, from.Says(2, "cancel", "nothing"), `there is no run "nothing"`)
	}
}
