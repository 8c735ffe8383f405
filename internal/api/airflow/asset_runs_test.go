package airflow_test

import "testing"

func TestAnAssetEventListsTheRunsThatItStarted(t *testing.T) {
	const tasks = "\ntasks: {a: {empty: true}}"
	s := openSite(t, "dags/both.yaml", "schedule: {assets: [left, right]}"+tasks, "dags/one.yaml", "schedule: {assets: [right]}"+tasks).schedule()
	s.await("GET /assets", "total_entries", "2")
	for _, uri := range []string{"left", "other", "right"} {
		s.status(200, `POST /../pintail/assets/events {"uri": %q}`, uri)
	}
	s.await("GET /dags/~/dagRuns?state=success", "total_entries", "2")
	s.write("dags/one.yaml", "schedule: {assets: [other]}"+tasks)
	s.await("GET /assets?uri_pattern=other", "assets.scheduled_dags.dag_id", "one")
	s.expect("GET /assets/events?limit=1", "asset_events.created_dagruns.dag_id", "both")
	s.expect("GET /assets/events?limit=1&offset=1", "asset_events.created_dagruns", "[]")
	s.expect("GET /assets/events?offset=2", "asset_events.created_dagruns.state", "success success")
}
