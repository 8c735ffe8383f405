package duckdb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
)

// A target is the database that a connection names.
type target struct {
	// path is what DuckDB opens, and location the same with no secret.
	path, location string
	isFile         bool
	// name is a file's path as it was written.
	name string
	// token is MotherDuck's. A local database keeps it for ATTACH.
	token string
}

// chooseTarget takes the database key, then a token, then the host.
func chooseTarget(conn connection.Connection, named, token string, parameters url.Values) (target, error) {
	token = cmp.Or(token, conn.Password)
	switch {
	case named != "":
	case token != "" && !isMotherDuck(conn.Host):
		named = onMotherDuck(conn.Schema)
	default:
		named = hostPath(conn.Host, conn.Schema)
	}
	switch {
	case len(parameters) > 0 && !isMotherDuck(named):
		return target{}, fmt.Errorf("%s applies only to a database on MotherDuck", slices.Min(slices.Collect(maps.Keys(parameters))))
	case isMemory(named):
		return target{path: database.InMemory, location: database.InMemory, token: token}, nil
	case isMotherDuck(named):
		return motherDuckTarget(named, token, parameters)
	case strings.Contains(named, "://") || strings.Contains(named, "\x00"):
		return target{}, errors.New("the database must be a local file, :memory: or md:NAME")
	}
	path, err := db.FilePath(named)
	return target{path: path, location: path, isFile: true, name: named, token: token}, err
}

// hostPath reads a file's path or a MotherDuck name.
func hostPath(host, schema string) string {
	switch {
	case host == "md:" || host == "motherduck:":
		return host + schema
	case isMotherDuck(host):
		return host
	}
	return db.HostPath(host, schema)
}

func isMemory(path string) bool { return path == "" || strings.HasPrefix(path, database.InMemory) }

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
