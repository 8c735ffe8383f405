// Package deps installs a dbt project's packages: from folders, from git, and from the hub.
package deps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// An Installer fetches packages.
type Installer struct {
	// Hub is the address of the package hub.
	Hub string
	// Installed hears of each package, and its version or place.
	Installed func(name, version string)
}

// A wish is an entry of packages.yml, and the folder of the project that has it.
type wish struct {
	entry any
	from  string
}

func (w wish) text(key string) string { return manifest.Text(manifest.Get(w.entry, key)) }

func (w wish) key() string {
	return w.text("package") + w.text("git") + w.text("tarball") + w.text("subdirectory") + w.text("local")
}

// Install installs the packages of the project in dir, and theirs. It changes nothing until it has them all.
func (in Installer) Install(ctx context.Context, dir string) (err error) {
	settings, err := read(filepath.Join(dir, manifest.ProjectFile))
	if err != nil {
		return err
	}
	wishes, err := wishesOf(dir, "packages.yml", "dependencies.yml")
	if err != nil {
		return err
	}
	locked, err := wishesOf(dir, "package-lock.yml")
	if err != nil {
		return err
	}
	home := filepath.Join(dir, parse.InstallPath(settings))
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(home, ".new")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	var done []fetched
	for seen := map[string]bool{}; len(wishes) > 0; wishes = wishes[1:] {
		w := wishes[0]
		if seen[w.key()] {
			continue
		}
		seen[w.key()] = true
		var pin wish
		if i := slices.IndexFunc(locked, func(other wish) bool { return other.key() == w.key() }); i >= 0 {
			pin = locked[i]
		}
		got, err := in.fetch(ctx, w, pin, filepath.Join(scratch, fmt.Sprint(len(done))))
		if err != nil {
			return fmt.Errorf("the package %s: %w", w.key(), err)
		}
		more, err := wishesOf(got.dir, "packages.yml", "dependencies.yml")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(done, func(other fetched) bool { return other.name == got.name }) {
			done, wishes = append(done, got), append(wishes, more...)
		}
	}
	for _, got := range done {
		if err := got.moveTo(home); err != nil {
			return err
		}
		in.Installed(got.name, got.version)
	}
	return nil
}

type fetched struct {
	name, version, dir string
	isLocal            bool
}

func (f fetched) moveTo(home string) error {
	to := filepath.Join(home, f.name)
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if !f.isLocal {
		return os.Rename(f.dir, to)
	}
	dir, err := filepath.Abs(f.dir)
	return cmp.Or(err, os.Symlink(dir, to))
}

// fetch gets a package into a new folder. pin is what package-lock.yml says of it.
func (in Installer) fetch(ctx context.Context, w, pin wish, into string) (got fetched, err error) {
	got.dir = filepath.Join(into, filepath.Clean("/"+w.text("subdirectory")))
	switch {
	case w.text("local") != "":
		got = fetched{version: w.text("local"), dir: parse.FromFolder(w.from, w.text("local")), isLocal: true}
	case w.text("git") != "":
		got.version = cmp.Or(w.text("revision"), pin.text("revision"), "HEAD")
		err = clone(ctx, w.text("git"), got.version, into)
	case w.text("tarball") != "":
		got.version = "from its archive"
		err = unpack(ctx, w.text("tarball"), into)
	case w.text("package") != "":
		got.version, err = in.fromHub(ctx, w, pin.text("version"), into)
	default:
		err = errors.New("an entry needs one of package, git, tarball and local")
	}
	if err != nil {
		return got, err
	}
	settings, err := read(filepath.Join(got.dir, manifest.ProjectFile))
	if got.name = manifest.Text(manifest.Get(settings, "name")); err == nil && (got.name != filepath.Base(got.name) || strings.HasPrefix(got.name, ".")) {
		err = fmt.Errorf("%q cannot be a package's name", got.name)
	}
	return got, err
}

func clone(ctx context.Context, url, revision, into string) error {
	for _, args := range [][]string{{"init", "-q", into}, {"-C", into, "fetch", "-q", "--depth", "1", "--", url, revision}, {"-C", into, "checkout", "-q", "FETCH_HEAD"}} {
		if output, err := exec.CommandContext(ctx, "git", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("git: %w: %s", err, strings.TrimSpace(string(output)))
		}
	}
	return os.RemoveAll(filepath.Join(into, ".git"))
}

func read(name string) (*jinja.Dict, error) {
	text, err := yamldoc.ReadFile(name, name)
	if err != nil {
		return nil, err
	}
	root, err := manifest.ParseYAML(name, text)
	return manifest.Dict(manifest.YAMLValue(root)), err
}

func wishesOf(dir string, files ...string) (wishes []wish, _ error) {
	pkg := &manifest.Package{Settings: &jinja.Dict{}}
	x := &compile.Context{Manifest: &manifest.Manifest{Root: pkg}, Node: &manifest.Node{Package: pkg}, Parsing: true}
	for _, name := range files {
		listed, err := read(filepath.Join(dir, name))
		if err == nil {
			err = x.Do(func(c *jinja.Call) {
				for _, entry := range manifest.Items(compile.Evaluate(c, manifest.Get(listed, "packages"))) {
					wishes = append(wishes, wish{entry, dir})
				}
			})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return wishes, nil
}
