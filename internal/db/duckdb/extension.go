package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"
	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/database/sqltext"
)

// placeExtensions keeps extensions in home when DuckDB's own folder cannot be
// written. Those that are in its own folder already are still found.
func (c *config) placeExtensions(home string) {
	userHome := cmp.Or(c.options["home_directory"], os.Getenv("HOME"))
	if !c.sets("extension_directory", "extension_directories") && unix.Access(userHome, unix.W_OK) != nil {
		if _, err := os.Stat(userHome); err == nil {
			c.options["extension_directories"] = "[" + sqltext.Quote(c.extensionRoot()) + "]"
		}
		c.options["extension_directory"] = filepath.Join(home, "extensions")
	}
	if userHome == "" && c.options["extension_directory"] != "" {
		// With no home, DuckDB refuses to make this folder. Only an install
		// needs it, and that reports its absence.
		_ = os.MkdirAll(filepath.Join(c.extensionRoot(), extensionBuild()), 0o777)
	}
}

func (c *config) extensionRoot() string {
	userHome := cmp.Or(c.options["home_directory"], os.Getenv("HOME"))
	return cmp.Or(c.options["extension_directory"], filepath.Join(userHome, ".duckdb", "extensions"))
}

// extensionBuild is the version and platform that an extension must be built for.
func extensionBuild() string {
	return api.LibraryVersion() + "/" + strings.Replace(runtime.GOOS, "darwin", "osx", 1) + "_" + runtime.GOARCH
}

func (i *instance) load(ctx context.Context, extension string, mayInstall bool) error {
	err := i.control.exec(ctx, "LOAD "+extension)
	if err != nil && mayInstall {
		return i.control.exec(ctx, "INSTALL "+extension+"; LOAD "+extension)
	}
	return err
}

// missingExtension matches DuckDB's errors for one, with its name in one of the groups.
var missingExtension = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)\.duckdb_extension" not found|Failed to download extension "(\w+)"|required extension '(\w+)'|exists in the (\w+) extension`)
})

// hide makes an error fit to show: it has no token, and says how to get an extension that is missing.
func (c *config) hide(err error) error {
	if err = c.withoutToken(err); err == nil {
		return nil
	}
	match := missingExtension().FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	name := cmp.Or(match[1:]...)
	if name == "md" {
		name = "motherduck"
	}
	return fmt.Errorf("%w\nTo have it downloaded, put %s in the connection's extensions and set autoinstall_extensions. "+
		"To install it offline, get https://extensions.duckdb.org/%s/%[2]s.duckdb_extension.gz elsewhere and gunzip it into %[4]s",
		err, name, extensionBuild(), filepath.Join(c.extensionRoot(), extensionBuild()))
}
