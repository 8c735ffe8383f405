// Package frontend says what it takes to turn a kind of file into DAGs. The
// packages below it do so for YAML, Go and Airflow's Python.
package frontend

import (
	"context"
	"io/fs"

	"github.com/pintail-data/pintail/internal/model"
)

// A Frontend reads one kind of DAG definition. It is safe for concurrent use.
// Names of files are relative to the project.
type Frontend interface {
	// Match reports whether a file with this name is the front end's to read.
	Match(name string) bool
	// Parse gives the DAGs that a file defines. Each DAG's Source has all that Rebuild needs.
	Parse(ctx context.Context, file File) []Outcome
	// Rebuild makes a DAG again from the Source that a run has stored. It opens no
	// file and starts no program.
	Rebuild(model.Source) (*model.DAG, error)
}

// A Scanner is a Frontend whose files are found by searching the project's DAG folder.
type Scanner interface {
	Frontend
	// MayDefineDAGs tells from a file's text whether it is worth parsing.
	MayDefineDAGs(name, text string) bool
	// DeclaredID gives the id of the file's one DAG, even if the file has
	// mistakes. It is empty if only parsing can tell.
	DeclaredID(name, text string) string
}

// A Cacher is a Scanner that runs a program to parse, which is slow, and so
// can save the result. Each of its files may define several DAGs.
type Cacher interface {
	Scanner
	// Refresh parses a file and saves the result.
	Refresh(ctx context.Context, file File) *Parsed
	// Cached gives what Refresh last saved, however old, or nil.
	Cached(name string) *Parsed
	// Forget removes what was saved.
	Forget(name string)
}

// A File is a definition to parse.
type File struct {
	Name, Text string
	// Read gives the text of another file of the project. The server parses the
	// definition again when a file that was asked for changes or appears. A name
	// that ends in a slash gives the names in that folder, one on each line. Those
	// of folders end in a slash too.
	Read func(name string) (string, error)
}

// NoFiles is File.Read for a rebuild, which has only what its Source holds.
func NoFiles(string) (string, error) { return "", fs.ErrNotExist }

// An Outcome is one DAG of a file, or why it or the whole file does not load.
type Outcome struct {
	// ID is empty if it is not known.
	ID       string
	DAG      *model.DAG
	Problems model.Problems
}

// Result gives the DAG, or its problems as an error.
func (o Outcome) Result() (*model.DAG, error) {
	if o.Problems != nil {
		return nil, o.Problems
	}
	return o.DAG, nil
}

// Parsed is a Cacher's result for one file, with what it depends on.
type Parsed struct {
	Text     string
	Outcomes []Outcome
	// Failed says that the file as a whole could not be parsed, which another try may mend.
	Failed bool
	// Paths are the other files and folders that it read.
	Paths []string
	// Unchanged reports whether all that it read, apart from Text, is still the same.
	Unchanged func(context.Context) bool
}

// IsCurrent reports whether parsing text now would give the same.
func (p *Parsed) IsCurrent(ctx context.Context, text string) bool {
	return p != nil && p.Text == text && p.Unchanged(ctx)
}
