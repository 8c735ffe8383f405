package storage_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

const plainText = "id,name\n1,Ada\n2,Bo\n"

// checkUnpacked reads and copies a.csv and a.csv.gz, which are both stored packed.
func (f folder) checkUnpacked(stored []byte) {
	for part, want := range map[object.Range]string{
		{}: plainText, {Length: 2}: "id", {Offset: 10, Length: 3}: "Ada", {Offset: -3}: "Bo\n", {Offset: -5, Length: 1}: "2", {Offset: 900}: "",
	} {
		content, info, err := f.ReadRange(f.Context(), f.path("a.csv"), part)
		f.ok(err)
		if got := string(objecttest.Must(io.ReadAll(content))); got != want || want != "" && info.Size != -1 {
			f.Errorf("%+v gives %q of %d bytes, want %q", part, got, info.Size, want)
		}
		f.ok(content.Close())
	}
	if got := objecttest.Must(f.ReadFile(f.Context(), f.path("a.csv.gz"))); !bytes.Equal(got, stored) {
		f.Errorf("a.csv.gz gives %q", got)
	}
	for _, from := range []string{"a.csv", "a.csv.gz"} {
		for name, want := range map[string]string{"b.csv": plainText, "b.csv.gz": string(stored)} {
			to := f.TempDir() + "/" + name
			objecttest.Must(f.Copy(f.Context(), f.path(from), dag.Path{URL: to}, nil))
			if got := string(objecttest.Must(os.ReadFile(to))); got != want {
				f.Errorf("%s copied to %s gives %q", from, name, got)
			}
		}
	}
}

func TestPackedObjects(t *testing.T) {
	stored := objecttest.Gzipped([]byte(plainText), gzip.DefaultCompression)
	for _, server := range objecttest.Servers()[1:] { // gofakes3 takes no Content-Encoding.
		t.Run(server.Name, func(t *testing.T) {
			conn := server.Start(t)
			f := folder{t, newClient(t, "AIRFLOW_CONN_LAKE="+conn), server.Scheme + "://lake@data/"}
			f.ok(f.Mkdir(t.Context(), f.path("")))
			for key, content := range map[string][]byte{"a.csv": stored, "a.csv.gz": stored, "cut.csv": stored[:len(stored)-4], "bare.csv": []byte(plainText)} {
				objecttest.UploadPacked(t, conn, key, content)
			}
			f.checkUnpacked(stored)
			objecttest.Must(f.Copy(t.Context(), f.path("a.csv"), f.path("copy.csv"), nil))
			if got := string(objecttest.Must(f.ReadFile(t.Context(), f.path("copy.csv")))); got != plainText {
				t.Errorf("a copy within the store gives %q", got)
			}
			_, err := f.ReadFile(t.Context(), f.path("cut.csv"))
			f.refused(err, "cut short")
			_, err = f.ReadFile(t.Context(), f.path("bare.csv"))
			f.refused(err, "has Content-Encoding: gzip, but cannot be unpacked")
			if server.Name != "minio" {
				return
			}

			// It is copied in several ranges at once, and its listing shows no encoding.
			large := make([]byte, 33<<20)
			_, _ = rand.NewChaCha8([32]byte{}).Read(large)
			objecttest.UploadPacked(t, conn, "large/a.bin", objecttest.Gzipped(large, gzip.NoCompression))
			to := t.TempDir()
			objecttest.Must(f.Copy(t.Context(), f.path("large"), dag.Path{URL: to}, nil))
			if !bytes.Equal(objecttest.Must(os.ReadFile(to+"/a.bin")), large) {
				t.Error("a large object changed")
			}
		})
	}
	t.Run("web", func(t *testing.T) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("ETag", `"1"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(string(stored)))
		}))
		defer server.Close()
		folder{t, newClient(t), server.URL + "/"}.checkUnpacked(stored)
	})
}
