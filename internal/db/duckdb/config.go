package duckdb

import (
	"cmp"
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
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A config is a connection's keys, with a task's hook_params laid over them.
type config struct {
	target
	extensions  []string
	autoinstall bool
	readOnly    bool
	queue       string
	// base, if set, is the file whose tables show where the database has none.
	base string
	// options are given to DuckDB as it starts.
	options map[string]string
	// settings are set in order, once the extensions have loaded.
	settings dag.Object
	// aws is nil unless the type is duckdb_aws, and secret unless that loads httpfs.
	aws    *awsKeys
	secret *s3Secret
}

// signature is the same for configs that can share an instance.
func (c *config) signature() string {
	settings := maps.Collect(c.settings.All())
	for name, value := range settings {
		settings[name] = string(dag.AppendJSON(nil, value))
	}
	return fmt.Sprintf("%q %q %q %s", c.extensions, c.options, settings, c.secret.signature())
}

func (c *config) sets(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, isSetting := c.settings.Get(name)
		return isSetting || c.options[name] != ""
	})
}

func readConfig(conn connection.Connection, hookParams *dag.Object) (*config, error) {
	c := &config{options: map[string]string{
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "true",
		"allow_community_extensions":   "false",
	}}
	var named, token string
	readers := map[string]func(any) error{
		"database":                   readText(func(text string) { named = text }),
		"motherduck_token":           readText(func(text string) { token = text }),
		"token":                      readText(func(text string) { token = text }),
		"extensions":                 c.readExtensions,
		"extension_directory":        readText(c.option("extension_directory")),
		"autoinstall_extensions":     readFlag(c.option("autoinstall_known_extensions")),
		"autoload_extensions":        readFlag(c.option("autoload_known_extensions")),
		"allow_community_extensions": readFlag(c.option("allow_community_extensions")),
		"memory_limit":               readText(c.option("memory_limit")),
		"threads":                    readCount(c.option("threads")),
		"temp_directory":             readText(c.option("temp_directory")),
		"read_only":                  readFlag(func(flag string) { c.readOnly = flag == "true" }),
		"settings":                   c.readSettings,
		"queue":                      readText(func(text string) { c.queue = text }),
	}
	parameters := url.Values{}
	maps.Copy(readers, motherDuckReaders(parameters))
	if conn.Type == awsType {
		c.aws, c.options["autoinstall_known_extensions"] = newAWSKeys(conn.Extra, hookParams), "true"
		maps.Copy(readers, c.aws.readers())
	}
	if err := errors.Join(readKeys("extra", conn.Extra, readers), readKeys("hook_params", hookParams, readers)); err != nil {
		return nil, err
	}
	c.liftStartUpSettings()
	token = cmp.Or(c.options["motherduck_token"], token)
	delete(c.options, "motherduck_token")
	c.autoinstall = c.options["autoinstall_known_extensions"] == "true"
	if c.readOnly = c.readOnly || strings.EqualFold(c.options["access_mode"], "read_only"); c.readOnly {
		c.options["access_mode"] = "read_only"
	}
	var err error
	if c.target, err = chooseTarget(conn, named, token, parameters); err == nil && c.readOnly && c.location == database.InMemory {
		err = errors.New("an in-memory database cannot be read_only; name a file in host, or remove read_only")
	}
	return c, err
}

func readKeys(where string, keys *dag.Object, readers map[string]func(any) error) error {
	for key, value := range keys.All() {
		read, known := readers[key]
		if !known {
			return fmt.Errorf("unknown key %q in %s%s", key, where, suggest.Hint(key, slices.Sorted(maps.Keys(readers))))
		}
		if value == nil || value == "" {
			continue
		}
		if err := read(value); err != nil {
			return fmt.Errorf("%s in %s %w", key, where, err)
		}
	}
	return nil
}

func (c *config) option(name string) func(string) {
	return func(value string) { c.options[name] = value }
}

func readText(set func(string)) func(any) error {
	return func(value any) error {
		switch value := value.(type) {
		case string:
			set(value)
		case dag.Path:
			set(value.URL)
		default:
			return errors.New("must be text")
		}
		return nil
	}
}

func readFlag(set func(string)) func(any) error {
	return func(value any) error {
		flag, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return errors.New("must be true or false")
		}
		set(strconv.FormatBool(flag))
		return nil
	}
}

func readCount(set func(string)) func(any) error {
	return func(value any) error {
		count, err := strconv.Atoi(fmt.Sprint(value))
		if err != nil || count < 1 {
			return errors.New("must be a whole number, from 1")
		}
		set(strconv.Itoa(count))
		return nil
	}
}

// unpack reads text as JSON if it is, since a URI can hold only text.
func unpack(value any) any {
	if text, isText := value.(string); isText {
		if parsed, err := dag.ParseJSON([]byte(text)); err == nil {
			return parsed
		}
	}
	return value
}

func (c *config) readExtensions(value any) error {
	var names []string
	switch value := unpack(value).(type) {
	case string:
		names = strings.Split(value, ",")
	case []any:
		for _, item := range value {
			names = append(names, fmt.Sprint(item))
		}
	default:
		return errors.New("must be a list of names")
	}
	for i, name := range names {
		if names[i] = strings.ToLower(strings.TrimSpace(name)); !isPlainName(names[i]) {
			return fmt.Errorf("must be plain names, such as spatial, which %q is not", name)
		}
	}
	c.extensions = names
	return nil
}

func (c *config) readSettings(value any) error {
	settings, isMap := unpack(value).(*dag.Object)
	if !isMap {
		return errors.New("must be a map from DuckDB settings to their values")
	}
	for name, setting := range settings.All() {
		if !isPlainName(name) {
			return fmt.Errorf("must have plain names as keys, which %q is not", name)
		}
		c.settings.Set(strings.ToLower(name), setting)
	}
	return nil
}

// liftStartUpSettings turns into options the settings that cannot be changed
// once DuckDB has started, or that it needs to fetch extensions.
func (c *config) liftStartUpSettings() {
	var later dag.Object
	for name, value := range c.settings.All() {
		switch name {
		case "access_mode", "allow_community_extensions", "allow_unredacted_secrets", "allow_unsigned_extensions",
			"autoinstall_known_extensions", "autoload_known_extensions", "custom_user_agent", "default_block_size",
			"extension_directory", "home_directory", "storage_compatibility_version", "motherduck_token",
			"allow_extensions_metadata_mismatch", "autoinstall_extension_repository", "custom_extension_repository",
			"http_proxy", "http_proxy_username", "http_proxy_password":
			c.options[name] = fmt.Sprint(value)
		default:
			later.Set(name, value)
		}
	}
	c.settings = later
}

func isPlainName(text string) bool {
	tokens := sqltext.Lex(text)
	return len(tokens) == 1 && tokens[0].Kind == sqltext.Word && !strings.Contains(text, sqltext.Hole)
}
