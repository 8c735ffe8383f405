// Package dbt tests dbt projects, against what dbt itself made of them.
package dbt

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// An answer is what one build by dbt 1.11.7 left.
type answer struct {
	Statuses map[string]string
	Tables   []table
}

type table struct {
	Name, Kind, Columns string
	Rows                []string
}

func statuses(t *testing.T, p *harness.Project) map[string]string {
	t.Helper()
	var run struct {
		Results []struct {
			ID     string `json:"unique_id"`
			Status string
		}
	}
	if err := json.Unmarshal([]byte(p.Read("target/run_results.json")), &run); err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for _, result := range run.Results {
		found[result.ID] = result.Status
	}
	return found
}

func tables(p *harness.Project) []table {
	query := func(sql string) []table {
		return harness.Decode[[]table](p.Start("query", "--json", "ATTACH 'db.duckdb' (READ_ONLY); "+sql).Expect(0))
	}
	var selects []string
	for _, each := range query(`SELECT table_schema || '.' || table_name AS name, table_type AS kind
		FROM information_schema.tables WHERE table_catalog = 'db' AND name NOT LIKE '%pintail%'`) {
		selects = append(selects, fmt.Sprintf(`SELECT '%s' AS name, '%s' AS kind,
			(SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE db.%[1]s)) AS columns,
			(SELECT list_sort(list(t::VARCHAR)) FROM db.%[1]s t) AS rows`, each.Name, each.Kind))
	}
	return query(strings.Join(selects, " UNION ALL ") + " ORDER BY name")
}

func TestTwoBuildsGiveWhatDBTGave(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/library.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var answers []answer
	if err := json.Unmarshal([]byte(harness.ReadText(t, "testdata/library.json")), &answers); err != nil {
		t.Fatal(err)
	}
	p := harness.NewProject(t)
	for _, file := range archive.Files {
		p.Write(file.Name, string(file.Data))
	}
	for i, want := range answers {
		said := p.Says(1, "dbt", "build", "--vars", fmt.Sprintf("{day: %d}", i+1))
		if !strings.Contains(said, "models/broken.sql:1:8") {
			t.Errorf("the broken model's line is not shown:\n%s", said)
		}
		if got := statuses(t, p); !maps.Equal(got, want.Statuses) {
			t.Errorf("build %d has the statuses %v, want %v\n%s", i+1, got, want.Statuses, said)
		}
		if got := tables(p); !reflect.DeepEqual(got, want.Tables) {
			t.Errorf("build %d left\n%v, want\n%v", i+1, got, want.Tables)
		}
	}
	if got := p.Says(0, "dbt", "ls", "-s", "dear", "tag:early", "--exclude", "today", "resource_type:test", "--resource-type", "model"); got != "library.dear\nlibrary.staging.events\n" {
		t.Errorf("ls gave %s", got)
	}
}

func TestTheExampleIsAGroupOfItsDAG(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t)
	if err := os.CopyFS(p.Dir, os.DirFS("../../examples/dbt")); err != nil {
		t.Fatal(err)
	}
	p.Says(0, "check")
	if said := p.Says(0, "lineage", "popular_books", "--column", "on_loan"); !strings.Contains(said, "raw.loans") {
		t.Errorf("the lineage does not reach the source:\n%s", said)
	}
	p.Run(0, "run", "library", "--logical-date", "2025-03-10")
	p.ExpectRows("SELECT sum(loans)::INT AS n FROM popular_books", `[{"n":2}]`)

	p.Write("include/loans.csv", p.Read("include/loans.csv")+"6,9,2025-04-06,\n")
	run := p.Run(1, "run", "library")
	if task := run.Tasks["warehouse.popular_books"]; task.State == "success" || run.Tasks["report"].State != "upstream_failed" {
		t.Errorf("a failed test did not stop what follows: %+v", run.Tasks)
	}
}

func TestARetryAppendsNothingTwiceAndKeepsTheProjectAsItWas(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t,
		"dags/d.yaml", "tasks: {w: {dbt: w}}",
		"w/dbt_project.yml", "name: w",
		"w/models/log.sql", "{{ config(materialized='incremental') }} select 1 as n",
		"w/tests/allowed.sql", "select * from {{ ref('log') }} where n not in (from allowed)")
	p.Says(0, "query", "CREATE TABLE allowed (n INT)")
	failed := p.Run(1, "run", "d")
	p.Says(0, "query", "INSERT INTO allowed VALUES (1)")
	p.Write("w/models/log.sql", "{{ nonsense(")
	p.Run(0, "retry", failed.RunID)
	p.ExpectRows("FROM log", `[{"n":1}]`)
}

func TestAFailedHookLeavesTheOldTable(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dbt_project.yml", "name: w", "models/m.sql", "select 1 as n")
	p.Says(0, "dbt", "run")
	p.Write("models/m.sql", `{{ config(materialized='table', post_hook="select error('no')") }} select 2 as n`)
	p.Says(1, "dbt", "run")
	p.ExpectRows("FROM m", `[{"n":1}]`)
	p.Write("models/m.sql", `{{ config(materialized='table') }} select 3 as n`)
	p.Says(0, "dbt", "run")
	p.ExpectRows("FROM m", `[{"n":3}]`)
	p.Says(0, "check")
}

func TestADatabaseInMemoryFindsTheFilesOfEarlierRuns(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "the store plays no part")
	p := harness.NewProject(t,
		"dbt_project.yml", "name: w\nprofile: w\nmodels: {+materialized: external}\non-run-start: '{{ register_upstream_external_models() }}'",
		"profiles.yml", "w: {target: dev, outputs: {dev: {type: duckdb, external_root: out}}}",
		"models/a.sql", "select 1 as n",
		"models/b.sql", "{{ config(format='csv') }} select n + 1 as n from {{ ref('a') }}",
		"models/c.py", "def model(dbt, session): return dbt.ref('b')")
	harness.ExpectAll(t, p.Says(2, "dbt", "run"), "models/c.py:1", "Python model")
	p.Says(0, "dbt", "run", "-s", "a")
	p.Says(0, "dbt", "run", "-s", "b")
	if got := p.Read("out/b.csv"); got != "n\n2\n" {
		t.Errorf("the file has %q", got)
	}
}

func TestTheGraphListsMacrosThatAreCalledByTheirPackage(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "the store plays no part")
	p := harness.NewProject(t, "dbt_project.yml", "name: w",
		"macros/m.sql", "{% macro one() %}1{% endmacro %}{% macro two() %}2{% endmacro %}",
		"models/a.sql", "select {{ one() }} + {{ w.two() }} as n",
		"models/b.sql", "select '{{ graph.nodes['model.w.a'].depends_on.macros | sort | join(' ') if execute }}' as macros")
	p.Says(0, "dbt", "run")
	p.ExpectRows("FROM b", `[{"macros":"macro.w.one macro.w.two"}]`)
}
