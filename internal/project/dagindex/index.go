// Package dagindex keeps a project's DAGs loaded, and in step with their files.
package dagindex

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/load"
)

// A Index holds every DAG of a project.
type Index struct {
	loader   load.Loader
	project  *project.Project
	snapshot atomic.Pointer[Snapshot]

	// The rest belongs to Open, and then to Watch.
	files   map[string]*file
	folders []string
	ignores []string
	config  file
	// owners has the path of the file that holds each DAG id.
	owners map[string]string
	// parsing lets Python be started, and watching has it try again on files
	// that failed. Each parse that ends tells parsed.
	parsing, watching bool
	parses            sync.WaitGroup
	parsed            chan struct{}
}

// A Snapshot is the library at one moment. It must not be changed.
type Snapshot struct {
	// DAGs are by id.
	DAGs map[string]*Entry
	// Broken are by id too.
	Broken map[string]BrokenDAG
	// Errors are in order of file, one for each.
	Errors []ImportError
	// Parsing says that Python files are yet to be parsed, so DAGs may be missing.
	Parsing bool
	// Outdated has the ids of the DAGs that those files had before.
	Outdated map[string]bool
}

// An Entry is a loaded DAG. Later snapshots share it while its files stay the same.
type Entry struct {
	DAG    *model.DAG
	Loaded time.Time
}

// An ImportError is what is wrong with a file.
type ImportError struct {
	// File is relative to the project.
	File     string
	Problems model.Problems
	// Since is when the file first had these problems.
	Since time.Time
}

// A file is the outcome of loading one path: entries and problems, or for a
// CloudQuery spec or a helper module neither.
type file struct {
	inputs   inputs
	entries  []*Entry
	problems model.Problems
	// ids are those of its DAGs, and outlast mistakes in the file.
	ids []string
	// declaredID is the id that a YAML file with mistakes asks for.
	declaredID string

	// The rest is for Python. stale says that parsed no longer holds.
	parsed  *load.Parsed
	adopted time.Time
	parse   *parse
	stale   bool
}

// Open loads all the DAGs of a project that need no Python started.
func Open(loader load.Loader, p *project.Project) *Index {
	l := &Index{loader: loader, project: p, parsed: make(chan struct{}, 1)}
	l.snapshot.Store(&Snapshot{})
	l.refresh(context.Background())
	return l
}

// Snapshot returns the DAGs as they now are. It is safe for concurrent use.
func (l *Index) Snapshot() *Snapshot { return l.snapshot.Load() }

// refresh loads whatever has changed, and reports whether that made a difference.
func (l *Index) refresh(ctx context.Context) bool {
	reloaded := l.refreshConfig()
	listing := load.List(l.loader.Folder(), l.project.Home)
	slices.Sort(listing.Files)
	paths := append(slices.Sorted(maps.Keys(l.loader.Built)), listing.Files...)
	files := l.refreshFiles(ctx, paths)
	l.dropStrays(files)
	l.files, l.folders, l.ignores = files, listing.Folders, listing.Ignores

	next := l.assemble(paths)
	next.Broken = l.findBroken(paths, next.DAGs)
	for folder, err := range listing.Unreadable {
		if name := l.nameOf(folder); !errors.Is(err, fs.ErrNotExist) {
			next.addError(name, model.Problems{yamldoc.AsProblem(name, err)})
		}
	}
	if problems := l.config.problems; problems != nil {
		next.addError(cmp.Or(problems[0].At.File, l.nameOf(l.config.inputs[0].path)), problems)
	}
	previous := l.Snapshot()
	sameParses := next.Parsing == previous.Parsing && maps.Equal(next.Outdated, previous.Outdated)
	sameErrors := next.dateErrors(previous) && sameBroken(next.Broken, previous.Broken)
	if sameErrors && sameParses && !reloaded && maps.Equal(next.DAGs, previous.DAGs) {
		return false
	}
	l.snapshot.Store(next)
	return true
}

