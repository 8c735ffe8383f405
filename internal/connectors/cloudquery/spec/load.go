package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// Load reads spec files, and the YAML files of folders. It tells mask of each
// named value that may be secret. Its error is dag.Problems, which quote no
// line and no variable's value, since either may be a secret.
func Load(paths []string, now time.Time, mask func(name string, value any)) (*Specs, error) {
	return (&loader{now: now, mask: mask}).load(paths)
}

// Check finds what Load would, but forgives variables and files that only the
// machine that runs the sync may have.
func Check(paths []string, mask func(name string, value any)) error {
	_, err := (&loader{now: time.Now(), mask: mask, forgiving: true}).load(paths)
	return err
}

// A loader gathers documents and their mistakes.
type loader struct {
	now       time.Time
	mask      func(name string, value any)
	forgiving bool

	specs    Specs
	problems model.Problems
	files    []string
	// written has the text of each node that variables were put into, as it was
	// before. unknown has the nodes whose variables could not be found.
	written map[*yamldoc.Node]string
	unknown map[*yamldoc.Node]bool
	// partial says that a document or a name could not be read, so that a
	// reference may be to that.
	partial bool

	sources      map[string]*Source
	destinations map[string]*Destination
	transformers map[string]*Plugin
	// links resolve names, once every document has been read.
	links []func()
}

func (l *loader) load(paths []string) (*Specs, error) {
	if l.mask == nil {
		l.mask = func(string, any) {}
	}
	l.written, l.unknown = map[*yamldoc.Node]string{}, map[*yamldoc.Node]bool{}
	l.sources, l.destinations, l.transformers = map[string]*Source{}, map[string]*Destination{}, map[string]*Plugin{}
	for _, path := range paths {
		l.readPath(path)
	}
	for _, link := range l.links {
		link()
	}
	l.checkVersions()
	if len(l.specs.Sources) == 0 && !l.partial {
		l.report(dag.Position{File: strings.Join(paths, ", ")}, "there is no document of kind source; a sync needs a source and a destination")
	}
	if len(l.problems) == 0 {
		return &l.specs, nil
	}
	slices.SortStableFunc(l.problems, func(a, b *model.Problem) int {
		return cmp.Or(slices.Index(l.files, a.At.File)-slices.Index(l.files, b.At.File), a.At.Line-b.At.Line)
	})
	return nil, l.problems
}

func (l *loader) report(at dag.Position, format string, args ...any) {
	l.problems = append(l.problems, model.Problemf(at, format, args...))
}

func (l *loader) readPath(path string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		l.readFile(path)
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		l.problems, l.partial = append(l.problems, yamldoc.AsProblem(path, err)), true
	}
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if !entry.IsDir() && entry.Name()[0] != '.' && (extension == ".yml" || extension == ".yaml") {
			l.readFile(filepath.Join(path, entry.Name()))
		}
	}
}

func (l *loader) readFile(path string) {
	l.files = append(l.files, path)
	text, err := yamldoc.ReadFile(path, path)
	if err != nil {
		l.problems, l.partial = append(l.problems, yamldoc.AsProblem(path, err)), true
		return
	}
	text = hideVariables(text)
	documents, problems := yamldoc.ParseAll(path, text)
	for _, problem := range problems {
		// A password that starts with * or ! is read as an alias or a tag, and named.
		if strings.Contains(problem.Message, "anchor") || strings.Contains(problem.Message, "YAML tag") {
			problem.Message = `this is not an alias or a tag that can be used; if it is text that starts with "*" or "!", put it in quotes`
		}
		l.problems, l.partial = append(l.problems, problem), true
	}
	e := expander{loader: l, lines: strings.Split(text, "\n"), done: map[*yamldoc.Node]*yamldoc.Node{}}
	for _, document := range documents {
		l.document(e.node(document))
	}
}

// checkVersions refuses two versions of a plugin that would fight over the
// tables of one destination.
func (l *loader) checkVersions() {
	type use struct {
		path        string
		destination *Destination
	}
	first := map[use]*Source{}
	for _, source := range l.specs.Sources {
		for _, destination := range source.Destinations {
			key := use{source.Path, destination}
			if other := first[key]; other == nil {
				first[key] = source
			} else if source.Path != "" && other.Version != "" && source.Version != "" && other.Version != source.Version {
				l.report(source.At, "the source at %s writes to the same destination with another version of this plugin; give both one version", other.At)
			}
		}
	}
}
