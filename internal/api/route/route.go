// Package route is the frame around every HTTP route. It checks the caller's
// role, limits and validates input, shapes and masks errors, keeps the audit
// log and writes OpenAPI, so that a handler has only its own work to do.
package route

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/store"
)

// A Role is the least that a route's caller must be.
type Role = auth.Role

// Public is for routes that need no login.
const (
	Public   Role = "public"
	Viewer        = auth.Viewer
	Operator      = auth.Operator
	Admin         = auth.Admin
)

// A Spec describes a route.
type Spec struct {
	// Method and Path are as in a pattern of http.ServeMux.
	Method, Path string
	Summary      string
	// Role has no default: registering a route without one panics.
	Role Role
	// Status is that of success. The default is 200, or 204 for a typed route
	// whose output has no Body.
	Status int
	// Query lists the query parameters that a Raw route accepts.
	Query []string
	// AnyQuery lets a Raw route take parameters that Query does not list.
	AnyQuery bool
	// Form lets a typed route's Body come as a URL-encoded form, as well as JSON.
	Form bool
	// ReadOnly keeps a route out of the audit log, though its method is not GET.
	ReadOnly bool
	// Yields lets a path overlap others, which then come first. A ServeMux refuses such a pair.
	Yields bool
}

// Config is what a Router works with. Every field is needed.
type Config struct {
	Version string
	Log     *slog.Logger
	Masker  *secret.Masker
	// Identify says who sent a request, and gives the zero User for nobody.
	Identify func(*http.Request) (auth.User, error)
	// Audit records a request that changed something, or tried to.
	Audit func(context.Context, store.AuditEntry) error
}

// A Router serves the routes that were added to it before its first request.
type Router struct {
	config Config
	mux    *http.ServeMux
	// yielding has the routes that serve only what mux does not.
	yielding *http.ServeMux
	origins  *http.CrossOriginProtection
	specs    []Spec
	// Airflow's routes and Pintail's own have an OpenAPI document each.
	airflow, own *huma.OpenAPI

	hooking  sync.Once
	stopping chan struct{}
}

// New returns a router that has only the routes of its OpenAPI documents.
func New(config Config) *Router {
	r := &Router{
		config: config, mux: http.NewServeMux(), yielding: http.NewServeMux(), stopping: make(chan struct{}), origins: http.NewCrossOriginProtection(),
		airflow: newDocument("Pintail's Airflow API", config.Version), own: newDocument("Pintail API", config.Version),
	}
	r.airflow.OnAddOperation = append(r.airflow.OnAddOperation, allowNulls)
	r.serveDocument("/openapi.json", r.airflow)
	r.serveDocument("/api/pintail/openapi.json", r.own)
	return r
}

// Routes lists every route.
func (r *Router) Routes() []Spec { return slices.Clone(r.specs) }

// Add registers a typed route. In and Out are structs in huma's manner:
//
//	type input struct {
//		DagID string   `path:"dag_id"`
//		Limit int      `query:"limit" default:"50" minimum:"0"`
//		Tags  []string `query:"tags,explode"` // ?tags=a&tags=b
//		Body  patch    // JSON; a pointer makes it optional
//	}
//
// Out has its JSON in a field called Body, as Reply does; struct{} stands for
// no input or no output. A body's fields are required unless they are tagged
// omitempty or `required:"false"`. Unknown fields and query parameters get 422.
// The named types of one OpenAPI document need distinct names.
//
// Errors from Errorf keep their status, model.ErrNotFound gives 404,
// model.ErrConflict 409, model.InvalidError 400, and any other 500. Errors
// are masked here; masking a successful reply is the handler's job.
func Add[In, Out any](r *Router, spec Spec, handler func(context.Context, *In) (*Out, error)) {
	api := huma.NewAPI(huma.Config{
		OpenAPI: r.document(spec), Formats: huma.DefaultFormats, Transformers: []huma.Transformer{reshape},
		RejectUnknownQueryParameters: true,
	}, humago.NewAdapter(guardedMux{r, spec}, ""))
	huma.Register(api, r.operation(spec), func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, exchangeOf(ctx).explain(err)
		}
		return out, nil
	})
}

