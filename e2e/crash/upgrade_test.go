package crash

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// oldProject unpacks what testdata/oldhome/make.sh made with the program of a commit.
func oldProject(t *testing.T, commit string) *harness.Project {
	t.Helper()
	p, kind := harness.NewProject(t), "sqlite"
	if p.DatabaseURL != "" {
		kind = "postgresql"
	}
	archive, err := filepath.Abs("testdata/oldhome/" + commit + "-" + kind + ".tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	p.Command("tar", "-xzf", archive).Begin().Expect(0)
	if p.DatabaseURL != "" {
		db := storetest.Connect(t, store.Address{URL: p.DatabaseURL})
		_, err := db.Exec(p.Read("store.sql"))
		if err = errors.Join(err, db.Close()); err != nil {
			t.Fatal(err)
		}
		p.Says(0, "databases", "claim", "duckdb_default") // As after any restore.
	}
	return p
}

func TestAnOldHomeOpensAndItsFailedRunGoesOn(t *testing.T) {
	t.Parallel()
	p := oldProject(t, "9a9d37a")
	runs := harness.Decode[[]harness.Report](p.Start("runs", "--json").Expect(0))
	if len(runs) != 1 || runs[0].State != "failed" {
		t.Fatalf("the runs are %+v, want one that failed", runs)
	}
	old := runs[0].RunID
	harness.ExpectAll(t, p.Says(0, "logs", old), "hello from the old release", "at the gate")
	p.ExpectTasks(old, map[string]string{"add": "failed 1", "gate": "failed 1: exit status 1"})

	// The run must go by its stored definition, and not by the file.
	definition := p.Read("dags/orders.yaml")
	p.Write("dags/orders.yaml", "tasks: {other: {empty: true}}")
	p.Write("open", "")
	p.Run(0, "retry", old)
	p.ExpectTasks(old, map[string]string{
		"rows": "success 1", "say": "success 1", "add": "success 2", "gate": "success 2", "total": `success 1: [{"total":6}]`,
	})
	if got, want := p.Read("used"), "hello from the old release/a-secret-param/a-stored-secret\n"; got != want {
		t.Errorf("the old result, param and variable are %q, want %q", got, want)
	}
	// The append had committed, and its marker keeps it from landing again.
	p.ExpectRows("SELECT count(*) AS n FROM orders", `[{"n":3}]`)

	p.Write("dags/orders.yaml", definition)
	p.Run(0, "run", "orders")
	p.ExpectRows("SELECT count(*) AS n FROM orders", `[{"n":6}]`)
}
