package airflow_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
)

func TestAnOperatorCannotChooseWhereARunWrites(t *testing.T) {
	const head = "schedule: '@daily'\nstart_date: 2020-01-01\nend_date: 2020-01-02\nparams: {base: out, name: a}\n"
	s := openSite(t, "out/keep", "", "other/keep", "",
		"dags/d.yaml", head+"tasks:\n  t:\n    bash: echo > {{ params.base }}/{{ params.name }}\n").schedule()
	trigger := func(id, conf string) string {
		return `POST /dags/d/dagRuns {"logical_date": null, "dag_run_id": "` + id + `", "conf": ` + conf + `}`
	}
	const backfill = `POST /backfills {"dag_id": "d", "from_date": "2020-01-01T00:00:00Z", "to_date": "2020-01-01T00:00:00Z", "dag_run_conf": {"base": "other"}}`

	s.call(http.StatusOK, trigger("admins", `{"base": "other", "name": "admins"}`))
	s.await("GET /dags/d/dagRuns/admins", "state", "success")

	s.become(auth.Operator)
	for _, request := range []string{
		trigger("refused", `{"base": "other"}`), backfill,
		`POST /dags/d/dagRuns/admins/clear {"dry_run": false, "run_on_latest_version": true}`,
	} {
		if got := pluck(s.call(http.StatusForbidden, request), "detail"); !strings.Contains(got, `param \"base\"`) ||
			!strings.Contains(got, "dags/d.yaml:7") || !strings.Contains(got, "enum or a pattern") {
			t.Errorf("%s was refused with %s", request, got)
		}
	}
	s.call(http.StatusNotFound, "GET /dags/d/dagRuns/refused")
	s.call(http.StatusOK, trigger("operators", `{"base": "out", "name": "operators"}`))
	s.await("GET /dags/d/dagRuns/operators", "state", "success")
	for _, name := range []string{"other/admins", "out/operators"} {
		if _, err := os.Stat(name); err != nil {
			t.Error(err)
		}
	}
}
