package cluster

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestWorkersAndQueuesShowInTheAPIMetricsAndCommandLine(t *testing.T) {
	t.Parallel()
	const workers = "/api/pintail/workers"
	c := harness.NewCluster(t, "pintail.yaml", "",
		"dags/train.yaml", "tasks:\n  fit:\n    bash: until [ -e \"$OUTSIDE/go\" ]; do sleep 0.05; done\n    queue: big gpu\n    expand: [1, 2, 3]\n",
		"dags/keep.yaml", "tasks:\n  keep: {transform: SELECT 1 AS n, output_table: kept}\n")
	leader, standby := c.Serve(), c.Serve()
	run := standby.Trigger("train")
	const advice = `No worker takes this queue. Start one with: pintail worker --queue 'big gpu'`
	const unserved = `{"advice":"` + advice + `","name":"big gpu","queued":3,"workers":0}`
	awaited := "/api/pintail/dags/train/runs/" + run + "/tasks/fit/queues"
	standby.AwaitAnswer(workers, unserved, `"workers":[]`, `"leader":false`, `"leader":true`)
	standby.AwaitAnswer(awaited, unserved)
	standby.AwaitAnswer(awaited+"?map_index=2", unserved)
	standby.AwaitAnswer("/metrics", "pintail_leader 0\n", "pintail_servers 2\n", `pintail_queue_tasks{queue="big gpu"} 3`, `pintail_queue_workers{queue="big gpu"} 0`)
	harness.ExpectAll(t, c.Start("workers").Expect(0).Stderr.String(), advice)

	worker := c.Worker("--queue", "big gpu", "--concurrency", "2")
	standby.AwaitAnswer(workers, fmt.Sprintf(`"pid":%d,"queues":["big gpu"],"running":2`, worker.Process.Process.Pid), `{"name":"big gpu","queued":1,"workers":1}`)
	standby.AwaitAnswer(awaited+"?map_index=0", `{"queues":[]}`)
	leader.AwaitAnswer("/metrics", "pintail_leader 1\n", "pintail_workers 1\n", "pintail_worker_slots 2\n", "pintail_tasks_running 2\n")
	worker.Signal(syscall.SIGTERM)
	standby.AwaitAnswer(workers, `"draining":true`, advice)
	var states []any
	for _, member := range harness.Decode[[]map[string]any](c.Start("workers", "--json").Expect(0)) {
		states = append(states, member["state"], member["queues"])
	}
	harness.ExpectAll(t, fmt.Sprint(states), "[leading [] standby [] draining [big gpu]]")
	c.Write("go", "")
	worker.Process.Expect(0)

	holder := c.Worker()
	leader.AwaitRun("keep", leader.Trigger("keep"), "success")
	holder.Signal(syscall.SIGTERM)
	holder.Process.Expect(0)
	leader.Trigger("keep")
	leader.AwaitAnswer(workers, "No worker has this file, which is "+holder.Path(".pintail/warehouse.duckdb"))
}

func TestSQLiteHasNoWorkers(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "it is about the lack of a cluster")
	s := harness.NewProject(t, "pintail.yaml", "").Serve()
	s.AwaitAnswer("/api/pintail/workers", `{"clustered":false,"queues":[],"servers":[],"workers":[]}`)
	harness.ExpectAll(t, s.Start("workers").Expect(2).Stderr.String(), "PINTAIL_DATABASE_URL")
}
