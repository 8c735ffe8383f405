package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pintail-data/pintail/bench/internal/request"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// portTables is SQL that both databases read alike.
const portTables = `CREATE TABLE orders AS SELECT i AS id, i % 50000 AS customer, 'region_' || i % 12 AS region,
		DATE '2025-01-01' + CAST(i % 365 AS INTEGER) AS day, CAST(i % 100000 / 100.0 AS DECIMAL(9, 2)) AS amount FROM generate_series(1, 10000000) t(i);
	CREATE TABLE recent AS SELECT * FROM orders WHERE id <= 2000000`

// reportSQLPort times the SQL port against PostgreSQL, and a pipeline beside idle sessions.
func reportSQLPort(name, root string, rounds int) error {
	address, err := request.FreeAddress()
	if err != nil {
		return err
	}
	s := &daemon{program: []string{"sh", "-c", `exec pintail "$@" --sql ` + address, "sh"}}
	if err := s.serveCopies(root, 1, portPipeline()); err != nil {
		return err
	}
	defer s.stop()
	postgres, err := postgrestest.Launch("/var/tmp")
	if err != nil {
		return err
	}
	defer postgres.Stop()
	psql := func(url, sql string) error {
		return command(s.dir, filepath.Join(postgres.Bin, "psql"), url, "-XAt", "-v", "ON_ERROR_STOP=1", "-o", os.DevNull, "-c", sql)
	}
	ours := fmt.Sprintf("host=127.0.0.1 port=%s user=admin password='%s' dbname=duckdb_default", address[len("127.0.0.1:"):], adminPassword)
	theirs := fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", postgrestest.Login, postgrestest.Password, postgres.Port, postgrestest.Database)
	if err := errors.Join(command(s.dir, "pintail", "query", portTables), psql(theirs, portTables), psql(theirs, "VACUUM ANALYZE")); err != nil {
		return err
	}
	both := func(what string, goal float64, measure func(url string) (time.Duration, error)) error {
		return compare("PostgreSQL", goal, func(string) (time.Duration, time.Duration, error) {
			pintail, err := measure(ours)
			floor, floorErr := measure(theirs)
			return pintail, floor, errors.Join(err, floorErr)
		})(name+": "+what, root, rounds)
	}
	return errors.Join(
		both("2M rows to `psql`", 1, func(url string) (time.Duration, error) {
			began := time.Now()
			err := psql(url, "SELECT * FROM recent")
			return time.Since(began), err
		}),
		both("an aggregate of 10M rows", 0.2, onOpenSession("SELECT region, count(*), sum(amount) FROM orders GROUP BY region", 1)),
		both("1,000 times `SELECT 1`", 3, onOpenSession("SELECT 1", 1000)),
		compare("Alone", 1.05, s.besideIdleSessions(ours))(name+": 20 DuckDB tasks beside 20 idle sessions", root, rounds),
	)
}

func portPipeline() string {
	var dag strings.Builder
	dag.WriteString("tasks:\n")
	for i := range 20 {
		fmt.Fprintf(&dag, "  t%d: {transform: 'SELECT customer, sum(amount) + %[1]d AS total FROM recent GROUP BY 1', output_table: t%[1]d}\n", i)
	}
	return dag.String()
}

func onOpenSession(sql string, times int) func(url string) (time.Duration, error) {
	return func(url string) (time.Duration, error) {
		ctx := context.Background()
		conn, err := pgconn.Connect(ctx, url)
		if err != nil {
			return 0, err
		}
		began := time.Now()
		for i := 0; i < times && err == nil; i++ {
			_, err = conn.Exec(ctx, sql).ReadAll()
		}
		return time.Since(began), errors.Join(err, conn.Close(ctx))
	}
}

func (s *daemon) besideIdleSessions(url string) func(string) (beside, alone time.Duration, err error) {
	ctx, runs := context.Background(), 0
	run := func() (time.Duration, error) {
		began := time.Now()
		if _, err := s.call("/api/v2/dags/d0/dagRuns", `{"logical_date": null}`); err != nil {
			return 0, err
		}
		runs++
		_, err := s.await("/api/v2/dags/d0/dagRuns?state=success&limit=1", runs, 5*time.Millisecond)
		return time.Since(began), err
	}
	return func(string) (beside, alone time.Duration, err error) {
		if alone, err = run(); err != nil {
			return 0, 0, err
		}
		for range 20 {
			conn, err := pgconn.Connect(ctx, url)
			if err != nil {
				return 0, 0, err
			}
			defer func() { _ = conn.Close(ctx) }()
			if _, err := conn.Exec(ctx, "FROM recent LIMIT 1").ReadAll(); err != nil {
				return 0, 0, err
			}
		}
		beside, err = run()
		return beside, alone, err
	}
}
