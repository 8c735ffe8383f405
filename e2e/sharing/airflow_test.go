package sharing

import (
	"os"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// provided stands for the DuckDB provider's operator, which opens what its connection names.
const airflowDAG = `
import time
import duckdb
from airflow.sdk import DAG, BaseHook, BaseOperator, task

class Provided(BaseOperator):
    __module__ = "airflow.providers.duckdb.operators.duckdb"
    def __init__(self, *, conn_id="duckdb_default", **rest):
        super().__init__(**rest)
        self.conn_id = conn_id
    def execute(self, context):
        db = duckdb.connect(BaseHook.get_connection(self.conn_id).host or ":memory:")
        return db.execute("SELECT current_database()").fetchone()[0]

with DAG("d"):
    @task
    def bump(i):
        db = duckdb.connect(BaseHook.get_connection("lake").host)
        (n,) = db.execute("FROM n").fetchone()
        time.sleep(0.1)
        db.execute("UPDATE n SET n = ?", [n + 1])

    bump.expand(i=list(range(8)))
    Provided(task_id="unnamed")
    Provided(task_id="named", conn_id="duckdb_default")
`

func TestAirflowTasksTakeTurns(t *testing.T) {
	python := os.Getenv("PINTAIL_TEST_AIRFLOW_PYTHON")
	if python == "" {
		t.Skip("PINTAIL_TEST_AIRFLOW_PYTHON does not name an interpreter with Airflow")
	}
	t.Parallel()
	p := harness.NewProject(t, "pintail.yaml", lake+"\nairflow_python: "+python, "dags/d.py", airflowDAG)
	p.Says(0, "query", "--conn-id", "lake", "CREATE TABLE n AS SELECT 0 AS n")
	harness.ExpectOutcomes(t, p.Run(0, "run", "d"), map[string]string{"unnamed": `"memory"`, "named": `"warehouse"`})
	p.ExpectRows("FROM n", `[{"n":8}]`, "--conn-id", "lake")
}
