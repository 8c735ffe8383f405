package web

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

const text = "0123456789"

func start(t *testing.T) (object.Store, string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"v1"`)
		switch kind := r.URL.Path[1:]; {
		case kind == "headless" && r.Method == http.MethodHead:
			w.WriteHeader(http.StatusForbidden)
		case kind == "ranged", kind == "headless":
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
		case kind == "chunked":
			w.(http.Flusher).Flush()
			fallthrough
		case kind == "whole":
			fmt.Fprint(w, text)
		case kind == "missing":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, r.RequestURI)
		}
	}))
	t.Cleanup(server.Close)
	place := dag.Path{URL: server.URL}.Location()
	store, err := Open(t.Context(), connection.Connection{}, place)
	if err != nil {
		t.Fatal(err)
	}
	return store, place.Bucket
}

func read(t *testing.T, store object.Store, host, key string, part object.Range) (string, error) {
	body, _, err := store.Read(t.Context(), host, key, part)
	if err != nil {
		return "", err
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	return string(content), err
}

func TestAnyRangeFromAnyServer(t *testing.T) {
	store, host := start(t)
	rapid.Check(t, func(r *rapid.T) {
		key := rapid.SampledFrom([]string{"ranged", "whole", "chunked"}).Draw(r, "key")
		offset, length := rapid.IntRange(-12, 12).Draw(r, "offset"), rapid.IntRange(0, 12).Draw(r, "length")
		want := text[min(max(offset, 0), len(text)):]
		if offset < 0 {
			want = text[max(len(text)+offset, 0):]
		}
		if length > 0 {
			want = want[:min(length, len(want))]
		}
		if got, err := read(t, store, host, key, object.Range{Offset: int64(offset), Length: int64(length), Version: `"v1"`}); err != nil || got != want {
			r.Fatalf("got %q, %v, want %q", got, err, want)
		}
	})
}

func TestStat(t *testing.T) {
	store, host := start(t)
	for key, size := range map[string]int64{"ranged": 10, "headless": 10, "whole": 10, "chunked": -1} {
		if info, err := store.Stat(t.Context(), host, key); err != nil || info.Size != size || info.Version != `"v1"` {
			t.Errorf("%s: got %+v, %v, want size %d", key, info, err, size)
		}
	}
	if _, err := store.Stat(t.Context(), host, "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if _, err := read(t, store, host, "ranged", object.Range{Version: `"v0"`}); !errors.Is(err, object.ErrChanged) {
		t.Errorf("an old version gives %v", err)
	}
}

func TestSpelling(t *testing.T) {
	store, host := start(t)
	const want = "/a%20b//%D1%8F+%20%23%25.csv?q=a%20b&s=%2B"
	if got, err := read(t, store, host, "a b//я+%20#%.csv?q=a b&s=%2B#top", object.Range{}); got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
