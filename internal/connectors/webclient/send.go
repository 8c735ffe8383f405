package webclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/pintail-data/pintail/internal/connectors/oauth"
)

const (
	mostRetries = 5
	// maxRetryAfter is the most that Retry-After may ask for.
	maxRetryAfter = 5 * time.Minute
)

type retriesKey struct{}

// WithRetries has requests under ctx tried again at most so many times.
func WithRetries(ctx context.Context, retries int) context.Context {
	return context.WithValue(ctx, retriesKey{}, retries)
}

func retriesIn(ctx context.Context) int {
	if retries, given := ctx.Value(retriesKey{}).(int); given {
		return retries
	}
	return mostRetries
}

// A TransientError is a failure that a later request may not meet.
type TransientError struct{ error }

func (e TransientError) Unwrap() error { return e.error }

// A StatusError is an answer other than success. It matches fs.ErrNotExist for
// 404 and 410, and fs.ErrPermission for 401 and 403.
type StatusError struct {
	Code   int
	Header http.Header
	// Body is the answer's first 64 KiB.
	Body []byte
	text string
}

// Error gives the status and the start of the body.
func (e *StatusError) Error() string { return e.text }

// Is reports whether the status means what target does.
func (e *StatusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.Code == http.StatusNotFound || e.Code == http.StatusGone) ||
		target == fs.ErrPermission && (e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden)
}

// Open returns a successful response, whose body the caller must close.
func (c *Client) Open(ctx context.Context, request Request) (*http.Response, error) {
	return c.send(ctx, request, nil)
}

