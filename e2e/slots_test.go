package e2e

import (
	"testing"
)

func TestTasksThatWaitForAFileLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pintail.yaml", "parallelism: 2\n",
		"dags/hold.yaml", "tasks:\n  hold: {bash: "+gatedScript+", conn_id: duckdb_default}\n",
		"dags/load.yaml", "tasks:\n  add: {expand: [1, 2, 3, 4, 5, 6], transform: 'SELECT {{ item }} AS n', output_table: t, if_exists: append}\n",
		"dags/other.yaml", "tasks: {hello: {bash: echo hello}}")
	var flags []string
	if p.databaseURL != "" {
		flags = []string{"--concurrency", "2"}
	}
	s := p.serve(flags...)
	hold := s.trigger("hold")
	p.awaitTries("hold", 1)
	load := s.trigger("load")
	s.awaitTask("load", load, "add", "running")
	s.awaitTask("load", load, "add/5", "running")
	s.awaitRun("other", s.trigger("other"), "success")
	p.write("go", "")
	s.awaitRun("hold", hold, "success")
	s.awaitRun("load", load, "success")
	p.expectRows("SELECT count(*) AS n FROM t", `[{"n":6}]`)
}

func TestTasksWhoseFileHasNoWorkerLeaveTheirSlotsToOthers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "pintail.yaml", "parallelism: 1\n", "dags/add.yaml", appendDAG, "dags/other.yaml", "tasks: {hello: {bash: echo hello}}")
	s, holder := c.serve(), c.worker()
	s.finish("add", s.trigger("add"), "success")
	holder.retire()
	c.worker()
	waiting := s.trigger("add")
	c.awaitStored("SELECT count(*) FROM attempts WHERE worker IS NULL", "1")
	s.finish("other", s.trigger("other"), "success")
	holder.worker()
	s.finish("add", waiting, "success")
}
