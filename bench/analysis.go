package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// analysisWorkloads time what is known of a pipeline before it runs.
func analysisWorkloads() []workload {
	const building = "Building them in the `duckdb` shell, with two tests each"
	againstBuilding := func(args ...string) func(string) ([]string, []string, error) {
		return func(dir string) ([]string, []string, error) {
			dag, script := layeredModels(1000)
			return args, []string{"duckdb", "floor/floor.duckdb", "-f", "floor.sql"},
				errors.Join(writeProject(dir, dag), os.WriteFile(filepath.Join(dir, "floor.sql"), []byte(script), 0o644))
		}
	}
	return []workload{
		{"`check` of 1,000 models", building, 0.4, againstBuilding("pintail", "check")},
		{"`lineage` of 1,000 models", building, 0.4, againstBuilding("pintail", "lineage", "--json")},
		{"`check` of 10,000 models", "1,000 of them", 12, func(dir string) ([]string, []string, error) {
			many, _ := layeredModels(10000)
			few, _ := layeredModels(1000)
			return []string{"pintail", "check", "many"}, []string{"pintail", "check", "few"},
				errors.Join(writeProject(filepath.Join(dir, "many"), many), writeProject(filepath.Join(dir, "few"), few))
		}},
	}
}

func writeProject(dir, dag string) error {
	return errors.Join(os.MkdirAll(filepath.Join(dir, "dags"), 0o755), os.WriteFile(filepath.Join(dir, "pintail.yaml"), nil, 0o644),
		os.WriteFile(filepath.Join(dir, "dags", "models.yaml"), []byte(dag), 0o644))
}

// layeredModels gives small models in layers of 20, each of which joins two of the layer before.
func layeredModels(n int) (dag, script string) {
	const width, join = 20, "SELECT a.id, a.amount + b.amount %% 7 AS amount, a.label FROM %s a JOIN %s b USING (id)"
	var tasks, statements strings.Builder
	for i := range n {
		query := "SELECT i AS id, i * 2 AS amount, 'x' || i AS label FROM range(100) t(i)"
		plain := query
		if i >= width {
			left, right := fmt.Sprint("m", i-width), fmt.Sprint("m", i-width-i%width+(i+1)%width)
			query, plain = fmt.Sprintf(join, "{{ ref('"+left+"') }}", "{{ ref('"+right+"') }}"), fmt.Sprintf(join, left, right)
		}
		fmt.Fprintf(&tasks, "  m%d:\n    transform: %s\n    output_table: m%[1]d\n    checks: {columns: {id: {not_null: true, unique: true}}}\n", i, query)
		fmt.Fprintf(&statements, "CREATE TABLE m%d AS %s;\nSELECT count(*) FROM m%[1]d WHERE id IS NULL;\n"+
			"SELECT count(*) FROM (SELECT id FROM m%[1]d GROUP BY id HAVING count(*) > 1);\n", i, plain)
	}
	return "tasks:\n" + tasks.String(), statements.String()
}
