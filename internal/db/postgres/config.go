package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

const scheme = "postgres"

// Keys of extra and hook_params, by what becomes of them.
const (
	// serverKeys are for extra alone, so that a task cannot send the password elsewhere.
	serverKeys = "host port user password passfile service"
	libpqKeys  = "dbname options search_path application_name connect_timeout target_session_attrs channel_binding require_auth " +
		"sslmode sslcert sslkey sslpassword sslrootcert sslsni sslcertmode sslnegotiation"
	keepAliveKeys = "keepalives keepalives_idle keepalives_interval keepalives_count"
	// pythonKeys choose among Python's classes, and so have no bearing here.
	pythonKeys = "cursor sqlalchemy_scheme"
	// signOnKeys ask for a token from a cloud in place of a password.
	signOnKeys = "iam aws_conn_id azure_conn_id redshift redshift-serverless cluster-identifier workgroup-name"
)

func isAmong(keys, key string) bool { return slices.Contains(strings.Fields(keys), key) }

// settings are libpq's keywords and their values.
type settings map[string]string

func readSettings(conn connection.Connection, hookParams *dag.Object) (settings, error) {
	s := settings{"host": conn.Host, "user": conn.Login, "password": conn.Password, "dbname": conn.Schema,
		"application_name": "pintail", "connect_timeout": "15"}
	if conn.Port != 0 {
		s["port"] = strconv.Itoa(conn.Port)
	}
	taskKeys := strings.Fields("database " + libpqKeys + " " + keepAliveKeys)
	err := errors.Join(s.read("extra", conn.Extra, slices.Concat(taskKeys, strings.Fields(serverKeys))), s.read("hook_params", hookParams, taskKeys))
	maps.DeleteFunc(s, func(_, value string) bool { return value == "" })
	return s, err
}

func (s settings) read(where string, keys *dag.Object, known []string) error {
	for key, value := range keys.All() {
		text := fmt.Sprint(value)
		if key == "database" || key == "schema" && where == "hook_params" {
			key = "dbname"
		}
		switch {
		case value == nil || text == "" || isAmong(pythonKeys, key):
		case isAmong(signOnKeys, key):
			if !strings.EqualFold(text, "false") {
				return fmt.Errorf("%s in %s is not supported, as Pintail fetches no sign-on tokens; remove it, and give a password or a client certificate", key, where)
			}
		case key == "client_encoding" && isAmong("utf8 utf-8 auto", strings.ToLower(text)), key == "gssencmode" && text != "require":
			// Every session is like that.
		case !slices.Contains(known, key):
			return fmt.Errorf("unsupported key %q in %s%s", key, where, suggest.Hint(key, known))
		case !isScalar(value) || strings.Contains(text, "\x00"):
			return fmt.Errorf("%s in %s must be plain text or a number", key, where)
		default:
			s[key] = text
		}
	}
	return nil
}

func isScalar(value any) bool {
	switch value.(type) {
	case []any, *dag.Object:
		return false
	}
	return true
}

// configure returns what to connect with, and the location of the database.
func (s settings) configure() (*pgconn.Config, string, error) {
	named, err := s.unpackLocation()
	if err != nil {
		return nil, "", err
	}
	config, err := s.parse()
	if err != nil {
		return nil, "", err
	}
	location := locate(config)
	if named != nil && (named.Host != location.Host || named.User.String() != location.User.String()) {
		return nil, "", errors.New("database names another server or login than the connection's; give a database's name alone")
	}
	return config, location.String(), nil
}

// lookUpKeys decide, with the login, which table a name means.
func lookUpKeys() []string { return []string{"options", "search_path"} }

func locate(config *pgconn.Config) *url.URL {
	host, query := strings.ToLower(config.Host), url.Values{}
	if strings.HasPrefix(host, "/") {
		host = "localhost"
		query.Set("host", config.Host)
	}
	for _, key := range lookUpKeys() {
		if value := config.RuntimeParams[key]; value != "" {
			query.Set(key, value)
		}
	}
	return &url.URL{Scheme: scheme, User: url.User(config.User), Host: net.JoinHostPort(host, strconv.Itoa(int(config.Port))),
		Path: "/" + cmp.Or(config.Database, config.User), RawQuery: query.Encode()}
}

// unpackLocation lets a location stand for the name of a database.
func (s settings) unpackLocation() (*url.URL, error) {
	if !strings.Contains(s["dbname"], "://") {
		return nil, nil
	}
	named, err := url.Parse(s["dbname"])
	if err != nil {
		return nil, errors.New("database must be the name of a database")
	}
	s["dbname"] = strings.TrimPrefix(named.Path, "/")
	for _, key := range lookUpKeys() {
		if s[key] = named.Query().Get(key); s[key] == "" {
			delete(s, key)
		}
	}
	return named, nil
}

func (s settings) parse() (*pgconn.Config, error) {
	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for key, value := range s {
		if !isAmong(keepAliveKeys, key) {
			fmt.Fprintf(&text, "%s='%s' ", key, escape.Replace(value))
		}
	}
	config, err := pgconn.ParseConfig(text.String())
	if failed, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		failed.ConnString = "" // It holds the password.
		return nil, errors.New(strings.TrimPrefix(failed.Error(), "cannot parse ``: "))
	} else if err != nil {
		return nil, err
	}
	dialer, err := s.dialer()
	config.DialFunc = dialer.DialContext
	maps.Copy(config.RuntimeParams, map[string]string{
		"client_encoding": "UTF8", "datestyle": "ISO", "timezone": "UTC", "standard_conforming_strings": "on"})
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: patience}
	}
	return config, err
}

func (s settings) dialer() (*net.Dialer, error) {
	numbers := map[string]int{"keepalives": 1}
	for key := range strings.FieldsSeq(keepAliveKeys) {
		if text, given := s[key]; given {
			var err error
			if numbers[key], err = strconv.Atoi(text); err != nil {
				return &net.Dialer{}, fmt.Errorf("%s must be a whole number", key)
			}
		}
	}
	return &net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}, nil
}
