package main

import "time"

const hourly = "schedule: '@hourly'\nstart_date: 2000-01-01\nend_date: 2002-01-01\ntasks: {t: {empty: true}}\n"

// growthWorkloads time work whose cost must not grow with what lies beside it.
func growthWorkloads() []workload {
	return []workload{
		{"200 appends beside 5,000 other tables", "Beside none", 1.5, appendsAmongTables},
		{"A backfill of 10,000 runs", "1,000 runs", 12, func(dir string) ([]string, []string, error) {
			_, err := writeDAG(dir, "d0", hourly)
			return backfillOf(10_000), backfillOf(1000), err
		}},
	}
}

func appendsAmongTables(dir string) (pintail, floor []string, err error) {
	const appends = `transform: SELECT 1 AS n
    output_table: t
    if_exists: append
    hook_params: {database: floor/work.duckdb}`
	if err := command(dir, "bash", "-ec", `(echo 'BEGIN;'; seq -f 'CREATE TABLE t%g (n INT);' 5000; echo 'COMMIT;') | duckdb seed.duckdb`); err != nil {
		return nil, nil, err
	}
	floor, err = writeDAG(dir, "work", manyTasks(200, appends, true))
	return append([]string{"sh", "-c", `cp seed.duckdb floor/work.duckdb && exec "$@"`, "sh"}, floor...), floor, err
}

func backfillOf(runs int) []string {
	last := time.Date(2000, 1, 1, runs-1, 0, 0, 0, time.UTC)
	return []string{"pintail", "backfill", "d0", "--from", "2000-01-01", "--to", last.Format(time.RFC3339)}
}

func longAndShortBackfills(root string) (long, short time.Duration, err error) {
	took := func(runs int) (time.Duration, error) {
		s, err := serveCopies(root, 1, hourly)
		if err != nil {
			return 0, err
		}
		defer s.stop()
		began := time.Now()
		err = command(s.dir, backfillOf(runs)...)
		return time.Since(began), err
	}
	if long, err = took(10_000); err == nil {
		short, err = took(1000)
	}
	return long, short, err
}
