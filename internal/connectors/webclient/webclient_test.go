package webclient

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
)

func newClient(t *testing.T, definition string) *Client {
	t.Helper()
	conn, err := connection.Parse("api", definition)
	if err != nil {
		t.Fatal(err)
	}
	client, err := New(conn)
	if err != nil {
		t.Fatal(err)
	}
	client.firstWait = time.Millisecond
	t.Cleanup(client.Close)
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func parse(t *testing.T, text string) *url.URL {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// outcome is the response's body, or the error.
func outcome(t *testing.T, client *Client, request Request) string {
	var body []byte
	err := client.Fetch(t.Context(), request, func(response *http.Response) (err error) {
		body, err = io.ReadAll(response.Body)
		return err
	})
	if err != nil {
		return err.Error()
	}
	return string(body)
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ conn, path, want string }{
		{"https://api.test/v1", "/items?a=1", "https://api.test/v1/items?a=1"},
		{"http://api.test:8443/https", "items", "https://api.test:8443/items"},
		{"http://https://api.test/v1/", "a b/ü%2F%", "https://api.test/v1/a%20b/%C3%BC%2F%25"},
		{"http://[::1]:81", "", "http://[::1]:81"},
		{`{"conn_type": "http", "host": "https://api.test/v1?k=1", "port": 9}`, "x?y=2", "https://api.test:9/v1/x?k=1&y=2"},
		{"https://api.test", "//other.test/x", "https://api.test//other.test/x"},
		{"https://api.test", "x?to=http://other.test", "https://api.test/x?to=http://other.test"},
		{"https://api.test", "https://API.test:443/x", "https://API.test:443/x"},
		{"https://api.test", "http://api.test/x", `the URL is on http://api.test, but connection "api" is for https://api.test`},
		{"https://api.test", "ftp://api.test/x", "the URL must start with http:// or https:// and a host"},
	} {
		target, err := newClient(t, c.conn).Resolve(c.path)
		got := fmt.Sprint(target)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s under %s gives %s, want %s", c.path, c.conn, got, c.want)
		}
	}
}

func TestRetries(t *testing.T) {
	status := func(code int, retryAfter string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			http.Error(w, "not\nnow", code)
		}
	}
	stall := func(start string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if start != "" {
				fmt.Fprint(w, start)
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		}
	}
	for _, c := range []struct {
		name, method    string
		fail            http.HandlerFunc
		failures, tries int32
		want            string
	}{
		{"429", "GET", status(429, "0"), 2, 3, "done"},
		{"403 that asks for a wait", "GET", status(403, "0"), 2, 3, "done"},
		{"403", "GET", status(403, ""), 1, 1, "403 Forbidden"},
		{"a date", "GET", status(503, "Mon, 02 Jan 2006 15:04:05 GMT"), 1, 2, "done"},
		{"too long a wait", "GET", status(429, "99999999999999"), 1, 1, "the limit is 5m0s"},
		{"always 500", "GET", status(500, ""), 99, 6, "tried 6 times: the server answered 500 Internal Server Error: not now"},
		{"400", "GET", status(400, ""), 1, 1, "/?token=***: the server answered 400 Bad Request: not now"},
		{"POST", "POST", status(503, "0"), 1, 1, "503"},
		{"dropped", "GET", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 1, 2, "done"},
		{"short body", "GET", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }, 1, 2, "done"},
		{"silent", "POST", stall(""), 1, 1, "sent nothing for 500ms"},
		{"stalled body", "POST", stall("half"), 1, 1, "broke off: the server sent nothing"},
		{"redirect loop", "GET", http.RedirectHandler("/", http.StatusFound).ServeHTTP, 99, 4, "redirected more than 3 times"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var tries atomic.Int32
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if tries.Add(1) <= c.failures {
					c.fail(w, r)
				} else {
					fmt.Fprint(w, "done")
				}
			})
			got := outcome(t, newClient(t, address+"?timeout=0.5&max_redirects=3"), Request{Method: c.method, URL: parse(t, address+"/?token=abc")})
			if !strings.Contains(got, c.want) || tries.Load() != c.tries {
				t.Errorf("got %q in %d tries, want %q in %d", got, tries.Load(), c.want, c.tries)
			}
		})
	}
}

func TestARefusalIsMaskedBeforeItIsCut(t *testing.T) {
	const key = "open sesame-0123456789abcdefghijklm"
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.FormValue("before")+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
	})
	client := newClient(t, address)
	for length := 460; length <= 500; length += 2 {
		target := parse(t, address+"/?before="+strings.Repeat("x+", length/2))
		if got := outcome(t, client, Request{URL: target, Header: http.Header{"X-Api-Key": {key}}}); !strings.Contains(got, "401") || strings.Contains(got, "open") {
			t.Errorf("after %d bytes, the error is %s", length, got)
		}
	}
}

func TestCredentialsStayHome(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to+"/?api_key=secret&page=2", http.StatusTemporaryRedirect)
			return
		}
		fmt.Fprint(w, r.Header["Authorization"], r.Header["X-Conn"], r.Header["X-Task"], r.Header["Referer"], r.URL.RawQuery)
	}
	home, other := serve(t, handler), serve(t, handler)
	client := newClient(t, strings.Replace(home, "//", "//u:p@", 1)+"?X-Conn=c")
	request := func(to string) Request {
		return Request{URL: parse(t, home+"/?api_key=secret&to="+to), Header: http.Header{"X-Task": {"t"}}}
	}
	follow := func(from Request, link string) Request {
		next, err := from.Follow(parse(t, link))
		if err != nil {
			t.Fatal(err)
		}
		return next
	}
	post := request(other)
	post.Method, post.Body = "POST", []byte("secret")
	const all, none = "[Basic dTpw] [c] [t] []", "[] [] [] []page=2"
	for name, c := range map[string]struct {
		request Request
		want    string
	}{
		"redirect home":  {request(home), all + "api_key=secret&page=2"},
		"redirect away":  {request(other), none},
		"link home":      {follow(request(""), home+"/?page=2"), all + "page=2&api_key=secret"},
		"link away":      {follow(request(""), other+"/?k=secret&page=2"), none},
		"away and back":  {follow(follow(request(""), other), home+"/?page=2"), none},
		"another's host": {Request{URL: parse(t, other+"/?page=2")}, none},
		"body":           {post, errBodyElsewhere.Error()},
	} {
		if got := outcome(t, client, c.request); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestExtras(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "secure") }))
	defer secure.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	moved := serve(t, http.RedirectHandler(secure.URL, http.StatusFound).ServeHTTP)
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "proxied ", r.URL) })
	for _, c := range []struct{ address, extra, want string }{
		{secure.URL, "", "certificate"},
		{secure.URL, "verify=false", "secure"},
		{secure.URL, "verify=" + bundle, "secure"},
		{moved, "verify=false", "certificate"},
		{moved, "allow_redirects=false", "302 Found to " + secure.URL},
		{moved, "proxy=" + proxy, "proxied " + moved},
	} {
		if got := outcome(t, newClient(t, c.address+"?"+c.extra), Request{URL: parse(t, c.address)}); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %q, want %q", c.extra, got, c.want)
		}
	}
}
