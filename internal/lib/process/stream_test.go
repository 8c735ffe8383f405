package process

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
)

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(text)
}

func TestAnErrorNeverOvertakesOutput(t *testing.T) {
	t.Parallel()
	s := new(Supervisor)
	defer func() { _ = s.Close() }()
	want := strings.Repeat("line\n", 200) + "last:error\n"
	for range 100 {
		var log lockedBuffer
		script := Script{Text: "for i in {1..200}; do echo line; done; printf last:; echo error >&2"}
		if err := s.RunBash(t.Context(), script, Command{Stdout: &log, Stderr: &log}); err != nil || log.text.String() != want {
			t.Fatalf("got %v, and the error at byte %d of %d", err, strings.Index(log.text.String(), "error"), log.text.Len())
		}
	}
}

func TestOnePipeKeepsTheOrderAndWaitsForNoNewline(t *testing.T) {
	t.Parallel()
	s := new(Supervisor)
	defer func() { _ = s.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	ended := make(chan error)
	go func() {
		ended <- s.RunBash(ctx, Script{Text: "printf a >&2; printf b; printf c >&2; exec sleep 600"}, Command{Stdout: writer})
	}()
	got := make([]byte, 3)
	_, err := io.ReadFull(reader, got)
	cancel()
	if end := <-ended; err != nil || string(got) != "abc" || !errors.Is(end, context.Canceled) {
		t.Errorf("got %q, %v and %v", got, err, end)
	}
}
