package remotefs_test

import (
	"fmt"
	"testing"

	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

// TestConformance reaches every method of the adapter through SQL. A method in
// the wrong place in duckdb_private.h, or a wrong layout, fails here.
func TestConformance(t *testing.T) {
	cases := []struct {
		methods string
		check   func(fixture)
	}{
		{"CanHandleFile OpenFile Write Read GetFileSize CanSeek OnDiskFile", formats},
		{"Seek SeekPosition", func(f fixture) {
			f.run("COPY (SELECT i, repeat('x', 40) FROM range(200000) t(i)) TO '$/long.csv'")
			f.gives("19999900000", "SELECT sum(i)::BIGINT FROM read_csv('$/long.csv', buffer_size = 2100000, sample_size = -1)")
		}},
		{"GetLastModifiedTime FileExists", func(f fixture) {
			f.ok(f.files.WriteFile(f.Context(), f.path("$/note.txt"), []byte("hyvää")))
			f.ok(f.files.WriteFile(f.Context(), f.path("$/empty.txt"), nil))
			f.gives(`"hyvää 7"`, "SELECT content || ' ' || size FROM read_text('$/note.txt')")
			f.gives("[0,7]", "SELECT list(octet_length(content) ORDER BY filename) FROM read_blob('$/*.txt')")
			f.gives("0", "SELECT octet_length(content) FROM read_blob('$/empty.txt')")
			f.gives("true", "SELECT abs(epoch(now()) - epoch(last_modified)) < 3600 FROM read_blob('$/note.txt')")
			f.gives("1", "SELECT count(filename) FROM read_blob('$/note.txt')")
		}},
		{"GetVersionTag MoveFile", func(f fixture) {
			f.gives("[1,2]", `SET parquet_metadata_cache = true;
				COPY (SELECT 1 a) TO '$/v/v.parquet'; CREATE TEMP TABLE t AS FROM '$/v/v.parquet';
				COPY (SELECT 'other' b, 2 a) TO '$/v/v.parquet'; INSERT INTO t SELECT a FROM '$/v/v.parquet';
				SELECT list(a ORDER BY a) FROM t`)
			f.holds("$/v", "v.parquet")
		}},
		{"Glob", names},
		{"DirectoryExists ListFiles RemoveFiles RemoveFile", partitions},
		{"TryRemoveFile Close", failedWrites},
		{"FileSync", func(f fixture) {
			f.run("CREATE TABLE kept AS SELECT 7 n; EXPORT DATABASE '$/export/' (FORMAT parquet); DROP TABLE kept")
			f.holds("$/export", "kept.parquet load.sql schema.sql")
			f.gives("7", "IMPORT DATABASE '$/export/'; FROM kept")
		}},
		{"CanonicalizePath", func(f fixture) {
			f.fails("ATTACH '$/other.duckdb'", "$/other.duckdb")
		}},
		{"GetName", func(f fixture) {
			f.fails("SET disabled_filesystems = 'PintailFileSystem'; FROM '$/any.csv'", "PintailFileSystem has been disabled")
		}},
	}
	for _, server := range objecttest.Servers() {
		t.Run(server.Name, func(t *testing.T) {
			f := setUp(t, server.Scheme+"://store@bucket", "STORE="+server.Start(t))
			for _, c := range cases {
				t.Run(c.methods, func(t *testing.T) {
					f.T = t
					c.check(f)
				})
			}
			f.T = t
		})
	}
}

func formats(f fixture) {
	for _, name := range []string{"parquet", "csv", "json", "csv.gz", "json.zst"} {
		f.run(fmt.Sprintf("COPY (SELECT i, md5(i::TEXT) FROM range(30000) t(i)) TO '$/all.%s'", name))
		f.gives("449985000", fmt.Sprintf("SELECT sum(i)::BIGINT FROM '$/all.%s'", name))
	}
	f.fails("FROM '$/missing.parquet'", "$/missing.parquet")
	f.fails("FROM '$/missing/*.parquet'", "No files found", "$/missing/*.parquet")
}

func names(f fixture) {
	for i, name := range []string{"a b", "a+b", "a%20b", "a#b", "päivä-日", "a[1]", "a"} {
		f.run(fmt.Sprintf("COPY (SELECT %d n) TO '$/names/%s.csv'", i, name))
		f.gives(fmt.Sprint(i), fmt.Sprintf("SELECT n FROM '$/names/%s.csv'", name))
	}
	f.ok(f.files.WriteFile(f.Context(), f.path("$/names/a.csv.bak"), []byte("n\n100\n")))
	f.gives("[1,0]", "SELECT [(SELECT count(*) FROM glob('$/names/a.csv')), (SELECT count(*) FROM glob('$/names/b.csv'))]")
	f.gives("21", "SELECT sum(n)::INT FROM '$/names/*.csv'")
	f.gives("7", "SELECT sum(n)::INT FROM read_csv(['$/names/a+b.csv', '$/names/a.csv'])")
	f.gives("4", "SELECT n FROM read_csv('$/names/*.csv', filename = true) WHERE filename = '$/names/päivä-日.csv'")
}

func partitions(f fixture) {
	const write = "COPY (SELECT i, i %% %d AS k FROM range(6) t(i)) TO '$/hive%s' (FORMAT parquet, PARTITION_BY k%s)"
	f.run(fmt.Sprintf(write, 3, "", ""))
	f.gives("7", "SELECT sum(i)::INT FROM '$/hive/**/*.parquet' WHERE k = 2")
	f.fails(fmt.Sprintf(write, 2, "", ""), "is not empty")
	f.run(fmt.Sprintf(write, 2, "/", ", OVERWRITE"))
	f.holds("$/hive", "k=0/data_0.parquet k=1/data_0.parquet")
	f.run(fmt.Sprintf(write, 2, "", ", APPEND"))
	f.gives("30", "SELECT sum(i)::INT FROM read_parquet('$/hive/')")
}

func failedWrites(f fixture) {
	const failing = "COPY (SELECT i % 2 AS k, if(i < 300000, i, error('stop')) AS i FROM range(400000) t(i)) TO "
	for _, target := range []string{"'$/old/a.csv.gz'", "'$/old/b.parquet'", "'$/old/c' (PARTITION_BY k, OVERWRITE)"} {
		f.run("COPY (SELECT 0 k, 1 i) TO " + target)
		f.fails(failing+target, "stop")
	}
	f.fails(failing+"'$/old/new.csv'", "stop")
	f.holds("$/old", "a.csv.gz b.parquet c/k=0/data_0.csv")
	f.gives("[1,1,1]", "SELECT [a.i, b.i, c.i] FROM '$/old/a.csv.gz' a, '$/old/b.parquet' b, '$/old/c/*/*.csv' c")
}
