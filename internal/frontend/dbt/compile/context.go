// Package compile runs a dbt project's templates, with the names that dbt gives them.
package compile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// ErrNoDatabase says that a template asked about the database, and the Context has none.
var ErrNoDatabase = errors.New("this needs the database")

// An Invocation is what all the nodes of one run share.
type Invocation struct {
	// Command is dbt's, such as build.
	Command     string
	ID          string
	Started     time.Time
	FullRefresh bool
	// EventTimeStart and EventTimeEnd, if set, say which batches microbatch models run.
	EventTimeStart, EventTimeEnd time.Time
	// Selected are the ids of the nodes that run.
	Selected []string
}

// A Context is one node's view of its project, for one goroutine.
type Context struct {
	Invocation
	Manifest *manifest.Manifest
	Node     *manifest.Node
	// Parsing says that the project is still being read. Then ref and config
	// only take notes, in Refs and Configs, and nothing reaches the database.
	Parsing bool
	Refs    []manifest.Ref
	Configs []*jinja.Dict
	// Query runs a script, and gives its last statement's rows.
	Query func(script string) (*dag.Rows, error)
	// Log may be nil.
	Log io.Writer
	// Unqualified leaves the target's database, and the schema main, out of names.
	Unqualified bool
	// Window, if set, limits each input that has an event_time.
	Window *Window
	// Overrides come before all other names. Their keys may be package.macro.
	Overrides map[string]any
	// Vars and Env override var and env_var.
	Vars, Env *jinja.Dict
	// Inputs, if set, stand in for the nodes that ref and source name.
	Inputs map[*manifest.Node]string
	// Volatile is set once a template has used what differs from run to run.
	Volatile bool

	made       map[string]any
	results    map[string]any
	ephemerals []*manifest.Node
}

// A Window is a span of event time, without its end.
type Window struct{ Start, End time.Time }

// Condition is true of a column within the window.
func (w Window) Condition(column string) string {
	const layout = "2006-01-02 15:04:05-07:00"
	return fmt.Sprintf("%s >= '%s' and %[1]s < '%[3]s'", column, w.Start.Format(layout), w.End.Format(layout))
}

// Do runs work that uses templates. Its error is a *model.Problem, or ErrNoDatabase.
func (x *Context) Do(work func(*jinja.Call)) error {
	return Problem(jinja.Do(jinja.Host{Lookup: x.lookup, Filters: filters()}, x.Parsing, work), x.Node.At)
}

// Problem places a template's error at the innermost of the user's lines that
// led to it, and lists the others. With none, it is at fallback.
func Problem(err error, fallback dag.Position) error {
	traced, ok := errors.AsType[*jinja.TracedError](err)
	if !ok || errors.Is(err, ErrNoDatabase) {
		return err
	}
	if problem, placed := errors.AsType[*model.Problem](err); placed {
		return problem
	}
	trace := slices.Compact(slices.DeleteFunc(traced.Trace, func(at dag.Position) bool { return at.File == "" }))
	if len(trace) == 0 || trace[len(trace)-1].File != fallback.File && fallback.File != "" {
		trace = append(trace, fallback)
	}
	const mostCallers = 12
	lines := []string{err.Error()}
	for _, at := range trace[max(1, len(trace)-mostCallers):] {
		lines = append(lines, "  called from "+at.String())
	}
	return &model.Problem{At: trace[0], Message: strings.Join(lines, "\n"), IsCertain: true}
}

// Template parses text that stands at a place in a file, under Do.
func Template(text string, at dag.Position) *jinja.Template {
	file, err := jinja.ParseFile(text, at)
	return jinja.Must(file, Problem(err, at)).Template
}

