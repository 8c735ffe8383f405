package parse

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// Files gives a project's files, and keeps each one that it has given.
type Files struct {
	// Read is frontend.File's.
	Read func(name string) (string, error)
	// Kept is a model.Source's Files, and is looked in first.
	Kept map[string]string
}

func (f Files) text(name string) (text string, found bool, err error) {
	if text, found = f.Kept[name]; found {
		return text, true, nil
	}
	if text, err = f.Read(name); errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	} else if err != nil {
		return "", true, yamldoc.AsProblem(name, err)
	}
	f.Kept[name] = text
	return text, true, nil
}

// yaml reads a file, and gives nil if there is none.
func (f Files) yaml(name string) (*yamldoc.Node, error) {
	text, found, err := f.text(name)
	if !found || err != nil {
		return nil, err
	}
	return manifest.ParseYAML(name, text)
}

// list gives the names in a folder, in order. Those of folders end in a slash.
func (f Files) list(dir string, kept []string) ([]string, error) {
	listing, err := f.Read(dir + "/")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, yamldoc.AsProblem(dir, err)
	}
	names, prefix := strings.Split(listing, "\n"), strings.TrimPrefix(dir+"/", "./")
	for i, _ := slices.BinarySearch(kept, prefix); i < len(kept) && strings.HasPrefix(kept[i], prefix); i++ {
		names = append(names, strings.SplitAfter(kept[i][len(prefix):], "/")[0])
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name[0] == '.' }), nil
}

func (f Files) keptNames() []string { return slices.Sorted(maps.Keys(f.Kept)) }

// A file is one of a package's.
type file struct {
	pkg *manifest.Package
	// path is within the package, and inner within the folder that was searched.
	path, inner string
}

func (f file) name() string { return path.Join(f.pkg.Dir, f.path) }
func (f file) stem() string { return strings.TrimSuffix(path.Base(f.path), path.Ext(f.path)) }

// fqn gives the package, the file's folders, and names.
func (f file) fqn(names ...string) []string {
	folders := strings.Split(f.inner, "/")
	return slices.Concat([]string{f.pkg.Name}, folders[:len(folders)-1], names)
}

// find lists the files under the folders that a setting names, but for those in .dbtignore.
func (p *parser) find(pkg *manifest.Package, setting, fallback string) (found []file) {
	folders := manifest.Texts(manifest.Get(pkg.Settings, setting))
	if _, given := pkg.Settings.Get(setting); !given && fallback != "" {
		folders = []string{fallback}
	}
	ignored, _, err := p.files.text(path.Join(pkg.Dir, ".dbtignore"))
	p.note(err)
	var walk func(folder, inner string)
	walk = func(folder, inner string) {
		names, err := p.files.list(path.Join(pkg.Dir, folder, inner), p.kept)
		p.note(err)
		for _, name := range names {
			if next := (file{pkg, path.Join(folder, inner, name), inner + name}); isIgnored(ignored, next.path) {
				continue
			} else if strings.HasSuffix(name, "/") {
				walk(folder, next.inner)
			} else {
				found = append(found, next)
			}
		}
	}
	for _, folder := range folders {
		walk(folder, "")
	}
	return found
}

func isIgnored(rules, name string) (ignored bool) {
	for line := range strings.Lines(rules) {
		line, restores := strings.CutPrefix(strings.TrimSuffix(strings.TrimSpace(line), "/"), "!")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if matched, _ := doublestar.Match(strings.TrimPrefix(line, "/"), name); matched { // A broken pattern matches nothing.
			ignored = !restores
		}
	}
	return ignored
}

// template reads and parses a file. It gives nil after noting a problem.
func (p *parser) template(f file) (*jinja.File, string) {
	text, _, err := p.files.text(f.name())
	if p.note(err) {
		return nil, ""
	}
	return p.parseText(text, f.start()), text
}
