package main

// loadWorkloads time the load of a clean file against DuckDB's own readers.
func loadWorkloads() []workload {
	return []workload{
		{"Load 1M CSV rows", "`read_csv` in the `duckdb` shell", 1.25, loadOrders("orders.csv")},
		{"Load 1M NDJSON rows", "`read_json` in the `duckdb` shell", 1.5, loadOrders("orders.ndjson")},
		{"One new file among 10,000", "Listing them, and loading one", 2, oneNewFile},
	}
}

func loadOrders(file string) func(dir string) (pintail, floor []string, err error) {
	return func(dir string) (pintail, floor []string, err error) {
		if err := writeOrders(dir, 1_000_000); err != nil {
			return nil, nil, err
		}
		if err := command(dir, "duckdb", "-c", "COPY (FROM 'orders.csv') TO 'orders.ndjson'"); err != nil {
			return nil, nil, err
		}
		pintail, err = writeDAG(dir, "work", "tasks:\n  orders: {load: "+file+", output_table: orders}\n")
		return pintail, []string{"duckdb", "floor/floor.duckdb", "-c", "CREATE TABLE orders AS FROM '" + file + "'"}, err
	}
}

// oneNewFile has each side start from a copy of a database that has all the other files.
func oneNewFile(dir string) (pintail, floor []string, err error) {
	const (
		dag   = "tasks:\n  t: {load: 'in/*.csv', only: new, output_table: t, hook_params: {database: floor/work.duckdb}}\n"
		files = `mkdir in floor; for ((i = 0; i < 10000; i++)); do printf 'id,name\n%d,x\n' $i > in/$i.csv; done; mv in/0.csv .
			"$@"; mv 0.csv in; mv floor/work.duckdb* .; echo 'cp work.duckdb* floor' > each.sh`
		// Sizes and times are what tells a changed file.
		byHand = "SELECT max(size), max(last_modified) FROM read_blob('in/*.csv'); INSERT INTO t SELECT *, 'in/0.csv' FROM 'in/0.csv'"
	)
	if pintail, err = writeDAG(dir, "work", dag); err != nil {
		return nil, nil, err
	}
	return pintail, []string{"duckdb", "floor/work.duckdb", "-c", byHand}, command(dir, append([]string{"bash", "-ec", files, "bash"}, pintail...)...)
}
