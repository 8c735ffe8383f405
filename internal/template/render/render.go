// Package render runs a task's templates with Airflow's context.
package render

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// Context is what a task's templates can see.
type Context struct {
	DAG            *model.DAG
	Task           *model.Task
	RunID, RunType string
	// A zero time is undefined in templates.
	LogicalDate, DataIntervalStart, DataIntervalEnd time.Time
	RunAfter, StartDate                             time.Time
	// MapIndex is -1 for a task with no expand, where item is undefined.
	TryNumber, MapIndex int
	Item                any
	Params, Conf        *dag.Object
	// Result serves ref and ti.xcom_pull. It gets the task's name as written.
	Result     func(taskID string) (any, error)
	LastResult func(taskID string) (value any, found bool, err error)
	// OwnTable serves this and high_water.
	OwnTable func() (*OwnTable, error)
	// Connections serves conn and var.
	Connections *connection.Resolver
	// Screen, if set, gives what templates see in place of a variable, connection, param, result or item.
	Screen func(value any) any
}

// screened gives templates a value that may hold a secret.
func (c *Context) screened(value any) any {
	if c.Screen != nil {
		return c.Screen(value)
	}
	return value
}

// Unknown stands in a Context for a value that only a run would have. Whatever
// is computed from it is Unknown, and it renders as the identifier "unknown".
type Unknown struct{}

// GuessNumbers has each Unknown among pieces stand as a number instead.
func GuessNumbers(pieces []dag.Piece) {
	for i, piece := range pieces {
		if name, _ := piece.Value.(dag.Ident); name == unknownName {
			pieces[i] = dag.Piece{Text: "1", IsValue: true, Value: int64(1)}
		}
	}
}

const unknownName dag.Ident = "unknown"

// maxCachedBytes bounds the source text whose parsed form a Renderer keeps.
const maxCachedBytes = 1 << 20

// A Renderer renders templates, and remembers those that it has parsed. The
// zero value is ready, and safe for concurrent use.
type Renderer struct {
	mu          sync.Mutex
	parsed      map[string]*jinja.Template
	cachedBytes int
}

// Render returns the author's text and the values of t, in order, with no
// empty text. Its errors are *model.Problem.
func (r *Renderer) Render(ctx context.Context, t model.Template, c *Context) ([]dag.Piece, error) {
	if text, ok := jinja.PlainText(t.Source); ok {
		if text == "" {
			return nil, nil
		}
		return []dag.Piece{{Text: text}}, nil
	}
	template, err := r.parse(t)
	if err != nil {
		return nil, err
	}
	view := &view{Context: c, ctx: ctx}
	markup, err := template.Render(jinja.Host{Lookup: view.lookup, Names: Names(), Filters: filters(), Export: toDAG})
	if err != nil {
		return nil, locate(t, err)
	}
	return piecesOf(t, markup), nil
}

func (r *Renderer) parse(t model.Template) (*jinja.Template, error) {
	source := t.Source
	if t.Macros != nil { // Its own text decides which of the files' macros it has.
		source = macroText(t) + "\x00" + source
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if template, found := r.parsed[source]; found {
		return template, nil
	}
	template, err := Parse(t)
	if err != nil || len(source) > maxCachedBytes {
		return template, err
	}
	if r.cachedBytes += len(source); r.parsed == nil || r.cachedBytes > maxCachedBytes {
		r.parsed, r.cachedBytes = map[string]*jinja.Template{}, len(source)
	}
	r.parsed[source] = template
	return template, nil
}

// locate gives a template's error its position in the user's file.
func locate(t model.Template, err error) *model.Problem {
	at := t.At
	if placed, ok := errors.AsType[*jinja.Error](err); ok {
		at = newLocator(t).at(placed.Offset)
	}
	return model.Problemf(at, "%v", err)
}
