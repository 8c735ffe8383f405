package tasklog_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/tasklog"
	"github.com/pintail-data/pintail/storage"
)

var run = &model.Run{DagID: "etl", Key: "key"}

func logIn(root shared.Path, task string) tasklog.Log {
	return tasklog.Of(root, run, &model.Instance{TaskID: task, MapIndex: model.NotMapped}, 1)
}

func write(t testing.TB, log tasklog.Log, text string) {
	t.Helper()
	w := tasklog.Writer{Log: log, Context: t.Context()}
	must(w.Write([]byte(text)))
	objecttest.Check(t, w.Close())
}

func textOf(t *testing.T, log tasklog.Log) string {
	t.Helper()
	var text strings.Builder
	objecttest.Check(t, log.CopyTo(t.Context(), &text))
	return text.String()
}

func expect(t *testing.T, log tasklog.Log, want string) {
	t.Helper()
	if got := textOf(t, log); got != want {
		t.Fatalf("got %d bytes, %.40q; want %d, %.40q", len(got), got, len(want), want)
	}
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting")
		}
	}
}

func numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %026d\n", i)
	}
	return text.String()
}

// A bucket is MinIO, behind a proxy that counts requests and can fail them.
type bucket struct {
	shared.Path
	requests atomic.Int64
	down     atomic.Bool
}

func startBucket(t *testing.T) *bucket {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	b, text := new(bucket), objecttest.StartMinIO(t)
	_, rest, _ := strings.Cut(text, "http://")
	address, _, _ := strings.Cut(rest, `"`)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.requests.Add(1); b.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	conn := objecttest.Connection(strings.Replace(text, "http://"+address, proxy.URL, 1))
	b.Path = shared.Path{Path: dag.Path{URL: "s3://shared"}, Files: storage.NewClient(connection.NewResolver(&secret.Masker{})).WithDefault(conn)}
	objecttest.Check(t, b.Files.Mkdir(t.Context(), b.Path.Path))
	return b
}

func TestLogsInABucket(t *testing.T) {
	b := startBucket(t)
	t.Run("silence costs no request", func(t *testing.T) {
		before := b.requests.Load()
		if write(t, logIn(b.Path, "silent"), ""); b.requests.Load() != before {
			t.Error("the bucket was asked")
		}
		expect(t, logIn(b.Path, "silent"), "")
	})
	t.Run("a try appends, wherever it stopped", func(t *testing.T) {
		log, want := logIn(b.Path, "append"), ""
		for _, text := range []string{numbered(1 << 14), "a\n", numbered(200_000), "b\n"} {
			write(t, log, text)
			want += text
			expect(t, log, want)
		}
		found := must(must(log.Open(t.Context())).Search(t.Context(), "0199999", 0))
		if len(found.Offsets) != 1 || found.Offsets[0] != int64(len(want)-34) {
			t.Errorf("found %v", found)
		}
	})
	t.Run("the end of 100 MB takes a few requests", func(t *testing.T) {
		log := logIn(b.Path, "large")
		write(t, log, strings.Repeat(numbered(1<<15), 100)+"the end\n")
		before, start := b.requests.Load(), time.Now()
		if tail := log.Tail(t.Context(), 1); len(tail) != 1 || tail[0] != "the end" || b.requests.Load()-before > 5 {
			t.Errorf("got %q in %d requests", tail, b.requests.Load()-before)
		}
		t.Log("opened in", time.Since(start))
	})
	t.Run("it is live, and outlasts an outage", func(t *testing.T) {
		w := tasklog.Writer{Log: logIn(b.Path, "live"), Context: t.Context()}
		must(w.Write([]byte("first\n")))
		eventually(t, func() bool { return textOf(t, w.Log) == "first\n" })
		b.down.Store(true)
		before, closed := b.requests.Load(), make(chan error)
		go func() {
			must(w.Write([]byte(numbered(200_000))))
			closed <- w.Close()
		}()
		eventually(t, func() bool { return b.requests.Load() > before+6 })
		b.down.Store(false)
		objecttest.Check(t, <-closed)
		expect(t, w.Log, "first\n"+numbered(200_000))
	})
	t.Run("one that is cut off leaves its successor's alone", func(t *testing.T) {
		var held atomic.Bool
		var asked atomic.Int64
		ctx, revoke := context.WithCancel(t.Context())
		w := tasklog.Writer{Log: logIn(b.Path, "cut"), Context: ctx, IsPaused: func() bool { asked.Add(1); return held.Load() }}
		must(w.Write([]byte("old\n")))
		eventually(t, func() bool { return textOf(t, w.Log) == "old\n" })
		held.Store(true)
		write(t, w.Log, "new\n")
		before := asked.Load()
		must(w.Write([]byte("stale\n")))
		eventually(t, func() bool { return asked.Load() > before })
		revoke()
		held.Store(false)
		_ = w.Close()
		expect(t, w.Log, "old\nnew\n")
	})
	t.Run("a record is written once", func(t *testing.T) {
		for _, root := range []shared.Path{b.Path, {Path: dag.Path{URL: t.TempDir()}}} {
			for _, text := range []string{"first", "second"} {
				w := tasklog.Writer{Log: logIn(root, "once").Rendered(), Context: t.Context(), IfAbsent: true}
				must(w.Write([]byte(text)))
				objecttest.Check(t, w.Close())
				expect(t, w.Log, "first")
			}
		}
	})
	t.Run("logs may be copied between a disk and a bucket", func(t *testing.T) {
		from, want := shared.Path{Path: dag.Path{URL: t.TempDir()}, Files: b.Files}, ""
		for _, to := range []shared.Path{b.Join("moved"), {Path: dag.Path{URL: t.TempDir()}, Files: b.Files}, b.Join("again")} {
			write(t, logIn(from, "moved"), numbered(20_000))
			want += numbered(20_000)
			must(b.Files.Copy(t.Context(), from.Path, to.Path, nil))
			expect(t, logIn(to, "moved"), want)
			from = to
		}
		objecttest.Check(t, tasklog.Folder(from, run).Remove(t.Context()))
		expect(t, logIn(from, "moved"), "")
	})
}
