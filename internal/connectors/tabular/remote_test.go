package tabular

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

const lake = "s3://lake@bucket/"

func newLakeBench(t *testing.T) *bench {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	b := newBench(t, "AIRFLOW_CONN_LAKE="+objecttest.StartS3(t))
	if err := b.files.Mkdir(t.Context(), dag.Path{URL: lake}); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) upload(name, content string) string {
	if err := b.files.WriteFile(b.Context(), dag.Path{URL: lake + name}, []byte(content)); err != nil {
		b.Fatal(err)
	}
	return lake + name
}

func (b *bench) exportTo(target Target, sql string) error {
	target.Files, target.Scratch = b.files, b.dir
	_, err := Export(b.Context(), target, b.around(sql))
	return err
}

func TestBucketRoundTrip(t *testing.T) {
	b := newLakeBench(t)
	for _, name := range []string{"a b+%#?.csv", "a[1].parquet", "a.csv.gz", "a.json", "a.ndjson.zst"} {
		target := Target{Path: lake + name}
		if err := b.exportTo(target, "SELECT 7::BIGINT AS n"); err != nil {
			t.Fatal(err)
		}
		if b.exportTo(target, "SELECT if(i < 9000, i, error('late')) AS n FROM range(9001) t(i)") == nil {
			t.Errorf("%s: a failed query was exported", name)
		}
		b.expect(Source{Paths: []string{target.Path}}, "n BIGINT / 7")
	}
	b.expect(Source{Paths: []string{b.upload("bad.parquet", "this is not a Parquet file")}}, "!"+lake+"bad.parquet")
	b.expect(Source{Paths: []string{lake + "a.csv"}}, "!found no data file")
}

func TestBucketPartitions(t *testing.T) {
	b := newLakeBench(t)
	b.upload("p/k=1/stale.csv", "n\n0\n")
	b.upload("p/k=10/kept.csv", "n\n10\n")
	b.upload("p/_SUCCESS", "")
	target := Target{Path: lake + "p", Format: formatCSV, PartitionBy: []string{"k"}}
	for _, sql := range []string{"SELECT 1 AS k, 5 AS n", "SELECT 1 AS k, 5 AS n LIMIT 0"} {
		if err := b.exportTo(target, sql); err != nil {
			t.Fatal(err)
		}
		b.expect(Source{Paths: []string{lake + "p"}}, "n BIGINT, k BIGINT / 5|1 / 10|10")
	}
}

func TestLargeObjects(t *testing.T) {
	b := newLakeBench(t)
	const rows = "SELECT i AS n, md5(i::VARCHAR) AS text FROM range(100000) t(i)"
	for _, name := range []string{"big[1]?.csv", "big.parquet"} {
		if err := b.exportTo(Target{Path: lake + name}, rows); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		lake + "big[1]?.csv": "[[100000 99999]]",
		lake + "big.parquet": "[[100000 99999]]",
		b.upload("wide.csv", "Title\n\nn,text\n"+strings.Repeat("3,"+strings.Repeat("x", 20000)+"\n", 60)): "[[60 3]]",
	} {
		if err := b.load(Source{Paths: []string{path}}); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(b.must("SELECT count(*), max(n) FROM t")); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestWebIsReadOnce(t *testing.T) {
	b := newBench(t)
	target := Target{Path: b.file("a.json.gz", "")}
	if err := b.exportTo(target, "SELECT 7 AS n"); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.RawQuery == "token=a/k=v/*.csv" {
			content, _ := os.ReadFile(target.Path)
			_, _ = w.Write(content)
		}
	}))
	defer server.Close()
	url := server.URL + "/a.json.gz"
	b.expect(Source{Paths: []string{url + "?token=a/k=v/*.csv"}, Options: jsonObject(`{"filename": true}`)}, "n BIGINT, filename VARCHAR / 7|"+url)
	if requests.Load() != 1 {
		t.Errorf("made %d requests", requests.Load())
	}
	if err := (Target{Path: url}).Check(); err == nil {
		t.Error("a web address passed as a target")
	}
}
