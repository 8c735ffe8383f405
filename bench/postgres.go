package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// A postgresServer is started by the first workload that needs it.
type postgresServer struct {
	running *postgrestest.Server
	sources sources
}

func (s *postgresServer) workloads() []workload {
	return append([]workload{{"Load 1M CSV rows into PostgreSQL", "`\\copy` in `psql`", 1.5, s.loading}}, s.sources.workloads()...)
}

func (s *postgresServer) loading(dir string) (pintail, floor []string, err error) {
	// The server may run as another user, who can reach /var/tmp. It is on disk, too.
	if s.running, err = postgrestest.Launch("/var/tmp"); err != nil {
		return nil, nil, err
	}
	pintail, err = writeDAG(dir, "load", "tasks:\n  orders: {load: orders.csv, conn_id: pg, output_table: orders}\n")
	url := fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", postgrestest.Login, postgrestest.Password, s.running.Port, postgrestest.Database)
	floor = []string{filepath.Join(s.running.Bin, "psql"), url, "--no-psqlrc", "--single-transaction", "-v", "ON_ERROR_STOP=1",
		"-c", "DROP TABLE IF EXISTS copied",
		"-c", "CREATE TABLE copied (id bigint, customer bigint, region text, product text, day date, quantity bigint, amount float8)",
		"-c", `\copy copied FROM 'orders.csv' (FORMAT csv, HEADER)`}
	return append([]string{"env", "AIRFLOW_CONN_PG=" + url}, pintail...), floor, errors.Join(err, writeOrders(dir, 1_000_000))
}

func (s *postgresServer) stop() {
	s.sources.stop()
	if s.running != nil {
		s.running.Stop()
	}
}
