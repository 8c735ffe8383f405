package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// ErrNotFound says that no file defines the DAG that was asked for.
var ErrNotFound = errors.New("no such DAG")

// Discover lists the DAG files at any depth under dir, in lexical order. It
// passes over hidden files and folders, pintail.yaml, CloudQuery specs, and
// Python files that are not Airflow's.
func (l Loader) Discover(dir string) ([]string, error) {
	var paths []string
	err := l.walkDAGFiles(dir, func(path, _ string) { paths = append(paths, path) })
	slices.Sort(paths)
	return paths, err
}

// All lists what File can load in the whole project, Go's DAGs first.
func (l Loader) All() ([]string, error) {
	files, err := l.Discover(l.Folder())
	return append(slices.Sorted(maps.Keys(l.Built)), files...), err
}

// Folder is where the project keeps its DAG files.
func (l Loader) Folder() string {
	dir := filepath.Join(l.Dir, "dags")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return filepath.Clean(l.Dir)
	}
	return dir
}

// Find loads the project's DAG with the given id. It turns to Python files last.
func (l Loader) Find(ctx context.Context, dagID string) (*model.DAG, error) {
	dir := l.Folder()
	var ids, paths []string
	for _, name := range slices.Sorted(maps.Keys(l.Built)) {
		if ids = append(ids, strings.TrimPrefix(name, BuiltName(""))); name == BuiltName(dagID) {
			paths = append(paths, name)
		}
	}
	python := map[string]string{}
	err := l.walkDAGFiles(dir, func(path, text string) {
		if IsPython(path) {
			python[path] = text
			return
		}
		id := DeclaredID(filepath.ToSlash(path), text)
		if ids = append(ids, id); id == dagID {
			paths = append(paths, path)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(paths) == 0:
		return l.findInPython(ctx, dagID, python, ids)
	case len(paths) > 1:
		return nil, l.sharedID(dagID, paths)
	}
	return l.File(paths[0])
}

func (l Loader) sharedID(dagID string, paths []string) model.Problems {
	at := dag.Position{File: l.nameOf(paths[1])}
	return model.Problems{model.Problemf(at, "%s also has the id %q; give one of them another dag_id", l.nameOf(paths[0]), dagID)}
}

// walkDAGFiles calls found with each DAG file and its text. A file that cannot
// be read has no text, and is left for loading to explain.
func (l Loader) walkDAGFiles(dir string, found func(path, text string)) error {
	listing := List(dir)
	if len(listing.Unreadable) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(listing.Unreadable)))
		return fmt.Errorf("looking for DAG files in %s: %w", dir, listing.Unreadable[first])
	}
	for _, path := range listing.Files {
		text, _ := yamldoc.ReadFile(path, filepath.Base(path))
		if IsPython(path) && l.MayDefineDAGs(path, text) || !IsPython(path) && !isCloudQuerySpec(text) {
			found(path, text)
		}
	}
	return nil
}

// A Listing is what a folder holds at any depth, as far as names can tell.
type Listing struct {
	// Files are DAG files, or else CloudQuery specs and other Python files.
	Files   []string
	Folders []string
	// Ignores are the IgnoreFiles that had a say.
	Ignores []string
	// Unreadable says why each folder that could not be listed could not.
	Unreadable map[string]error
}

// List looks for DAG files under dir, but for the folders in except. It opens
// no file but an IgnoreFile. Python files count only below a folder called dags,
// since importing one runs it.
func List(dir string, except ...string) Listing {
	listing := Listing{Unreadable: map[string]error{}}
	seen, rulesIn := map[string]bool{}, map[string]ignoreRules{}
	takesPython := slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), "dags")
	// Links wait for the folders themselves, so a file goes by its plainest path.
	for folders, links := []string{dir}, []string{}; len(folders)+len(links) > 0; folders = folders[1:] {
		if len(folders) == 0 {
			folders, links = links, nil
		}
		listing.Folders = append(listing.Folders, folders[0])
		entries, err := readOnce(folders[0], seen)
		if err != nil {
			listing.Unreadable[folders[0]] = err
		}
		rules := rulesIn[filepath.Dir(folders[0])]
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == IgnoreFile }) {
			rules = rules.within(dir, folders[0])
			listing.Ignores = append(listing.Ignores, filepath.Join(folders[0], IgnoreFile))
		}
		rulesIn[folders[0]] = rules
		for _, entry := range entries {
			path := filepath.Join(folders[0], entry.Name())
			switch kind := targetType(path, entry); {
			case strings.HasPrefix(entry.Name(), ".") || slices.Contains(except, path):
			case entry.Name() == "__pycache__" || rules.ignore(path, kind.IsDir()):
			case entry.IsDir():
				folders = append(folders, path)
			case kind.IsDir():
				links = append(links, path)
			case kind.IsRegular() && NamesDAGFile(entry.Name()) && (takesPython || !IsPython(path)):
				listing.Files = append(listing.Files, path)
			}
		}
	}
	return listing
}

// targetType follows a link. One that leads nowhere counts as a plain file.
func targetType(path string, entry fs.DirEntry) fs.FileMode {
	if entry.Type() != fs.ModeSymlink {
		return entry.Type()
	}
	target, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return target.Mode().Type()
}

// Listed loads one of a Listing's YAML files, or a DAG defined in Go, and gets the
// text of every file from read. A CloudQuery spec gives no DAG and no problems.
func (l Loader) Listed(path string, read func(path, name string) (string, error)) (*model.DAG, model.Problems) {
	source, isBuilt := l.Built[path]
	if source.Files = maps.Clone(source.Files); !isBuilt {
		name := l.nameOf(path)
		text, err := read(path, name)
		if err != nil {
			return nil, model.Problems{yamldoc.AsProblem(name, err)}
		}
		if isCloudQuerySpec(text) {
			return nil, nil
		}
		source = model.Source{File: name, Files: map[string]string{name: text}}
	}
	loaded, err := l.load(source, func(name string) (string, error) {
		if filepath.IsAbs(name) {
			return read(name, name)
		}
		return read(filepath.Join(l.Dir, name), name)
	})
	problems, _ := errors.AsType[model.Problems](err)
	return loaded, problems
}

// readOnce lists a folder, unless another path has led to it already.
func readOnce(folder string, seen map[string]bool) ([]fs.DirEntry, error) {
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil || seen[resolved] {
		return nil, err
	}
	seen[resolved] = true
	return os.ReadDir(folder)
}

// NamesDAGFile reports whether a file's name is one that a DAG file may have.
func NamesDAGFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".py"}, filepath.Ext(name)) && name != "pintail.yaml"
}

// isCloudQuerySpec goes by lines, since a spec need not be YAML until its
// ${…} are expanded.
func isCloudQuerySpec(text string) bool {
	return topLevelLine(text, "kind") != "" && topLevelLine(text, "spec") != ""
}

// topLevelLine returns the line that starts with the given key, if there is one.
func topLevelLine(text, key string) string {
	for line := range strings.Lines(text) {
		if rest, found := strings.CutPrefix(line, key); found && strings.HasPrefix(rest, ":") {
			return line
		}
	}
	return ""
}

// DeclaredID finds a file's DAG id. It reads only the line that gives it
// where it can, which is quick and works in a file that is otherwise broken.
func DeclaredID(file, text string) string {
	if strings.Contains(text, "dag_id") {
		for _, part := range []string{topLevelLine(text, "dag_id"), text} {
			root, _ := yamldoc.Parse(file, part)
			if id := root.Get("dag_id"); id != nil && id.Kind != yamldoc.Null && id.Text != "" {
				return id.Text
			}
		}
	}
	return defaultID(file)
}
