package airflow_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// BenchmarkLists times list calls on runs of ten tasks. Sixty tasks have failed.
func BenchmarkLists(b *testing.B) {
	for _, instances := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(instances), func(b *testing.B) {
			s := filledSite(b, instances/10)
			for _, path := range []string{
				"/dags?last_dag_run_state=success", runs, runs + "?order_by=-start_date", runs + "?order_by=-logical_date",
				runs + "?state=success", "/dags/~/dagRuns?order_by=-run_after", "/dags/~/dagRuns?state=failed",
				runs + "/r7/taskInstances", runs + "/~/taskInstances", "/dags/~/dagRuns/~/taskInstances",
				"/dags/~/dagRuns/~/taskInstances?state=failed", "/dags/~/dagRuns/~/taskInstances?state=running",
				runs + "/~/taskInstances?state=success", runs + "/~/taskInstances?task_id=t3", runs + "/~/taskInstances?order_by=-start_date",
				runs + "/~/taskInstances?order_by=-duration", runs + "/~/taskInstances?order_by=-logical_date", "/dags/~/dagRuns?start_date_lt=1970-01-01T00:00:00.0001Z",
			} {
				b.Run(strings.ReplaceAll(path, "/", "_"), func(b *testing.B) {
					s.send("GET "+path, "*/*") // The first call prepares its statements.
					for b.Loop() {
						if response, body := s.send("GET "+path, "*/*"); response.StatusCode != http.StatusOK {
							b.Fatal(body)
						}
					}
				})
			}
		})
	}
}

// filledSite copies one real run many times over.
func filledSite(b *testing.B, copies int) *site {
	definition := "tasks:\n"
	for i := range 10 {
		definition += fmt.Sprintf("  t%d: {empty: true}\n", i)
	}
	s := openSite(b, "dags/etl.yaml", definition).schedule()
	s.finish(1, "success")
	storetest.Multiply(b, store.Address{Home: s.workspace.Home, URL: os.Getenv(store.URLVariable)}, copies)
	return s
}
