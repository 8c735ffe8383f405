package storage_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/storage"
)

func TestBadPaths(t *testing.T) {
	f := folder{t, newClient(t, "AIRFLOW_CONN_DB=postgres://localhost/db"), ""}
	for path, want := range map[string]string{
		"":                      "empty",
		"s4://b/k":              `unknown scheme "s4"`,
		"s3:///k":               "bucket",
		"s3://db@b/k":           "connection db has type postgres",
		"gs://absent@b/k":       "absent",
		"s3://key:hunter22@b/k": "s3://b/k: what stands before @",
	} {
		_, err := f.Exists(t.Context(), f.path(path))
		f.refused(err, want)
	}
}

func TestNamedConnectionBeatsDefault(t *testing.T) {
	client := newClient(t, "AIRFLOW_CONN_AWS_DEFAULT="+objecttest.StartS3(t), "AIRFLOW_CONN_SECOND="+objecttest.StartS3(t))
	first, second := folder{t, client, "s3://bucket/"}, folder{t, client, "s3://second@bucket/"}
	first.ok(errors.Join(client.Mkdir(t.Context(), first.path("")), client.Mkdir(t.Context(), second.path(""))))
	first.put("a", "b")
	_, err := client.Move(t.Context(), first.path("a"), second.path("a"), nil)
	first.ok(err)
	first.holds("b")
	second.holds("a")
	_, err = client.Stat(t.Context(), first.path("a"))
	first.refused(err, "s3://bucket/a (connection aws_default)")

	first.put("d/../../escaped")
	_, err = client.Copy(t.Context(), first.path("d"), dag.Path{URL: t.TempDir() + "/in/side"}, nil)
	first.refused(err, "leads out")
}

// A breakingWriter drops the connection after some bytes.
type breakingWriter struct{ http.ResponseWriter }

func (w breakingWriter) Write(data []byte) (int, error) {
	const most = 1000
	n, err := w.ResponseWriter.Write(data[:min(len(data), most)])
	if len(data) > most {
		w.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestWeb(t *testing.T) {
	data := noise(5500)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "p@ssword" || r.URL.RawQuery != "token=a*b" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("ETag", `"same"`)
		if r.URL.Path == "/changing" {
			w.Header().Set("ETag", fmt.Sprintf(`"%d"`, requests.Add(1)))
		}
		http.ServeContent(breakingWriter{w}, r, "", time.Time{}, bytes.NewReader(data))
	}))
	defer server.Close()
	local := localFolder(t)
	web := folder{t, local.Client, strings.Replace(server.URL, "//", "//me:p%40ssword@", 1) + "/"}

	written, err := web.Copy(t.Context(), web.path("a%20b.csv?token=a*b"), local.path(""), nil)
	web.ok(err)
	local.same(local.names(written), "a b.csv")
	if got, _ := os.ReadFile(written[0].URL); !bytes.Equal(got, data) {
		t.Errorf("a download that broke five times gave %d bytes that differ", len(got))
	}
	content, _, err := web.ReadRange(t.Context(), web.path("a?token=a*b"), object.Range{Offset: 7, Length: 3000})
	web.ok(err)
	if got, err := io.ReadAll(content); errors.Join(err, content.Close()) != nil || !bytes.Equal(got, data[7:3007]) {
		t.Errorf("a range gave %d bytes, and %v", len(got), err)
	}
	if _, err := web.ReadFile(t.Context(), web.path("changing?token=a*b")); !errors.Is(err, object.ErrChanged) {
		t.Errorf("a file that changed gave %v", err)
	}
	_, err = web.ReadFile(t.Context(), web.path("a?token=wrong"))
	if web.refused(err, server.URL+"/a"); strings.Contains(err.Error(), "ssword") || strings.Contains(err.Error(), "wrong") {
		t.Errorf("a secret is in %v", err)
	}
	_, err = web.Move(t.Context(), web.path("a"), local.path(""), nil)
	web.refused(err, "only be read")
}

func TestLocalGuards(t *testing.T) {
	f := localFolder(t)
	f.put("top/work/a", "kept/b")
	t.Chdir(f.root + "top/work")
	f.ok(errors.Join(os.Symlink("../../kept", "link"), os.Symlink(".", "here")))
	for _, path := range []string{".", "..", "../*", "here/..", f.root + "top"} {
		_, err := f.Delete(t.Context(), dag.Path{URL: path}, true)
		f.refused(err, "working folder")
	}
	_, err := f.Move(t.Context(), dag.Path{URL: "a"}, dag.Path{URL: "here/a"}, nil)
	f.ok(err)
	_, err = f.Delete(t.Context(), dag.Path{URL: "link/"}, true)
	f.ok(err)
	f.holds("kept/b top/work/a")
}

func TestReplaceFile(t *testing.T) {
	f := localFolder(t)
	var outer string
	f.ok(storage.ReplaceFile(t.Context(), f.root+"a", func(draft string) error {
		outer = draft
		f.ok(os.WriteFile(draft, []byte("outer"), 0o600))
		f.put("a") // A second writer leaves a draft in use alone.
		return nil
	}))
	f.ok(f.WriteFile(t.Context(), dag.Path{URL: outer}, []byte("left by a killed process")))
	f.holds("a=outer")

	failure := errors.New("failed")
	err := storage.ReplaceFile(t.Context(), f.root+"a", func(draft string) error {
		return errors.Join(os.WriteFile(draft, []byte("half"), 0o600), failure)
	})
	if entries, _ := os.ReadDir(f.root); !errors.Is(err, failure) || len(entries) != 1 {
		t.Errorf("got %v and %v", err, entries)
	}
	f.holds("a=outer")
}
