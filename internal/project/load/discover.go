package load

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
)

// Discover lists the DAG files at any depth under dir, in lexical order. It
// passes over hidden files and folders, pintail.yaml, CloudQuery specs, and
// Python files that are not Airflow's.
func (l Loader) Discover(dir string) ([]string, error) {
	var paths []string
	err := l.scan(dir, func(_ frontend.Scanner, path, _ string) { paths = append(paths, path) })
	slices.Sort(paths)
	return paths, err
}

// All lists the paths of all the project's DAGs, the builtin ones first.
func (l Loader) All() ([]string, error) {
	files, err := l.Discover(l.Folder())
	return append(l.BuiltinNames(), files...), err
}

// BuiltinNames lists the keys of Builtin in order.
func (l Loader) BuiltinNames() []string { return slices.Sorted(maps.Keys(l.Builtin)) }

// Folder is where the project keeps its DAG files.
func (l Loader) Folder() string {
	dir := filepath.Join(l.Dir, "dags")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return filepath.Clean(l.Dir)
	}
	return dir
}

// scan calls found with each DAG file and its text. A file that cannot
// be read has no text, and is left for loading to explain.
func (l Loader) scan(dir string, found func(scanner frontend.Scanner, path, text string)) error {
	listing := List(dir)
	if len(listing.Unreadable) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(listing.Unreadable)))
		return fmt.Errorf("looking for DAG files in %s: %w", dir, listing.Unreadable[first])
	}
	for _, path := range listing.Files {
		scanner, scans := l.Frontend(path).(frontend.Scanner)
		if text, _ := yamldoc.ReadFile(path, filepath.Base(path)); scans && scanner.MayDefineDAGs(l.NameOf(path), text) {
			found(scanner, path, text)
		}
	}
	return nil
}

// A Listing is what a folder holds at any depth, as far as names can tell.
type Listing struct {
	// Files are DAG files, or else CloudQuery specs and other Python files.
	Files   []string
	Folders []string
	// Ignores are the IgnoreFiles that were read.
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
	// Links come last, so that a file is listed by its real path if it has one here.
	for folders, links := []string{dir}, []string{}; len(folders)+len(links) > 0; folders = folders[1:] {
		if len(folders) == 0 {
			folders, links = links, nil
		}
		listing.Folders = append(listing.Folders, folders[0])
		entries, err := readOnce(folders[0], seen)
		if err != nil {
			listing.Unreadable[folders[0]] = err
		}
		// The YAML in a dbt project is dbt's. The project is a DAG itself only if there is no other place to look.
		if i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "dbt_project.yml" }); i >= 0 {
			if entries = entries[i : i+1]; folders[0] != dir {
				continue
			}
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

// IsPython reports whether a file's name is that of a Python file.
func IsPython(path string) bool { return filepath.Ext(path) == ".py" }
