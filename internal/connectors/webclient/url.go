package webclient

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func isWeb(scheme string) bool { return scheme == "http" || scheme == "https" }

// IsAbsolute reports whether text starts with a scheme and ://.
func IsAbsolute(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && strings.Trim(scheme, alphanumeric+"+-") == ""
}

// Parse reads a URL as a person would write it. What a URL cannot hold, such
// as a space, is encoded, and existing escapes stay. Its error repeats no secret.
func Parse(text string) (*url.URL, error) { return ParseLink(new(url.URL), text) }

// ParseLink is Parse for a link that may be relative to the page that gave it.
func ParseLink(page *url.URL, text string) (*url.URL, error) {
	text, _, _ = strings.Cut(text, "#")
	link, err := page.Parse(escape(text))
	switch {
	case err != nil:
		return nil, errors.New("the URL's host or port is malformed")
	case !isWeb(link.Scheme) || link.Hostname() == "":
		return nil, errors.New("the URL must start with http:// or https:// and a host")
	}
	return link, nil
}

func escape(text string) string {
	var escaped strings.Builder
	for i, char := range []byte(text) {
		isEscape := char == '%' && i+2 < len(text) && strings.Trim(text[i+1:i+3], "0123456789abcdefABCDEF") == ""
		if isEscape || strings.IndexByte(alphanumeric+"-._~:/?[]@!$&'()*+,;=", char) >= 0 {
			escaped.WriteByte(char)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", char)
		}
	}
	return escaped.String()
}

// Escape encodes text as one step of a path, or as one name or value of a query.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// Resolve reads a path under the connection's base URL, or a whole URL, which
// must then be on the connection's host if it has one.
func (c *Client) Resolve(text string) (*url.URL, error) {
	if !IsAbsolute(text) {
		if c.base == nil {
			return nil, errors.New("the URL must start with http:// or https://, unless http_conn_id names a connection with a host")
		}
		return under(c.base, text)
	}
	target, err := Parse(text)
	if err == nil && !c.serves(target) {
		err = fmt.Errorf("the URL is on %s, but connection %q is for %s", origin(target), c.connID, origin(c.base))
	}
	return target, err
}

func (c *Client) serves(target *url.URL) bool { return c.base == nil || sameOrigin(c.base, target) }

// under adds a path and its query to base, with one slash between them.
func under(base *url.URL, path string) (*url.URL, error) {
	folder, _, _ := strings.Cut(base.String(), "?")
	if path != "" && path[0] != '?' {
		folder, path = strings.TrimSuffix(folder, "/")+"/", strings.TrimPrefix(path, "/")
	}
	target, err := Parse(folder + path)
	if err == nil {
		target.RawQuery = strings.Trim(base.RawQuery+"&"+target.RawQuery, "&")
	}
	return target, err
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// sameOrigin reports whether credentials for home may go to other: the host,
// port and scheme are the same, or plain HTTP has been upgraded.
func sameOrigin(home, other *url.URL) bool {
	address := func(u *url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(home.Hostname(), other.Hostname()) &&
		(address(home) == address(other) || address(home) == "http:80" && address(other) == "https:443")
}

// A pair is one name=value of a query, as it is written. Queries are edited by
// the pair, since a signed URL must keep its order and spelling.
type pair string

func pairsOf(u *url.URL) []pair {
	var pairs []pair
	for text := range strings.FieldsFuncSeq(u.RawQuery, func(r rune) bool { return r == '&' }) {
		pairs = append(pairs, pair(text))
	}
	return pairs
}

func (p pair) decode() (name, value string) {
	name, value, _ = strings.Cut(escape(string(p)), "=")
	name, _ = url.QueryUnescape(name) // No stray % is left to fail on.
	value, _ = url.QueryUnescape(value)
	return name, value
}

func (p pair) name() string {
	name, _ := p.decode()
	return name
}

func withPairs(u *url.URL, pairs []pair) *url.URL {
	changed := *u
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = string(p)
	}
	changed.RawQuery = strings.Join(texts, "&")
	return &changed
}

// WithQuery returns u with these values in place of any that it has for name.
func WithQuery(u *url.URL, name string, values ...string) *url.URL {
	pairs := slices.DeleteFunc(pairsOf(u), func(p pair) bool { return p.name() == name })
	for _, value := range values {
		pairs = append(pairs, pair(Escape(name)+"="+Escape(value)))
	}
	return withPairs(u, pairs)
}