// A Reply is the output of a typed route that has a body and no headers.
type Reply[T any] struct{ Body T }

// guardedMux has huma register one route behind its guard.
type guardedMux struct {
	*Router
	spec Spec
}

func (m guardedMux) HandleFunc(_ string, handler func(http.ResponseWriter, *http.Request)) {
	m.handle(m.spec, handler)
}

// Raw registers a route that writes its own response, such as a stream. It
// lists its query parameters in spec.Query, and reports errors with Fail. Once
// the caller's login ends, its writes fail and its context is cancelled.
func Raw(r *Router, spec Spec, handler http.HandlerFunc) {
	r.handle(spec, func(w http.ResponseWriter, req *http.Request) {
		for _, name := range slices.Sorted(maps.Keys(req.URL.Query())) {
			if !spec.AnyQuery && !slices.Contains(spec.Query, name) {
				Fail(w, req, Unprocessable("query."+name, "unknown query parameter"))
				return
			}
		}
		handler(w, req)
	})
	r.documentRaw(spec)
}

// Page registers a part of the web UI, which needs no login and is no route of the API.
func Page(r *Router, path string, handler http.HandlerFunc) {
	r.mux.HandleFunc("GET "+path, handler)
}

func (r *Router) handle(spec Spec, handler http.HandlerFunc) {
	if spec.Role != Public && !Admin.Covers(spec.Role) || spec.Method == "" {
		panic(fmt.Sprintf("route %s %s needs a method and a role", spec.Method, spec.Path))
	}
	r.specs = append(r.specs, spec)
	mux := r.mux
	if spec.Yields {
		mux = r.yielding
	}
	mux.HandleFunc(spec.Method+" "+spec.Path, func(w http.ResponseWriter, req *http.Request) {
		x := exchangeOf(req.Context())
		x.spec = spec
		if err := x.checkRequest(req); err != nil {
			Fail(w, req, err)
			return
		}
		handler(w, req)
	})
}

func (r *Router) document(spec Spec) *huma.OpenAPI {
	if strings.HasPrefix(spec.Path, "/api/v2/") || strings.HasPrefix(spec.Path, "/auth/token") {
		return r.airflow
	}
	return r.own
}

// User says who sent the request. On a Public route that is the zero User.
func User(ctx context.Context) auth.User { return exchangeOf(ctx).user }

// LoggedIn tells the audit log whom a Public route has just let in.
func LoggedIn(ctx context.Context, user auth.User) { exchangeOf(ctx).user = user }

// Detail adds to the request's audit entry what its path does not say, such as
// the name of what it makes. It is no place for a value that may be secret.
func Detail(ctx context.Context, format string, args ...any) {
	x := exchangeOf(ctx)
	x.details = append(x.details, fmt.Sprintf(format, args...))
}

// About tells the audit log which DAG and run a request is for, where its path does not.
func About(ctx context.Context, dagID, runID string) {
	x := exchangeOf(ctx)
	x.dagID, x.runID = dagID, runID
}

// Stopping is closed when the server shuts down, which waits for requests and does not cancel them.
func Stopping(ctx context.Context) <-chan struct{} {
	r := exchangeOf(ctx).router
	if host, ok := ctx.Value(http.ServerContextKey).(*http.Server); ok {
		r.hooking.Do(func() { host.RegisterOnShutdown(sync.OnceFunc(func() { close(r.stopping) })) })
	}
	return r.stopping
}

// Request gives a typed handler the request that it serves.
func Request(ctx context.Context) *http.Request { return exchangeOf(ctx).request }

// Header gives a typed handler the headers of its response.
func Header(ctx context.Context) http.Header { return exchangeOf(ctx).Header() }
