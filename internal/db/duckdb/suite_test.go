package duckdb_test

import (
	"testing"

	"github.com/pintail-data/pintail/internal/db/dbtest"
	"github.com/pintail-data/pintail/internal/db/duckdb"
)

func TestSuite(t *testing.T) {
	t.Chdir(t.TempDir())
	dbtest.Run(t, duckdb.NewDriver(duckdb.Options{Home: "."}), `{"conn_type": "duckdb", "host": "suite.duckdb"}`)
}
