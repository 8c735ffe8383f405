//go:build live

package duckdb

import (
	"os"
	"testing"
)

// TestLiveMotherDuck makes and drops the table pintail_test in the account's default database.
func TestLiveMotherDuck(t *testing.T) {
	if os.Getenv("motherduck_token") == "" {
		t.Skip("motherduck_token is not set")
	}
	joinLocalTable(t, "duckdb://?database=md:&autoinstall_extensions=true")
}
