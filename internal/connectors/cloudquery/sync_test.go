package cloudquery_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/sqldest"
)

// deleting is what a spec must say for a grpc source to delete stale rows.
const deleting = "write_mode: overwrite-delete-stale"

func eachDatabase(t *testing.T, test func(f fixture, kind string)) {
	for _, kind := range []string{"sqlite", "duckdb"} {
		t.Run(kind, func(t *testing.T) { test(newFixture(t), kind) })
	}
}

func TestComicsSurviveAFailingSite(t *testing.T) {
	eachDatabase(t, func(f fixture, kind string) {
		site := f.site(5, 0)
		specs := []string{site.source(everyTable), into(kind, "")}
		const count = "SELECT count(*), max(safe_title), max(_cq_source_name) FROM xkcd_comics"
		f.sync("", specs...)
		for _, below := range []int64{1, 3} {
			site.failsBelow.Store(below)
			f.sync("500 Internal Server Error", specs...)
			f.expect(kind, count, "[[5 it's <5> xkcd]]")
		}
		site.failsBelow.Store(0)
		site.newest.Store(4)
		f.sync("", specs...)
		f.expect(kind, count, "[[4 it's <4> xkcd]]")
	})
}

func TestWholeCatalogue(t *testing.T) {
	f := newFixture(t)
	var last []cloudquery.TableReport
	f.host.Progress = func(reports []cloudquery.TableReport) { last = reports }
	site := f.site(410, time.Millisecond)
	reports := f.sync("", site.source("tables: [xkcd_*], deterministic_cq_id: true"), into("sqlite", ""))
	want := []cloudquery.TableReport{{Source: "xkcd", Table: "xkcd_comics", Rows: 409, Done: true}}
	if !reflect.DeepEqual(reports, want) || !reflect.DeepEqual(last, want) {
		t.Errorf("reports are %v, and the last progress %v", reports, last)
	}
	if opened := site.connections.Load(); opened > 30 {
		t.Errorf("%d connections were opened", opened)
	}
	f.expect("sqlite", "SELECT _cq_id, _cq_parent_id FROM xkcd_comics WHERE num = 1", "[[369eff4b-4bc1-5517-be01-3419b4c23de5 <nil>]]")
	f.expect("sqlite", "SELECT group_concat(name, ' ') FROM pragma_table_info('xkcd_comics')",
		"[[_cq_sync_time _cq_source_name _cq_id _cq_parent_id month num link year news safe_title transcript alt img title day]]")

	site.failsBelow.Store(410)
	f.sync("the first of 10 errors", site.source(everyTable), into("sqlite", ""))
}

func TestTablePatterns(t *testing.T) {
	f := newFixture(t)
	site := f.site(1, 0)
	f.sync(`"xkcd_comics"`, site.source("tables: [xkcd_comic]"), into("sqlite", ""))
	f.sync("no table matches *", f.source(), into("sqlite", ""))
	if reports := f.sync("", site.source(everyTable+", skip_tables: [xkcd_c*]"), into("sqlite", "")); len(reports) > 0 {
		t.Errorf("a skipped table gave %v", reports)
	}
}

func TestWriteModes(t *testing.T) {
	for keys, want := range map[string]string{
		deleting:                "[[1 x new] [1 y <nil>]]",
		"":                      "[[1 x new] [1 y <nil>] [2 x <nil>]]",
		"write_mode: overwrite": "[[1 x new] [1 y <nil>] [2 x <nil>]]",
		"write_mode: append":    "[[1 x new] [1 x old] [1 y <nil>] [1 y <nil>] [2 x <nil>]]",
		"write_mode: overwrite, sync_group_id: '{{SYNC_ID}}'": "[[1 x new] [1 x old] [1 y <nil>] [1 y <nil>] [2 x <nil>]]",
	} {
		eachDatabase(t, func(f fixture, kind string) {
			for _, rows := range []string{
				`[{"a": 1, "b": "x", "v": "old"}, {"a": 1, "b": "y"}, {"a": 2, "b": "x"}]`,
				`[{"a": 1, "b": "x", "v": "new"}, {"a": 1, "b": "y"}]`,
			} {
				f.sync("", f.source(plugin.MigrateTable{Schema: table("t")}, f.insert(table("t"), rows)), into(kind, keys))
			}
			f.expect(kind, "SELECT a, b, v FROM t ORDER BY a, b, v", want)
		})
	}
}

func TestKeyByID(t *testing.T) {
	f := newFixture(t)
	f.sync("", f.site(1, 0).source(everyTable), into("sqlite", "pk_mode: cq-id-only"))
	f.expect("sqlite", "SELECT name FROM pragma_table_info('xkcd_comics') WHERE pk", "[[_cq_id]]")
}

