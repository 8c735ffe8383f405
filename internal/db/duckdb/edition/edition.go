// Package edition holds what differs between the build with DuckDB 1.5 and the
// one with 2.0, which is made with -modfile=duckdb2.mod -tags=duckdb2.
// The differences in C++ are marked in remotefs/duckdb_private.h.
package edition

import "strings"

// Is2 says that this is the build with DuckDB 2.0.
const Is2 = Version >= "v2"

// Options returns what DuckDB starts with, unless a connection says otherwise.
func Options() map[string]string {
	if Is2 {
		return map[string]string{
			// The other build must be able to open new files, so that one can go back.
			"storage_compatibility_version": "v1.5.0",
			// As in 1.5, a look for a table that is not there leaves the transaction usable.
			"default_transaction_invalidation_policy": "SYNTACTIC_ERRORS_DO_NOT_INVALIDATE",
			// As in 1.5, a column of NULLs is stored as INTEGER. One of the type NULL could never take a value.
			"legacy_disable_null_type": "true",
		}
	}
	return map[string]string{}
}

// UnplannedScans returns the functions that read files and of which DuckDB can write no bound plan.
func UnplannedScans() []string {
	scans := []string{"read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"}
	if Is2 {
		scans = append(scans, "read_parquet", "parquet_scan")
	}
	return scans
}

// Advice returns a line to add to an error of DuckDB's that the other build would not give, or "".
func Advice(message string) string {
	if !Is2 && strings.Contains(message, "Trying to read a database file with version number") {
		return "\nThis Pintail has DuckDB " + Version + ". A file made by DuckDB 2.0 opens with the download " +
			"whose name ends in _duckdb2.tar.gz."
	}
	return ""
}
