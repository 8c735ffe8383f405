package dbt

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// shop has a load, and a dbt project that reads it.
func shop(more ...string) []string {
	return append([]string{
		"dags/d.yaml", `
params: {label: plain}
tasks:
  orders: {load: orders.csv, output_table: raw.orders}
  shop: {dbt: w, vars: {label: "{{ params.label }}"}}`,
		"orders.csv", "id,amount\n1,10\n2,20\n",
		"w/dbt_project.yml", "name: w\nmodels: {+materialized: table}",
		"w/models/sources.yml", "sources: [{name: raw, tables: [{name: orders}]}]\nmodels: [{name: clean, columns: [{name: id, data_tests: [unique]}]}]",
		"w/models/clean.sql", "select id, amount from {{ source('raw', 'orders') }}",
		"w/models/total.sql", "{{ config(tags='sums') }}\nselect sum(amount)::int as total, '{{ var('label') }}' as label from {{ ref('clean') }}",
	}, more...)
}

func TestCheckAndLineageSeeModels(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "neither command opens the store")
	p := harness.NewProject(t, shop()...)
	harness.ExpectAll(t, p.Says(0, "lineage", "total", "--column", "total"), "raw.orders.amount", "clean.amount", "shop.total")
	p.Write("w/models/total.sql", "select\n  sum(amont) from {{ ref('clean') }}")
	harness.ExpectAll(t, p.Says(2, "check"), "w/models/total.sql:2:7", "amont")
}

func TestModelsAreSelectedReusedAndKeptToTheirEnvironment(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, shop()...)
	expectReused := func(want string, flags ...string) {
		t.Helper()
		run := p.Run(0, append([]string{"run", "d", "--reuse"}, flags...)...)
		var reused []string
		for _, id := range []string{"shop.clean", "shop.total"} {
			if strings.Contains(string(run.Tasks[id].Result), `"reused"`) {
				reused = append(reused, id)
			}
		}
		if got := strings.Join(reused, " "); got != want {
			t.Errorf("reused %q, want %q", got, want)
		}
	}
	expectReused("")
	expectReused("shop.clean shop.total")
	p.Write("w/models/total.sql", "{{ config(tags='sums') }} select sum(amount)::int + 1 as total from {{ ref('clean') }}")
	expectReused("shop.clean")
	p.Write("orders.csv", "id,amount\n1,10\n2,30\n")
	expectReused("")

	p.Write("w/models/total.sql", "{{ config(tags='sums') }} select max(amount)::int as total from {{ ref('clean') }}")
	if run := p.Run(0, "run", "d", "--select", "tag:sums"); run.Tasks["shop.clean"].State == "success" {
		t.Errorf("a model that was not selected ran: %+v", run.Tasks)
	}
	p.ExpectRows("FROM total", `[{"total":30}]`)
}

func TestAnEnvironmentReadsTheMainModelsAndChangesNone(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "an environment has a store of its own")
	p := harness.NewProject(t, shop("w/models/seen.sql", "{{ config(materialized='incremental', unique_key='label') }} select '{{ var('label') }}' as label")...)
	p.Run(0, "run", "d")
	p.Run(0, "run", "d", "--env", "dev", "-s", "shop.total", "-s", "shop.seen", "-p", "label=new")
	const query = "SELECT total, label, (SELECT count(*) FROM seen) AS seen FROM total"
	p.ExpectRows(query, `[{"total":30,"label":"new","seen":2}]`, "--env", "dev")
	p.ExpectRows(query, `[{"total":30,"label":"plain","seen":1}]`)
}

func TestOnlyAnAdminMayPasteSQLThroughVars(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, shop()...)
	s := p.Serve()
	s.AwaitAnswer("/api/v2/dags", `"d"`)
	p.Says(0, "users", "add", "op", "--role", "operator", "--password", harness.AdminPassword)
	operator := *s
	operator.Token = s.Call(http.StatusCreated, "POST", "/auth/token", `{"username": "op", "password": "`+harness.AdminPassword+`"}`)["access_token"].(string)
	const path, pasted = "/api/v2/dags/d/dagRuns", `{"logical_date": null, "conf": {"label": "a' || 'b"}}`
	operator.Call(http.StatusForbidden, "POST", path, pasted)
	operator.Call(http.StatusOK, "POST", path, `{"logical_date": null, "conf": {"label": "word"}}`)
	s.Call(http.StatusOK, "POST", path, pasted)

	p.Write("w/models/more/added.sql", "select 1 as n")
	s.AwaitAnswer("/api/v2/dags/d/tasks", "shop.added")
}

func TestAWorkerBuildsTheProjectAsTheRunHasIt(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, shop("w/seeds/rates.csv", "rate\n2\n", "w/models/scaled.sql", "select (total * rate)::int as n from {{ ref('total') }}, {{ ref('rates') }}",
		"w/tests/is_right.sql", "from {{ ref('scaled') }} where n != 60")...)
	s := c.Serve()
	run := s.Trigger("d")
	s.AwaitTask("d", run, "shop.rates", "queued")
	c.Machine("w/seeds/rates.csv", "rate\n3\n", "w/models/scaled.sql", "select 0 as n").Worker()
	s.AwaitRun("d", run, "success")
}
