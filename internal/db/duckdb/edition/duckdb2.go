//go:build duckdb2

package edition

// Version is the DuckDB that duckdb2.mod names.
const Version = "v2.0.0"
