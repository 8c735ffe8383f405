package storage_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

// settled shows the contents of the files that a reader of a pattern gets.
func (f folder) settled(pattern string) string {
	f.Helper()
	found, err := f.ExpandSettled(f.Context(), f.path(pattern))
	f.ok(err)
	var contents []string
	for _, file := range found {
		if strings.HasPrefix(file.Below, ".") {
			continue
		}
		if file.StagedAt.URL != "" {
			file.Path = file.StagedAt
		}
		content, err := f.ReadFile(f.Context(), file.Path)
		f.ok(err)
		contents = append(contents, string(content))
	}
	return strings.Join(contents, " ")
}

func (f folder) export(ctx context.Context, version string, names ...string) error {
	return f.ReplaceFolders(ctx, f.path(""), f.TempDir(), func(draft string) error {
		for _, name := range names {
			f.ok(os.MkdirAll(filepath.Dir(filepath.Join(draft, name)), 0o700))
			f.ok(os.WriteFile(filepath.Join(draft, name), []byte(version+":"+name), 0o600))
		}
		return nil
	})
}

func TestPartitionsAreAllOldOrAllNewWhereverAnExportIsCut(t *testing.T) {
	conn := objecttest.StartS3(t)
	endpoint := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(conn)
	target, err := url.Parse(endpoint)
	if err != nil || endpoint == "" {
		t.Fatalf("no endpoint in %s: %v", conn, err)
	}
	// The writer's server refuses every request after so many.
	var allowed atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allowed.Add(-1) < 0 {
			http.Error(w, "cut", http.StatusBadRequest)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	client := newClient(t, "AIRFLOW_CONN_LAKE="+conn, "AIRFLOW_CONN_CUT="+strings.ReplaceAll(conn, endpoint, proxy.URL))

	folder{t, client, ""}.ok(client.Mkdir(t.Context(), dag.Path{URL: "s3://lake@bucket/"}))

	const before, after = "old:k=1/a old:k=1/b old:k=2/a old:k=3/a", "new:k=1/a new:k=2/a old:k=3/a new:k=4/a"
	seen := map[string]bool{}
	for requests := int64(0); ; requests++ {
		root := fmt.Sprint("@bucket/cut", requests, "/env=a/")
		f, cut := folder{t, client, "s3://lake" + root}, folder{t, client, "s3://cut" + root}
		f.ok(f.export(t.Context(), "old", "k=1/a", "k=1/b", "k=2/a", "k=3/a"))
		allowed.Store(requests)
		err := cut.export(t.Context(), "new", "k=1/a", "k=2/a", "k=4/a")
		got := f.settled("")
		if seen[got] = true; got != after && (got != before || err == nil) {
			t.Fatalf("after %d requests and the error %v, a reader gets %s", requests, err, got)
		}
		f.same(f.settled("**/?"), got)
		f.same(f.settled("k=2/*"), got[:3]+":k=2/a")

		f.ok(f.export(t.Context(), "later", "k=2/a"))
		f.same(f.settled(""), strings.Replace(got, got[:3]+":k=2", "later:k=2", 1))
		if err == nil {
			break
		}
	}
	if !seen[before] || !seen[after] {
		t.Errorf("saw only %v", seen)
	}
}
