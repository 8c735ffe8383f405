package connectors

import (
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestASyncGoesToItsDestinationsFile(t *testing.T) {
	const spec = "xkcd_to_sqlite.yml"
	example := xkcdExample(t, new(atomic.Bool))
	c := harness.NewCluster(t, spec, example.Read(spec), "dags/xkcd.yaml", example.Read("dags/xkcd.yaml"),
		"pintail.yaml", "connections:\n  comics: {conn_type: sqlite, host: xkcd.sqlite, extra: {queue: comics}}")
	c.Env = append(c.Env, example.Env...)
	s, other, holder := c.Serve(), c.Worker(), c.Worker("--queue", "comics")
	harness.ExpectOutcomes(t, s.Finish("xkcd", s.Trigger("xkcd"), "success"), map[string]string{"count_comics": `[{"comics":5}]`})
	if harness.SoleHolder(t, "xkcd.sqlite", s, other, holder) != holder {
		t.Error("the file is not on its connection's queue")
	}
}
