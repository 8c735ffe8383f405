// Package files has the operators that list, copy, move and delete files, on
// any kind of path.
package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// Mkdir makes a folder, and its bucket if that is missing.
type Mkdir struct {
	repeatable
	Path dag.Path `key:"mkdir" doc:"The folder or bucket."`
}

// Effects gives the folder. Making it changes no data.
func (m *Mkdir) Effects(*operator.Task) operator.Effects {
	return operator.Effects{Result: operator.File(m.Path)}
}

// Run returns the folder.
func (m *Mkdir) Run(ctx context.Context, task *operator.Task) (any, error) {
	if err := task.Files.Mkdir(ctx, m.Path); err != nil {
		return nil, err
	}
	return asResult(m.Path)
}

// asResult makes a path absolute, and ends it with no slash even at the top of
// a bucket, so that '{{ ref(…) }}/name' is right in SQL and scripts too.
func asResult(path dag.Path) (dag.Path, error) {
	path, err := storage.Abs(path.Clean())
	if !path.Location().IsLocal() {
		path.URL = strings.TrimSuffix(path.URL, "/")
	}
	return path, err
}

// List finds what is in a folder, or what a glob matches.
type List struct {
	repeatable
	Path      dag.Path `key:"list" doc:"A folder or a glob."`
	Recursive bool     `key:"recursive" doc:"List every file below a folder, rather than its own files and folders."`
}

// Effects gives the folder or glob that holds the result. No file is read.
func (l *List) Effects(*operator.Task) operator.Effects {
	return operator.Effects{Result: operator.File(l.Path)}
}

// Run returns the paths, in order of name.
func (l *List) Run(ctx context.Context, task *operator.Task) (any, error) {
	paths, size := []any{}, 0
	for info, err := range task.Files.Browse(ctx, l.Path, l.Recursive) {
		if err == nil {
			info.Path, err = asResult(info.Path)
		}
		if err != nil {
			return nil, err
		}
		if size += len(info.Path.URL); size > model.MaxResultBytes {
			return nil, fmt.Errorf("%s has more paths than fit in a result of 1 MiB; narrow it with a glob, or give the glob to load or copy", l.Path)
		}
		paths = append(paths, info.Path)
	}
	slices.SortFunc(paths, func(a, b any) int { return strings.Compare(a.(dag.Path).URL, b.(dag.Path).URL) })
	return paths, nil
}

// Delete removes a file, a glob's matches or a folder.
type Delete struct {
	repeatable
	Path      dag.Path `key:"delete" doc:"A file, a glob or a folder. It is no error if there is nothing."`
	Recursive bool     `key:"recursive" doc:"Allow a folder to be deleted, with all that it holds."`
}

// Effects gives what is removed.
func (d *Delete) Effects(*operator.Task) operator.Effects {
	return operator.Effects{Writes: []operator.Write{{Resource: operator.File(d.Path), Mode: operator.Drop}}}
}

// Run returns the path that it was given.
func (d *Delete) Run(ctx context.Context, task *operator.Task) (any, error) {
	deleted, err := task.Files.Delete(ctx, d.Path, d.Recursive)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(task.Log, "Deleted %d file(s) at %s\n", len(deleted), d.Path)
	return storage.Abs(d.Path)
}

// repeatable marks an operator whose repeat has the same effect as one run.
type repeatable struct{}

// Repeatable is always true.
func (repeatable) Repeatable() bool { return true }
