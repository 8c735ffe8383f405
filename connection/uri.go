package connection

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/redact"
)

// readURI follows Airflow rather than net/url, which refuses much that Airflow
// takes: a stray %, an encoded path as the host, a second scheme.
func (c *Connection) readURI(uri string) error {
	uri, _, _ = strings.Cut(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(uri), "#")
	uri, query, _ := strings.Cut(uri, "?")
	scheme, rest, found := strings.Cut(uri, "//")
	if !found || scheme != "" && !isScheme(scheme) {
		return errors.New(`it is neither a URI, such as postgres://user:password@host/database, nor JSON, such as {"conn_type": "duckdb"}`)
	}
	c.Type = normalType(strings.ToLower(strings.TrimSuffix(scheme, ":")))
	c.given = append(c.given, "conn_type", "host", "schema")

	protocol := ""
	if before, after, found := strings.Cut(rest, "://"); found {
		if !isScheme(before+":") || strings.Contains(after, "://") {
			return errors.New("its URI has :// out of place; write type://protocol://user:password@host, or percent-encode it")
		}
		protocol, rest = strings.ToLower(before)+"://", after
	}
	authority, path, _ := strings.Cut(rest, "/")
	c.Schema = redact.Unescape(path)
	if err := c.readAddress(protocol, c.readUser(authority)); err != nil {
		return err
	}
	return c.readQuery(query)
}

// isScheme reports whether text is a scheme and its colon.
func isScheme(text string) bool {
	name, found := strings.CutSuffix(strings.ToLower(text), ":")
	return found && name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+-._") == ""
}

// readUser takes the login and password from an authority, and returns the rest.
func (c *Connection) readUser(authority string) string {
	at := strings.LastIndexByte(authority, '@')
	if at >= 0 {
		login, password, _ := strings.Cut(authority[:at], ":")
		c.Login, c.Password = redact.Unescape(login), redact.Unescape(password)
		c.given = append(c.given, "login")
	}
	return authority[at+1:]
}

func (c *Connection) readAddress(protocol, address string) error {
	host, port, err := splitAddress(address)
	if err != nil {
		return err
	}
	if err := c.readPort(port); err != nil {
		return fmt.Errorf("%w; if the password has / ? or # in it, percent-encode them", err)
	}
	if port != "" {
		c.given = append(c.given, "port")
	}
	if host == "" {
		return nil
	}
	if protocol != "" && strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if strings.Contains(redact.Unescape(host), "://") {
		protocol = ""
	}
	c.Host = protocol + redact.Unescape(host)
	if !strings.Contains(redact.Unescape(host), "/") {
		// Python takes whatever follows a % for an IPv6 zone, and keeps its case.
		name, _, _ := strings.Cut(host, "%")
		c.foldedHost = protocol + redact.Unescape(strings.ToLower(name)+host[len(name):])
	}
	return nil
}

func splitAddress(address string) (host, port string, err error) {
	if address == ":memory:" {
		return address, "", nil
	}
	if !strings.ContainsAny(address, "[]") {
		host, port, _ = strings.Cut(address, ":")
		return host, port, nil
	}
	host, port, closed := strings.Cut(strings.TrimPrefix(address, "["), "]")
	if ip, err := netip.ParseAddr(host); err != nil || !closed || !ip.Is6() {
		return "", "", errors.New("its host has brackets, but is not an IPv6 address such as [::1]")
	}
	return host, strings.TrimPrefix(port, ":"), nil
}

func (c *Connection) readQuery(query string) error {
	texts := &dag.Object{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "+", " "), "&") {
		if key, text, _ := strings.Cut(pair, "="); pair != "" {
			texts.Set(redact.Unescape(key), redact.Unescape(text))
		}
	}
	if whole, found := texts.Get("__extra__"); found {
		return c.readExtra(textOf(whole))
	}
	for key, text := range texts.All() {
		c.Extra.Set(key, c.queryValue(key, textOf(text)))
	}
	return nil
}

// queryValue decodes text as JSON, unless that would lose its spelling.
func (c *Connection) queryValue(key, text string) any {
	value := decodeOrKeep(text)
	switch value.(type) {
	case string, []any, *dag.Object:
		return value
	}
	switch {
	case redact.IsSensitive(key):
		return text
	case textOf(value) != text:
		c.numeric = append(c.numeric, key)
		return text
	}
	return value
}