// Fetch has read take in a successful response. If the request is safe to
// repeat and the body breaks off, read is called again with a new one.
func (c *Client) Fetch(ctx context.Context, request Request, read func(*http.Response) error) error {
	response, err := c.send(ctx, request, read)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (c *Client) send(ctx context.Context, request Request, read func(*http.Response) error) (*http.Response, error) {
	e := &exchange{Client: c, request: request, read: read}
	response, err := e.run(ctx)
	if err == nil {
		return response, nil
	}
	if response != nil {
		_ = response.Body.Close()
	}
	if e.retries > 0 {
		return nil, fmt.Errorf("%s, tried %d times: %w", request, e.retries+1, err)
	}
	return nil, fmt.Errorf("%s: %w", request, err)
}

// An exchange is one request, through all its redirects and retries.
type exchange struct {
	*Client
	request Request
	read    func(*http.Response) error

	retries int
	// failure is why the latest attempt failed.
	failure error
}

func (e *exchange) run(ctx context.Context) (*http.Response, error) {
	if err := CheckHeader(e.request.Header); err != nil {
		return nil, err
	}
	target := *e.request.URL
	target.User = nil
	var body any
	if len(e.request.Body) > 0 {
		body = e.request.Body
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, e.request.method(), target.String(), body)
	if err != nil {
		return nil, err
	}
	client := &retryablehttp.Client{
		HTTPClient: &http.Client{Transport: e, CheckRedirect: e.redirect},
		RetryMax:   retriesIn(ctx), RetryWaitMin: e.firstWait, RetryWaitMax: maxRetryAfter,
		CheckRetry: e.checkRetry, Backoff: e.wait, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return client.Do(request)
}

// checkRetry takes in one attempt, and says whether another is worth making.
func (e *exchange) checkRetry(ctx context.Context, response *http.Response, err error) (again bool, _ error) {
	again, _ = retryablehttp.DefaultRetryPolicy(ctx, response, err)
	switch failed, _ := errors.AsType[*url.Error](err); {
	case errors.Is(err, oauth.ErrRefused):
		again, err = false, fmt.Errorf("connection %q: %w", e.connID, failed.Err)
	case failed != nil:
		lookup, _ := errors.AsType[*net.DNSError](err)
		again = again && response == nil && (lookup == nil || !lookup.IsNotFound) // With a response, a redirect was refused.
		err = failed.Err                                                          // The outer error shows the URL's secrets.
	case response.StatusCode >= http.StatusMultipleChoices:
		err = e.refusal(response)
		wait, asked := retryAfter(response)
		if again = again || asked && response.StatusCode >= http.StatusBadRequest; again && wait > maxRetryAfter {
			again, err = false, fmt.Errorf("%w; it asks for a wait of %s, and the limit is %s, so use retries and retry_delay",
				err, wait.Round(time.Second), maxRetryAfter)
		}
	case e.read != nil:
		err = e.read(response)
		_, again = errors.AsType[bodyError](err)
	}
	if e.failure = err; again && err != nil {
		err = TransientError{err}
	}
	return again && e.request.isSafe() && ctx.Err() == nil, err
}

func (e *exchange) refusal(response *http.Response) error {
	refused := &StatusError{Code: response.StatusCode, Header: response.Header, text: "the server answered " + response.Status}
	if location, err := response.Location(); err == nil {
		refused.text += " to " + e.request.show(location)
	}
	if refused.Is(fs.ErrPermission) && e.connID != "" && !e.isOwn(response.Request) {
		refused.text += fmt.Sprintf(" (%s gets no credentials of connection %q)", origin(response.Request.URL), e.connID)
	}
	refused.Body, _ = io.ReadAll(io.LimitReader(response.Body, KeptBytes)) // The status matters more than a broken body.
	if start := e.Excerpt(e.request, refused.Body); start != "" {
		refused.text += ": " + start
	}
	return refused
}

func (e *exchange) wait(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
	wait, asked := retryAfter(response)
	if !asked {
		wait = retryablehttp.DefaultBackoff(first, longest, attempt, nil)
	}
	if e.retries++; e.request.Notify != nil {
		e.request.Notify(fmt.Sprintf("Trying again in %s, as %s failed: %v", wait.Round(time.Millisecond), e.request, e.failure))
	}
	return wait
}

func retryAfter(response *http.Response) (wait time.Duration, asked bool) {
	if response == nil {
		return 0, false
	}
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	// GitHub and others give the time at which a spent allowance returns.
	if reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil && text == "" &&
		response.Header.Get("X-RateLimit-Remaining") == "0" && response.StatusCode == http.StatusForbidden {
		return max(time.Until(time.Unix(reset, 0)), time.Second), true
	}
	date, err := http.ParseTime(text)
	return max(time.Until(date), 0), err == nil
}

func (e *exchange) redirect(next *http.Request, before []*http.Request) error {
	next.Header.Del("Referer") // It would hold the query.
	switch {
	case !e.allowRedirects:
		return http.ErrUseLastResponse
	case len(before) > e.maxRedirects:
		return fmt.Errorf("it was redirected more than %d times (max_redirects)", e.maxRedirects)
	case e.stayedOnHost(next):
		return nil
	case next.ContentLength > 0:
		return fmt.Errorf("it was redirected to %s: %w", origin(next.URL), errBodyElsewhere)
	}
	next.URL = e.request.withoutSecrets(next.URL)
	return nil
}

// stayedOnHost reports whether no redirect on the way to hop has left the request's host.
func (e *exchange) stayedOnHost(hop *http.Request) bool {
	if hop.Response == nil {
		return true
	}
	before := hop.Response.Request
	return sameOrigin(before.URL, hop.URL) && e.stayedOnHost(before)
}

// isOwn reports whether hop may have the connection's credentials.
func (e *exchange) isOwn(hop *http.Request) bool {
	return !e.request.leftHost && e.stayedOnHost(hop) && e.serves(hop.URL)
}

// sendHop sends one hop. Credentials are added only here, so that no redirect can copy them.
func (e *exchange) sendHop(hop *http.Request, token string) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(hop.Context())
	hop = hop.Clone(ctx)
	hop.Header.Set("User-Agent", "pintail")
	maps.Copy(hop.Header, e.request.Public)
	transport := e.foreign
	if e.isOwn(hop) {
		transport = e.own
		maps.Copy(hop.Header, e.header)
	}
	if token != "" {
		hop.Header.Set("Authorization", "Bearer "+token)
	}
	if e.stayedOnHost(hop) {
		if user := e.request.URL.User; user != nil {
			hop.Header.Set("Authorization", basicAuth(user))
		}
		maps.Copy(hop.Header, e.request.Header)
	}
	hop.Host = hop.Header.Get("Host")
	// Asked for by hand, a compressed body would not be unpacked.
	hop.Header["Accept-Encoding"] = e.request.Public["Accept-Encoding"]
	return watch(transport, hop, cancel, cmp.Or(e.request.Timeout, e.timeout))
}
