package storage_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/storage"
)

// putMany writes 100 files to the folder in, each holding its own name.
func (f folder) putMany() {
	f.ok(errors.Join(os.Mkdir(f.root+"in", 0o700), os.Mkdir(f.root+"out", 0o700)))
	for i := range 100 {
		f.ok(os.WriteFile(fmt.Sprint(f.root, "in/", i), fmt.Append(nil, i), 0o700))
	}
}

func (f folder) entries(name string) int {
	entries, err := os.ReadDir(f.root + name)
	f.ok(err)
	return len(entries)
}

func TestManySmallFilesAreCopiedAsEachWouldBe(t *testing.T) {
	f := localFolder(t)
	f.putMany()
	f.put("elsewhere", "in/deep/one")
	f.ok(errors.Join(os.WriteFile(f.root+"in/large", noise(1<<20), 0o600),
		os.WriteFile(f.root+"out/1", []byte("old"), 0o600), os.Symlink("../elsewhere", f.root+"out/2")))
	var last storage.Transferred
	written, err := f.Copy(t.Context(), f.path("in"), f.path("out"), func(now storage.Transferred) { last = now })
	if f.ok(err); len(written) != 102 || last.Files != 102 || last.Bytes != last.TotalBytes || f.entries("out") != 102 {
		t.Errorf("wrote %d files, counted %+v and left %d entries", len(written), last, f.entries("out"))
	}
	for _, p := range written {
		got, err := os.ReadFile(p.URL)
		want, wantErr := os.ReadFile(f.root + "in" + strings.TrimPrefix(p.URL, f.root+"out"))
		if f.ok(errors.Join(err, wantErr)); string(got) != string(want) {
			t.Errorf("%s differs from its source", p.URL)
		}
	}
	for name, want := range map[string]string{"out/0": "-rwx------", "out/1": "-rw-------", "out/2": "L"} {
		info, err := os.Lstat(f.root + name)
		if f.ok(err); !strings.HasPrefix(info.Mode().String(), want) {
			t.Errorf("%s is %s, want %s", name, info.Mode(), want)
		}
	}
}

func TestManySmallFilesThatFailLeaveNoDrafts(t *testing.T) {
	f := localFolder(t)
	f.putMany()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := f.Copy(ctx, f.path("in"), f.path("out"), func(storage.Transferred) { cancel() })
	f.refused(err, "canceled")
	f.ok(os.Mkdir(f.root+"out/50", 0o700))
	_, err = f.Copy(t.Context(), f.path("in"), f.path("out"), nil)
	f.refused(err, "out/50 is not an ordinary file")
	if left := f.entries("out"); left != 1 {
		t.Errorf("%d entries are left, want only the folder in the way", left)
	}
}
