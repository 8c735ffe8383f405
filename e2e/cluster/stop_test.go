package cluster

import (
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestClusterAStopDuringStartUpIsNoFailure(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", "tasks: {t: {bash: echo done}}")
	db := storetest.Connect(t, store.Address{URL: c.DatabaseURL})
	defer db.Close()
	const waiting = "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"

	// Each lock holds a start at one of its two migrations.
	for _, lock := range []string{"pintail migration", "pintail river"} {
		for _, args := range [][]string{{"worker"}, {"serve", "--listen", "127.0.0.1:0", "--worker"}} {
			holder, err := db.BeginTx(t.Context(), nil)
			if err == nil {
				_, err = holder.ExecContext(t.Context(), "SELECT pg_advisory_xact_lock(hashtext($1))", lock)
			}
			if err != nil {
				t.Fatal(err)
			}
			s := c.Machine().Service(args...)
			c.AwaitStored(waiting, "true")
			s.Signal(syscall.SIGTERM)
			harness.ExpectNone(t, s.Process.Expect(0).Stderr.String(), "error", "ERROR")
			if err := holder.Rollback(); err != nil {
				t.Fatal(err)
			}
			c.AwaitStored(waiting, "false")
		}
	}

	s := c.Serve("--worker")
	s.Finish("d", s.Trigger("d"), "success")
}
