package cluster

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// stepScript is a task that keeps a ledger, and checks the limits that it runs
// under. Each slot is a file lock, which is free again however its holder dies.
const stepScript = `task=$1
machine=$PWD
cd "$OUTSIDE"
hold() {
	for pass in 1 2 3; do # A slot may come free behind the search.
		for slot in $(seq "$2"); do
			exec {lock}> "$1.$slot.lock"
			flock -n $lock && return
		done
	done
	echo "$task went past the $1 limit of $2" >> exceeded
}
hold "once-${task/\//-}" 1
hold "concurrency-${machine##*/}" 2
hold "max_active_tasks-${task%/*}" 2
case $task in */pooled*) hold pool 2; esac
echo "start $task $machine" >> ledger
until sleep 0.05; (($(wc -l < ledger) < $(< allowance) + 0)); do :; done
echo "end $task $machine" >> ledger
`

const chaosDays = 20

// newChaos makes a cluster with a DAG that has days to catch up on, and gives the names of all its tasks.
func newChaos(t *testing.T) (c *harness.Cluster, tasks []string) {
	harness.Need(t, "flock")
	const step = `bash: "bash step {{ ds }}/{{ task.task_id }}%s", retries: 50, retry_delay: 0.01s`
	c = harness.NewCluster(t, "pintail.yaml", "pools: {narrow: 2}", "step", stepScript, "allowance", "0", "dags/d.yaml", fmt.Sprintf(`
schedule: "@daily"
start_date: 2025-01-01
end_date: 2025-01-%02d
catchup: true
max_active_runs: 4
max_active_tasks: 2
tasks:
  first: {%[2]s}
  pooled: {%[3]s, expand: [0, 1, 2], pool: narrow, depends_on: first}
  free: {%[2]s, queue: other, depends_on: first}
  last: {%[2]s, depends_on: [pooled, free]}
`, chaosDays, fmt.Sprintf(step, ""), fmt.Sprintf(step, "{{ item }}")))
	for day := range chaosDays {
		for _, task := range []string{"first", "pooled0", "pooled1", "pooled2", "free", "last"} {
			tasks = append(tasks, fmt.Sprintf("2025-01-%02d/%s", day+1, task))
		}
	}
	return c, tasks
}

func chaosWorker(p *harness.Project) *harness.Server {
	return p.Worker("--queue", "default,other", "--concurrency", "2")
}

// awaitProgress waits for some more lines in the ledger, or for the last. Tasks
// get little further until the next call, so that every blow falls on live work.
func awaitProgress(c *harness.Cluster, lines int) {
	c.T.Helper()
	lines += strings.Count(c.Read("ledger"), "\n")
	c.Write("allowance", fmt.Sprint(lines+4))
	harness.Eventually(c.T, "the tasks to go on", func() bool {
		ledger := c.Read("ledger")
		return strings.Count(ledger, "\n") >= lines || strings.Count(ledger, "/last ") >= 2*chaosDays
	})
}

// expectLedger waits for every run, and checks what their tasks did. A task may
// start again only as often, for each machine, as that has excuses.
func expectLedger(c *harness.Cluster, tasks []string, excuses map[string]int) {
	c.T.Helper()
	c.Write("allowance", "1000000")
	c.AwaitStored("SELECT count(*) FROM runs WHERE ended_at IS NOT NULL", fmt.Sprint(chaosDays))
	if runs := c.Stored("SELECT count(*) || ' ' || count(DISTINCT logical_date) FILTER (WHERE state = 'success') FROM runs"); runs != fmt.Sprint(chaosDays, chaosDays) {
		c.T.Errorf("runs made, and days that succeeded: %s", runs)
	}
	stage := func(task string) int { return map[string]int{"first": -1, "last": 1}[task[len("2025-01-01/"):]] }
	ranOn, ended := map[string]string{}, map[string]bool{}
	for line := range strings.Lines(c.Read("ledger")) {
		words := strings.Fields(line)
		task := words[1]
		if ended[task] = words[0] == "end"; ended[task] {
			continue
		}
		if before, again := ranOn[task]; again {
			if excuses[before]--; excuses[before] < 0 {
				c.T.Errorf("%s ran again, though nothing befell it on %s", task, before)
			}
		}
		ranOn[task] = words[2]
		for _, other := range tasks {
			if other[:10] == task[:10] && (stage(other) < stage(task) && !ended[other] || stage(other) > stage(task) && ranOn[other] != "") {
				c.T.Errorf("%s started out of turn with %s", task, other)
			}
		}
	}
	for _, task := range tasks {
		if !ended[task] {
			c.T.Errorf("%s was lost", task)
		}
	}
	if exceeded := c.Read("exceeded"); exceeded != "" {
		c.T.Error(exceeded)
	}
	c.AwaitStored("SELECT count(*) FROM attempts", "0")
}

