package tasklog

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/lib/secret"
)

const (
	// Errors wait for a line's end for up to lineTimeout, or until there are maxPendingErrors bytes.
	lineTimeout      = 250 * time.Millisecond
	maxPendingErrors = 64 << 10
)

// Streams joins a task's output and its errors into one log. Each is masked
// separately, so that neither can cut a secret in the other, and they never share a
// line. Output is written at once. It is safe for concurrent use.
type Streams struct {
	mu             sync.Mutex
	log            io.Writer
	output, errors io.WriteCloser
	// outputMidLine is true of the output as it was before masking, which may hold some back.
	outputMidLine bool
	// pendingErrors has masked errors that are not yet in the log.
	pendingErrors bytes.Buffer
	timer         *time.Timer
	// midLine says that the log's last line has no end, and inErrors that it is a line of errors.
	midLine, inErrors bool
}

// NewStreams returns streams that write to log, whose own Close must report its failures.
func NewStreams(log io.Writer, masker *secret.Masker) *Streams {
	s := &Streams{log: log}
	s.output, s.errors = masker.Writer(maskedOutput{s}), masker.Writer(&s.pendingErrors)
	return s
}

type maskedOutput struct{ *Streams }

func (o maskedOutput) Write(text []byte) (int, error) {
	o.append(text, false)
	return len(text), nil
}

// WriteOutput logs some of the task's output.
func (s *Streams) WriteOutput(text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pendingErrors.Len() > 0 {
		end := bytes.IndexByte(text, '\n') + 1
		s.writeOutput(text[:end])
		s.flushErrorLines()
		text = text[end:]
	}
	s.writeOutput(text)
}

// WriteErrors logs some of the task's errors, after all of its output so far.
func (s *Streams) WriteErrors(text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.errors.Write(text) // It writes to a buffer, which cannot fail.
	s.flushErrorLines()
}

// WriteLine logs a line of its own, after all else.
func (s *Streams) WriteLine(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outputMidLine {
		s.writeOutput([]byte("\n"))
	}
	_ = s.errors.Close()
	s.flushErrors(s.pendingErrors.Len())
	s.writeOutput([]byte(text + "\n"))
}

// Close writes what has been held back, and leaves the log open.
func (s *Streams) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := errors.Join(s.output.Close(), s.errors.Close())
	s.flushErrors(s.pendingErrors.Len())
	return err
}

func (s *Streams) writeOutput(text []byte) {
	if len(text) > 0 {
		s.outputMidLine = text[len(text)-1] != '\n'
		_, _ = s.output.Write(text) // maskedOutput cannot fail.
	}
}

// flushErrorLines writes the errors that can go in without cutting a line.
func (s *Streams) flushErrorLines() {
	switch {
	case s.pendingErrors.Len() > maxPendingErrors:
		s.flushErrors(s.pendingErrors.Len())
	case !s.outputMidLine:
		s.flushErrors(bytes.LastIndexByte(s.pendingErrors.Bytes(), '\n') + 1)
	}
	if s.pendingErrors.Len() > 0 && s.timer == nil {
		s.timer = time.AfterFunc(lineTimeout, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.flushErrors(s.pendingErrors.Len())
		})
	}
}

func (s *Streams) flushErrors(length int) {
	if length == 0 {
		return
	}
	s.append(s.pendingErrors.Next(length), true)
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}

func (s *Streams) append(text []byte, isError bool) {
	if s.midLine && s.inErrors != isError {
		_, _ = io.WriteString(s.log, "\n")
	}
	_, _ = s.log.Write(text)
	s.midLine, s.inErrors = text[len(text)-1] != '\n', isError
}
