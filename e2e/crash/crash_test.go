package crash

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// appendsDAG has chains of appends to one table, each beside a replace
// and a shell task that leaves a child behind it.
func appendsDAG(chains, length, rows int) string {
	var text strings.Builder
	text.WriteString("tasks:\n")
	for chain := range chains {
		after := ""
		for step := range length {
			id := fmt.Sprintf("add_%d_%d", chain, step)
			fmt.Fprintf(&text, "  %s:\n    transform: SELECT '{{ run_id }}' AS run, '%s' AS task, range AS n FROM range(%d)\n"+
				"    output_table: events\n    if_exists: append\n    depends_on: [%s]\n", id, id, rows, after)
			after = id
		}
		fmt.Fprintf(&text, "  whole_%d: {transform: FROM range(%d), output_table: whole}\n", chain, rows)
		fmt.Fprintf(&text, "  shell_%d: {bash: 'sleep 600 & echo $! >> children; sleep 0.05'}\n", chain)
	}
	return text.String()
}

func TestKillAtAnyMomentLosesNothing(t *testing.T) {
	t.Parallel()
	const chains, length, rows = 3, 5, 2000
	p, kills := harness.NewProject(t, "d.yaml", appendsDAG(chains, length, rows)), 300
	if testing.Short() || p.DatabaseURL != "" || edition.Is2 {
		kills = 20
	}
	p.Program = harness.Build(t, "cmd/pintail") // The race detector would make 300 runs too slow.
	began := time.Now()
	p.Run(0, "run", "d.yaml")
	span := time.Since(began)

	random := rand.New(rand.NewPCG(1, 2))
	next := []string{"run", "d.yaml"}
	for killed := 0; killed < kills; {
		victim := p.Start(next...)
		timer := time.AfterFunc(time.Duration(random.Int64N(int64(span))), func() { _ = victim.Process.Kill() })
		_ = victim.Wait()
		timer.Stop()
		if victim.ProcessState.Exited() {
			victim.Expect(0)
			span -= span / 10 // The machine has got faster.
		} else {
			killed++
			span += span / 100
		}
		p.AwaitNoChildren()
		next = []string{"run", "d.yaml"}
		if last := harness.Decode[[]harness.Report](p.Start("runs", "--json", "-n", "1").Expect(0))[0]; last.State != "success" {
			next = []string{"retry", last.RunID}
		}
		if killed%25 == 0 {
			p.ExpectRows("SELECT count(*) AS n FROM whole", fmt.Sprintf(`[{"n":%d}]`, rows))
		}
	}
	p.Run(0, next...)

	runs := len(harness.Decode[[]harness.Report](p.Start("runs", "--json", "--state", "success").Expect(0)))
	p.ExpectRows("SELECT count(*) AS appends, min(n) AS least, max(n) AS most FROM (SELECT count(*) AS n FROM events GROUP BY run, task)",
		fmt.Sprintf(`[{"appends":%d,"least":%d,"most":%d}]`, runs*chains*length, rows, rows))
	t.Logf("%d kills over %d runs", kills, runs)
}

const stubbornDAG = `
tasks:
  first: {bash: echo x >> firsts}
  stubborn:
    bash: |
      [ -e go ] && exit 0
      (trap '' TERM INT; sleep 600) &
      echo $! $$ >> children
      touch started
      sleep 600
    depends_on: first
    retries: 3
    retry_delay: 0
  last: {bash: echo done, depends_on: stubborn}
`

func TestAStoppedRunLeavesNoChildAndGoesOn(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 1, syscall.SIGTERM: 1, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, "d.yaml", stubbornDAG)
			run := p.Start("run", "d.yaml")
			p.AwaitFile("started")
			if refusal := p.Start("retry", "d").Expect(2).Stderr.String(); !strings.Contains(refusal, "still running") {
				t.Errorf("a retry of a living run says %q", refusal)
			}
			_ = run.Process.Signal(signal)
			run.Expect(status)
			p.AwaitNoChildren()

			stopped := harness.Decode[[]harness.Report](p.Start("runs", "--json").Expect(0))[0]
			if stopped.State != "failed" || status == 1 && !strings.Contains(run.Stderr.String(), "pintail retry "+stopped.RunID) {
				t.Errorf("the run is %s, and said:\n%s", stopped.State, &run.Stderr)
			}
			p.Write("go", "")
			got := p.Run(0, "retry", stopped.RunID)
			if p.Read("firsts") != "x\n" || got.Tasks["stubborn"].TryNumber != 2 || string(got.Tasks["last"].Result) != `"done"` {
				t.Errorf("first ran %q, and the retry gave %+v", p.Read("firsts"), got)
			}
		})
	}
}
