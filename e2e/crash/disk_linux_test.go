package crash

import (
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// onSmallDisk runs a script with PINTAIL_HOME on a 4 MiB file system that only
// the script can see.
func onSmallDisk(p *harness.Project, script string) *harness.Process {
	p.T.Helper()
	if p.Command("unshare", "-rm", "true").Run() != nil {
		p.T.Skip("mount namespaces are not allowed here")
	}
	const prelude = "mkdir disk; mount -t tmpfs -o size=4m tmpfs disk; export PINTAIL_HOME=$PWD/disk/home\n"
	return p.Command("unshare", "-rm", "bash", "-ec", prelude+script).Begin().Expect(0)
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "the store must be on the small disk")
	p := harness.NewProject(t, "d.yaml", `
tasks:
  keep: {transform: SELECT 1 AS n, output_table: t, if_exists: append}
  fill: {bash: '[ -e filled ] || { touch filled; cat /dev/zero > disk/filler 2>/dev/null || true; }', depends_on: keep}
  more:
    bash: head -c 100000 /dev/zero | tr '\0' x
    depends_on: fill
`)
	shell := onSmallDisk(p, `
		pintail run d.yaml || echo "run: $?"
		cat /dev/zero >> disk/filler 2>/dev/null || true
		pintail run d.yaml || echo "again: $?"
		rm disk/filler
		pintail retry d --json
		pintail query --json 'SELECT count(*) AS n FROM t'`)
	harness.ExpectAll(t, shell.Stderr.String(), "is full")
	harness.ExpectAll(t, shell.Stdout.String(), "run: 1", "again: 1", `"fill":{"state":"success","try_number":1,`, `[{"n":1}]`)
}

func TestAReadOnlyHomeIsNamed(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "the store must be on the small disk")
	p := harness.NewProject(t, "d.yaml", "tasks: {a: {bash: echo ran >> marks}}")
	shell := onSmallDisk(p, `
		pintail run d.yaml > /dev/null
		mount -o remount,ro disk
		pintail run d.yaml || echo "run: $?"
		pintail check d.yaml
		mount -o remount,rw disk
		pintail runs`)
	harness.ExpectAll(t, shell.Stderr.String(), "cannot write to "+p.Path("disk/home"), "PINTAIL_HOME")
	harness.ExpectAll(t, shell.Stdout.String(), "run: 1", "d.yaml: d, 1 task", "success")
	if marks := p.Read("marks"); marks != "ran\n" {
		t.Errorf("a task ran with nowhere to record it: %q", marks)
	}
}

func TestAGigabyteOfOutputTakesLittleMemory(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "d.yaml", `
params: {bytes: 1000}
tasks:
  loud:
    bash: head -c {{ params.bytes }} < <(yes 'a line of output that goes on for a while'); echo; echo end
`)
	p.Env = []string{"AIRFLOW_CONN_DB=postgres://user:a-line-of-secret@127.0.0.1/db"}
	peak := func(bytes string) int64 {
		run := p.Start("run", "d.yaml", "--json", "--param", "bytes="+bytes).Expect(0)
		if result := harness.Decode[harness.Report](run).Tasks["loud"].Result; string(result) != `"end"` {
			t.Errorf("the result is %s", result)
		}
		return run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	}
	if grown := peak("1000000000") - peak("1000"); grown > 50<<20 {
		t.Errorf("a gigabyte of output took %d MiB more than a kilobyte", grown>>20)
	}
}

func TestAServerWithAFullDiskSaysSoAndRecordsWhatFinished(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "the store must be on the small disk")
	p := harness.NewProject(t, "dags/d.yaml", `
tasks:
  fill: {bash: 'echo x >> {{ run_id }}.tries; cat /dev/zero > disk/filler 2>/dev/null || true; seq 5000'}
  next: {bash: echo after, depends_on: fill}
`)
	harness.Need(t, "curl")
	shell := onSmallDisk(p, `
		await() { for _ in $(seq 6000); do eval "$1" && return; sleep 0.02; done; echo "gave up on $1"; cat log; exit 1; }
		serve() { : > log; pintail serve --listen 127.0.0.1:0 >/dev/null 2>log & await 'grep -q msg=serving log'; url=$(grep -o 'http://[0-9.:]*' log); }
		health() { curl -s --noproxy '*' $url/api/v2/monitor/health | grep -o '"[un]*healthy"' | sort -u | xargs; }
		trap 'kill $!' EXIT
		serve
		echo "at first: $(health)"
		pintail trigger d --run-id waits
		await 'grep -q "is full" log'
		echo "full: $(health)"
		rm disk/filler
		await 'pintail runs d/waits --json | grep -q "waits\",\"state\":\"success"'
		await '[ "$(health)" = healthy ]'

		: > log
		pintail trigger d --run-id stops
		await 'grep -qa "is full" log'
		kill $!; wait $!; rm disk/filler; serve
		await 'pintail runs d/stops --json | grep -q "stops\",\"state\":\"success"'

		: > log
		pintail trigger d --run-id killed
		await 'grep -qa "that holds .* is full" log'
		await '[ "$(health)" = unhealthy ]'
		kill -9 $!; wait $! || true; rm disk/filler; serve
		await 'pintail runs d/killed --json | grep -q "killed\",\"state\":\"success"'`)
	harness.ExpectAll(t, shell.Stdout.String(), "at first: healthy\n", "full: unhealthy\n")
	if tries := p.Read("waits.tries") + p.Read("stops.tries") + p.Read("killed.tries"); tries != "x\nx\nx\n" {
		t.Errorf("a task that had finished ran again: %q", tries)
	}
}
