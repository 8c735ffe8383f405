package db

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pintail-data/pintail/database"
)

// HostPath puts back together a file's path, which a connection's URI has
// split into host and schema.
func HostPath(host, schema string) string {
	switch {
	case host == "":
		return schema
	case schema == "" || strings.HasPrefix(host, database.InMemory):
		return host
	case host == "." || host == ".." || host == "~" || strings.ContainsAny(schema, "./"):
		return host + "/" + schema
	}
	return host
}

// FilePath is RealPath for the file that a connection names. It refuses to have
// one made with a space at an end of its name, which nobody would see.
func FilePath(name string) (string, error) {
	path, err := RealPath(name)
	if err == nil && name != strings.TrimSpace(name) {
		if _, missing := os.Stat(path); missing != nil {
			return "", fmt.Errorf("the database's path %q begins or ends with a space; remove it", name)
		}
	}
	return path, err
}

// RealPath returns the one absolute spelling of a file that need not exist yet.
func RealPath(path string) (string, error) {
	start := os.Getwd
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		start, path = os.UserHomeDir, rest
	}
	if !filepath.IsAbs(path) {
		folder, err := start()
		if err != nil {
			return "", err
		}
		path = folder + "/" + path // Joining would undo link/.. too soon.
	}
	const mostLinks = 40
	return followLinks(path, mostLinks), nil
}

func followLinks(path string, linksLeft int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	folder, name := filepath.Split(strings.TrimRight(path, "/"))
	if folder == "" {
		return path
	}
	folder = followLinks(folder, linksLeft)
	path = filepath.Join(folder, name)
	link, err := os.Readlink(path)
	if err != nil || linksLeft == 0 {
		return path
	}
	if !filepath.IsAbs(link) {
		link = folder + "/" + link
	}
	return followLinks(link, linksLeft-1)
}