func TestChaosOfKilledServersAndWorkers(t *testing.T) {
	t.Parallel()
	c, tasks := newChaos(t)
	random := rand.New(rand.NewPCG(9, 9))
	workers := []*harness.Server{chaosWorker(c.Machine()), chaosWorker(c.Machine()), chaosWorker(c.Machine())}
	servers := []*harness.Server{c.Serve(), c.Serve()}
	excuses := map[string]int{}
	const kills = 10
	for kill := range kills {
		awaitProgress(c, 1+random.IntN(8))
		time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
		// A process that starts where one died ends its lease at once. The last two start elsewhere.
		placeOf := func(dead *harness.Server) *harness.Project {
			if dead.Kill(); kill >= kills-2 {
				return c.Machine()
			}
			return dead.Project
		}
		if i := random.IntN(len(workers)); kill%2 == 0 {
			excuses[workers[i].Dir] += 2
			workers[i] = chaosWorker(placeOf(workers[i]))
			continue
		}
		for i, s := range servers {
			if strings.Contains(s.Process.Stderr.String(), "leading") {
				servers[i] = placeOf(s).Serve()
				break
			}
		}
	}
	expectLedger(c, tasks, excuses)
}

func TestChaosOfACrashingPostgreSQL(t *testing.T) {
	t.Parallel()
	c, tasks := newChaos(t)
	random := rand.New(rand.NewPCG(9, 9))
	chaosWorker(c.Machine())
	chaosWorker(c.Machine())
	c.Serve()
	c.Serve()
	for range 6 {
		awaitProgress(c, 1+random.IntN(12))
		time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
		c.Postgres.Crash()
		resumePostgres(c)
	}
	expectLedger(c, tasks, map[string]int{})
}

func TestAJobThatIsDeliveredTwiceRunsOnce(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", "tasks: {slow: {bash: "+harness.GatedOutside+"}}")
	s := c.Serve()
	c.Worker()
	run := s.Trigger("d")
	c.AwaitTries("slow", 1)
	// This is what a crash of PostgreSQL does to a fetch that is not yet on disk.
	db := storetest.Connect(t, store.Address{URL: c.DatabaseURL})
	defer db.Close()
	var id int64
	if err := db.QueryRow("UPDATE river_job SET state = 'available', attempt = 0 RETURNING id").Scan(&id); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the second delivery to be dealt with", func() bool {
		return c.Read("slow.tries") != "x\n" || c.Stored("SELECT state FROM river_job") == "completed"
	})
	if tries := c.Read("slow.tries"); tries != "x\n" {
		t.Errorf("the task ran again: %q", tries)
	}
	// The worker can still stop the task that it has.
	s.Call(http.StatusOK, "PATCH", harness.RunPath("d", run), `{"state": "failed"}`)
	c.AwaitNoChildren()
}

func resumePostgres(c *harness.Cluster) {
	c.T.Helper()
	if err := c.Postgres.Resume(); err != nil {
		c.T.Fatal(err)
	}
}

