//go:build !duckdb2

package edition

// Version is the DuckDB that go.mod names.
const Version = "v1.5.6"
