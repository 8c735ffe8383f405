package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

func newClient(t *testing.T, environ ...string) *storage.Client {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return storage.NewClient(connection.NewResolver(new(secret.Masker), connection.Environment(environ)))
}

// A folder is a test's own place in some store.
type folder struct {
	*testing.T
	*storage.Client
	root string
}

func localFolder(t *testing.T) folder { return folder{t, newClient(t), t.TempDir() + "/"} }

func (f folder) path(name string) dag.Path { return dag.Path{URL: f.root + name} }

func (f folder) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f folder) refused(err error, phrase string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		f.Errorf("got %v, want an error with %q", err, phrase)
	}
}

// put writes files that hold their own names.
func (f folder) put(names ...string) {
	f.Helper()
	for _, name := range names {
		f.ok(f.WriteFile(f.Context(), f.path(name), []byte(name)))
	}
}

func (f folder) names(paths []dag.Path) string {
	var names []string
	for _, p := range paths {
		names = append(names, strings.TrimPrefix(p.URL, f.root))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func (f folder) list(name string, deep bool) (paths []dag.Path) {
	f.Helper()
	for info, err := range f.List(f.Context(), f.path(name), deep) {
		if f.ok(err); info.IsDir {
			info.Path.URL += "/"
		}
		paths = append(paths, info.Path)
	}
	return paths
}

// holds checks every file, shown as name, or name=content where those differ.
func (f folder) holds(want string) {
	f.Helper()
	paths := f.list("", true)
	for i, p := range paths {
		content, err := f.ReadFile(f.Context(), p)
		if f.ok(err); p != f.path(string(content)) {
			paths[i].URL += "=" + string(content)
		}
	}
	f.same(f.names(paths), want)
}

func (f folder) same(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("\n got %s\nwant %s", got, want)
	}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestEveryStore(t *testing.T) {
	t.Run("local", func(t *testing.T) { runSuite(t, newClient(t), t.TempDir()+"/") })
	for _, server := range objecttest.Servers() {
		t.Run(server.Name, func(t *testing.T) {
			conn := server.Start(t)
			alias := strings.Replace(conn, "{", `{"description": "the same server",`, 1)
			client := newClient(t, "AIRFLOW_CONN_LAKE="+conn, "AIRFLOW_CONN_ALIAS="+alias)
			runSuite(t, client, server.Scheme+"://lake@bucket/")
		})
	}
}

func runSuite(t *testing.T, client *storage.Client, root string) {
	for name, test := range map[string]func(folder){
		"names": testNames, "ranges": testRanges, "listing": testListing, "globs": testGlobs, "paging": testPaging,
		"large": testLarge, "writer": testWriter, "transfers": testTransfers, "moves": testRepeatedMoves,
		"between": testBetweenStores, "delete": testDelete, "folders": testReplaceFolders, "mkdir": testMkdir,
	} {
		t.Run(name, func(t *testing.T) {
			f := folder{t, client, root + name + "/"}
			f.ok(f.Mkdir(t.Context(), f.path("")))
			test(f)
		})
	}
}

func testNames(f folder) {
	names := []string{"100%.csv", "a b+c.csv", "a#b.csv", "a%20b.csv", "why?.csv", "данные/日本.csv"}
	f.put(names...)
	f.holds(strings.Join(names, " "))
	for _, name := range names {
		written, err := f.Move(f.Context(), f.path(name), f.path("to/"+name), nil)
		f.ok(err)
		info, err := f.Stat(f.Context(), written[0])
		if f.ok(err); info.Path != f.path("to/"+name) || info.Size != int64(len(name)) || info.Version == "" {
			f.Errorf("%s: got %+v", name, info)
		}
	}
	if _, err := f.Open(f.Context(), f.path(names[0])); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), f.root) {
		f.Errorf("a missing file gave %v", err)
	}
}

func testRanges(f folder) {
	f.put("0123456789")
	for part, want := range map[object.Range]string{
		{Offset: 2, Length: 3}: "234", {Offset: 7}: "789", {Offset: -2}: "89", {Offset: -20}: "0123456789", {Offset: 8, Length: 9}: "89",
	} {
		content, whole, err := f.ReadRange(f.Context(), f.path("0123456789"), part)
		f.ok(err)
		got, err := io.ReadAll(content)
		f.ok(errors.Join(err, content.Close()))
		f.same(fmt.Sprintf("%s of %d", got, whole.Size), want+" of 10")
	}
	old, err := f.Stat(f.Context(), f.path("0123456789"))
	f.ok(errors.Join(err, f.WriteFile(f.Context(), old.Path, []byte("new"))))
	if _, _, err := f.ReadRange(f.Context(), old.Path, object.Range{Version: old.Version}); !errors.Is(err, object.ErrChanged) {
		f.Errorf("an old version gave %v", err)
	}
}

