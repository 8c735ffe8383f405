package e2e

import (
	"testing"
)

func TestCancelStopsARunWhereverItIs(t *testing.T) {
	t.Parallel()
	p := newProject(t, "dags/d.yaml", "tasks:\n  slow: {bash: "+gatedScript+", retries: 3, retry_delay: 0}\n  after: {bash: touch after, depends_on: slow}\n")
	tries := 0
	cancel := func(from *project, name string) string {
		t.Helper()
		tries++
		p.awaitTries("slow", tries)
		cancelled := from.run(0, "cancel", name)
		p.awaitNoChildren()
		p.expectTasks(cancelled.RunID, map[string]string{"slow": "failed 1: marked failed"})
		if cancelled.State != "failed" || p.has("after") {
			t.Errorf("the run is %s", cancelled.State)
		}
		return cancelled.RunID
	}
	if queued := p.run(0, "cancel", p.run(0, "trigger", "d").RunID); queued.State != "failed" {
		t.Errorf("with no server, a queued run is %s", queued.State)
	}
	command := p.start("run", "d")
	cancel(p, "d")
	command.expect(1)

	s := p.serve()
	remote := s.remote()
	command = p.start("run", "d")
	cancel(remote, "d")
	command.expect(1)
	cancel(remote, s.trigger("d"))
	last := cancel(p, s.trigger("d"))

	p.write("go", "")
	remote.run(0, "retry", last)
	for _, from := range []*project{p, remote} {
		expectAll(t, from.says(2, "cancel", last), "has already ended (success)")
		expectAll(t, from.says(2, "cancel", "nothing"), `there is no run "nothing"`)
	}
}
