package remotefs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// wide has 20 columns, in 8 row groups, of 160 kB each.
const wide = `(SELECT i, unnest({
	a: hash(i, 1), b: hash(i, 2), c: hash(i, 3), d: hash(i, 4), e: hash(i, 5), f: hash(i, 6), g: hash(i, 7), h: hash(i, 8), j: hash(i, 9), k: hash(i, 10),
	l: hash(i, 11), m: hash(i, 12), n: hash(i, 13), o: hash(i, 14), p: hash(i, 15), q: hash(i, 16), r: hash(i, 17), s: hash(i, 18), t: hash(i, 19)
}) FROM range(163840) t(i))`

func TestRequests(t *testing.T) {
	f, tap := setUpTapped(t)
	f.run("COPY " + wide + " TO '$/wide.parquet' (ROW_GROUP_SIZE 20480); COPY (SELECT i, md5(i::TEXT) FROM range(300000) t(i)) TO '$/text.csv.gz'")
	f.run("COPY (SELECT i, i AS k FROM range(200) t(i)) TO '$/small' (FORMAT parquet, PARTITION_BY k)")
	wholeFile := int64(12)
	if edition.Is2 { // It reads ahead by itself, in smaller parts.
		wholeFile = 24
	}
	for _, c := range []struct {
		sql, want    string
		reads, bytes int64
	}{
		{"SELECT count(*) FROM '$/wide.parquet' WHERE c = hash(163839, 3)", "1", 17, 2 << 20},
		{"SELECT count(DISTINCT c) FROM '$/wide.parquet'", "163840", 9, 2 << 20},
		{"SELECT count(*) FROM (FROM '$/wide.parquet' EXCEPT FROM " + wide + ")", "0", wholeFile, 26 << 20},
		{"SELECT count(*) FROM '$/text.csv.gz'", "300000", 3, 8 << 20},
		{"SELECT sum(i)::INT FROM '$/small/**/*.parquet'", "19900", 202, 1 << 20},
		{"SELECT i FROM '$/small/**/*.parquet' WHERE k = 0", "0", 20, 1 << 20},
	} {
		reads, heads, bytes := tap.count(func() { f.gives(c.want, c.sql) })
		if reads > c.reads || heads > 0 || bytes > c.bytes {
			t.Errorf("%.60s made %d GETs and %d HEADs for %d bytes, want at most %d, 0 and %d", c.sql, reads, heads, bytes, c.reads, c.bytes)
		}
	}
}

// TestReadsAhead holds requests back until more wait than DuckDB has threads.
func TestReadsAhead(t *testing.T) {
	f, tap := setUpTapped(t)
	f.run("COPY " + wide + " TO '$/wide.parquet' (ROW_GROUP_SIZE 20480)")
	f.run("COPY (SELECT i, i AS k FROM range(8) t(i)) TO '$/small' (PARTITION_BY k)")
	var list []string
	for k := range 8 {
		list = append(list, fmt.Sprintf("'$/small/k=%d/data_0.csv'", k))
	}
	for sql, want := range map[string]string{
		"SELECT count(DISTINCT c) FROM '$/wide.parquet'":                      "163840",
		"SELECT sum(i)::INT FROM '$/small/**/*.csv'":                          "28",
		"SELECT sum(i)::INT FROM read_csv([" + strings.Join(list, ",") + "])": "28",
	} {
		var waiting atomic.Int64
		enough := make(chan struct{})
		tap.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			isFirst := r.URL.Query().Has("list-type") || strings.HasPrefix(r.Header.Get("Range"), "bytes=-") || strings.Contains(r.URL.Path, "k=0")
			if !isFirst {
				if waiting.Add(1) == 6 {
					close(enough)
				}
				select {
				case <-enough:
				case <-time.After(5 * time.Second):
					t.Errorf("%.50s made its requests one by one", sql)
				}
			}
			return false
		})
		f.gives(want, "SET threads = 1; "+sql)
	}
}

func TestChangeDuringRead(t *testing.T) {
	f, tap := setUpTapped(t)
	lines := func(line string) []byte { return bytes.Repeat([]byte(line), 1<<20) }
	f.ok(f.files.WriteFile(t.Context(), f.path("$/a.csv"), lines("1\n")))
	var change sync.Once
	tap.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if span := r.Header.Get("Range"); span != "" && !strings.HasPrefix(span, "bytes=0-") {
			change.Do(func() { f.ok(f.files.WriteFile(t.Context(), f.path("$/a.csv"), lines("2\n"))) })
		}
		return false
	})
	f.fails("SELECT sum(column0) FROM '$/a.csv'", "$/a.csv", "changed while it was being read")
	f.gives("2097152", "SELECT sum(column0)::INT FROM '$/a.csv'")
}