func TestMigrateModes(t *testing.T) {
	eachDatabase(t, func(f fixture, kind string) {
		f.sync("", f.source(f.fill([]*arrow.Schema{table("t")}, 1)...), into(kind, ""))
		fields := table("t").Fields()
		fields[2].Type = arrow.PrimitiveTypes.Int64
		changed := f.fill([]*arrow.Schema{arrow.NewSchema(fields, new(table("t").Metadata()))}, 2)
		f.sync("forced", f.source(changed...), into(kind, ""))
		f.expect(kind, "SELECT a FROM t", "[[1]]")
		f.sync("", f.source(changed...), into(kind, "migrate_mode: forced"))
		f.expect(kind, "SELECT a FROM t", "[[2]]")
	})
}

func TestWhatIsStale(t *testing.T) {
	tables := []*arrow.Schema{
		table("parent", plugin.IncrementalKey, "true"), table("child", "cq:table_depends_on", "parent"),
		table("grandchild", "cq:table_depends_on", "child"), table("other"),
	}
	const backend = ", backend_options: {table_name: state, connection: '@@plugins.out.connection'}"
	for name, test := range map[string]struct {
		keys, failure, want string
		last                []plugin.Message
	}{
		"good":          {want: "[[1 1 1 1]]"},
		"incremental":   {keys: backend, want: "[[2 2 2 1]]"},
		"table error":   {last: []plugin.Message{plugin.TableError{Table: "child", Message: "denied"}}, failure: "table child: denied", want: "[[2 2 2 2]]"},
		"unnamed error": {last: []plugin.Message{plugin.TableError{Message: "denied"}}, failure: "source api: denied", want: "[[2 2 2 2]]"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.sync("", f.source(f.fill(tables, 1)...), into("sqlite", ""))
			f.sync(test.failure, f.serve("name: api, destinations: [out]"+test.keys, giving(append(f.fill(tables, 2), test.last...)...)), into("sqlite", deleting))
			f.expect("sqlite", "SELECT (SELECT count(*) FROM parent), (SELECT count(*) FROM child), (SELECT count(*) FROM grandchild), count(*) FROM other", test.want)
		})
	}
}

// noting returns the notes that syncs give from now on.
func (f *fixture) noting() *strings.Builder {
	notes := new(strings.Builder)
	f.host.Notify = func(observe string) { fmt.Fprintln(notes, observe) }
	return notes
}

func TestEmptyTableFromGRPCKeepsItsRows(t *testing.T) {
	f, tables := newFixture(t), []*arrow.Schema{table("silent"), table("shrunk")}
	notes := f.noting()
	f.sync("", f.source(f.fill(tables, 1, 2)...), into("sqlite", "write_mode: overwrite"))
	f.sync("", f.source(f.fill(tables)...), into("sqlite", "write_mode: overwrite"))
	f.sync("", f.source(append(f.fill(tables[:1]), f.fill(tables[1:], 1)...)...), into("sqlite", deleting))
	f.expect("sqlite", "SELECT (SELECT count(*) FROM silent), count(*) FROM shrunk", "[[2 1]]")
	if got := notes.String(); strings.Count(got, "old rows stay") != 1 || !strings.HasSuffix(got, ": silent\n") {
		t.Errorf("the notes are %q", got)
	}
}

