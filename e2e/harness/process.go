package harness

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// An Output is what a process has written so far.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Write adds to the text.
func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

// String gives the text so far.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// A Process is a program that a test runs, with what it has printed.
type Process struct {
	*exec.Cmd
	T              *testing.T
	Stdout, Stderr Output
}

// Begin starts the process.
func (c *Process) Begin() *Process {
	c.T.Helper()
	if err := c.Start(); err != nil {
		c.T.Fatal(err)
	}
	return c
}

// Expect waits for the process, which must end with the given status.
func (c *Process) Expect(status int) *Process {
	c.T.Helper()
	_ = c.Wait()
	if got := c.ProcessState.ExitCode(); got != status {
		c.T.Fatalf("%s ended with %d, want %d\n%s%s", c.Args, got, status, &c.Stdout, &c.Stderr)
	}
	return c
}

// AwaitMessage waits for a text in standard error.
func (c *Process) AwaitMessage(text string) {
	c.T.Helper()
	Eventually(c.T, "a message with "+text, func() bool { return strings.Contains(c.Stderr.String(), text) })
}

// Decode reads the JSON that a process has printed.
func Decode[T any](c *Process) (document T) {
	c.T.Helper()
	if err := json.Unmarshal([]byte(c.Stdout.String()), &document); err != nil {
		c.T.Fatalf("%s: %v in %q", c.Args, err, &c.Stdout)
	}
	return document
}
