// Package webclient sends HTTP requests on behalf of a connection. It retries
// what is safe to retry, gives up on a silent server, and keeps credentials to
// the host that they are for.
package webclient

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/oauth"
	"github.com/pintail-data/pintail/internal/model"
)

// A Client is safe for concurrent use.
type Client struct {
	connID string
	// base is nil if the connection has no host.
	base    *url.URL
	header  http.Header
	secrets []string
	// tokens and limiter are nil unless the connection asks for them.
	tokens  *oauth.Source
	limiter *rate.Limiter

	timeout        time.Duration
	allowRedirects bool
	maxRedirects   int
	firstWait      time.Duration

	// own reaches the connection's host. Other hosts are always verified, and
	// see no client certificate.
	own, foreign *http.Transport
}

// New makes a client from an http or https connection, or from a zero one.
func New(conn connection.Connection) (*Client, error) {
	c := &Client{
		connID: conn.ID, header: http.Header{}, secrets: conn.Secrets(),
		timeout: time.Minute, allowRedirects: true, maxRedirects: 30, firstWait: 250 * time.Millisecond,
		own: newTransport(), foreign: newTransport(),
	}
	if err := c.configure(conn); err != nil {
		return nil, fmt.Errorf("connection %q: %w", conn.ID, err)
	}
	return c, nil
}

// Close lets go of idle connections.
func (c *Client) Close() {
	c.own.CloseIdleConnections()
	c.foreign.CloseIdleConnections()
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: time.Minute,
	}
}

func (c *Client) configure(conn connection.Connection) (err error) {
	if conn.Type != "" && conn.Type != "generic" && !isWeb(conn.Type) {
		return fmt.Errorf("its type is %s, and a web request needs http", conn.Type)
	}
	usesOAuth := strings.EqualFold(Extra(conn, "auth"), "oauth2")
	if !usesOAuth && (conn.Login != "" || conn.Password != "") {
		c.header.Set("Authorization", basicAuth(url.UserPassword(conn.Login, conn.Password)))
	}
	if conn.Host != "" {
		if c.base, err = baseURL(conn); err != nil {
			return err
		}
	}
	for key, value := range conn.Extra.All() {
		switch {
		case value == nil || usesOAuth && slices.Contains(oauth.Keys(), key):
		case key == "rate_limit":
			c.limiter, err = limiterOf(conn, Text(value))
		case key == "token_url" && Extra(conn, "auth") != "":
			err = errors.New("it needs the extra auth to be oauth2")
		default:
			err = c.setExtra(key, value)
		}
		if err != nil {
			return fmt.Errorf("extra %s: %w", key, err)
		}
	}
	if usesOAuth {
		if c.tokens, err = oauth.New(oauth.GrantOf(conn), conn.State(), c.own, c.timeout); err != nil {
			return err
		}
	}
	return CheckHeader(c.header)
}

// baseURL reads schema as the protocol, as Airflow does. Any other schema came
// from the path of a URI, and is a path again.
func baseURL(conn connection.Connection) (*url.URL, error) {
	scheme, path := "http", conn.Schema
	if conn.Type == "https" {
		scheme = "https"
	}
	if isWeb(strings.ToLower(path)) {
		scheme, path = path, ""
	}
	host := conn.Host
	if strings.Contains(host, ":") && net.ParseIP(host) != nil {
		host = "[" + host + "]"
	}
	if !strings.Contains(host, "://") {
		host = scheme + "://" + host
	}
	base, err := Parse(host)
	if err != nil {
		return nil, err
	}
	if conn.Port != 0 {
		base.Host = net.JoinHostPort(base.Hostname(), strconv.Itoa(conn.Port))
	}
	return under(base, path)
}

func (c *Client) setExtra(key string, value any) (err error) {
	switch text := Text(value); key {
	case "verify", "verify_ssl":
		return c.setVerify(text)
	case "cert":
		return c.setCertificate(model.Leaves[string](value))
	case "proxies", "proxy":
		return c.setProxies(value)
	case "allow_redirects":
		c.allowRedirects, err = strconv.ParseBool(text)
	case "max_redirects":
		c.maxRedirects, err = strconv.Atoi(text)
	case "timeout":
		if c.timeout, err = model.ParseDuration(text); err == nil && c.timeout <= 0 {
			err = errors.New("it must be more than zero")
		}
	case "stream": // Every response is streamed.
	case "check_response", "trust_env":
		return errors.New("it is not supported; remove it")
	default:
		headers, isMap := value.(*dag.Object)
		if key != "headers" || !isMap {
			headers = new(dag.Object).Set(key, value)
		}
		for name, value := range headers.All() {
			c.header.Set(name, Text(value))
		}
	}
	return err
}

// setVerify takes true, false, or a file of more authorities to trust.
func (c *Client) setVerify(text string) error {
	if verify, err := strconv.ParseBool(text); err == nil {
		c.own.TLSClientConfig.InsecureSkipVerify = !verify
		return nil
	}
	bundle, err := os.ReadFile(text)
	if err != nil {
		return err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	if !roots.AppendCertsFromPEM(bundle) {
		return fmt.Errorf("%s holds no PEM certificate", text)
	}
	c.own.TLSClientConfig.RootCAs, c.foreign.TLSClientConfig.RootCAs = roots, roots
	return nil
}

func (c *Client) setCertificate(files []string) error {
	if len(files) != 1 && len(files) != 2 {
		return errors.New("give one PEM file, or a list of the certificate's file and the key's")
	}
	certificate, err := tls.LoadX509KeyPair(files[0], files[len(files)-1])
	c.own.TLSClientConfig.Certificates = []tls.Certificate{certificate}
	return err
}

// setProxies takes one URL, or URLs by scheme://host, scheme or "all".
func (c *Client) setProxies(value any) error {
	given, isMap := value.(*dag.Object)
	if !isMap {
		given = new(dag.Object).Set("all", value)
	}
	proxies := map[string]*url.URL{}
	for key, address := range given.All() {
		text := Text(address)
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		proxy, err := url.Parse(text)
		if err != nil || proxy.Host == "" {
			return fmt.Errorf("the proxy for %s is not a URL", key)
		}
		proxies[strings.TrimSuffix(key, "://")] = proxy
	}
	c.own.Proxy = func(r *http.Request) (*url.URL, error) {
		if proxy := cmp.Or(proxies[r.URL.Scheme+"://"+r.URL.Hostname()], proxies[r.URL.Scheme], proxies["all"]); proxy != nil {
			return proxy, nil
		}
		return http.ProxyFromEnvironment(r)
	}
	c.foreign.Proxy = c.own.Proxy
	return nil
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// Text formats a value for a header or a URL: text as it is, a time in ISO 8601,
// and anything else as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case string, dag.Date, dag.Ident, dag.Path:
		return fmt.Sprint(value)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case time.Duration:
		return strconv.FormatFloat(value.Seconds(), 'f', -1, 64)
	}
	return string(dag.AppendJSON(nil, value))
}

// Extra returns one of a connection's extras as text, or "" if it is not set.
func Extra(conn connection.Connection, name string) string {
	if value, _ := conn.Extra.Get(name); value != nil {
		return Text(value)
	}
	return ""
}

// CheckHeader refuses what cannot be sent as a header, and repeats no value.
func CheckHeader(header http.Header) error {
	for name, values := range header {
		if name == "" || strings.Trim(name, alphanumeric+"!#$%&'*+-.^_`|~") != "" {
			return fmt.Errorf("%q cannot be the name of a header", name)
		}
		if strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return fmt.Errorf("the header %s holds a line break or another control character", name)
		}
	}
	return nil
}
