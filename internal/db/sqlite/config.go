package sqlite

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A config is a connection's keys, with a task's hook_params laid over them.
type config struct {
	// location is the file's absolute path, or database.InMemory.
	location string
	// name is the file's path as it was written.
	name  string
	queue string
	// options are SQLite's URI parameters.
	options url.Values
}

func inMemory() config { return config{location: database.InMemory, options: url.Values{}} }

func readConfig(conn connection.Connection, hookParams *dag.Object) (config, error) {
	c := config{location: db.HostPath(conn.Host, conn.Schema), options: url.Values{}}
	err := errors.Join(c.takeURI(), c.readKeys("extra", conn.Extra), c.readKeys("hook_params", hookParams))
	if err != nil {
		return c, err
	}
	return c.resolved()
}

// resolved makes the location absolute, or database.InMemory.
func (c config) resolved() (_ config, err error) {
	switch {
	case c.location == "" || c.location == database.InMemory || c.options.Get("mode") == "memory":
		if c.options.Get("mode") == "ro" && c.location == "" {
			return c, errors.New("an in-memory database cannot be read-only; name a file in host")
		}
		return inMemory(), nil
	case strings.Contains(c.location, "://") || strings.Contains(c.location, "\x00"):
		return c, errors.New("the database must be a local file, or :memory: for none")
	}
	c.name = c.location
	c.location, err = db.FilePath(c.location)
	return c, err
}

// takeURI reads a location in SQLite's own form, such as file:shop.db?mode=ro.
func (c *config) takeURI() error {
	if !strings.HasPrefix(c.location, "file:") {
		return nil
	}
	uri, err := url.Parse(c.location)
	if err != nil || uri.Host != "" && uri.Host != "localhost" {
		return errors.New("a file: URI must be written file:relative/path or file:///absolute/path")
	}
	relative, pathErr := url.PathUnescape(uri.Opaque)
	query, err := url.ParseQuery(uri.RawQuery)
	c.location = relative + uri.Path
	var keys dag.Object
	for _, key := range slices.Sorted(maps.Keys(query)) {
		keys.Set(key, query.Get(key))
	}
	return errors.Join(pathErr, err, c.readKeys("the file: URI", &keys))
}

func (c *config) readKeys(where string, keys *dag.Object) error {
	readers := map[string]func(key, value string) error{
		"database":  func(_, value string) error { c.location = value; return c.takeURI() },
		"mode":      c.choice("ro", "rw", "rwc", "memory"),
		"read_only": c.readOnly,
		"immutable": c.flag,
		"nolock":    c.flag,
		"psow":      c.flag,
		"vfs":       c.text,
		"modeof":    c.text,
		"queue":     func(_, value string) error { c.queue = value; return nil },
		// A shared cache would let tasks into each other's transactions.
		"cache": func(string, string) error { return nil },
	}
	for key, value := range keys.All() {
		read, known := readers[key]
		if !known {
			return fmt.Errorf("unknown key %q in %s%s", key, where, suggest.Hint(key, slices.Sorted(maps.Keys(readers))))
		}
		if path, isPath := value.(dag.Path); isPath {
			value = path.URL
		}
		if value == nil || value == "" {
			continue
		}
		if err := read(key, fmt.Sprint(value)); err != nil {
			return fmt.Errorf("%s in %s: %w", key, where, err)
		}
	}
	return nil
}

func (c *config) text(key, value string) error {
	c.options.Set(key, value)
	return nil
}

func (c *config) choice(valid ...string) func(key, value string) error {
	return func(key, value string) error {
		if !slices.Contains(valid, value) {
			return fmt.Errorf("must be one of %s", strings.Join(valid, ", "))
		}
		return c.text(key, value)
	}
}

func (c *config) flag(key, value string) error {
	isSet, err := parseFlag(value)
	c.options.Set(key, strconv.FormatBool(isSet))
	return err
}

func (c *config) readOnly(_, value string) error {
	isSet, err := parseFlag(value)
	if isSet {
		c.options.Set("mode", "ro")
	} else if c.options.Get("mode") == "ro" {
		c.options.Del("mode")
	}
	return err
}

func parseFlag(text string) (bool, error) {
	isSet, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("must be true or false")
	}
	return isSet, nil
}

// makesFile reports whether a missing file is to be made.
func (c config) makesFile() bool {
	mode := c.options.Get("mode")
	return (mode == "" || mode == "rwc") && c.options.Get("immutable") != "true"
}

// uri returns what go-sqlite3 opens. Its own options start with _.
func (c config) uri() string {
	options := maps.Clone(c.options)
	options.Set("_synchronous", "FULL")
	options.Set("_busy_timeout", strconv.FormatInt(patience.Milliseconds(), 10))
	options.Set("_mutex", "no") // A connection has one goroutine at a time.
	return "file:" + (&url.URL{Path: c.location}).EscapedPath() + "?" + options.Encode()
}