func TestChaosOfAnOutageLongerThanTheLease(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", `
tasks:
  done: {bash: 'cd $OUTSIDE; echo x >> done.tries; until [ -e down ]; do sleep 0.01; done; echo kept'}
  spare: {bash: `+harness.GatedOutside+`, retries: 1}
  none: {bash: `+harness.GatedOutside+`}
  after: {bash: "echo {{ ref('done') }}", depends_on: spare}
`)
	leader, follower := c.Serve(), c.Serve()
	c.Worker()
	run := follower.Trigger("d")
	for _, task := range []string{"done", "spare", "none"} {
		c.AwaitTries(task, 1)
	}
	c.Postgres.Crash()
	c.Write("down", "")
	c.AwaitNoChildren()
	time.Sleep(5 * time.Second) // The worker has given up. Now the leases run out too.
	c.Write("go", "")
	resumePostgres(c)
	leader.AwaitRun("d", run, "failed")
	c.ExpectTasks(run, map[string]string{"done": "success 1", "spare": "success 2", "none": "failed 1: lost touch", "after": "success 1: kept"})
	if tries := c.Read("done.tries") + c.Read("none.tries"); tries != "x\nx\n" {
		t.Errorf("a task ran again: %q", tries)
	}
}

func TestAFrozenCommandsTasksEndWithItsLease(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", "tasks: {slow: {bash: 'echo $$ >> children; touch started; exec sleep 600'}}")
	frozen := c.Service("run", "d")
	c.AwaitFile("started")
	frozen.Signal(syscall.SIGSTOP)
	c.AwaitNoChildren()
	frozen.Signal(syscall.SIGCONT)
	frozen.Process.Expect(1)
}

func TestChaosOfAFrozenWorkerAndLeader(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", `
tasks:
  moved: {bash: 'machine=$PWD; exec 9> $OUTSIDE/lock; flock -n 9 || echo twice > $OUTSIDE/overlap; `+strings.Trim(harness.GatedOutside, "'")+`; echo $machine', retries: 1}
  stays: {bash: 'cd $OUTSIDE; echo x >> stays.tries; until [ -e go ]; do sleep 0.01; done', queue: steady}
  after: {bash: 'echo x >> $OUTSIDE/after.tries', depends_on: [moved, stays]}
`)
	harness.Need(t, "flock")
	leader, follower, frozen := c.Serve(), c.Serve(), c.Worker()
	run := leader.Trigger("d")
	c.AwaitTries("moved", 1)
	steady := c.Worker("--queue", "default,steady")
	c.AwaitTries("stays", 1)
	frozen.SignalAll(syscall.SIGSTOP)
	leader.SignalAll(syscall.SIGSTOP)
	c.AwaitTries("moved", 2)

	// Both wake to find the newer attempt running, and must leave it be.
	for _, woken := range []*harness.Server{frozen, leader} {
		woken.SignalAll(syscall.SIGCONT)
		woken.Process.AwaitMessage("joining it again")
	}
	follower.AwaitTask("d", run, "moved", "running")
	c.Write("go", "")
	leader.AwaitRun("d", run, "success")
	c.ExpectTasks(run, map[string]string{"moved": "success 2: " + steady.Dir, "stays": "success 1", "after": "success 1"})
	if got := c.Read("overlap") + c.Read("stays.tries") + c.Read("after.tries"); got != "x\nx\n" {
		t.Errorf("a task ran beside itself, or again: %q", got)
	}

	// Both are of use again.
	for _, s := range []*harness.Server{follower, steady} {
		s.Signal(syscall.SIGTERM)
		s.Process.Expect(0)
	}
	again := leader.Trigger("d")
	leader.AwaitTask("d", again, "moved", "success")
	leader.Call(http.StatusOK, "PATCH", harness.RunPath("d", again), `{"state": "failed"}`)
	c.ExpectTasks(again, map[string]string{"moved": "success 1: " + frozen.Dir})
}
