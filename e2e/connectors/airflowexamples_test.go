package connectors

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestExamplesInAirflowsStyle(t *testing.T) {
	python := os.Getenv("PINTAIL_TEST_AIRFLOW_PYTHON")
	if python == "" {
		t.Skip("PINTAIL_TEST_AIRFLOW_PYTHON does not name an interpreter with Airflow")
	}
	t.Parallel()
	p, api := apiExample(t, "airflow", readings)
	p.Env = append(p.Env, "PINTAIL_AIRFLOW_PYTHON="+python, `SUMMARY={"resources": 7}`)

	harness.ExpectOutcomes(t, p.Run(0, "run", "dags/ducks.py", "--param", "sample=4"), map[string]string{"count": "success 24 "})
	p.ExpectRows("SELECT count(*) AS n FROM random_ducks JOIN ducks USING (name, genus, dives)", `[{"n":4}]`, "--conn-id", "ducks")

	harness.ExpectOutcomes(t, p.Run(0, "run", "custom_operator", "--param", "table=fowl"), map[string]string{"load": "success 24 ", "best_divers": `"Aythya"`})
	p.ExpectRows("SELECT count(*) AS n FROM fowl", `[{"n":24}]`, "--conn-id", "ducks")

	harness.ExpectOutcomes(t, p.Run(0, "run", "air_quality", api, "--logical-date", "2026-01-02"), map[string]string{"analyze": "success 6 "})
	p.ExpectRows(typesIn("out/air_quality_20260102.parquet"), readingTypes)

	p.Run(0, "run", "cloudquery_sync", "--param", "releases="+serveRelease(t, standInCLI, new(atomic.Int32)))
	harness.ExpectAll(t, p.Says(0, "logs", "cloudquery_sync"), "called with sync include/xkcd_to_sqlite.yml")
	harness.ExpectAll(t, p.Read("summary.jsonl"), `"resources": 7`)
}
