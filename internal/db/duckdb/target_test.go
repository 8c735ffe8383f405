package duckdb_test

import (
	"os"
	"testing"

	"github.com/pintail-data/pintail/connection"
)

func TestAConnectionMustNameADatabase(t *testing.T) {
	f := setUp(t)
	test := func(file string) error {
		return f.manager.Test(t.Context(), connection.Connection{ID: "x", Type: "duckdb", Host: file})
	}
	for file, text := range map[string]string{"orders.csv": "id\n1\n", "orders.JSON": `{"id": 1}`} {
		f.ok(os.WriteFile(file, []byte(text), 0o600))
	}
	f.fails(test("orders.csv"), "orders.csv is a file of data, not a database")
	f.fails(test("orders.JSON"), "database")
	f.ok(test("lake.db"))
	f.fails(test("lake.db "), "ends with a space")
	f.fails(test(" lake.db"), "ends with a space")

	// A database that was made with such a name still opens.
	f.ok(test("old.db"))
	f.ok(f.manager.Close())
	f.ok(os.Rename("old.db", "old.db "))
	f.ok(test("old.db "))
}
