package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// A Project is a folder to run commands in.
type Project struct {
	T   *testing.T
	Dir string
	Env []string
	// Program is the pintail to run.
	Program string
	// DatabaseURL is where the store is, or "" for SQLite.
	DatabaseURL string
}

// NewProject writes a project from file names and their texts, in turn.
func NewProject(t *testing.T, files ...string) *Project {
	t.Helper()
	NeedPintail(t)
	p := &Project{T: t, Dir: t.TempDir(), Program: "pintail", DatabaseURL: storetest.URL(t)}
	for i := 0; i < len(files); i += 2 {
		p.Write(files[i], files[i+1])
	}
	return p
}

// Path gives the full path of one of the project's files.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, name) }

// Write writes a file, and makes its folders.
func (p *Project) Write(name, text string) {
	p.T.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(p.Path(name)), 0o755), os.WriteFile(p.Path(name), []byte(text), 0o644)); err != nil {
		p.T.Fatal(err)
	}
}

// Read gives a file's text, or "" if there is no such file.
func (p *Project) Read(name string) string {
	text, _ := os.ReadFile(p.Path(name))
	return string(text)
}

// Command prepares any program to run in the project, with its environment.
func (p *Project) Command(program string, args ...string) *Process {
	c := &Process{Cmd: exec.CommandContext(p.T.Context(), program, args...), T: p.T}
	if p.DatabaseURL != "" && len(args) > 0 && args[0] == "serve" {
		c.Args = append(c.Args, "--worker")
	}
	c.Dir, c.Env = p.Dir, slices.Concat(os.Environ(), []string{"PINTAIL_DATABASE_URL=" + p.DatabaseURL}, p.Env)
	c.Cmd.Stdout, c.Cmd.Stderr = &c.Stdout, &c.Stderr
	return c
}

// Start starts pintail with these arguments.
func (p *Project) Start(args ...string) *Process { return p.Command(p.Program, args...).Begin() }

// A Report is a run as the commands print it.
type Report struct {
	RunID string `json:"run_id"`
	State string
	Tasks map[string]struct {
		State     string
		TryNumber int `json:"try_number"`
		Result    json.RawMessage
		Error     string
	}
}

// Run runs a command that prints a run, and must end with the given status.
func (p *Project) Run(status int, args ...string) Report {
	p.T.Helper()
	return Decode[Report](p.Start(append(args, "--json")...).Expect(status))
}

// ExpectRows checks a query's rows, as JSON on one line.
func (p *Project) ExpectRows(sql, want string, flags ...string) {
	p.T.Helper()
	got := p.Start(append([]string{"query", "--json", sql}, flags...)...).Expect(0).Stdout.String()
	if got = strings.ReplaceAll(got, "\n", ""); got != want {
		p.T.Errorf("%s gives %s, want %s", sql, got, want)
	}
}

// AwaitFile waits until a file exists.
func (p *Project) AwaitFile(name string) {
	p.T.Helper()
	Eventually(p.T, name, func() bool { _, err := os.Stat(p.Path(name)); return err == nil })
}

// AwaitTries waits until a GatedScript task has begun this many tries.
func (p *Project) AwaitTries(task string, tries int) {
	p.T.Helper()
	Eventually(p.T, fmt.Sprint("try ", tries, " of ", task), func() bool { return strings.Count(p.Read(task+".tries"), "\n") >= tries })
}

// ExpectTasks checks tasks, each as its state, its try and then a part of its result or error.
func (p *Project) ExpectTasks(runID string, wanted map[string]string) {
	p.T.Helper()
	tasks := p.Run(0, "runs", runID).Tasks
	for id, want := range wanted {
		task := tasks[id]
		start, part, _ := strings.Cut(want, ": ")
		if got := fmt.Sprint(task.State, " ", task.TryNumber); got != start || !strings.Contains(string(task.Result)+task.Error, part) {
			p.T.Errorf("%s is %s: %s%s, want %s", id, got, task.Result, task.Error, want)
		}
	}
}

// A BackfillReport is a backfill as the commands print it.
type BackfillReport struct {
	ID    int
	State string
	Runs  map[string]int
}

// ExpectBackfill runs a backfill, and checks its exit status and how many of its runs succeed and fail.
func (p *Project) ExpectBackfill(status, succeeded, failed int, args ...string) *Process {
	p.T.Helper()
	c := p.Start(append([]string{"backfill", "--json"}, args...)...).Expect(status)
	if runs := Decode[BackfillReport](c).Runs; runs["success"] != succeeded || runs["failed"] != failed {
		p.T.Errorf("backfill %v has the runs %v, want %d successes and %d failures", args, runs, succeeded, failed)
	}
	return c
}

// Says runs a command that must end with the given status, and returns all that it printed.
func (p *Project) Says(status int, args ...string) string {
	p.T.Helper()
	c := p.Start(args...).Expect(status)
	return c.Stdout.String() + c.Stderr.String()
}

// AwaitNoChildren waits until each process listed in the file "children" is dead.
func (p *Project) AwaitNoChildren() {
	p.T.Helper()
	for word := range strings.FieldsSeq(p.Read("children")) {
		pid, _ := strconv.Atoi(word)
		Eventually(p.T, "the end of process "+word, func() bool {
			status, _ := os.ReadFile("/proc/" + word + "/stat")
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), ") Z ")
		})
	}
	p.Write("children", "")
}

// Has reports whether a file exists.
func (p *Project) Has(name string) bool {
	_, err := os.Stat(p.Path(name))
	return err == nil
}

// Stored asks the store a question that has one answer.
func (p *Project) Stored(query string) (answer string) {
	p.T.Helper()
	db := storetest.Connect(p.T, store.Address{Home: p.Path(".pintail"), URL: p.DatabaseURL})
	defer db.Close()
	if err := db.QueryRow("SELECT coalesce(CAST((" + query + ") AS TEXT), '')").Scan(&answer); err != nil {
		p.T.Fatal(err)
	}
	return answer
}

// AwaitStored waits until the store gives this answer to a query.
func (p *Project) AwaitStored(query, want string) {
	p.T.Helper()
	Eventually(p.T, query+" to give "+want, func() bool { return p.Stored(query) == want })
}

// Matches lists the project's files that match a glob.
func (p *Project) Matches(pattern string) []string {
	found, _ := filepath.Glob(p.Path(pattern))
	return found
}
