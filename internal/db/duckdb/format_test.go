package duckdb_test

import (
	"encoding/binary"
	"os"
	"testing"

	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

func TestFilesCanGoBetweenTheBuilds(t *testing.T) {
	// A file's first block has a checksum, "DUCK", and the number of its format.
	const formatAt, blockSize, lastOfDuckDB1, ofDuckDB2 = 12, 4096, 68, 999
	f := setUp(t)
	maker := f.start("CREATE TABLE t (n INT)")
	f.ok(maker.ran())
	f.ok(maker.stop())
	file, err := os.ReadFile("data/a.duckdb")
	f.ok(err)
	if format := binary.LittleEndian.Uint64(file[formatAt:]); format > lastOfDuckDB1 {
		t.Fatalf("a new file has the format %d, which DuckDB 1.5 cannot open", format)
	}
	if edition.Is2 {
		return
	}
	binary.LittleEndian.PutUint64(file[formatAt:], ofDuckDB2)
	checksum := uint64(5381)
	for at := 8; at < blockSize; at += 8 {
		checksum ^= binary.LittleEndian.Uint64(file[at:]) * 0xbf58476d1ce4e5b9
	}
	binary.LittleEndian.PutUint64(file, checksum)
	f.ok(os.WriteFile("b.duckdb", file, 0o644))
	f.fails(f.try("b", "FROM t"), "_duckdb2.tar.gz")
	f.fails(f.try("memory", "ATTACH 'b.duckdb'"), "_duckdb2.tar.gz")
}
