package sqldest

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
)

// connection reads a connection_string. Errors never quote it.
func (e engine) connection(text string) (connection.Connection, error) {
	if e == postgres {
		return postgresConnection(text)
	}
	path, query, _ := strings.Cut(text, "?")
	options, err := url.ParseQuery(query)
	switch {
	case err != nil:
		return connection.Connection{}, errors.New("what follows ? in connection_string is not of the form a=b&c=d")
	case e == sqlite:
		return sqliteConnection(path, options), nil
	case e == duckDB:
		return duckDBConnection(path, options), nil
	}
	return connection.Connection{}, fmt.Errorf("there is no built-in destination %q", e)
}

func sqliteConnection(path string, options url.Values) connection.Connection {
	// Options that start with _ tune a driver, and only a URI has any others.
	maps.DeleteFunc(options, func(key string, _ []string) bool { return strings.HasPrefix(key, "_") })
	if strings.HasPrefix(path, "file:") {
		path += "?" + options.Encode()
	}
	return connection.Connection{Type: "sqlite", Host: path, Extra: new(dag.Object)}
}

func duckDBConnection(path string, options url.Values) connection.Connection {
	extra, settings := new(dag.Object), new(dag.Object)
	for _, key := range []string{"motherduck_token", "token"} {
		if options.Has(key) {
			extra.Set(key, options.Get(key))
			options.Del(key)
		}
	}
	if strings.HasPrefix(path, "md:") || strings.HasPrefix(path, "motherduck:") {
		return connection.Connection{Type: "duckdb", Extra: extra.Set("database", path+"?"+options.Encode())}
	}
	// Tasks share an open file only if they give the same settings.
	if mode := strings.ToLower(options.Get("access_mode")); mode == "read_write" || mode == "automatic" {
		options.Del("access_mode")
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		settings.Set(key, options.Get(key))
	}
	return connection.Connection{Type: "duckdb", Extra: extra.Set("database", path).Set("settings", settings)}
}

func postgresConnection(text string) (connection.Connection, error) {
	const (
		clientKeys = "host port user password passfile service dbname database search_path application_name connect_timeout " +
			"target_session_attrs channel_binding require_auth client_encoding gssencmode"
		poolKeys = "statement_cache_capacity description_cache_capacity default_query_exec_mode"
	)
	read := readKeywords
	if strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://") {
		read = readURL
	}
	keywords, ok := read(text)
	if !ok {
		return connection.Connection{}, errors.New("connection_string must be like postgres://user:password@host:5432/name, " +
			"with special characters percent-encoded, or like host=… user=… password=… dbname=…")
	}
	extra, options := new(dag.Object), keywords["options"]
	for _, key := range slices.Sorted(maps.Keys(keywords)) {
		switch {
		case key == "options" || strings.HasPrefix(key, "pool_") || slices.Contains(strings.Fields(poolKeys), key):
		case strings.HasPrefix(key, "ssl") || strings.HasPrefix(key, "keepalives") || slices.Contains(strings.Fields(clientKeys), key):
			extra.Set(key, keywords[key])
		default: // It is a setting of the server's.
			options += " -c " + strings.NewReplacer(`\`, `\\`, " ", `\ `).Replace(key+"="+keywords[key])
		}
	}
	return connection.Connection{Type: "postgres", Password: keywords["password"], Extra: extra.Set("options", options)}, nil
}

func readURL(text string) (map[string]string, bool) {
	address, err := url.Parse(text)
	if err != nil {
		return nil, false
	}
	var hosts, ports []string
	for server := range strings.SplitSeq(address.Host, ",") {
		host, port, err := net.SplitHostPort(server)
		if err != nil {
			host = strings.Trim(server, "[]")
		} else {
			ports = append(ports, port)
		}
		hosts = append(hosts, host)
	}
	password, _ := address.User.Password()
	keywords := map[string]string{
		"host": strings.Join(hosts, ","), "port": strings.Join(ports, ","),
		"user": address.User.Username(), "password": password, "dbname": strings.TrimPrefix(address.Path, "/"),
	}
	query, err := url.ParseQuery(address.RawQuery)
	for key := range query {
		keywords[key] = query.Get(key)
	}
	return keywords, err == nil
}

func readKeywords(text string) (map[string]string, bool) {
	pair := regexp.MustCompile(`(?s)^([\w.]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*)|$)\s*`)
	unescape, keywords := strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\ `, " "), map[string]string{}
	for rest := strings.TrimSpace(text); rest != ""; {
		match := pair.FindStringSubmatch(rest)
		if match == nil {
			return nil, false
		}
		keywords[match[1]], rest = unescape.Replace(match[2]+match[3]), rest[len(match[0]):]
	}
	return keywords, true
}
