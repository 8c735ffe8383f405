package webclient

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/lib/redact"
)

// A Request is one thing to ask of a server.
type Request struct {
	// Method is GET if empty.
	Method string
	// URL may hold a user and password, which mean basic authentication.
	URL *url.URL
	// Header goes to the URL's host alone, and Public wherever that leads.
	Header, Public http.Header
	Body           []byte
	// Idempotent has the request retried as a GET is, whatever its method.
	Idempotent bool
	// Timeout, if set, overrides how long the server may stay silent.
	Timeout time.Duration
	// IsSecret, if set, picks out secret query values whose names do not.
	IsSecret func(value string) bool
	// Mask, if set, hides secrets in what an error shows of the response, besides those that the request holds.
	Mask func(text string) string
	// Notify, if set, hears of each wait before a retry.
	Notify func(message string)

	// leftHost says that a link has led to another host.
	leftHost bool
}

var errBodyElsewhere = errors.New("the request's body may hold secrets, so it is not sent to another host")

// Follow returns the request for a link that the response to r gave. On the
// same host it keeps r's credentials, and on any other it has none.
func (r Request) Follow(link *url.URL) (Request, error) {
	if !sameOrigin(r.URL, link) {
		if len(r.Body) > 0 {
			return r, fmt.Errorf("the link leads to %s: %w", origin(link), errBodyElsewhere)
		}
		r.URL, r.Header, r.leftHost = r.withoutSecrets(link), nil, true
		return r, nil
	}
	given := pairsOf(link)
	missing := slices.DeleteFunc(r.secretPairs(), func(secret pair) bool {
		return r.leftHost || isPageToken(secret.name()) || slices.ContainsFunc(given, func(p pair) bool { return p.name() == secret.name() })
	})
	user := r.URL.User
	r.URL = withPairs(link, append(given, missing...))
	r.URL.User = user
	return r, nil
}

// isPageToken tells a name such as page_token, which is for one page, from a credential's.
func isPageToken(name string) bool {
	return slices.ContainsFunc([]string{"page", "next", "skip", "continu", "cursor", "sync", "delta"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

// String names the request, without its secrets.
func (r Request) String() string { return r.method() + " " + r.show(r.URL) }

func (r Request) method() string { return cmp.Or(r.Method, http.MethodGet) }

func (r Request) isSafe() bool {
	return r.Idempotent || slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.method())
}

func (r Request) holdsSecret(p pair) bool {
	name, value := p.decode()
	return value != "" && (len(redact.SecretsOf(name, "?"+string(p))) > 0 || r.IsSecret != nil && r.IsSecret(value))
}

func (r Request) secretPairs() []pair {
	return slices.DeleteFunc(pairsOf(r.URL), func(p pair) bool { return !r.holdsSecret(p) })
}

// withoutSecrets takes from a link the secret query values that it has copied from r.
func (r Request) withoutSecrets(link *url.URL) *url.URL {
	pairs := pairsOf(link)
	for _, p := range r.secretPairs() {
		_, secret := p.decode()
		pairs = slices.DeleteFunc(pairs, func(p pair) bool {
			const telling = 8 // A shorter secret may be part of another value by chance.
			_, value := p.decode()
			return value == secret || len(secret) >= telling && (strings.Contains(value, secret) || strings.Contains(value, Escape(secret)))
		})
	}
	return withPairs(link, pairs)
}

func (r Request) show(u *url.URL) string {
	pairs := pairsOf(u)
	for i, p := range pairs {
		if r.holdsSecret(p) {
			pairs[i] = pair(Escape(p.name()) + "=***")
		}
	}
	shown := withPairs(u, pairs)
	shown.User = nil
	return shown.String()
}
