// Package dagindex keeps a project's DAGs loaded, and in step with their files.
package dagindex

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/load"
)

// An Index holds every DAG of a project.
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

// A Snapshot is the index at one moment. It must not be changed.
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

	// The rest is for a frontend.Cacher. stale says that parsed is out of date.
	parsed  *frontend.Parsed
	adopted time.Time
	parse   *parse
	stale   bool
}

// Open loads all the DAGs of a project that need no Python started.
func Open(loader load.Loader, p *project.Project) *Index {
	x := &Index{loader: loader, project: p, parsed: make(chan struct{}, 1)}
	x.snapshot.Store(&Snapshot{})
	x.refresh(context.Background())
	return x
}

// Snapshot returns the DAGs as they now are. It is safe for concurrent use.
func (x *Index) Snapshot() *Snapshot { return x.snapshot.Load() }

// refresh loads whatever has changed, and reports whether that made a difference.
func (x *Index) refresh(ctx context.Context) bool {
	reloaded := x.refreshConfig()
	listing := load.List(x.loader.Folder(), x.project.Home)
	slices.Sort(listing.Files)
	paths := append(x.loader.BuiltinNames(), listing.Files...)
	files := x.refreshFiles(ctx, paths)
	x.dropRemoved(files)
	x.files, x.folders, x.ignores = files, listing.Folders, listing.Ignores

	next := x.assemble(paths)
	next.Broken = x.findBroken(paths, next.DAGs)
	for folder, err := range listing.Unreadable {
		if name := x.loader.NameOf(folder); !errors.Is(err, fs.ErrNotExist) {
			next.addError(name, model.Problems{yamldoc.AsProblem(name, err)})
		}
	}
	if problems := x.config.problems; problems != nil {
		next.addError(cmp.Or(problems[0].At.File, x.loader.NameOf(x.config.inputs[0].path)), problems)
	}
	previous := x.Snapshot()
	sameParses := next.Parsing == previous.Parsing && maps.Equal(next.Outdated, previous.Outdated)
	sameErrors := next.dateErrors(previous) && sameBroken(next.Broken, previous.Broken)
	if sameErrors && sameParses && !reloaded && maps.Equal(next.DAGs, previous.DAGs) {
		return false
	}
	x.snapshot.Store(next)
	return true
}

func (x *Index) refreshConfig() (reloaded bool) {
	if x.config.inputs != nil && x.config.inputs.unchanged() {
		return false
	}
	x.config = file{}
	for _, path := range x.project.Files() {
		_, _ = x.config.inputs.read(path, "") // Reload explains what cannot be read.
	}
	err := x.project.Reload()
	x.config.problems, _ = errors.AsType[model.Problems](err)
	return err == nil
}

func (x *Index) refreshFiles(ctx context.Context, paths []string) map[string]*file {
	loaded := make([]*file, len(paths))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; int(i) < len(paths); i = taken.Add(1) - 1 {
				loaded[i] = x.refreshFile(ctx, paths[i])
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

func (x *Index) refreshFile(ctx context.Context, path string) *file {
	reader, previous := x.loader.Frontend(path), x.files[path]
	cacher, isSlow := reader.(frontend.Cacher)
	if previous == nil {
		previous = &file{}
	} else if !isSlow && previous.inputs.unchanged() {
		return previous
	}
	next := &file{}
	opened, problems := x.loader.Open(path, next.inputs.read)
	scanner, scans := reader.(frontend.Scanner)
	switch {
	case problems != nil:
		next.problems = problems
	case scans && !scanner.MayDefineDAGs(opened.Name, opened.Text):
		return next
	case isSlow:
		x.refreshCached(ctx, cacher, opened, previous, next)
	default:
		next.take(reader.Parse(ctx, opened))
		if scans && next.problems != nil {
			next.declaredID = scanner.DeclaredID(opened.Name, opened.Text)
		}
	}
	if !isSlow && next.problems != nil {
		next.ids = previous.ids
	}
	return next
}

// take replaces the file's DAGs, ids and problems.
func (f *file) take(outcomes []frontend.Outcome) {
	f.ids, f.entries, f.problems = nil, nil, nil
	for _, outcome := range outcomes {
		if f.problems = append(f.problems, outcome.Problems...); outcome.ID != "" {
			f.ids = append(f.ids, outcome.ID)
		}
		if outcome.DAG != nil {
			f.entries = append(f.entries, &Entry{outcome.DAG, time.Now()})
		}
	}
}

// assemble gives each id to the file that had it, or else to the first that asks.
func (x *Index) assemble(paths []string) *Snapshot {
	owners := make(map[string]string, len(paths))
	for id, path := range x.owners {
		if f := x.files[path]; f != nil && slices.Contains(f.ids, id) {
			owners[id] = path
		}
	}
	next := &Snapshot{DAGs: make(map[string]*Entry, len(paths)), Outdated: map[string]bool{}}
	for _, path := range paths {
		f := x.files[path]
		problems := slices.Clip(f.problems)
		for _, entry := range f.entries {
			if id := entry.DAG.ID; cmp.Or(owners[id], path) != path {
				problems = append(problems, takenID(entry.DAG, x.loader.NameOf(owners[id])))
			} else if owners[id], next.DAGs[id] = path, entry; f.stale {
				next.Outdated[id] = true
			}
		}
		if next.Parsing = next.Parsing || f.stale; problems != nil {
			next.addError(x.loader.NameOf(path), problems)
		}
	}
	x.owners = owners
	return next
}

func takenID(d *model.DAG, owner string) *model.Problem {
	at := cmp.Or(d.IDAt, dag.Position{File: d.Source.File, Line: d.At.Line})
	problem := model.Problemf(at, "%s already has the id %q; give one of them another dag_id", owner, d.ID)
	d.Source.Quote(problem)
	return problem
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