func testListing(f folder) {
	f.put("a.csv", "a.csv.bak", "d/b", "d/e/c", "dd/x")
	f.same(f.names(f.list("", false)), "a.csv a.csv.bak d/ dd/")
	f.same(f.names(f.list("d", true)), "d/b d/e/c")
	f.same(f.names(f.list("a.csv", true)), "a.csv")
	for pattern, want := range map[string][2]string{"d": {"d/b d/e", "d/b d/e/c"}, "d*": {"d dd", "d/b d/e/c dd/x"}, "z*": {}} {
		for i, deep := range []bool{false, true} {
			var paths []dag.Path
			for info, err := range f.Browse(f.Context(), f.path(pattern), deep) {
				f.ok(err)
				paths = append(paths, info.Path)
			}
			f.same(f.names(paths), want[i])
		}
	}
	for name, want := range map[string]bool{"a.csv": true, "d": true, "d/e/": true, "a": false, "a.csv/": false} {
		if got, err := f.Exists(f.Context(), f.path(name)); got != want || err != nil {
			f.Errorf("%s exists: %v, %v", name, got, err)
		}
	}
}

func testGlobs(f folder) {
	f.put(strings.Fields("a.csv a.csv.bak a1.csv a[1].csv .b.csv d/c.csv d/_SUCCESS d/.e/f.csv d/g/h.csv [x]/i.csv")...)
	for pattern, want := range map[string]string{
		"a.csv": "a.csv", "*.csv": "a.csv a1.csv a[1].csv", "a?.csv": "a1.csv", "a[0-9].csv": "a1.csv", "a[!2].csv": "a1.csv",
		"a[1].csv": "a[1].csv", "a[1]*": "a[1].csv", "a[[]1].csv": "a[1].csv", "[x]/*": "[x]/i.csv", "*/*.csv": "[x]/i.csv d/c.csv", ".*": ".b.csv",
		"d/**/*.csv": "d/c.csv d/g/h.csv", "d/**": "d/_SUCCESS d/c.csv d/g/h.csv",
		"d": "", "a": "", "a[": "", "*/": "", "a.csv/*": "", "none/*": "",
	} {
		matches, err := f.Glob(f.Context(), f.path(pattern))
		f.ok(err)
		var paths []dag.Path
		for _, match := range matches {
			if paths = append(paths, match.Path); match.Size != int64(len(match.Path.URL)-len(f.root)) || match.Version == "" {
				f.Errorf("%s: got %+v", pattern, match)
			}
		}
		f.same(pattern+": "+f.names(paths), pattern+": "+want)
	}
	found, err := f.Expand(f.Context(), f.path("?/g"))
	if err != nil || len(found) != 1 || found[0].Below != "h.csv" {
		f.Errorf("found %v, %v", found, err)
	}
}

func testPaging(f folder) {
	const count = 1005
	source := f.TempDir()
	for i := range count {
		f.ok(os.WriteFile(filepath.Join(source, fmt.Sprint(i)), []byte("x"), 0o600))
	}
	var last storage.Transferred
	_, err := f.Copy(f.Context(), dag.Path{URL: source}, f.path("many"), func(now storage.Transferred) { last = now })
	f.ok(err)
	listed := f.list("many", false)
	deleted, err := f.Delete(f.Context(), f.path("many"), true)
	f.ok(err)
	left, err := f.Exists(f.Context(), f.path("many"))
	f.same(fmt.Sprint(last, len(listed), len(deleted), left, err), "{1005 1005 1005 1005} 1005 1005 false <nil>")
}

