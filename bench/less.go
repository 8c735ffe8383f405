package main

import (
	"errors"
	"os"
	"path/filepath"
)

// lessWorkloads time runs that leave most of a pipeline alone.
func lessWorkloads() []workload {
	return []workload{
		{"`--reuse` of 1,000 models, with nothing changed", "Building them in the `duckdb` shell, with two tests each", 0.15,
			func(dir string) ([]string, []string, error) {
				run := []string{"pintail", "run", "models", "--reuse"}
				return run, []string{"duckdb", "floor/floor.duckdb", "-f", "floor.sql"}, buildModels(dir, run)
			}},
		{"`--select` of one leaf of 1,000 models", "A DAG of that task alone", 3, func(dir string) ([]string, []string, error) {
			const leaf = `tasks:
  m999:
    transform: SELECT a.id, a.amount + b.amount % 7 AS amount, a.label FROM m979 a JOIN m960 b USING (id)
    output_table: m999
    checks: {columns: {id: {not_null: true, unique: true}}}
`
			run := []string{"pintail", "run", "dags/models.yaml"}
			alone, err := writeDAG(dir, "leaf", leaf)
			return append(run, "--select", "m999"), alone, errors.Join(err, buildModels(dir, run))
		}},
	}
}

// buildModels runs the models once, in a home that lasts from round to round.
func buildModels(dir string, run []string) error {
	dag, script := layeredModels(1000)
	err := errors.Join(writeProject(dir, dag), os.WriteFile(filepath.Join(dir, "floor.sql"), []byte(script), 0o644),
		os.WriteFile(filepath.Join(dir, ".env"), []byte("PINTAIL_HOME=home\n"), 0o644))
	if err != nil {
		return err
	}
	return command(dir, run...)
}
