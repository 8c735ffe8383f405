package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// A location is a path, and the store that holds it.
type location struct {
	dag.Location
	store object.Store
	// service is the main scheme of a remote store, and connection the id that reaches it.
	service, connection string
}

// Redact returns a path without the parts of a URL that may be secret: a login
// with a password and, on the web, the query.
func Redact(p dag.Path) dag.Path {
	place := p.Location()
	if place.IsLocal() {
		return p
	}
	if end := strings.IndexAny(p.URL, "?#"); end >= 0 && place.IsWeb() {
		place = dag.Path{URL: p.URL[:end]}.Location()
	}
	if strings.Contains(place.ConnID, ":") {
		place.ConnID = ""
	}
	return place.Path()
}

// String names the path and, unless the path shows them, its credentials.
func (l location) String() string {
	shown := Redact(l.Path()).URL
	switch {
	case l.service == "" || l.ConnID != "" || l.IsWeb():
		return shown
	case l.connection == "":
		return shown + " (no connection, so ambient credentials)"
	}
	return shown + " (connection " + l.connection + ")"
}

// fail says what was being done, and where, if err is not nil.
func (l location) fail(doing string, err error) error {
	if err == nil {
		return nil
	}
	if plain, ok := errors.AsType[*fs.PathError](err); ok && plain.Path == l.Key && plain.Error() == err.Error() {
		err = plain.Err
	}
	return fmt.Errorf("%s %s: %w", doing, l, err)
}

// at returns the location of another key in the same bucket.
func (l location) at(key string) location {
	l.Key = key
	return l
}

// child returns the location of name in this folder.
func (l location) child(name string) location {
	if l.IsLocal() {
		return l.at(filepath.Join(l.Key, name))
	}
	return l.at(folderKey(l.Key) + name)
}

// name is the name that a copy of the file gets.
func (l location) name() string {
	name := Redact(l.Path()).Name()
	if decoded, err := url.PathUnescape(name); err == nil && l.IsWeb() && !strings.Contains(decoded, "/") {
		return decoded
	}
	return name
}

// folderKey returns what the keys in a folder start with.
func folderKey(key string) string {
	if key == "" || strings.HasSuffix(key, "/") {
		return key
	}
	return key + "/"
}

func (l location) isFolder(entry object.Info) bool {
	return !l.IsWeb() && entry.Key == folderKey(entry.Key)
}

// namesFolder reports whether the path can only be a folder's.
func (l location) namesFolder() bool { return l.isFolder(object.Info{Key: l.Key}) }

func (l location) info(entry object.Info) Info {
	if l.isFolder(entry) {
		return Info{Path: l.WithKey(entry.Key).Clean(), Modified: entry.Modified, IsDir: true}
	}
	return Info{Path: l.WithKey(entry.Key), Size: entry.Size, Modified: entry.Modified, Version: entry.Version}
}

// stat describes the file at the location or, failing that, the folder. A
// bucket has a folder wherever it has a key below it.
func (l location) stat(ctx context.Context) (object.Info, error) {
	hasListings := !l.IsLocal() && !l.IsWeb()
	if !hasListings || !l.namesFolder() {
		found, err := l.store.Stat(ctx, l.Bucket, l.Key)
		if !hasListings || !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	folder := object.Info{Key: folderKey(l.Key)}
	for _, err := range l.store.List(ctx, l.Bucket, folder.Key, false) {
		return folder, err
	}
	if l.Key == "" {
		return folder, nil
	}
	return object.Info{}, fs.ErrNotExist
}
