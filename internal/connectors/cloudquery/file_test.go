package cloudquery_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

func (f fixture) expectFiles(pattern string, want int) {
	f.Helper()
	if names, _ := filepath.Glob(pattern); len(names) != want {
		f.Errorf("%s matches %v, want %d files", pattern, names, want)
	}
}

func TestFileFormats(t *testing.T) {
	for suffix, keys := range map[string]string{
		"csv": "format: csv, format_spec: {delimiter: ';'}", "csv.gz": "format: csv, compression: gzip",
		"json": "format: json", "json.gz": "format: json, compression: gzip", "parquet": "format: parquet",
	} {
		t.Run(suffix, func(t *testing.T) {
			f := newFixture(t)
			source := f.site(5, 0).source(everyTable)
			const query = "SELECT count(*), max(safe_title), min(length(_cq_id::VARCHAR)), count(_cq_parent_id), count(_cq_sync_time::TIMESTAMP) FROM '%s.%s'"
			f.sync("", source, intoFiles("path: 'many/{{TABLE}}/{{YEAR}}/{{UUID}}.{{FORMAT}}', batch_size: 2, "+keys))
			f.expectFiles("many/xkcd_comics/2???/*", 3)
			f.expect("duckdb", fmt.Sprintf(query, "many/*/*/*", suffix), "[[5 it's <5> 36 0 5]]")
			for range 2 {
				f.sync("", source, intoFiles("path: 'one/{{TABLE}}.{{FORMAT}}', no_rotate: true, "+keys))
			}
			f.expect("duckdb", fmt.Sprintf(query, "one/xkcd_comics", suffix), "[[10 it's <5> 36 0 10]]")
		})
	}
}

func TestFileValues(t *testing.T) {
	f := newFixture(t)
	kind := func(name string) arrow.Metadata {
		return arrow.MetadataFrom(map[string]string{"ARROW:extension:name": name})
	}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "doc", Type: arrow.BinaryTypes.Binary, Metadata: kind("json")},
		{Name: "macs", Type: arrow.ListOfField(arrow.Field{Name: "item", Type: arrow.BinaryTypes.Binary, Metadata: kind("mac")})},
		{Name: "none", Type: arrow.BinaryTypes.String, Nullable: true},
	}, new(table("t").Metadata()))
	row := f.insert(schema, `[{"doc": "eyJhIjoxfQ==", "macs": ["AAECAwQF"]}]`)
	for format, want := range map[string]string{
		"csv":  `Z,api,"{""a"":1}","[""00:01:02:03:04:05""]",` + "\n",
		"json": `Z","doc":{"a":1},"macs":["00:01:02:03:04:05"],"none":null}` + "\n",
	} {
		f.sync("", f.source(row), intoFiles("path: out, no_rotate: true, format: "+format))
		if got, err := os.ReadFile("out/t." + format); !strings.HasSuffix(string(got), want) {
			t.Errorf("got %s (%v), want it to end %s", got, err, want)
		}
	}
	f.sync("other columns", f.source(f.fill([]*arrow.Schema{table("t")}, 1)...), intoFiles("path: out, no_rotate: true, format: csv"))
}

func TestFileSplitsARecord(t *testing.T) {
	f := newFixture(t)
	rows := f.insert(table("t"), `[{"a": 1, "b": "x"}, {"a": 2, "b": "y"}, {"a": 3, "b": "z"}]`)
	f.sync("", f.source(rows), intoFiles("path: '{{TABLE}}/{{UUID}}.parquet', format: parquet, batch_size_bytes: 1"))
	f.expectFiles("t/*", 3)
	f.expect("duckdb", "SELECT a, b FROM 't/*.parquet' ORDER BY a", "[[1 x] [2 y] [3 z]]")
}

func TestFileIsWholeOrAbsent(t *testing.T) {
	f := newFixture(t)
	source := f.serve("name: api, destinations: [out]", func(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
		return errors.Join(giving(f.fill([]*arrow.Schema{table("t")}, 1)...)(ctx, request, emit), errors.New("crashed"))
	})
	f.sync("crashed", source, intoFiles("path: out, no_rotate: true, format: csv"))
	f.expectFiles("out/*", 0)
}

func TestFileRefusals(t *testing.T) {
	f := newFixture(t)
	good := intoFiles("path: 'out/{{TABLE}}/rows', no_rotate: true, format: csv")
	for _, name := range []string{"..", "../up", `a\b`, "/a", "a?b"} {
		f.sync("cannot be part of a path", f.source(f.fill([]*arrow.Schema{table(name)}, 1)...), good)
	}
	for want, destination := range map[string]string{
		"set write_mode: append":    strings.Replace(good, "write_mode: append,", "", 1),
		"path is required":          intoFiles("format: csv"),
		`format cannot be "cvs"`:    intoFiles("path: out, format: cvs"),
		"put {{UUID}} in path":      intoFiles("path: out, format: csv"),
		"remove {{UUID}}":           intoFiles("path: '{{UUID}}', format: csv, no_rotate: true"),
		"can only be gzip":          intoFiles("path: out, format: parquet, compression: gzip"),
		"no_rotate must be of type": intoFiles("path: out, format: csv, no_rotate: 3"),
	} {
		f.sync(want, f.source(), destination)
	}
	f.expectFiles("*", 1)
}
