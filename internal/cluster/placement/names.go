package placement

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/store"
)

// inHome starts the name of a file in the home, which differs between machines.
const inHome = "$PINTAIL_HOME/"

// namesOf gives the names by which all machines know a file: as it was written,
// which holds where their links differ, and as it resolves, which holds where
// it is written in several ways.
func (p *Placement) namesOf(file database.File) []string {
	written := filepath.Clean(file.Name)
	if rest, within := strings.CutPrefix(written, filepath.Clean(p.Executor.Home)+"/"); within {
		written = inHome + rest
	}
	resolved := file.Path
	if rest, within := strings.CutPrefix(file.Path, realPath(p.Executor.Home)+"/"); within {
		resolved = inHome + rest
	} else if rest, within := strings.CutPrefix(file.Path, realPath(p.Dir)+"/"); within {
		resolved = rest
	}
	return slices.Compact([]string{written, resolved})
}

// pathOf gives the place on this machine that a name stands for.
func (p *Placement) pathOf(name string) string { return realPath(p.localPath(name)) }

// localPath turns a name into a path that a connection may have on this machine.
func (p *Placement) localPath(name string) string {
	if rest, within := strings.CutPrefix(name, inHome); within {
		return filepath.Join(p.Executor.Home, rest)
	}
	return name
}

func realPath(path string) string {
	if resolved, err := db.RealPath(path); err == nil {
		return resolved
	}
	return path
}

// queueFor names the queue, and the RPC address, of the workers that have a file.
func queueFor(name string) string { return store.FileQueuePrefix + name }
