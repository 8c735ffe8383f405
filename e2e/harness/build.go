package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

var (
	// root is the checkout. pathDir is first on the PATH, and has this process's copies of the programs.
	root, pathDir string
	buildFlags    []string
)

// Linking DuckDB is slow, so all packages share the programs in this folder.
func buildDir() string {
	if edition.Is2 {
		return filepath.Join(root, "e2e", ".bin", "duckdb2")
	}
	return filepath.Join(root, "e2e", ".bin")
}

// moduleFlags give a folder's program the DuckDB that the tests have. A folder with its own module has none.
func moduleFlags(dir string) []string {
	if _, err := os.Stat(filepath.Join(root, dir, "go.mod")); err == nil || !edition.Is2 {
		return nil
	}
	return []string{"-modfile=" + filepath.Join(root, "duckdb2.mod"), "-tags=duckdb2"}
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(err, errors.New("the tests must run inside a checkout"))
}

var buildPintail = sync.OnceValue(func() error {
	return errors.Join(trackSources(), build("pintail", "e2e/harness/program", buildFlags...))
})

// build brings a program up to date, and copies it into pathDir under a name.
// The go command links only if a source has changed.
func build(name, dir string, flags ...string) error {
	target := filepath.Join(buildDir(), name+strings.Join(flags, ""))
	lock, err := os.Create(target + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	command := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", target}, moduleFlags(dir), flags)...)
	command.Dir = filepath.Join(root, dir)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", dir, err, output)
	}
	// A link would share the time that the next build sets, which --reuse takes for a new program.
	// A file that this process had written could still be open in a child, and so refuse to run.
	return exec.Command("cp", target, filepath.Join(pathDir, name)).Run()
}

// trackSources reads every folder of the checkout. The tests do not import the
// program, so go test would otherwise reuse their results after it has changed.
func trackSources() error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		if errors.Is(err, fs.ErrNotExist) { // Another package's test may have removed its own files.
			return nil
		}
		return err
	})
}

// NeedPintail puts pintail on the PATH. NewProject calls it.
func NeedPintail(t *testing.T) {
	t.Helper()
	if err := buildPintail(); err != nil {
		t.Fatal(err)
	}
}

var builds sync.Map

// Build builds the main package in a folder of the checkout, without the race
// detector, and gives the program's path.
func Build(t *testing.T, dir string) string {
	t.Helper()
	name := strings.ReplaceAll(dir, "/", "-")
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return build(name, dir) }))
	if err := once.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(pathDir, name)
}

// UseProgram has the project run one of the programs that program/main.go names.
func (p *Project) UseProgram(name string) {
	p.T.Helper()
	if err := os.Link(filepath.Join(pathDir, "pintail"), filepath.Join(pathDir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
		p.T.Fatal(err)
	}
	p.Program = name
}
