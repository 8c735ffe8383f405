package main

import (
	"fmt"
	"os"
	"strings"
	"testing/fstest"
)

// dbtCommands are timed as workloads, or do a part of what those do.
var dbtCommands = []string{
	"dbt build", "dbt run", "dbt test", "dbt seed", "dbt snapshot", "dbt compile", "dbt ls", "dbt deps", "dbt source freshness", "dbt run-operation",
}

// writeDBTProject writes small tables with two tests each, and the same work as bare SQL.
func writeDBTProject(dir string, models int) error {
	files := fstest.MapFS{}
	add := func(name, text string) { files[name] = &fstest.MapFile{Data: []byte(text)} }
	var properties, bare strings.Builder
	for i := range models {
		query, plain := "select range as id, range * 2 as n from range(100)", ""
		if plain = query; i >= 10 {
			query, plain = fmt.Sprintf("select id, n + 1 as n from {{ ref('m%d') }}", i-10), fmt.Sprintf("select id, n + 1 as n from m%d", i-10)
		}
		add(fmt.Sprintf("models/m%d.sql", i), query)
		fmt.Fprintf(&properties, "- {name: m%d, columns: [{name: id, data_tests: [unique, not_null]}]}\n", i)
		fmt.Fprintf(&bare, "create or replace table m%d as %s;\nselect count(*) from m%[1]d where id is null;\n"+
			"select count(*) from (select id from m%[1]d where id is not null group by id having count(*) > 1);\n", i, plain)
	}
	add("models/properties.yml", "models:\n"+properties.String())
	add("dbt_project.yml", "name: bench\nprofile: bench\nmodels: {+materialized: table}\n")
	add("profiles.yml", "bench: {target: dev, outputs: {dev: {type: duckdb, path: bench.duckdb, threads: 2}}}\n")
	add("bare.sql", bare.String())
	add("each.sh", "rm -rf target logs *.duckdb */*.duckdb */.pintail */target\n")
	return os.CopyFS(dir, files)
}

// dbtWorkloads compare with dbt only if PINTAIL_DBT names it. PINTAIL_JAFFLE_SHOP is a copy of jaffle_shop_duckdb.
func dbtWorkloads() []workload {
	build := []string{"pintail", "dbt", "build"}
	workloads := []workload{
		{"dbt: build 200 tables with 400 tests", "Its SQL in the `duckdb` shell", 1.3, func(dir string) ([]string, []string, error) {
			return build, []string{"duckdb", "floor/bare.duckdb", "-f", "bare.sql"}, writeDBTProject(dir, 200)
		}},
		{"dbt: build 2,000 models", "200 models", 12, func(dir string) ([]string, []string, error) {
			if err := writeDBTProject(dir, 2000); err != nil {
				return nil, nil, err
			}
			return build, []string{"pintail", "-C", "small", "dbt", "build"}, writeDBTProject(dir+"/small", 200)
		}},
	}
	program, jaffle := os.Getenv("PINTAIL_DBT"), os.Getenv("PINTAIL_JAFFLE_SHOP")
	against := func(name, command string, times float64, write func(dir string) error) {
		workloads = append(workloads, workload{name, "dbt 1.11", 1 / times, func(dir string) ([]string, []string, error) {
			return []string{"pintail", "dbt", command}, []string{"env", "DO_NOT_TRACK=1", program, command, "--no-version-check"}, write(dir)
		}})
	}
	if program != "" {
		against("dbt: build 200 tables, against dbt", "build", 20, func(dir string) error { return writeDBTProject(dir, 200) })
		against("dbt: list 1,000 models, against dbt", "ls", 50, func(dir string) error { return writeDBTProject(dir, 1000) })
	}
	if program != "" && jaffle != "" {
		against("dbt: build jaffle_shop_duckdb, against dbt", "build", 30, func(dir string) error {
			return command(dir, "bash", "-ec", `cp -r "$0"/* .; echo 'rm -rf target *.duckdb' > each.sh`, jaffle)
		})
	}
	return workloads
}