func TestSilentFailureOverGRPCLosesNothingByDefault(t *testing.T) {
	f, tables := newFixture(t), []*arrow.Schema{table("t")}
	f.sync("", f.source(f.fill(tables, 1, 2, 3)...), into("sqlite", ""))
	notes := f.noting()
	f.sync("", f.source(f.fill(tables, 1)...), into("sqlite", ""))
	f.expect("sqlite", "SELECT count(*) FROM t", "[[3]]")
	if !strings.Contains(notes.String(), "old rows stay in out") || !strings.Contains(notes.String(), deleting) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestPatternThatAPluginIgnores(t *testing.T) {
	f, tables := newFixture(t), []*arrow.Schema{table("orders")}
	notes := f.noting()
	asking := func(keys string, key int) string {
		return strings.Replace(f.source(f.fill(tables, key)...), everyTable, keys, 1)
	}
	f.sync("", asking(`tables: [orders, "o*r*"]`, 1), into("sqlite", ""))
	f.sync("no table matches order, o.*;", asking(`tables: [order, orders, "o.*"]`, 2), into("sqlite", deleting))
	f.expect("sqlite", "SELECT a FROM orders ORDER BY a", "[[1] [2]]")
	f.sync("", asking("tables: [orders, users], skip_tables: [users]", 3), into("sqlite", ""))
	if !strings.Contains(notes.String(), "no table matches users, unless") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestEveryErrorIsCounted(t *testing.T) {
	f := newFixture(t)
	messages := slices.Repeat([]plugin.Message{plugin.TableError{Table: "t", Message: "denied"}}, 250)
	if reports := f.sync("the first of 250 errors", f.source(messages...), into("sqlite", "")); reports[0].Errors != 250 {
		t.Errorf("the reports are %v", reports)
	}
}

func TestBrokenSyncDeletesNothing(t *testing.T) {
	eachDatabase(t, func(f fixture, kind string) {
		tables := []*arrow.Schema{table("t")}
		f.sync("", f.source(f.fill(tables, 1)...), into(kind, ""))
		ctx, cancel := context.WithCancel(f.Context())
		for _, end := range []func() error{func() error { return errors.New("crashed") }, func() error { cancel(); return nil }} {
			source := f.serve("name: api, destinations: [out]", func(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
				return errors.Join(giving(f.fill(tables, 2)...)(ctx, request, emit), end())
			})
			if _, err := cloudquery.Sync(ctx, f.host, f.load(source, into(kind, deleting))); err == nil {
				f.Error("the sync succeeded")
			}
			f.expect(kind, "SELECT count(*) FROM t WHERE a = 1", "[[1]]")
		}
	})
}

func TestSeveralSourcesAndDestinations(t *testing.T) {
	f := newFixture(t)
	source := func(name string, keys ...int) string {
		return f.serve("destinations: [lite, duck], name: "+name, giving(f.fill([]*arrow.Schema{table("t")}, keys...)...))
	}
	lite, duck := named("lite", "sqlite", deleting+", send_sync_summary: true"), named("duck", "duckdb", deleting+", send_sync_summary: true")
	f.sync("", source("east", 1, 2), source("west", 3), lite, duck)
	f.sync("", source("east", 2), lite, duck)
	for _, kind := range []string{"sqlite", "duckdb"} {
		f.expect(kind, "SELECT _cq_source_name, a FROM t ORDER BY a", "[[east 2] [west 3]]")
		f.expect(kind, "SELECT source_name, CAST(resources_per_table AS TEXT) FROM cloudquery_sync_summaries WHERE resources = 2 AND source_errors = 0",
			`[[east {"t":2}]]`)
	}
}

func TestSourceWithItsOwnSyncTime(t *testing.T) {
	f := newFixture(t)
	fields := append(table("t").Fields(), arrow.Field{Name: plugin.SyncTimeColumn, Type: arrow.FixedWidthTypes.Timestamp_us})
	schema := arrow.NewSchema(fields, new(table("t").Metadata()))
	f.sync("", f.source(plugin.MigrateTable{Schema: schema}, f.insert(schema, `[{"a": 1, "b": "x", "_cq_sync_time": "2001-01-01"}]`)), into("duckdb", ""))
	f.expect("duckdb", "SELECT a FROM t", "[[1]]")
}

func TestFailingDestinationStopsAnEndlessSource(t *testing.T) {
	f := newFixture(t)
	row := f.insert(table("../t"), `[{"a": 1, "b": "x"}]`)
	f.sync("destination out: ", intoFiles("path: 'out/{{TABLE}}/{{UUID}}', format: csv"),
		f.serve("name: api, destinations: [out]", func(_ context.Context, _ plugin.SyncRequest, emit func(plugin.Message) error) (err error) {
			for err == nil {
				err = emit(row)
			}
			return err
		}))
}

func TestPluginThatNeverListens(t *testing.T) {
	f := newFixture(t)
	f.must(os.WriteFile("plugin", []byte("#!/bin/sh\necho no licence >&2\nexit 3\n"), 0o700))
	f.sync("no licence", document("source", "name: api, registry: local, path: ./plugin, destinations: [out], "+everyTable), into("sqlite", ""))
}

// saving is a source that gives messages, and then saves a cursor.
func (f fixture) saving(cursor string, messages ...plugin.Message) script {
	return func(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
		backend, err := remote.Dial(ctx, request.StateAddress)
		if err != nil {
			return err
		}
		state := table(request.StateTable)
		save := []plugin.Message{plugin.MigrateTable{Schema: state}, f.insert(state, fmt.Sprintf(`[{"a": 0, "b": "t", "v": %q}]`, cursor))}
		return errors.Join(giving(messages...)(ctx, request, emit), backend.Write(ctx, slices.Values(save)), backend.Close(ctx))
	}
}

func TestCursorNeverPassesTheRows(t *testing.T) {
	eachDatabase(t, func(f fixture, kind string) {
		source := func(cursor string, messages ...plugin.Message) string {
			const keys = "name: api, destinations: [out], backend_options: {table_name: state, connection: '@@plugins.out.connection'}"
			return f.serve(keys, f.saving(cursor, messages...))
		}
		rows := f.fill([]*arrow.Schema{table("t")}, 1)
		f.sync("", source("first", rows...), into(kind, ""))
		f.sync("denied", source("failed", append(slices.Clip(rows), plugin.TableError{Table: "t", Message: "denied"})...), into(kind, ""))
		f.sync("destination out", source("unwritten", plugin.MigrateTable{Schema: arrow.NewSchema(table("t").Fields()[1:], new(table("t").Metadata()))}), into(kind, ""))
		f.expect(kind, "SELECT v FROM state", "[[first]]")
		f.sync("", source("second", rows...), into(kind, ""))
		f.expect(kind, "SELECT v FROM state", "[[second]]")
	})
}

func TestBackendAtAnAddress(t *testing.T) {
	f := newFixture(t)
	backend, err := sqldest.Open(t.Context(), sqldest.Host{Databases: f.host.Databases, Scratch: f.host.Scratch},
		"duckdb", new(dag.Object).Set("connection_string", "out.duckdb"))
	f.must(err)
	address, stop, err := remote.Serve(backend)
	f.must(err)
	keys := fmt.Sprintf("name: api, destinations: [out], backend_options: {table_name: state, connection: %q}", address)
	f.sync("", f.serve(keys, f.saving("first", plugin.MigrateTable{Schema: table("t")})), into("sqlite", ""))
	f.sync("denied", f.serve(keys, f.saving("failed", plugin.TableError{Message: "denied"})), into("sqlite", ""))
	f.must(errors.Join(stop(), backend.Close(t.Context())))
	f.expect("duckdb", "SELECT v FROM state", "[[first]]")
}

func TestUnsupported(t *testing.T) {
	f := newFixture(t)
	source := (&site{url: "http://127.0.0.1:1"}).source(everyTable)
	for want, documents := range map[string][]string{
		"":                              {source, into("sqlite", "")},
		"source xkcd: cloudquery/aws":   {strings.Replace(source, "cloudquery/xkcd", "cloudquery/aws", 1), into("sqlite", "")},
		`no key "base_uri"`:             {strings.Replace(source, "base_url", "base_uri", 1), into("sqlite", "")},
		"source xkcd: otel_endpoint":    {strings.Replace(source, "tables:", "otel_endpoint: x, tables:", 1), into("sqlite", "")},
		"cloudquery/mysql, of registry": {source, into("mysql", "")},
		`no key "root_repetition"`:      {source, intoFiles("format_spec: {root_repetition: undefined}")},
		"transformers are not":          {source, into("sqlite", "transformers: [x]"), document("transformer", "name: x, path: cloudquery/basic, version: v1.0.0")},
	} {
		if got := cloudquery.Unsupported(f.load(documents...)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkComics(b *testing.B) {
	f := newFixture(b)
	source := f.site(3000, 20*time.Millisecond).source(everyTable)
	for b.Loop() {
		f.sync("", source, into("sqlite", ""))
	}
}

// BenchmarkMillionRows compares a sync with reading and discarding the same rows.
func BenchmarkMillionRows(b *testing.B) {
	const total = 1_000_000
	for _, size := range []int{1, 1000} {
		f := newFixture(b)
		schema := table("t")
		source := f.serve("name: api, destinations: [out]", func(_ context.Context, _ plugin.SyncRequest, emit func(plugin.Message) error) error {
			rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
			err := emit(plugin.MigrateTable{Schema: schema})
			for a := 1; a <= total && err == nil; a++ {
				rows.Field(0).(*array.Int64Builder).Append(int64(a))
				rows.Field(1).(*array.StringBuilder).Append("x")
				rows.Field(2).(*array.StringBuilder).Append("some text")
				if a%size == 0 {
					err = emit(plugin.Insert{Record: rows.NewRecordBatch()})
				}
			}
			return err
		})
		b.Run(fmt.Sprint("discard/", size), func(b *testing.B) {
			for b.Loop() {
				client, err := remote.Open(b.Context(), remote.Launch{}, &f.load(source, into("duckdb", "")).Sources[0].Plugin)
				f.must(err)
				f.must(client.Sync(b.Context(), plugin.SyncRequest{}, func(plugin.Message) error { return nil }))
				f.must(client.Close(b.Context()))
			}
		})
		b.Run(fmt.Sprint("duckdb/", size), func(b *testing.B) {
			for b.Loop() {
				f.sync("", source, into("duckdb", ""))
			}
		})
	}
}
