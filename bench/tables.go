package main

import (
	"fmt"
	"strings"
)

// tableWorkloads time work on data against DuckDB's own shell.
func tableWorkloads() []workload {
	return []workload{
		{"Load 1M CSV rows, 18 aggregates, a join", "One script in the `duckdb` shell", 0.9, aggregates},
	}
}

func writeOrders(dir string, rows int) error {
	return command(dir, "duckdb", "-c", fmt.Sprintf(`COPY (
		SELECT i AS id, hash(i) %% 50000 AS customer, 'region_' || hash(i, 1) %% 12 AS region, 'product_' || hash(i, 2) %% 800 AS product,
			DATE '2025-01-01' + (hash(i, 3) %% 365)::INT AS day, 1 + hash(i, 4) %% 9 AS quantity, (hash(i, 5) %% 100000 / 100)::DECIMAL(9, 2) AS amount
		FROM range(%d) t(i)) TO 'orders.csv'`, rows))
}

func aggregates(dir string) (pintail, floor []string, err error) {
	var dag, script strings.Builder
	dag.WriteString("tasks:\n  orders: {load: orders.csv, output_table: orders}\n")
	script.WriteString("CREATE TABLE orders AS FROM read_csv('orders.csv');\n")
	add := func(name, query string, inputs ...string) {
		var names, refs []any
		for _, input := range inputs {
			names, refs = append(names, input), append(refs, "{{ ref('"+input+"') }}")
		}
		fmt.Fprintf(&dag, "  %s:\n    transform: %s\n    output_table: %[1]s\n", name, fmt.Sprintf(query, refs...))
		fmt.Fprintf(&script, "CREATE TABLE %s AS %s;\n", name, fmt.Sprintf(query, names...))
	}
	for i, key := range []string{"customer", "region", "product", "day", "quantity", "month(day)"} {
		for j, measure := range []string{"sum(amount)", "avg(quantity)", "count(*)"} {
			add(fmt.Sprintf("by_%d_%d", i, j), "SELECT "+key+" AS k, "+measure+" AS v FROM %s GROUP BY 1", "orders")
		}
	}
	add("joined", "SELECT k, a.v / b.v AS v FROM %s a JOIN %s b USING (k)", "by_0_0", "by_0_2")
	if err := writeOrders(dir, 1_000_000); err != nil {
		return nil, nil, err
	}
	pintail, err = writeDAG(dir, "work", dag.String())
	return pintail, []string{"duckdb", "floor/floor.duckdb", "-c", script.String()}, err
}
