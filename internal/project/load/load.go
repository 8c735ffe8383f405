// Package load finds a project's DAG files, and has the right front end read each.
package load

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// A Loader reads the DAGs of one project. It is safe for concurrent use. A
// path is absolute, or relative to the project.
type Loader struct {
	// Dir is the project's folder.
	Dir string
	// Frontends are tried in order. The last also reads a file that none matches.
	Frontends []frontend.Frontend
	// Builtin has the id of each DAG that the program itself defines, by the
	// name that stands in for its path.
	Builtin map[string]string
}

// New returns a Loader for the project in dir.
func New(dir string, frontends ...frontend.Frontend) Loader {
	return Loader{Dir: dir, Frontends: frontends}
}

// Frontend gives the front end that reads a file.
func (l Loader) Frontend(path string) frontend.Frontend {
	name := l.NameOf(path)
	for _, candidate := range l.Frontends {
		if candidate.Match(name) {
			return candidate
		}
	}
	return l.Frontends[len(l.Frontends)-1]
}

// NameOf returns a path as positions show it: relative to the project.
func (l Loader) NameOf(path string) string {
	if name, err := filepath.Rel(l.Dir, path); err == nil {
		path = name
	}
	return filepath.ToSlash(path)
}

// Open gets a file ready to parse. Its text, and that of any file that it
// names, comes from read.
func (l Loader) Open(path string, read func(path, name string) (string, error)) (frontend.File, model.Problems) {
	file := frontend.File{Name: l.NameOf(path), Read: func(name string) (string, error) {
		if filepath.IsAbs(name) {
			return read(name, name)
		}
		if strings.HasSuffix(name, "/") {
			return read(filepath.Join(l.Dir, name)+"/", name)
		}
		return read(filepath.Join(l.Dir, name), name)
	}}
	if _, isBuiltin := l.Builtin[path]; isBuiltin {
		return file, nil
	}
	var err error
	if file.Text, err = file.Read(file.Name); err != nil {
		return file, model.Problems{yamldoc.AsProblem(file.Name, err)}
	}
	return file, nil
}

// Source loads a DAG again from its stored text, and touches no file.
func (l Loader) Source(source model.Source) (*model.DAG, error) {
	return l.Frontend(source.File).Rebuild(source)
}

// File loads the one DAG of a file.
func (l Loader) File(path string) (*model.DAG, error) { return l.Pick(context.Background(), path, "") }

// Pick loads one DAG of a file. The id may be empty if there is only one, and
// is ignored for a kind of file that never has more.
func (l Loader) Pick(ctx context.Context, path, dagID string) (*model.DAG, error) {
	outcomes, name := l.parse(ctx, path, false), l.NameOf(path)
	var ids []string
	for _, o := range outcomes {
		if o.ID == dagID || o.ID == "" || len(outcomes) == 1 && (dagID == "" || l.cacher(path) == nil) {
			return o.Result()
		}
		ids = append(ids, o.ID)
	}
	switch {
	case len(ids) == 0:
		return nil, fmt.Errorf("%w: %s defines none", ErrNotFound, name)
	case dagID != "":
		return nil, fmt.Errorf("%w: %q is not in %s%s", ErrNotFound, dagID, name, suggest.Hint(dagID, ids))
	}
	return nil, fmt.Errorf("%s defines %d DAGs: %s; choose one, as in %s:%s", name, len(ids), strings.Join(ids, ", "), name, ids[0])
}

// Every loads all that each of the files defines, and uses no cache.
func (l Loader) Every(ctx context.Context, paths ...string) [][]frontend.Outcome {
	return l.parseAll(ctx, paths, false)
}

// Known gives those of a file's DAGs that can be had without starting a program.
func (l Loader) Known(path string) []*model.DAG {
	cacher := l.cacher(path)
	if cacher == nil {
		return loaded(l.parse(context.Background(), path, false))
	}
	if parsed := cacher.Cached(l.NameOf(path)); parsed != nil {
		return loaded(parsed.Outcomes)
	}
	return nil
}

// PythonDAGs gives those of the project that load. It parses only files that have changed.
func (l Loader) PythonDAGs(ctx context.Context) ([]*model.DAG, error) {
	paths, err := l.All()
	paths = slices.DeleteFunc(paths, func(path string) bool { return !IsPython(path) || l.cacher(path) == nil })
	return loaded(slices.Concat(l.parseAll(ctx, paths, true)...)), err
}

func loaded(outcomes []frontend.Outcome) (dags []*model.DAG) {
	for _, o := range outcomes {
		if o.DAG != nil {
			dags = append(dags, o.DAG)
		}
	}
	return dags
}

// cacher gives a file's front end if that has a cache, or else nil.
func (l Loader) cacher(path string) frontend.Cacher {
	cacher, _ := l.Frontend(path).(frontend.Cacher)
	return cacher
}

// parseAll parses the files that are slow to parse all at once.
func (l Loader) parseAll(ctx context.Context, paths []string, useCache bool) [][]frontend.Outcome {
	all := make([][]frontend.Outcome, len(paths))
	var parses sync.WaitGroup
	for i, path := range paths {
		if parse := func() { all[i] = l.parse(ctx, path, useCache) }; l.cacher(path) != nil {
			parses.Go(parse)
		} else {
			parse()
		}
	}
	parses.Wait()
	return all
}

func (l Loader) parse(ctx context.Context, path string, useCache bool) []frontend.Outcome {
	file, problems := l.Open(path, yamldoc.ReadFile)
	if problems != nil {
		return []frontend.Outcome{{Problems: problems}}
	}
	cacher := l.cacher(path)
	if cacher == nil || !useCache {
		return l.Frontend(path).Parse(ctx, file)
	}
	parsed := cacher.Cached(file.Name)
	if !parsed.IsCurrent(ctx, file.Text) || parsed.Failed {
		parsed = cacher.Refresh(ctx, file)
	}
	return parsed.Outcomes
}
