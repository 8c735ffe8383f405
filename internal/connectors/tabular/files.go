package tabular

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/storage"
)

// A file is one file for DuckDB to read.
type file struct {
	path string
	// original is the user's file, if path is a copy of it.
	original string
	// lastingName is what Source.Choose knows the file by.
	lastingName string
	// stagedAt, if set, is where the file's content is while an export has yet to put it in place.
	stagedAt string
	// rewritten is true if the copy's text is not the original's bytes.
	rewritten   bool
	size        int64
	compression string
	// partitions are the key=value folders on the way to the file.
	partitions []string
}

func (f file) name() string { return redacted(cmp.Or(f.original, f.path)) }

// redacted returns a path without a web address's password and query.
func redacted(path string) string { return storage.Redact(dag.Path{URL: path}).URL }

func locationOf(path string) dag.Location { return dag.Path{URL: path}.Location() }

func (f *file) moveTo(copied string) {
	f.original, f.path, f.compression, f.rewritten = f.name(), copied, uncompressed, true
}

// layout is the same for files that one reader function can read together.
func (f file) layout() string { return fmt.Sprintf("%s %q", f.compression, f.keys()) }

func (r *reader) findFiles(ctx context.Context) ([]file, error) {
	var files []file
	seen := map[string]bool{}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for _, pattern := range r.Paths {
		matches, err := r.findData(ctx, pattern)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			path, name := match.Path.URL, match.Path.URL
			if r.Choose != nil {
				name = lastingName(here, path)
			}
			if !seen[name] && (r.Choose == nil || r.Choose(name, match.Version)) {
				files = append(files, file{
					path: path, lastingName: name, stagedAt: match.StagedAt.URL, size: match.Size, partitions: partitionsOf(redacted(path)),
				})
			}
			seen[name] = true
		}
	}
	switch {
	case len(r.Paths) == 0:
		return nil, fmt.Errorf("%w: the list of paths is empty", ErrNoColumns)
	case len(seen) == 0:
		return nil, fmt.Errorf("%w: no file matches %s", ErrNoColumns, joinEach(r.Paths, redacted))
	case len(files) == 0:
		return nil, fmt.Errorf("%w: no file is new or has changed", ErrNoColumns)
	case r.Choose != nil:
		r.logf("Reading the %d of %d files that are new or have changed", len(files), len(seen))
	case len(files) > 1:
		r.logf("Reading %d files", len(files))
	}
	return files, nil
}

// findData returns the data files that a pattern means. Having none is left to
// the caller for a lone glob, and where files are expected to come and go.
func (r *reader) findData(ctx context.Context, pattern string) ([]storage.Found, error) {
	if r.Choose != nil && locationOf(pattern).IsWeb() {
		return nil, fmt.Errorf("only: new is for files on disk and in buckets, and %s is a web address", redacted(pattern))
	}
	matches, err := r.find(ctx, pattern)
	if matches = r.dataFiles(matches); err != nil || len(matches) > 0 {
		return matches, err
	}
	if r.Choose != nil {
		r.logf("Found no data file at %s", pattern)
	} else if !storage.IsGlob(dag.Path{URL: pattern}) || len(r.Paths) > 1 {
		return nil, fmt.Errorf("found no data file at %s", pattern)
	}
	return nil, nil
}

// lastingName is the same however a path is spelt. For a file in the working
// folder, which is the project's, it stays so if the project moves.
func lastingName(here, path string) string {
	place := locationOf(path)
	if !place.IsLocal() {
		return path
	}
	name := filepath.Clean(place.Key)
	if !filepath.IsAbs(name) {
		name = filepath.Join(here, name)
	}
	return strings.TrimPrefix(name, here+"/")
}

// find returns the files that a pattern means, less those that are hidden.
func (r *reader) find(ctx context.Context, pattern string) ([]storage.Found, error) {
	if locationOf(pattern).IsWeb() {
		return []storage.Found{{Info: storage.Info{Path: dag.Path{URL: pattern}}}}, nil
	}
	if path.Base(pattern) == "**" {
		pattern = cmp.Or(strings.TrimSuffix(pattern, "**"), ".")
	}
	found, err := r.Files.ExpandSettled(ctx, dag.Path{URL: pattern})
	if err != nil || len(found) == 1 && found[0].Below == "" && !storage.IsGlob(dag.Path{URL: pattern}) {
		return found, err
	}
	if err := r.checkPlainFiles(ctx, found); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found, func(f storage.Found) bool { return r.isHidden(f, pattern) }), nil
}

// isHidden reports whether a file has a name or a folder that starts with . or _ and that the
// pattern does not ask for. Spark and Hadoop keep their markers and unfinished files under such names.
func (r *reader) isHidden(f storage.Found, pattern string) bool {
	isPrivate := func(name string) bool { return strings.HasPrefix(name, "_") && !strings.Contains(name, "=") }
	if slices.ContainsFunc(strings.Split(f.Below, "/"), func(name string) bool { return strings.HasPrefix(name, ".") || isPrivate(name) }) {
		return true
	}
	matched := strings.TrimSuffix(f.Path.URL, f.Below)
	if f.Below == "" && formatOf(matched) != "" {
		matched, _ = path.Split(matched) // *.csv does mean _a.csv.
	}
	for name := range strings.SplitSeq(matched, "/") {
		asks := func(step string) bool {
			matches, _ := path.Match(step, name)
			return step == name || matches && isPrivate(step)
		}
		if isPrivate(name) && !slices.ContainsFunc(strings.Split(pattern, "/"), asks) {
			r.logf("Passed over %s, as its name starts with _", name)
			return true
		}
	}
	return false
}

// dataFiles leaves out the files of a folder that are not data, or not of the
// format asked for. If no name shows that format, all are taken to have it.
func (r *reader) dataFiles(matches []storage.Found) []storage.Found {
	wanted := func(m storage.Found) bool {
		format := formatOf(m.Path.URL)
		return m.Below == "" || format != "" && (r.Format == "" || family(format) == family(r.Format))
	}
	if r.Format != "" && !slices.ContainsFunc(matches, wanted) {
		return matches
	}
	return slices.DeleteFunc(matches, func(m storage.Found) bool {
		if !wanted(m) {
			r.logf("Passed over %s", m.Path)
		}
		return !wanted(m)
	})
}

func sharedFormat(files []file) (string, error) {
	format := formatOf(files[0].path)
	for _, f := range files {
		other := formatOf(f.path)
		if err := checkFormat(other, f.name()); err != nil {
			return "", err
		}
		if family(other) != family(format) {
			return "", fmt.Errorf("%s and %s have different formats; narrow the path, or set format", files[0].name(), f.name())
		}
	}
	return format, nil
}

// groups gathers items under keys, in the order that the keys first come.
type groups[T any] struct {
	all   [][]T
	index map[string]int
}

func (g *groups[T]) add(key string, item T) {
	if _, found := g.index[key]; !found {
		if g.index == nil {
			g.index = map[string]int{}
		}
		g.index[key], g.all = len(g.all), append(g.all, nil)
	}
	g.all[g.index[key]] = append(g.all[g.index[key]], item)
}
