package cluster

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestGoTasksPassRowsAnywhereButOpenOnlyTheirOwnFiles(t *testing.T) {
	c := harness.NewCluster(t)
	c.UseProgram("pintail-with-placed-tasks")
	s, home, away := c.Serve(), c.Worker(), c.Worker("--queue", "away")
	harness.ExpectOutcomes(t, s.Finish("placed", s.Trigger("placed"), "failed"), map[string]string{
		"count": "success 2", "count_away": "success 2", "hook_away": "at " + home.Path(warehouse),
	})
	harness.SoleHolder(t, warehouse, s, home, away)
}
