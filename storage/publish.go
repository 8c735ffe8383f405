package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// A bucket cannot replace several objects in one step. So a tree of partitions
// is first uploaded to a hidden stage, and one more object commits it. Only then
// is it copied into place. Until that is done and the commit removed, a reader
// takes those partitions from the stage, and so sees all of the old or all of the new.
const (
	stagesFolder = draftPrefix + "staged/"
	commitName   = "committed"
	// stagedSuffix keeps other programs' globs from taking a staged file for data.
	stagedSuffix = ".staged"
)

// A stage is one upload of partitions.
type stage struct {
	// key is its folder. Those of later stages sort later.
	key       string
	committed bool
	// files are by the key that each is to have.
	files map[string]object.Info
}

// baseOf takes the key=value folders off the end of a folder's key. Stages are
// kept there, where a reader of any one partition can find them.
func baseOf(folder string) string {
	for strings.Contains(path.Base(folder), "=") {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
	}
	return folder
}

func folderOf(key string) string { return key[:strings.LastIndexByte(key, '/')+1] }

func (s stage) folders() map[string]bool {
	folders := map[string]bool{}
	for key := range s.files {
		folders[folderOf(key)] = true
	}
	return folders
}

// stages lists those under a base, oldest first.
func (l location) stages(ctx context.Context, base string) (stages []stage, err error) {
	byKey := map[string]*stage{}
	for info, err := range l.store.List(ctx, l.Bucket, base+stagesFolder, true) {
		if err != nil {
			return nil, err
		}
		folder, name := path.Split(strings.TrimPrefix(info.Key, base+stagesFolder))
		id, _, _ := strings.Cut(folder, "/")
		key := base + stagesFolder + id + "/"
		if byKey[key] == nil {
			byKey[key] = &stage{key: key, files: map[string]object.Info{}}
		}
		if name == commitName {
			byKey[key].committed = true
		} else if below, isFile := strings.CutSuffix(strings.TrimPrefix(info.Key, key), stagedSuffix); isFile {
			byKey[key].files[base+below] = info
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		stages = append(stages, *byKey[key])
	}
	return stages, nil
}

// publish has each innermost folder of a local tree replace the one of that name below l.
func (l location) publish(ctx context.Context, draft string) error {
	root := folderKey(l.Key)
	local := map[string]string{}
	err := fs.WalkDir(os.DirFS(draft), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			local[root+name] = path.Join(draft, name)
		}
		return err
	})
	if err != nil || len(local) == 0 {
		return err
	}
	own, earlier, err := l.stageFiles(ctx, baseOf(root), local)
	if err != nil {
		return err
	}
	err = forEach(ctx, local, func(ctx context.Context, key, file string) error {
		if err := l.store.Copy(ctx, l.Bucket, own.files[key], l.Bucket, key); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		return l.upload(ctx, file, key)
	})
	if err != nil {
		return err
	}
	return l.cleanUp(ctx, own, earlier)
}

// stageFiles uploads local files, given by the keys that they are to have, and commits them.
func (l location) stageFiles(ctx context.Context, base string, local map[string]string) (own stage, earlier []stage, err error) {
	folder := fmt.Sprintf("%s%s%016x%s/", base, stagesFolder, time.Now().UnixNano(), strings.ToLower(rand.Text()[:6]))
	var keys []string
	staged := map[string]string{}
	for key, file := range local {
		key = folder + strings.TrimPrefix(key, base) + stagedSuffix
		keys, staged[key] = append(keys, key), file
	}
	err = forEach(ctx, staged, func(ctx context.Context, key, file string) error { return l.upload(ctx, file, key) })
	var all []stage
	if err == nil {
		all, err = l.stages(ctx, base)
	}
	at := slices.IndexFunc(all, func(s stage) bool { return s.key == folder && len(s.files) == len(local) })
	if err == nil && at < 0 {
		err = errors.New("another export has replaced the same partitions meanwhile")
	}
	if err != nil {
		_ = l.store.Delete(ctx, l.Bucket, keys) // What is left is removed by the next export of these partitions.
		return own, nil, err
	}
	return all[at], all[:at], l.store.Write(ctx, l.Bucket, folder+commitName, strings.NewReader(""))
}

// cleanUp removes what a stage has outdated, and then the stage. Readers keep to it until its commit goes.
func (l location) cleanUp(ctx context.Context, own stage, earlier []stage) error {
	folders := own.folders()
	var replaced []object.Info
	for folder := range folders {
		replaced = append(replaced, object.Info{Key: folder})
	}
	contents, err := l.expand(ctx, replaced)
	if err != nil {
		return err
	}
	outdated := slices.DeleteFunc(keysOf(contents), func(key string) bool { return own.files[key].Key != "" || key == folderKey(key) })
	for _, s := range earlier {
		before := len(outdated)
		for key, info := range s.files {
			if folders[folderOf(key)] {
				outdated = append(outdated, info.Key)
			}
		}
		if s.committed && len(outdated)-before == len(s.files) {
			outdated = append(outdated, s.key+commitName)
		}
	}
	var staged []string
	for _, info := range own.files {
		staged = append(staged, info.Key)
	}
	for _, keys := range [][]string{outdated, {own.key + commitName}, staged} {
		if err := l.store.Delete(ctx, l.Bucket, keys); err != nil {
			return err
		}
	}
	return nil
}

func (l location) upload(ctx context.Context, file, key string) error {
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	return l.store.Write(ctx, l.Bucket, key, content)
}

func forEach(ctx context.Context, files map[string]string, work func(ctx context.Context, key, file string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for key, file := range files {
		group.Go(func() error { return work(ctx, key, file) })
	}
	return group.Wait()
}

// ExpandSettled is Expand for a reader of partitions. Where a ReplaceFolders in a
// bucket is under way or was cut short, it gives the files as that leaves them.
func (c *Client) ExpandSettled(ctx context.Context, pattern dag.Path) ([]Found, error) {
	found, err := c.Expand(ctx, pattern)
	if place := pattern.Location(); err != nil || place.IsLocal() || place.IsWeb() {
		return found, err
	}
	at, err := c.locate(ctx, pattern)
	if err != nil {
		return nil, err
	}
	bases := map[string]bool{}
	for _, f := range found {
		if folder := folderOf(f.Path.Location().Key); baseOf(folder) != folder {
			bases[baseOf(folder)] = true
		}
	}
	for base := range bases {
		stages, err := at.stages(ctx, base)
		if err != nil && !errors.Is(err, fs.ErrPermission) { // A reader may be allowed only some partitions.
			return nil, at.fail("listing", err)
		}
		for _, s := range stages {
			if s.committed {
				found = at.overlay(found, s)
			}
		}
	}
	return found, nil
}

// overlay puts the files of a stage that l's pattern covers in place of those in the same folders.
func (l location) overlay(found []Found, s stage) []Found {
	folders := s.folders()
	found = slices.DeleteFunc(found, func(f Found) bool { return folders[folderOf(f.Path.Location().Key)] })
	for key, info := range s.files {
		if l.Key == "" || Covers(dag.Path{URL: strings.TrimSuffix(l.Key, "/")}, dag.Path{URL: key}) {
			f := Found{Info: l.info(info), StagedAt: l.WithKey(info.Key)}
			f.Path = l.WithKey(key)
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return strings.Compare(a.Path.URL, b.Path.URL) })
	return found
}
