package duckdb

import (
	"fmt"
	"testing"

	"github.com/pintail-data/pintail/database/sqltext"
)

// A server's address may hold a password, and must never be recorded as a file's name.
func TestOnlyLocalFilesCountAsAttached(t *testing.T) {
	for statement, want := range map[string]string{
		"ATTACH 'a.duckdb' AS a":                   "a.duckdb read-only=false",
		"ATTACH 'a.duckdb' (READ_ONLY)":            "a.duckdb read-only=true",
		"ATTACH 'a.db' (TYPE sqlite)":              "a.db read-only=false",
		"ATTACH 'sqlite:a.db'":                     "a.db read-only=false",
		"FROM read_duckdb('a.duckdb')":             "a.duckdb read-only=true",
		"ATTACH 'shop' AS p (TYPE postgres)":       "",
		"ATTACH 'postgres:dbname=shop password=x'": "",
		"ATTACH 'md:shop'":                         "",
		"ATTACH ':memory:' AS m":                   "",
	} {
		got := ""
		for _, file := range new(source).Attached(sqltext.Significant(statement)) {
			got += fmt.Sprint(file.Name, " read-only=", file.ReadOnly)
		}
		if got != want {
			t.Errorf("%s opens %q, want %q", statement, got, want)
		}
	}
}
