package remotefs_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

// A fixture has one shared DuckDB file, and connections to stores.
type fixture struct {
	*testing.T
	hub   *db.Manager
	files *storage.Client
	// root stands for $ in SQL and in paths.
	root string
}

// setUp takes connections as NAME=JSON, and makes a bucket at root unless it is on the web.
func setUp(t *testing.T, root string, connections ...string) fixture {
	t.Chdir(t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	environment := []string{"AIRFLOW_CONN_DB=duckdb://./db.duckdb"}
	for _, conn := range connections {
		environment = append(environment, "AIRFLOW_CONN_"+conn)
	}
	resolver := connection.NewResolver(new(secret.Masker), connection.Environment(environment))
	f := fixture{T: t, files: storage.NewClient(resolver), root: root}
	driver := duckdb.NewDriver(duckdb.Options{Home: t.TempDir(), Connections: resolver, Files: f.files})
	f.hub = db.NewManager(resolver, map[string]database.Driver{"duckdb": driver, "duckdb_aws": driver})
	t.Cleanup(func() { f.ok(f.hub.Close()) })
	if !f.path("$").Location().IsWeb() {
		f.ok(f.files.Mkdir(t.Context(), f.path("$")))
	}
	return f
}

func (f fixture) path(text string) dag.Path {
	return dag.Path{URL: strings.ReplaceAll(text, "$", f.root)}
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// query returns the first value that a script gives, as JSON.
func (f fixture) query(ctx context.Context, connID, sql string) (string, error) {
	session, err := f.hub.Open(ctx, db.Request{ConnID: connID})
	if err != nil {
		return "", err
	}
	var result firstValue
	err = session.Stream(ctx, sqlbuild.Script{SQL: sqlbuild.Text(f.path(sql).URL)}, &result)
	return string(result), errors.Join(err, session.Close())
}

type firstValue []byte

func (*firstValue) Columns([]dag.Column) error { return nil }

func (v *firstValue) Row(values []any) error {
	*v = dag.AppendJSON(nil, values[0])
	return nil
}

func (f fixture) run(sql string) {
	f.Helper()
	_, err := f.query(f.Context(), "db", sql)
	f.ok(err)
}

func (f fixture) gives(want, sql string) {
	f.Helper()
	if got, err := f.query(f.Context(), "db", sql); got != want || err != nil {
		f.Errorf("%s\n got %s, %v\nwant %s", sql, got, err, want)
	}
}

func (f fixture) fails(sql string, wants ...string) {
	f.Helper()
	_, err := f.query(f.Context(), "db", sql)
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), f.path(want).URL) {
			f.Errorf("%s\nerror is %v, want %q", sql, err, want)
		}
	}
}

// holds checks the names of all the objects in a folder.
func (f fixture) holds(folder, want string) {
	f.Helper()
	var names []string
	for info, err := range f.files.List(f.Context(), f.path(folder), true) {
		f.ok(err)
		if !info.IsDir {
			names = append(names, strings.TrimPrefix(info.Path.URL, f.path(folder).URL+"/"))
		}
	}
	if got := strings.Join(names, " "); got != want {
		f.Errorf("%s holds %q, want %q", folder, got, want)
	}
}

// A tap stands before an S3 server, counts what is read, and may interfere.
type tap struct {
	reads, heads, bytes atomic.Int64
	// before sees each request, and says whether it has answered it.
	before atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func (p *tap) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	p.before.Store(&before)
}

func setUpTapped(t *testing.T) (fixture, *tap) {
	conn := objecttest.StartS3(t)
	var parsed struct{ Extra map[string]string }
	if err := json.Unmarshal([]byte(conn), &parsed); err != nil {
		t.Fatal(err)
	}
	endpoint := parsed.Extra["endpoint_url"]
	p := &tap{}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(endpoint, "http://")})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.ModifyResponse = func(response *http.Response) error {
		switch response.Request.Method {
		case http.MethodHead:
			p.heads.Add(1)
		case http.MethodGet:
			size, _ := strconv.ParseInt(response.Header.Get("Content-Length"), 10, 64)
			p.reads.Add(1)
			p.bytes.Add(size)
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before := p.before.Load(); before == nil || !(*before)(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return setUp(t, "s3://store@bucket", "STORE="+strings.Replace(conn, endpoint, server.URL, 1)), p
}

// count returns what some work reads.
func (p *tap) count(work func()) (reads, heads, bytes int64) {
	reads, heads, bytes = p.reads.Load(), p.heads.Load(), p.bytes.Load()
	work()
	return p.reads.Load() - reads, p.heads.Load() - heads, p.bytes.Load() - bytes
}
