package cloudquery_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlite"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

// A fixture is an empty working folder, and a host that syncs in it.
type fixture struct {
	testing.TB
	host cloudquery.Host
}

func newFixture(t testing.TB) fixture {
	t.Chdir(t.TempDir())
	connections := connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		`AIRFLOW_CONN_SQLITE={"conn_type": "sqlite", "host": "out.sqlite"}`,
		`AIRFLOW_CONN_DUCKDB={"conn_type": "duckdb", "host": "out.duckdb"}`,
	}))
	files, processes := storage.NewClient(connections), new(process.Supervisor)
	hub := db.NewManager(connections, map[string]database.Driver{
		"sqlite": sqlite.NewDriver(), "duckdb": duckdb.NewDriver(duckdb.Options{Home: ".", Connections: connections, Files: files}),
	})
	f := fixture{t, cloudquery.Host{Files: files, Databases: hub, Processes: processes, Scratch: t.TempDir(), Log: io.Discard}}
	t.Cleanup(func() {
		f.must(hub.Close())
		f.must(processes.Close())
	})
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) load(documents ...string) *spec.Specs {
	f.Helper()
	f.must(os.WriteFile("spec.yml", []byte(strings.Join(documents, "\n---\n")), 0o600))
	specs, err := spec.Load([]string{"spec.yml"}, time.Now(), func(string, any) {})
	f.must(err)
	return specs
}

// sync expects an error that holds failure, or none if that is empty.
func (f fixture) sync(failure string, documents ...string) []cloudquery.TableReport {
	f.Helper()
	reports, err := cloudquery.Sync(f.Context(), f.host, f.load(documents...))
	if (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
		f.Fatalf("the error is %v, want %q", err, failure)
	}
	return reports
}

func (f fixture) expect(connID, query, want string) {
	f.Helper()
	session, err := f.host.Databases.Open(f.Context(), db.Request{ConnID: connID, Scratch: f.host.Scratch})
	f.must(err)
	defer func() { f.must(session.Close()) }()
	rows, err := session.Query(f.Context(), sqlbuild.Text(query))
	f.must(err)
	if got := fmt.Sprint(rows.Values); got != want {
		f.Errorf("%s: %s\n got %s\nwant %s", connID, query, got, want)
	}
}

func document(kind, keys string) string { return fmt.Sprintf("kind: %s\nspec: {%s}", kind, keys) }

// into is a destination called out, in the file of the connection named for its kind.
func into(kind, keys string) string { return named("out", kind, keys) }

func named(name, kind, keys string) string {
	return document("destination", fmt.Sprintf("name: %s, path: cloudquery/%s, version: v1.0.0, spec: {connection_string: out.%[2]s}, %s", name, kind, keys))
}

func intoFiles(inner string) string {
	return document("destination", "name: out, path: cloudquery/file, version: v1.0.0, write_mode: append, spec: {"+inner+"}")
}

// A site is xkcd on loopback.
type site struct {
	newest, connections atomic.Int64
	// failsBelow makes the comics under it answer 500, the newest counting as 0.
	failsBelow atomic.Int64
	url        string
}

func (f fixture) site(newest int64, delay time.Duration) *site {
	s := new(site)
	s.newest.Store(newest)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		num, _ := strconv.ParseInt(strings.Split(r.URL.Path, "/")[1], 10, 64)
		switch {
		case num < s.failsBelow.Load() && (num > 0 || s.failsBelow.Load() == 1):
			w.Header().Set("Retry-After", "0")
			http.Error(w, "down", http.StatusInternalServerError)
		case num == 404:
			http.NotFound(w, r)
		default:
			fmt.Fprintf(w, `{"num": %d, "safe_title": "it's <%[1]d>", "month": "1"}`, cmp.Or(num, s.newest.Load()))
		}
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	f.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) source(keys string) string {
	return document("source", fmt.Sprintf("name: xkcd, path: cloudquery/xkcd, version: v1.0.6, destinations: [out], spec: {base_url: %q}, %s", s.url, keys))
}

const everyTable = `tables: ["*"]`

// A script is a source plugin.
type script func(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error

func (s script) Sync(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
	return s(ctx, request, emit)
}

func (script) Close(context.Context) error { return nil }

func giving(messages ...plugin.Message) script {
	return func(_ context.Context, _ plugin.SyncRequest, emit func(plugin.Message) error) error {
		for _, message := range messages {
			if err := emit(message); err != nil {
				return err
			}
		}
		return nil
	}
}

// serve runs a source over gRPC, and returns its document.
func (f fixture) serve(keys string, source script) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	f.Cleanup(remote.ServeSource(source, listener))
	return document("source", fmt.Sprintf(`registry: grpc, path: %q, tables: ["*"], %s`, listener.Addr(), keys))
}

// source serves messages to the destination out.
func (f fixture) source(messages ...plugin.Message) string {
	return f.serve("name: api, destinations: [out]", giving(messages...))
}

// table has the key (a, b) and a column v. marks are more metadata, in pairs.
func table(name string, marks ...string) *arrow.Schema {
	metadata := map[string]string{plugin.TableNameKey: name}
	for pair := range slices.Chunk(marks, 2) {
		metadata[pair[0]] = pair[1]
	}
	key := arrow.MetadataFrom(map[string]string{plugin.PrimaryKeyKey: "true"})
	return arrow.NewSchema([]arrow.Field{
		{Name: "a", Type: arrow.PrimitiveTypes.Int64, Metadata: key},
		{Name: "b", Type: arrow.BinaryTypes.String, Metadata: key},
		{Name: "v", Type: arrow.BinaryTypes.String, Nullable: true},
	}, new(arrow.MetadataFrom(metadata)))
}

func (f fixture) insert(schema *arrow.Schema, rows string) plugin.Insert {
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	f.must(err)
	return plugin.Insert{Record: record}
}

// fill makes each table, and gives it a row for each value of a.
func (f fixture) fill(tables []*arrow.Schema, keys ...int) (messages []plugin.Message) {
	for _, schema := range tables {
		messages = append(messages, plugin.MigrateTable{Schema: schema})
		for _, a := range keys {
			messages = append(messages, f.insert(schema, fmt.Sprintf(`[{"a": %d, "b": "x"}]`, a)))
		}
	}
	return messages
}