func testLarge(f folder) {
	data, broken := noise(41<<20+7), errors.New("broken")
	f.put("big")
	if err := f.Write(f.Context(), f.path("big"), io.MultiReader(bytes.NewReader(data), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		f.Errorf("a write that broke gave %v", err)
	}
	f.holds("big")
	f.ok(f.WriteFile(f.Context(), f.path("big"), data))
	local := filepath.Join(f.TempDir(), "big")
	_, err := f.Copy(f.Context(), f.path("big"), dag.Path{URL: local}, nil)
	if got, _ := os.ReadFile(local); err != nil || !bytes.Equal(got, data) {
		f.Errorf("got %d bytes that differ, and %v", len(got), err)
	}
}

func testWriter(f folder) {
	f.put("aborted", "committed")
	for _, name := range []string{"aborted", "committed"} {
		w, err := f.Create(f.Context(), f.path(name))
		f.ok(err)
		_, err = io.WriteString(w, "new")
		if f.ok(err); name == "committed" {
			f.ok(w.Commit())
		}
		w.Abort()
	}
	f.ok(f.WriteFile(f.Context(), f.path("empty"), nil))
	f.refused(f.WriteFile(f.Context(), f.path("d/"), nil), "folder")
	f.holds("aborted committed=new empty=")
}

func testTransfers(f folder) {
	for i, c := range []struct{ verb, from, to, want, refusal string }{
		{"copy", "a", "b", "a b=a d/e/y d/x", ""},
		{"copy", "a", "d", "a d/a=a d/e/y d/x", ""},
		{"copy", "d", "n", "a d/e/y d/x n/e/y=d/e/y n/x=d/x", ""},
		{"copy", "d/**", "d/old", "a d/e/y d/old/e/y=d/e/y d/old/x=d/x d/x", ""},
		{"move", "a", "n/", "d/e/y d/x n/a=a", ""},
		{"move", "d", "n", "a n/e/y=d/e/y n/x=d/x", ""},
		{"move", "d/e", "d", "a d/x d/y=d/e/y", ""},
		{"move", "d/*/y", "n", "a d/x n/e/y=d/e/y", ""},
		{"move", "a", "a", "a d/e/y d/x", ""},
		{"move", "d", "d/", "a d/e/y d/x", ""},
		{"move", "d/x", "d", "a d/e/y d/x", ""},
		{"move", "d", "d/e", "a d/e/y d/x", "inside itself"},
		{"move", "typo.csv", "d", "a d/e/y d/x", "does not exist"},
		{"copy", "*.csv", "d", "a d/e/y d/x", "does not exist"},
	} {
		f := folder{f.T, f.Client, fmt.Sprint(f.root, i, "/")}
		f.put("a", "d/x", "d/e/y")
		transfer := map[string]func(context.Context, dag.Path, dag.Path, storage.Progress) ([]dag.Path, error){"copy": f.Copy, "move": f.Move}[c.verb]
		for range 2 {
			if _, err := transfer(f.Context(), f.path(c.from), f.path(c.to), nil); c.refusal != "" {
				f.refused(err, c.refusal)
			} else if err != nil {
				f.Errorf("%v: %v", c, err)
			}
			f.holds(c.want)
		}
	}
}

func testRepeatedMoves(f folder) {
	f.put("in/a.csv", "in/b.csv", "d/x", "d/d/x")
	for range 2 {
		written, err := f.Move(f.Context(), f.path("in/*.csv"), f.path("done"), nil)
		f.ok(err)
		f.same(f.names(written), "done/a.csv done/b.csv")
	}
	_, err := f.Move(f.Context(), f.path("d"), f.path(""), nil)
	f.refused(err, "would overwrite")
	// Another connection to the same server must not turn a move into a deletion.
	_, err = f.Move(f.Context(), f.path("done"), dag.Path{URL: strings.Replace(f.root, "lake@", "alias@", 1) + "done"}, nil)
	f.ok(err)
	f.holds("d/d/x d/x done/a.csv=in/a.csv done/b.csv=in/b.csv")
}

func testBetweenStores(f folder) {
	conn, err := connection.Parse("second", objecttest.StartS3(f.T))
	f.ok(err)
	other := folder{f.T, f.WithDefault(conn), "s3://other/"}
	other.ok(other.Mkdir(f.Context(), other.path("")))
	f.put("d/x", "d/e/y")
	_, err = other.Move(f.Context(), f.path("d"), other.path("there"), nil)
	f.ok(err)
	other.holds("there/e/y=d/e/y there/x=d/x")
	_, err = other.Copy(f.Context(), other.path("there/e/y"), f.path("back/"), nil)
	f.ok(err)
	f.holds("back/y=d/e/y")
}

func testDelete(f folder) {
	f.put("a.csv", "a.csv.bak", "d/x", "d/.e/y", "dd/z", "k=1/a", "k=2/a")
	_, err := f.Delete(f.Context(), f.path("d"), false)
	f.refused(err, "recursive")
	for _, c := range []struct {
		name      string
		recursive bool
		want      string
	}{{"a.csv", false, "a.csv"}, {"a.csv", true, ""}, {"k=*", false, ""}, {"k=*", true, "k=1/a k=2/a"}, {"d", true, "d/.e/y d/x"}} {
		deleted, err := f.Delete(f.Context(), f.path(c.name), c.recursive)
		f.ok(err)
		f.same(f.names(deleted), c.want)
	}
	f.put("b[1].csv", "b1.csv")
	for range 2 {
		_, err := f.Delete(f.Context(), f.path("b[1].csv"), false)
		f.ok(err)
	}
	f.holds("a.csv.bak b1.csv dd/z")
}

func testMkdir(f folder) {
	f.put("a")
	f.ok(f.Mkdir(f.Context(), f.path("new")))
	if f.Mkdir(f.Context(), f.path("a")) == nil {
		f.Error("a folder took a file's name")
	}
	if f.holds("a"); strings.Contains(f.Name(), "gofakes3") {
		return // It cannot keep a key that ends in a slash.
	}
	f.same(f.names(f.list("new", false)), "")
	_, err := f.Copy(f.Context(), f.path("a"), f.path("new"), nil)
	f.ok(err)
	f.holds("a new/a=a")
}

func testReplaceFolders(f folder) {
	f.put("k=1/old", "k=10/old")
	for _, failure := range []error{errors.New("failed"), nil} {
		f.holds("k=1/old k=10/old")
		err := f.ReplaceFolders(f.Context(), f.path(""), f.TempDir(), func(draft string) error {
			folder{f.T, f.Client, draft + "/"}.put("k=1/new", "k=2/new")
			return failure
		})
		if !errors.Is(err, failure) {
			f.Errorf("got %v, want %v", err, failure)
		}
	}
	f.holds("k=1/new k=10/old k=2/new")
}
