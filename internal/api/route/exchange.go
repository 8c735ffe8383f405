package route

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	maxBody = 8 << 20
	// trustFor is how long a response goes on before its login is checked again.
	trustFor = time.Second
)

// An exchange is one request, and the writer of its response.
type exchange struct {
	http.ResponseWriter
	router  *Router
	request *http.Request
	cancel  context.CancelFunc

	spec         Spec
	user         auth.User
	checked      time.Time
	details      []string
	dagID, runID string
	// status is the one that was sent, and corrected the one to send in place of huma's.
	status, corrected int
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// ServeHTTP answers a request.
func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	x := &exchange{ResponseWriter: w, router: r}
	ctx, cancel := context.WithCancel(context.WithValue(req.Context(), exchangeKey{}, x))
	defer cancel()
	req = req.WithContext(ctx)
	req.Body = http.MaxBytesReader(w, req.Body, maxBody)
	x.request, x.cancel = req, cancel
	setSafeHeaders(w.Header(), req)
	defer x.audit()
	defer x.recoverPanic()

	if fallback, pattern := r.mux.Handler(req); pattern == "" {
		if _, pattern := r.yielding.Handler(req); pattern != "" {
			r.yielding.ServeHTTP(x, req)
			return
		}
		refusal := &statusOnly{ResponseWriter: w}
		fallback.ServeHTTP(refusal, req)
		Fail(x, req, Errorf(refusal.status, "%s", http.StatusText(refusal.status)))
		return
	}
	r.mux.ServeHTTP(x, req)
}

// statusOnly learns whether the mux would answer 404 or 405, and drops its text.
type statusOnly struct {
	http.ResponseWriter
	status int
}

func (s *statusOnly) WriteHeader(status int)         { s.status = status }
func (s *statusOnly) Write(text []byte) (int, error) { return len(text), nil }

func setSafeHeaders(header http.Header, req *http.Request) {
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	if req.TLS != nil {
		header.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

// checkRequest refuses a request that its handler should not see.
func (x *exchange) checkRequest(req *http.Request) error {
	if x.router.origins.Check(req) != nil {
		return Errorf(http.StatusForbidden, "a page on another site may not change anything here")
	}
	if req.ContentLength > maxBody {
		return &http.MaxBytesError{Limit: maxBody}
	}
	if x.spec.Role != Public {
		var err error
		if x.user, err = x.authorise(); err != nil {
			return err
		}
	}
	// Left alone, a filter that does not parse would be dropped in silence.
	if _, err := url.ParseQuery(req.URL.RawQuery); err != nil {
		return Unprocessable("query", "%v", err)
	}
	if x.spec.Form {
		return formToJSON(req)
	}
	return nil
}

// formToJSON has a form pass through the same validation as any other body.
func formToJSON(req *http.Request) error {
	if kind, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type")); kind != "application/x-www-form-urlencoded" {
		return nil
	}
	text, err := io.ReadAll(req.Body)
	if err != nil {
		return err
	}
	form, err := url.ParseQuery(string(text))
	if err != nil {
		return Unprocessable("body", "the form is not URL-encoded")
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	text, err = json.Marshal(fields)
	req.Body = io.NopCloser(bytes.NewReader(text))
	req.Header.Set("Content-Type", "application/json")
	return err
}

func (x *exchange) authorise() (auth.User, error) {
	user, err := x.router.config.Identify(x.request)
	switch {
	case err != nil:
		return user, err
	case user.Name == "":
		return user, Errorf(http.StatusUnauthorized, "Not authenticated")
	case !user.Role.Covers(x.spec.Role):
		return user, Errorf(http.StatusForbidden, "this needs the role %s, and %s has the role %s", x.spec.Role, user.Name, user.Role)
	}
	x.checked = time.Now()
	return user, nil
}

func (x *exchange) WriteHeader(status int) {
	x.status = cmp.Or(x.corrected, status)
	x.ResponseWriter.WriteHeader(x.status)
}

// Write ends a stream whose reader has lost the right to it.
func (x *exchange) Write(data []byte) (int, error) {
	if x.request.Method == http.MethodGet && !x.checked.IsZero() && time.Since(x.checked) > trustFor {
		if _, err := x.authorise(); err != nil {
			x.cancel()
			return 0, err
		}
	}
	x.status = cmp.Or(x.status, http.StatusOK)
	return x.ResponseWriter.Write(data)
}

// Flush sends what has been written so far.
func (x *exchange) Flush() {
	_ = http.NewResponseController(x.ResponseWriter).Flush() // The next write fails too.
}

// Unwrap serves http.ResponseController.
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// recoverPanic turns a handler's panic into a masked log line and, if there is still
// time, a 500.
func (x *exchange) recoverPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	err, _ := cause.(error)
	aborted := errors.Is(err, http.ErrAbortHandler)
	if !aborted {
		x.log("A route panicked", fmt.Errorf("%v\n%s", cause, debug.Stack()))
	}
	if x.status != 0 || aborted {
		panic(http.ErrAbortHandler)
	}
	Fail(x, x.request, &failure{status: http.StatusInternalServerError, Detail: "Internal Server Error"})
}

// audit records the writes of users, and logins. It leaves out what a stranger
// could repeat without limit to fill the disk.
func (x *exchange) audit() {
	reads := x.spec.ReadOnly || x.spec.Method == http.MethodGet || x.spec.Method == http.MethodHead
	known, public := x.user.Name != "", x.spec.Role == Public
	login := public && (known || !reads && x.status == http.StatusUnauthorized)
	if !login && (reads || !known) {
		return
	}
	shown := func(text string) string {
		text = x.router.config.Masker.Mask(text)
		return strings.ToValidUTF8(text[:min(len(text), 1024)], "?")
	}
	named := x.request.PathValue
	err := x.router.config.Audit(x.request.Context(), store.AuditEntry{
		At: time.Now(), User: x.user.Name, Token: x.user.APIToken, Address: Address(x.request),
		Action: x.spec.Summary, Detail: shown(strings.Join(x.details, ", ")),
		Method: x.request.Method, Path: shown(x.request.URL.Path), Status: cmp.Or(x.status, http.StatusOK),
		DagID: shown(cmp.Or(x.dagID, named("dag_id"))), RunID: shown(cmp.Or(x.runID, named("dag_run_id"), named("run_id"))), TaskID: shown(named("task_id")),
	})
	if err != nil {
		x.log("Cannot write the audit log", err)
	}
}

func (x *exchange) log(message string, err error) {
	config := x.router.config
	config.Log.Error(message, "method", x.spec.Method, "route", x.spec.Path, "error", config.Masker.Mask(err.Error()))
}

// Address gives the IP address of a request's peer. Forwarding headers are not
// believed, since anyone can send them.
func Address(req *http.Request) string {
	host, _, _ := net.SplitHostPort(req.RemoteAddr)
	return host
}
