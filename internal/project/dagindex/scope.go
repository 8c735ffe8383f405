package dagindex

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"github.com/pintail-data/pintail/internal/project/load"
)

// A scope is the part of the file system that the index depends on. Its
// paths lead through no links.
type scope struct {
	// folders are those to watch, and true for the ones that hold DAG files.
	folders map[string]bool
	// paths are files, and the links and folders on the way to them. One that ends
	// in a slash is a folder that was listed.
	paths map[string]bool
}

func (x *Index) scope() scope {
	t := tracer{scope: scope{map[string]bool{}, map[string]bool{}}, resolved: map[string]string{}}
	t.root, _ = filepath.EvalSymlinks(x.project.Dir)
	t.trace(filepath.Join(x.project.Dir, "dags"))
	for _, folder := range x.folders {
		if target := t.trace(folder); target != "" {
			t.folders[target] = true
		}
	}
	for _, in := range x.config.inputs {
		t.trace(in.path)
	}
	for _, f := range x.files {
		for _, in := range f.inputs {
			if target := t.trace(filepath.Clean(in.path)); target != "" && strings.HasSuffix(in.path, "/") {
				t.add(target + "/")
			}
		}
		if f.parsed != nil {
			for _, path := range f.parsed.Paths {
				t.trace(path)
			}
		}
	}
	for _, path := range x.ignores {
		t.trace(path)
	}
	return t.scope
}

func (s scope) equal(other scope) bool {
	return maps.Equal(s.folders, other.folders) && maps.Equal(s.paths, other.paths)
}

// covers reports whether an event may make a difference to the index.
func (s scope) covers(event fsnotify.Event) bool {
	path := filepath.Clean(event.Name)
	if _, watched := s.folders[path]; watched || s.paths[path] || s.paths[filepath.Dir(path)+"/"] {
		return true
	}
	name := filepath.Base(path)
	if name == load.IgnoreFile {
		return true
	}
	if !event.Has(fsnotify.Create) || !s.folders[filepath.Dir(path)] || strings.HasPrefix(name, ".") {
		return false
	}
	info, err := os.Stat(path)
	return load.NamesDAGFile(name) || err == nil && info.IsDir()
}

// A tracer adds to a scope whatever decides where paths lead.
type tracer struct {
	scope
	// root is the project's folder. The busy folders above it are left alone.
	root     string
	resolved map[string]string
}

// trace adds a path, and returns where it leads, or "" if nowhere.
func (t tracer) trace(path string) string {
	target := t.resolve(path)
	if target != "" && target != t.root {
		t.add(target)
	}
	return target
}

func (t tracer) add(path string) {
	t.paths[path] = true
	if folder := filepath.Dir(path); !t.folders[folder] {
		t.folders[folder] = false
	}
}

func (t tracer) resolve(path string) string {
	if target, known := t.resolved[path]; known {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	t.resolved[path] = "" // This ends a loop of links.
	if parent = t.resolve(parent); parent != "" {
		t.resolved[path] = t.step(filepath.Join(parent, filepath.Base(path)))
	}
	return t.resolved[path]
}

// step resolves a path whose last part alone may be a link.
func (t tracer) step(path string) string {
	link, err := os.Readlink(path)
	if err == nil {
		t.add(path)
		if !filepath.IsAbs(link) {
			link = filepath.Join(filepath.Dir(path), link)
		}
		return t.resolve(filepath.Clean(link))
	}
	// Only something that is there can be said not to be a link.
	if !errors.Is(err, syscall.EINVAL) {
		t.add(path)
		return ""
	}
	if strings.HasPrefix(path, t.root+string(filepath.Separator)) {
		t.add(path)
	}
	return path
}
