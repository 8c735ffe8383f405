package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// A transfer is one call of Copy or Move.
type transfer struct {
	from, to location
	move     bool
	// planned, if it is not nil, is told the destinations before any is written.
	planned func([]dag.Path) error
	// shared is true if the two ends have the same files under the same keys.
	shared bool

	// folders has the real paths of the local folders that identify has met.
	folders map[string]string

	jobs []job
	// emptied is what a move removes once all the jobs are done.
	emptied []entry
}

// A job is one file to transfer.
type job struct {
	file object.Info
	to   location
	// source and target are the identities of the two. Only ends that are shared have a source.
	source, target string
	// inPlace is true if the file is its own destination.
	inPlace bool
}

// plan decides where each file goes, and refuses what would lose data.
func (t *transfer) plan(ctx context.Context, matches []object.Info) (err error) {
	if t.shared, err = t.sharesKeys(ctx); err != nil {
		return err
	}
	if t.move {
		if err := t.from.checkRemovable(matches); err != nil {
			return err
		}
	}
	if t.from.isOnly(matches) && !t.from.isFolder(matches[0]) {
		err = t.planFile(ctx, matches[0])
	} else {
		err = t.planTree(ctx, matches)
	}
	if err != nil {
		return err
	}
	return t.checkOverlap()
}

func (t *transfer) planFile(ctx context.Context, file object.Info) error {
	to, err := t.fileDestination(ctx)
	t.add(entry{Info: file}, to)
	return err
}

// fileDestination returns where a lone file goes.
func (t *transfer) fileDestination(ctx context.Context) (location, error) {
	if !t.to.namesFolder() {
		// Credentials that may only write cannot look, and need not.
		there, err := t.to.stat(ctx)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || err == nil && !t.to.isFolder(there) {
			return t.to, nil
		} else if err != nil {
			return t.to, err
		}
	}
	if t.from.name() == "" {
		return t.to, errors.New("the source has no name; end the destination with one")
	}
	return t.destination(t.from.name())
}

func (t *transfer) destination(name string) (location, error) {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return t.to, fmt.Errorf("the name %q leads out of the destination; copy that file by itself, to a name of its own", name)
	}
	return t.to.child(name), nil
}

func (t *transfer) planTree(ctx context.Context, matches []object.Info) error {
	base := t.baseOf(matches)
	source, target := folderKey(t.from.at(base).identity()), folderKey(t.to.identity())
	nested := t.shared && source != target && strings.HasPrefix(target, source)
	if nested && t.from.isOnly(matches) {
		return errors.New("a folder cannot go inside itself")
	}
	entries, err := t.from.expand(ctx, matches)
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch {
		case nested && strings.HasPrefix(folderKey(t.from.at(e.Key).identity()), target):
			// A glob also matches what an earlier call put there.
		case !t.from.isFolder(e.Info):
			to, err := t.destination(strings.TrimPrefix(e.Key, base))
			if err != nil {
				return err
			}
			t.add(e, to)
		case t.from.IsLocal() && isLink(e.Key):
			// Its files are another folder's, so the link stays.
		case !t.shared || source != target:
			t.emptied = append(t.emptied, e)
		}
	}
	return nil
}

// baseOf returns the folder that matches are relative to: the one named, or the
// last in a pattern that was taken literally.
func (t *transfer) baseOf(matches []object.Info) string {
	if t.from.isOnly(matches) {
		return matches[0].Key
	}
	base := t.from.Key
	for {
		base, _ = path.Split(strings.TrimSuffix(base, "/"))
		if !slices.ContainsFunc(matches, func(match object.Info) bool { return !strings.HasPrefix(match.Key, base) }) {
			return base
		}
	}
}

func (t *transfer) add(file entry, to location) {
	j := job{file: file.Info, to: to, target: t.identify(to)}
	if t.shared {
		j.source = t.identify(t.from.at(file.Key))
		j.inPlace = j.source == j.target
	}
	t.jobs = append(t.jobs, j)
	if !j.inPlace {
		t.emptied = append(t.emptied, file)
	}
}

// identify returns a file's identity, and follows the links to each folder only once.
func (t *transfer) identify(file location) string {
	if !file.IsLocal() || file.Key != filepath.Clean(file.Key) || isLink(file.Key) {
		return file.identity()
	}
	folder, name := filepath.Split(file.Key)
	if t.folders[folder] == "" {
		t.folders[folder] = realPath(folder)
	}
	return filepath.Join(t.folders[folder], name)
}

// identity is the same for all the keys that lead to one file.
func (l location) identity() string {
	if l.IsLocal() {
		return realPath(l.Key)
	}
	return l.Key
}

// checkOverlap refuses to write one file twice, or over one that is yet to be read.
func (t *transfer) checkOverlap() error {
	taken := map[string]string{}
	for _, j := range t.jobs {
		if t.shared {
			taken[j.source] = j.file.Key
		}
	}
	for _, j := range t.jobs {
		if other, found := taken[j.target]; found && !j.inPlace {
			return fmt.Errorf("%s would overwrite %s; choose another destination", t.from.WithKey(j.file.Key), t.from.WithKey(other))
		}
		taken[j.target] = j.file.Key
	}
	return nil
}

// sharesKeys finds whether the two ends are one bucket. Two connections may
// reach the same one, which only a file written through one of them can show.
// That is worth doing when a move might otherwise delete what it wrote.
func (t *transfer) sharesKeys(ctx context.Context) (bool, error) {
	if t.from.service != t.to.service || t.from.Bucket != t.to.Bucket {
		return false, nil
	}
	source, target := t.from.Key[:strings.IndexAny(t.from.Key+"*", wildcards)], t.to.Key
	if t.from.store == t.to.store || !t.move || !strings.HasPrefix(source, target) && !strings.HasPrefix(target, source) {
		return t.from.store == t.to.store, nil
	}
	folder, _ := path.Split(target)
	probe := t.to.at(folder + draftPrefix + rand.Text())
	if err := probe.write(ctx, strings.NewReader("")); err != nil {
		return false, err
	}
	_, err := t.from.store.Stat(ctx, probe.Bucket, probe.Key)
	seen := err == nil
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return seen, errors.Join(err, probe.store.Delete(context.WithoutCancel(ctx), probe.Bucket, []string{probe.Key}))
}

// alreadyMoved returns the files that an earlier move of a source that is now
// gone would have made.
func (t *transfer) alreadyMoved(ctx context.Context) ([]dag.Path, error) {
	var candidates []location
	if wildcard := strings.IndexAny(t.from.Key, wildcards); t.from.hasWildcards() {
		candidates = append(candidates, t.to.child(t.from.Key[strings.LastIndexByte(t.from.Key[:wildcard], '/')+1:]))
	}
	if to, err := t.fileDestination(ctx); err == nil && !t.from.namesFolder() && (!t.from.hasWildcards() || to.Key == t.to.Key) {
		candidates = append(candidates, to)
	}
	// Only its name is left to show whether the source was a folder.
	if suffix := t.from.Path().Suffix(); !t.from.hasWildcards() && (t.from.namesFolder() || suffix == "" || suffix == t.to.Path().Suffix()) {
		candidates = append(candidates, t.to.at(folderKey(t.to.Key)))
	}
	for _, candidate := range candidates {
		matches, err := candidate.match(ctx)
		if err != nil {
			return nil, err
		}
		if len(matches) > 0 {
			entries, err := candidate.expand(ctx, matches)
			return candidate.filePaths(entries), err
		}
	}
	return nil, fs.ErrNotExist
}
