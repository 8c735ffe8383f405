// Package e2e tests the program as its users meet it: as a process.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// TestMain puts this binary on the PATH as pintail, so that the race detector
// watches the program too.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"GORACE": "atexit_sleep_ms=0 exitcode=66", "AWS_EC2_METADATA_DISABLED": "true"} {
		_ = os.Setenv(name, value)
	}
	// On macOS the temporary folder is behind a link, and programs print its real path.
	if resolved, err := filepath.EvalSymlinks(os.TempDir()); err == nil && resolved != os.TempDir() {
		_ = os.Setenv("TMPDIR", resolved)
	}
	testscript.Main(m, map[string]func(){
		"pintail": func() { pintail.New().Main() }, "pintail-with-go-tasks": mainWithGoTasks, "pintail-with-placed-tasks": mainWithPlacedTasks,
		"pintail-with-crashing-tasks": mainWithCrashingTasks,
	})
}

// A project is a folder to run commands in.
type project struct {
	t   *testing.T
	dir string
	env []string
	// program is the pintail to run.
	program string
	// databaseURL is set in the subtests of TestOnPostgreSQL.
	databaseURL string
}

// newProject writes a project from file names and their texts, in turn.
func newProject(t *testing.T, files ...string) *project {
	p := &project{t: t, dir: t.TempDir(), program: "pintail", databaseURL: storetest.URL(t)}
	for i := 0; i < len(files); i += 2 {
		p.write(files[i], files[i+1])
	}
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, text string) {
	p.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.path(name)), 0o755), os.WriteFile(p.path(name), []byte(text), 0o644)); err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) read(name string) string {
	text, _ := os.ReadFile(p.path(name))
	return string(text)
}

// An output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
}

func (p *project) command(program string, args ...string) *process {
	c := &process{Cmd: exec.CommandContext(p.t.Context(), program, args...), t: p.t}
	if p.databaseURL != "" && len(args) > 0 && args[0] == "serve" {
		c.Args = append(c.Args, "--worker")
	}
	c.Dir, c.Env = p.dir, slices.Concat(os.Environ(), []string{"PINTAIL_DATABASE_URL=" + p.databaseURL}, p.env)
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	return c
}

func (c *process) begin() *process {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (p *project) start(args ...string) *process { return p.command(p.program, args...).begin() }

// useStockBinary has the project run the program as users build it.
func (p *project) useStockBinary() {
	p.t.Helper()
	p.program = filepath.Join(p.t.TempDir(), "pintail")
	build := p.command("go", "build", "-o", p.program, "../cmd/pintail")
	build.Dir = ""
	build.begin().expect(0)
}

// expect waits for the process, which must end with the given status.
func (c *process) expect(status int) *process {
	c.t.Helper()
	_ = c.Wait()
	if got := c.ProcessState.ExitCode(); got != status {
		c.t.Fatalf("%s ended with %d, want %d\n%s%s", c.Args, got, status, &c.stdout, &c.stderr)
	}
	return c
}

func (c *process) awaitMessage(text string) {
	c.t.Helper()
	eventually(c.t, "a message with "+text, func() bool { return strings.Contains(c.stderr.String(), text) })
}

func decode[T any](c *process) (document T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.stdout.String()), &document); err != nil {
		c.t.Fatalf("%s: %v in %q", c.Args, err, &c.stdout)
	}
	return document
}

type report struct {
	RunID string `json:"run_id"`
	State string
	Tasks map[string]struct {
		State     string
		TryNumber int `json:"try_number"`
		Result    json.RawMessage
		Error     string
	}
}

// run runs a command that prints a run, and must end with the given status.
func (p *project) run(status int, args ...string) report {
	p.t.Helper()
	return decode[report](p.start(append(args, "--json")...).expect(status))
}

func (p *project) expectRows(sql, want string, flags ...string) {
	p.t.Helper()
	got := p.start(append([]string{"query", "--json", sql}, flags...)...).expect(0).stdout.String()
	if got = strings.ReplaceAll(got, "\n", ""); got != want {
		p.t.Errorf("%s gives %s, want %s", sql, got, want)
	}
}

func (p *project) awaitFile(name string) {
	p.t.Helper()
	eventually(p.t, name, func() bool { _, err := os.Stat(p.path(name)); return err == nil })
}

// eventually waits for a condition. Its deadline only keeps a broken test from hanging.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// need skips the test where a program is not installed. CI fails on any skip.
func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
}

func expectAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