func (l *Index) refreshConfig() (reloaded bool) {
	if l.config.inputs != nil && l.config.inputs.unchanged() {
		return false
	}
	l.config = file{}
	for _, path := range l.project.Files() {
		_, _ = l.config.inputs.read(path, "") // Reload explains what cannot be read.
	}
	err := l.project.Reload()
	l.config.problems, _ = errors.AsType[model.Problems](err)
	return err == nil
}

func (l *Index) refreshFiles(ctx context.Context, paths []string) map[string]*file {
	loaded := make([]*file, len(paths))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; int(i) < len(paths); i = taken.Add(1) - 1 {
				loaded[i] = l.refreshFile(ctx, paths[i])
			}
		})
	}
	workers.Wait()
	files := make(map[string]*file, len(paths))
	for i, path := range paths {
		files[path] = loaded[i]
	}
	return files
}

func (l *Index) refreshFile(ctx context.Context, path string) *file {
	if _, isBuilt := l.loader.Built[path]; !isBuilt && load.IsPython(path) {
		return l.refreshPython(ctx, path, l.files[path])
	}
	next := &file{}
	if previous := l.files[path]; previous != nil {
		if previous.inputs.unchanged() {
			return previous
		}
		next.ids = previous.ids
	}
	var loaded *model.DAG
	if loaded, next.problems = l.loader.Listed(path, next.inputs.read); loaded != nil {
		next.ids, next.entries = []string{loaded.ID}, []*Entry{{loaded, time.Now()}}
	} else if next.problems == nil {
		next.ids = nil
	} else if text, err := os.ReadFile(path); err == nil {
		next.declaredID = load.DeclaredID(filepath.ToSlash(path), string(text))
	}
	return next
}

// assemble gives each id to the file that had it, or else to the first that asks.
func (l *Index) assemble(paths []string) *Snapshot {
	owners := make(map[string]string, len(paths))
	for id, path := range l.owners {
		if f := l.files[path]; f != nil && slices.Contains(f.ids, id) {
			owners[id] = path
		}
	}
	next := &Snapshot{DAGs: make(map[string]*Entry, len(paths)), Outdated: map[string]bool{}}
	for _, path := range paths {
		f := l.files[path]
		problems := slices.Clip(f.problems)
		for _, entry := range f.entries {
			if id := entry.DAG.ID; cmp.Or(owners[id], path) != path {
				problems = append(problems, takenID(entry.DAG, l.nameOf(owners[id])))
			} else if owners[id], next.DAGs[id] = path, entry; f.stale {
				next.Outdated[id] = true
			}
		}
		if next.Parsing = next.Parsing || f.stale; problems != nil {
			next.addError(l.nameOf(path), problems)
		}
	}
	l.owners = owners
	return next
}

func takenID(d *model.DAG, owner string) *model.Problem {
	at := cmp.Or(d.IDAt, dag.Position{File: d.Source.File, Line: d.At.Line})
	problem := model.Problemf(at, "%s already has the id %q; give one of them another dag_id", owner, d.ID)
	d.Source.Quote(problem)
	return problem
}

func (l *Index) nameOf(path string) string {
	if name, err := filepath.Rel(l.loader.Dir, path); err == nil {
		return filepath.ToSlash(name)
	}
	return path
}

func (s *Snapshot) addError(name string, problems model.Problems) {
	s.Errors = append(s.Errors, ImportError{name, problems, time.Now()})
}

// dateErrors sorts the errors, and lets those that previous had keep their
// time. It reports whether the two have the same errors.
func (s *Snapshot) dateErrors(previous *Snapshot) (same bool) {
	byFile := func(a, b ImportError) int { return cmp.Compare(a.File, b.File) }
	slices.SortFunc(s.Errors, byFile)
	same = len(s.Errors) == len(previous.Errors)
	for i, current := range s.Errors {
		j, found := slices.BinarySearchFunc(previous.Errors, current, byFile)
		if found && slices.EqualFunc(previous.Errors[j].Problems, current.Problems, func(a, b *model.Problem) bool { return *a == *b }) {
			s.Errors[i] = previous.Errors[j]
		} else {
			same = false
		}
	}
	return same
}