func TestCancellation(t *testing.T) {
	f, tap := setUpTapped(t)
	f.run("COPY (SELECT 1) TO '$/a.csv'")
	for _, sql := range []string{"FROM '$/a.csv'", "FROM '$/*.csv'", "COPY (SELECT 2) TO '$/a.csv'"} {
		ctx, cancel := context.WithCancel(t.Context())
		returned := make(chan struct{})
		tap.intercept(func(http.ResponseWriter, *http.Request) bool {
			cancel()
			<-returned
			return true
		})
		if _, err := f.query(ctx, "db", sql); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", sql, err)
		}
		close(returned)
	}
	tap.before.Store(nil)
	f.gives("1", "FROM '$/a.csv'")
}

func TestRefusedUpload(t *testing.T) {
	f, tap := setUpTapped(t)
	f.run("COPY (SELECT 1 i, 9 k) TO '$/out' (PARTITION_BY k)")
	tap.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "k=3")
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})
	f.fails("COPY (SELECT i, i AS k FROM range(5) t(i)) TO '$/out' (PARTITION_BY k, OVERWRITE)", "$/out/k=3/data_0.csv")
	f.holds("$/out", "k=9/data_0.csv")
}

// TestTasksKeepTheirOwnStores reads one URL from two servers, in one instance.
func TestTasksKeepTheirOwnStores(t *testing.T) {
	duck := `={"conn_type": "duckdb_aws", "host": "db.duckdb", "extra": {"aws_conn_id": "%s", "settings": {"parquet_metadata_cache": true}}}`
	f := setUp(t, "s3://one@bucket", "ONE="+objecttest.StartS3(t), "TWO="+objecttest.StartS3(t),
		"DB1"+fmt.Sprintf(duck, "one"), "DB2"+fmt.Sprintf(duck, "two"))
	f.ok(f.files.Mkdir(t.Context(), f.path("s3://two@bucket")))
	f.run("COPY (SELECT 1 n) TO '$/a.parquet'; COPY (SELECT 2 n) TO 's3://two@bucket/a.parquet'")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			want := fmt.Sprint(1 + i%2)
			for range 10 {
				if got, err := f.query(t.Context(), "db"+want, "SELECT max(n) FROM 's3://bucket/a.parquet'"); got != want {
					t.Errorf("got %s, %v, want %s", got, err, want)
				}
			}
		})
	}
	group.Wait()
}

func TestWeb(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		kind, name, _ := strings.Cut(r.URL.Path[1:], "/")
		content, err := os.ReadFile(name)
		switch {
		case err != nil:
			http.NotFound(w, r)
			return
		case kind == "ranges":
			w.Header().Set("ETag", `"1"`)
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
			return
		case kind == "whole":
			w.Header().Set("Last-Modified", "Wed, 01 Jan 2025 00:00:00 GMT")
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		}
		_, _ = w.Write(content)
	}))
	defer server.Close()
	f := setUp(t, server.URL)
	for _, name := range []string{"a.parquet", "a.csv", "a.json.gz"} {
		f.run("COPY (SELECT i, md5(i::TEXT) FROM range(50000) t(i)) TO '" + name + "'")
		for _, kind := range []string{"ranges", "whole", "endless"} {
			requests.Store(0)
			f.gives("1249975000", "SELECT sum(i)::BIGINT FROM '$/"+kind+"/"+name+"'")
			if made := requests.Load(); made > 2 {
				t.Errorf("%s/%s took %d requests", kind, name, made)
			}
		}
	}
	f.gives("50000", "SELECT count(*) FROM read_parquet('$/ranges/a.parquet?v=*')")
	f.fails("FROM '$/ranges/absent.csv'", "$/ranges/absent.csv", "404")
	f.fails("COPY (SELECT 1) TO '$/a.csv'", "$/a.csv", "only read")
}

func TestLocalFilesKeepTheirCache(t *testing.T) {
	f, tap := setUpTapped(t)
	setting := ""
	if edition.Is2 {
		setting = "SET cache_local_files = true; "
	}
	reads, heads, _ := tap.count(func() {
		f.gives("true", setting+"COPY (SELECT 1) TO 'a.parquet'; FROM 'a.parquet'; SELECT count(*) > 0 FROM duckdb_external_file_cache()")
	})
	if reads+heads > 0 {
		t.Errorf("a local file took %d requests", reads+heads)
	}
}
