package dbt

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestARetryRepeatsNothingThatWasCommitted(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t,
		// The hook fails after each commit, until the file is there.
		"dbt_project.yml", `
name: w
profile: w
models: {+materialized: incremental, +post-hook: {sql: "from 'go.csv'", transaction: false}}`,
		"profiles.yml", "w: {target: dev, outputs: {dev: {type: duckdb, path: db.duckdb, attach: [{path: other.duckdb}]}}}",
		"go.csv", "n\n1\n",
		"models/appended.sql", "select 1 as n",
		"models/attached.sql", "{{ config(database='other') }} select 1 as n",
		"models/summed.sql", `{{ config(incremental_strategy='merge', unique_key='id', merge_update_set_expressions={'n': 'DBT_INTERNAL_DEST.n + 1'}) }} select 1 as id, 1 as n`,
		"models/emptied.sql", `{% if is_incremental() %} {% do run_query('delete from ' ~ this) %} {% endif %} select 1 as n`,
		"models/hooked.sql", `{{ config(pre_hook=before_begin('{% if is_incremental() %} delete from {{ this }} {% endif %}')) }} select 1 as n`)
	p.Says(0, "dbt", "run")
	p.Command("mv", "go.csv", "away").Begin().Expect(0)
	p.Says(1, "dbt", "run")
	p.Command("mv", "away", "go.csv").Begin().Expect(0)
	p.Run(0, "retry", "w")
	p.ExpectRows(`ATTACH 'db.duckdb' (READ_ONLY); ATTACH 'other.duckdb' (READ_ONLY);
		SELECT [(SELECT count(*) FROM db.appended), (SELECT count(*) FROM other.attached), (SELECT n FROM db.summed),
			(SELECT count(*) FROM db.emptied), (SELECT count(*) FROM db.hooked)] AS n`, `[{"n":[2,2,2,1,1]}]`)
}

func TestARetryWritesAModelThatWasMended(t *testing.T) {
	t.Parallel()
	const model = "{{ config(materialized='incremental', unique_key='id') }} select 1 as id, "
	p := harness.NewProject(t, "dags/d.yaml", "tasks: {w: {dbt: w}}", "w/dbt_project.yml", "name: w",
		"w/models/m.sql", model+"-1 as n", "w/tests/positive.sql", "from {{ ref('m') }} where n < 0")
	p.Run(1, "run", "d")
	p.Write("w/models/m.sql", model+"1 as n")
	p.Run(0, "retry", "d", "--latest")
}

func TestRunsTakeTurnsAtAnIncrementalModel(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "w/dbt_project.yml", "name: w\nmodels: {+materialized: incremental}",
		"dags/d.yaml", "schedule: '@daily'\nstart_date: 2026-01-01\nend_date: 2026-01-04\ntasks: {w: {dbt: w, select: days, vars: {ds: '{{ ds }}'}}}",
		"w/models/days.sql", "select date '{{ var('ds', '2026-01-01') }}' as day {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}",
		"dags/twice.yaml", "tasks: {a: {dbt: w, select: numbers}, b: {dbt: w, select: numbers}}",
		"w/models/numbers.sql", "select range as n from range(500000) {% if is_incremental() %} where n > (select max(n) from {{ this }}) {% endif %}")
	p.ExpectBackfill(0, 4, 0, "d", "--from", "2026-01-01", "--to", "2026-01-04", "--max-active-runs", "4")
	p.Run(0, "run", "twice")
	p.ExpectRows("SELECT (SELECT count(*) FROM days) AS days, count(*) AS numbers FROM numbers", `[{"days":4,"numbers":500000}]`)
}
