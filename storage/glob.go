package storage

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

const (
	wildcards = "*?["
	anyDepth  = "**"
)

// plainBrackets finds the likes of [1]. As a wildcard that would be pointless,
// and once a[1].csv was gone its name would come to mean a1.csv.
var plainBrackets = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^][*?/]\])`) })

func replacePlainBrackets(pattern, with string) string {
	if !strings.Contains(pattern, "[") {
		return pattern
	}
	return plainBrackets().ReplaceAllString(pattern, with)
}

// stepsOf splits a pattern. A last ** means every file at any depth.
func stepsOf(pattern string) (steps []string, onlyFiles bool) {
	steps = strings.Split(pattern, "/")
	if onlyFiles = steps[len(steps)-1] == anyDepth; onlyFiles {
		steps = append(steps, "*")
	}
	return slices.CompactFunc(steps, func(a, b string) bool { return a == anyDepth && b == anyDepth }), onlyFiles
}

// matchName reports whether one step of a pattern matches a name. A malformed
// step matches only itself.
func matchName(step, name string) bool {
	if step == name || isHidden(name) && !isHidden(step) {
		return step == name
	}
	step = replacePlainBrackets(step, "[[]$1")
	matched, _ := path.Match(strings.ReplaceAll(strings.ReplaceAll(step, `\`, `\\`), "[!", "[^"), name)
	return matched
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// globBucket matches a pattern against one listing of its literal prefix.
func (l location) globBucket(ctx context.Context) ([]object.Info, error) {
	steps, onlyFiles := stepsOf(strings.TrimSuffix(l.Key, "/"))
	literal := strings.IndexAny(l.Key, wildcards)
	deep := onlyFiles || strings.Contains(strings.TrimSuffix(l.Key[literal:], "/"), "/")
	prefix := l.Key[:literal]
	if strings.HasSuffix("/"+prefix, "/.") {
		prefix = strings.TrimSuffix(prefix, ".") // MinIO would take it for the folder ".", and refuse.
	}
	var matches []object.Info
	for listed, err := range l.store.List(ctx, l.Bucket, prefix, deep) {
		switch {
		case err != nil:
			return nil, err
		case listed.Key == l.Key:
			return []object.Info{listed}, nil
		case strings.HasPrefix(listed.Key, folderKey(l.Key)):
			return []object.Info{{Key: folderKey(l.Key)}}, nil
		}
		names := strings.Split(listed.Key, "/")
		for depth, matched := range matchDepths(steps, names) {
			switch {
			case !matched:
			case depth < len(names) && !onlyFiles:
				matches = append(matches, object.Info{Key: strings.Join(names[:depth], "/") + "/"})
			case depth == len(names) && !l.isFolder(listed) && !l.namesFolder():
				matches = append(matches, listed)
			}
		}
	}
	return matches, nil
}

// matchDepths reports, for each n, whether the steps match the first n names.
func matchDepths(steps, names []string) []bool {
	matched := make([]bool, len(names)+1)
	matched[0] = true
	for _, step := range steps {
		if step == anyDepth {
			for n, name := range names {
				matched[n+1] = matched[n+1] || matched[n] && !isHidden(name)
			}
			continue
		}
		for n, name := range slices.Backward(names) {
			matched[n+1] = matched[n] && matchName(step, name)
		}
		matched[0] = false
	}
	return matched
}

// globDisk reads only the folders that the pattern can reach.
func globDisk(ctx context.Context, pattern string) ([]object.Info, error) {
	root := "."
	if filepath.IsAbs(pattern) {
		root = "/"
	}
	steps, onlyFiles := stepsOf(filepath.Clean(pattern))
	var found diskMatches
	err := found.follow(ctx, root, steps)
	return slices.DeleteFunc(found, func(match object.Info) bool {
		if strings.HasSuffix(match.Key, "/") {
			return onlyFiles
		}
		return strings.HasSuffix(pattern, "/")
	}), err
}

type diskMatches []object.Info

// follow adds what the remaining steps of a pattern match below path.
func (m *diskMatches) follow(ctx context.Context, path string, steps []string) error {
	info, err := disk{}.Stat(ctx, "", path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case len(steps) == 0:
		*m = append(*m, info)
		return nil
	case !strings.HasSuffix(info.Key, "/"):
		return nil
	case steps[0] == anyDepth:
		return m.descend(ctx, path, steps)
	}
	literal := filepath.Join(path, steps[0])
	if _, err := (disk{}).Stat(ctx, "", literal); err == nil || !strings.ContainsAny(steps[0], wildcards) {
		return m.follow(ctx, literal, steps[1:])
	}
	return eachEntry(ctx, path, func(entry fs.DirEntry) error {
		if !matchName(steps[0], entry.Name()) {
			return nil
		}
		return m.follow(ctx, filepath.Join(path, entry.Name()), steps[1:])
	})
}

// descend matches a leading ** against any number of folders. It follows no
// links, which could lead in a circle.
func (m *diskMatches) descend(ctx context.Context, folder string, steps []string) error {
	if err := m.follow(ctx, folder, steps[1:]); err != nil {
		return err
	}
	return eachEntry(ctx, folder, func(entry fs.DirEntry) error {
		if !entry.IsDir() || isHidden(entry.Name()) {
			return nil
		}
		return m.descend(ctx, filepath.Join(folder, entry.Name()), steps)
	})
}

// Covers reports whether a glob matches a path, or a folder that holds it. It
// goes by their spelling alone.
func Covers(glob, p dag.Path) bool {
	steps, _ := stepsOf(glob.URL)
	return slices.Contains(matchDepths(steps, strings.Split(p.URL, "/")), true)
}
