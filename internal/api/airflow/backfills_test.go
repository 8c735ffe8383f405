package airflow_test

import "testing"

func TestBackfills(t *testing.T) {
	s := openSite(t, "dags/d.yaml", "schedule: '@daily'\nstart_date: 2020-01-01\nend_date: 2020-02-01\ntasks:\n  a: {empty: true}\n")
	const post = `POST /backfills {"dag_id": "d", "from_date": "2020-01-01T00:00:00Z", "to_date": "2020-01-03T00:00:00Z"`
	s.call(422, post+`, "max_active_runs": 0}`)
	s.call(422, `POST /backfills {"dag_id": "d", "from_date": "2020-01-02", "to_date": "2020-01-01"}`)
	s.call(404, `POST /backfills {"dag_id": "x", "from_date": "2020-01-01", "to_date": "2020-01-01"}`)
	s.expect(post+`, "dag_run_conf": {"token": "t", "n": 1}}`, "id completed_at dag_run_conf max_active_runs", `1 null {"token":"***","n":1} 1`)
	s.call(409, post+"}")
	s.call(200, "PUT /backfills/1/cancel")
	s.call(409, "PUT /backfills/1/cancel")
	s.call(404, "GET /backfills/9")
	s.call(422, "GET /backfills")

	s.schedule().call(200, post+`, "reprocess_behavior": "failed"}`)
	s.await("GET /dags/d/dagRuns?run_type=backfill&state=success", "total_entries", "3")
	s.expect("GET /backfills?dag_id=d&order_by=-id", "backfills.id backfills.reprocess_behavior", "2 1 failed none")
}