// HasMarkup reports whether text is more than its own rendering.
func HasMarkup(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// Render renders text that has no file of its own, such as a hook.
func (x *Context) Render(text string) (rendered string, err error) {
	if !HasMarkup(text) {
		return text, nil
	}
	err = x.Do(func(c *jinja.Call) { rendered = c.Render(Template(text, dag.Position{})).Text })
	return rendered, err
}

// Evaluate renders each text within a value, under Do. One that is a single {{ … }} keeps its type.
func Evaluate(c *jinja.Call, value any) any {
	return manifest.Map(value, func(leaf any) any {
		text, isText := leaf.(string)
		if !isText || !HasMarkup(text) {
			return leaf
		}
		if leaf = c.Evaluate(Template(text, dag.Position{})); jinja.IsUndefined(leaf) {
			return ""
		}
		return leaf
	})
}

func (x *Context) lookup(name string) (any, bool) {
	value, found := x.made[name]
	if found {
		return value, true
	}
	if value, found = x.Overrides[name]; !found {
		if value = x.macro(name); value == nil {
			value = x.member(name)
		}
		if value == nil {
			value = x.namespace(name)
		}
		if value == nil {
			return nil, false
		}
	}
	if x.made == nil {
		x.made = map[string]any{}
	}
	x.made[name] = value
	return value, true
}

// member gives one of the names that dbt itself defines, or nil.
func (x *Context) member(name string) any {
	switch name {
	case "ref":
		return jinja.Func{Params: "name other? version? v?", Run: x.ref}
	case "source":
		return jinja.Func{Params: "source_name table_name", Run: x.source}
	case "config":
		return x.config()
	case "var":
		return x.variables()
	case "env_var":
		return jinja.Func{Params: "var default?", Run: x.envVar}
	case "doc":
		return jinja.Func{Params: "name other?", Run: x.doc}
	case "execute":
		return !x.Parsing
	case "this":
		return x.RelationOf(x.Node)
	case "adapter":
		return x.adapter()
	case "api":
		return x.api()
	case "builtins":
		return &jinja.Module{Name: name, Lookup: func(name string) (any, bool) { value := x.member(name); return value, value != nil }}
	case "context":
		return x.everything()
	case "exceptions":
		return x.exceptions()
	case "log", "print":
		return jinja.Func{Params: "msg info?", Run: x.log(name == "print")}
	case "render":
		return jinja.Func{Params: "string", Run: func(c *jinja.Call) any { return c.Render(Template(c.Str(c.Arg(0)), dag.Position{})).Text }}
	case "statement":
		return jinja.Func{Params: "name? fetch_result? auto_begin? language? caller?", Run: x.statement}
	case "load_result":
		return jinja.Func{Params: "name", Run: func(c *jinja.Call) any { return x.results[c.Text(0)] }}
	case "run_query":
		return jinja.Func{Params: "sql", Run: x.runQuery}
	}
	return x.fact(name)
}

// fact is member, for names that only describe the run.
func (x *Context) fact(name string) any {
	t := x.Manifest.Target
	switch name {
	case "target":
		return manifest.NewDict("name", t.Name, "target_name", t.Name, "profile_name", t.Profile, "type", "duckdb", "path", t.Path,
			"database", t.Database, "schema", t.Schema, "threads", int64(t.Threads), "external_root", t.ExternalRoot)
	case "model":
		return x.describe(x.Node)
	case "graph":
		return x.graph()
	case "schema":
		return x.Node.Schema
	case "database":
		return x.Node.Database
	case "project_name":
		return x.Manifest.Root.Name
	case "dbt_version":
		return manifest.Version
	case "flags":
		return manifest.NewDict("WHICH", x.Command, "FULL_REFRESH", x.FullRefresh, "STORE_FAILURES", false, "EMPTY", false, "FAIL_FAST", false)
	case "invocation_args_dict":
		return manifest.NewDict("which", x.Command, "full_refresh", x.FullRefresh, "vars", manifest.Copy(x.Manifest.Vars))
	case "selected_resources":
		return manifest.List(x.Selected)
	case "thread_id":
		return "MainThread"
	case "invocation_id":
		x.Volatile = true
		return x.ID
	case "run_started_at":
		x.Volatile = true
		return datetime.Standard(x.Started.UTC())
	case "modules":
		x.Volatile = true // It has the clock.
		return modules()
	}
	return functions()[name]
}

func (x *Context) everything() any {
	get := jinja.Func{Params: "name default?", Run: func(c *jinja.Call) any {
		if value, found := x.lookup(c.Text(0)); found {
			return value
		}
		return c.Arg(1)
	}}
	return &jinja.Module{Name: "context", Members: map[string]any{"get": get}, Lookup: x.lookup}
}

func (x *Context) logf(format string, args ...any) {
	if x.Log != nil {
		fmt.Fprintf(x.Log, format+"\n", args...)
	}
}

func (x *Context) log(always bool) func(*jinja.Call) any {
	return func(c *jinja.Call) any {
		if always || c.Bool(1) {
			x.logf("%s", c.Str(c.Arg(0)))
		}
		return ""
	}
}

func (x *Context) exceptions() any {
	warn := jinja.Func{Params: "msg node?", Run: func(c *jinja.Call) any {
		x.logf("Warning: %s", c.Str(c.Arg(0)))
		return ""
	}}
	raise := jinja.Func{Params: "msg * **", Run: func(c *jinja.Call) any {
		jinja.Failf("%s", strings.TrimSpace(c.Str(c.Arg(0))))
		return nil
	}}
	return &jinja.Module{Name: "exceptions", Members: map[string]any{"warn": warn}, Lookup: func(string) (any, bool) { return raise, true }}
}
