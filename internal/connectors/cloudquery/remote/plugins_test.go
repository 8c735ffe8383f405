package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/process"
)

// TestMain makes this program a local plugin when it is started as one.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	listener, err := net.Listen("unix", os.Args[len(os.Args)-1])
	if err != nil {
		panic(err)
	}
	ServeSource(sourceFunc(actOut), listener)
	time.Sleep(time.Minute)
}

// actOut syncs tables a and b, and then does what the request's patterns say.
func actOut(request plugin.SyncRequest, emit func(plugin.Message) error) error {
	err := errors.Join(emit(plugin.MigrateTable{Schema: table("a")}), emit(plugin.MigrateTable{Schema: table("b")}))
	for _, step := range request.Tables {
		switch step {
		case "die":
			fmt.Fprint(os.Stderr, "out of luck")
			os.Exit(7)
		case "report":
			err = emit(plugin.TableError{Table: "a", Message: "reported"})
		default:
			fmt.Println(step)
		}
	}
	return err
}

type sourceFunc func(plugin.SyncRequest, func(plugin.Message) error) error

func (f sourceFunc) Sync(_ context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
	return f(request, emit)
}

func (sourceFunc) Close(context.Context) error { return nil }

// A store keeps the messages of the writes that ended well.
type store struct {
	messages []plugin.Message
	refusal  error
}

func (s *store) Write(ctx context.Context, messages iter.Seq[plugin.Message]) error {
	var written []plugin.Message
	for message := range messages {
		if s.refusal != nil {
			return s.refusal
		}
		written = append(written, message)
	}
	if ctx.Err() == nil {
		s.messages = append(s.messages, written...)
	}
	return ctx.Err()
}

func (s *store) Read(_ context.Context, table *arrow.Schema, emit func(arrow.RecordBatch) error) (err error) {
	for _, message := range s.messages {
		if insert, ok := message.(plugin.Insert); ok && plugin.TableName(insert.Record.Schema()) == plugin.TableName(table) {
			err = errors.Join(err, emit(insert.Record))
		}
	}
	return err
}

func (*store) Close(context.Context) error { return nil }

func table(name string) *arrow.Schema {
	metadata := arrow.MetadataFrom(map[string]string{plugin.TableNameKey: name})
	return arrow.NewSchema([]arrow.Field{{Name: "key", Type: arrow.BinaryTypes.String}}, &metadata)
}

func rows(name string, keys ...string) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, table(name))
	builder.Field(0).(*array.StringBuilder).AppendValues(keys, nil)
	return builder.NewRecordBatch()
}

// describe gives messages as text that can be compared.
func describe(messages ...plugin.Message) string {
	var text strings.Builder
	for _, message := range messages {
		fmt.Fprintf(&text, "%T%+[1]v\n", message)
	}
	return text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sharedLog takes the output of several plugins at once, as a task's log does.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *sharedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func launch(t *testing.T) (Launch, *sharedLog) {
	var log sharedLog
	processes := &process.Supervisor{}
	t.Cleanup(func() { _ = processes.Close() })
	return Launch{Processes: processes, Log: &log, StartLimit: time.Minute}, &log
}

func open(t *testing.T, launch Launch, registry, path string) *Client {
	t.Helper()
	client, err := Open(t.Context(), launch, &spec.Plugin{Name: "it", Registry: registry, Path: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close(context.Background()) })
	return client
}

func collect(t *testing.T, client *Client, request plugin.SyncRequest) (messages []plugin.Message, err error) {
	err = client.Sync(t.Context(), request, func(message plugin.Message) error {
		messages = append(messages, message)
		return nil
	})
	return messages, err
}

// script writes a plugin in bash, in which $SELF is this program.
func script(t *testing.T, body string) string {
	path := filepath.Join(t.TempDir(), "plugin")
	text := fmt.Sprintf("#!/usr/bin/env bash\necho $$ >\"$0.pid\"\nSELF=%q\n%s\n", must(os.Executable()), body)
	// A file cannot be run while a child that is starting has it open for writing.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantGone(t *testing.T, script string) {
	t.Helper()
	pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(script + ".pid"))))))
	if syscall.Kill(pid, 0) == nil {
		t.Errorf("process %d is still running", pid)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
