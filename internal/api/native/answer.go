package native

import (
	"net/http"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// heldBytes of an answer are held back, so that most failures still get a status.
const heldBytes = 256 << 10

// An answer writes rows, masked, as {"columns", "rows", "truncated"}.
type answer struct {
	w          http.ResponseWriter
	masker     *secret.Masker
	limit      int
	mustFinish bool
	// more has the fields that follow the rows.
	more dag.Object

	held []byte
	rows int
	// masked has the row and the column of each cell in which a secret was hidden.
	masked          []any
	sent, truncated bool

	// mu guards w and waited, since a driver may notify from another goroutine.
	mu     sync.Mutex
	waited bool
}

// wait sends a line ahead of the answer, to say what the query waits for. An empty message ends the wait.
func (a *answer) wait(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sent || message == "" && !a.waited {
		return
	}
	a.waited = true
	a.w.Header().Set("Content-Type", "application/x-ndjson")
	_ = push(a.w, append(dag.AppendJSON(nil, new(dag.Object).Set("waiting", a.masker.Mask(message))), '\n')) // The query ends if the caller has gone.
}

func (a *answer) Columns(columns []dag.Column) error {
	list := make([]any, len(columns))
	for i, column := range columns {
		list[i] = new(dag.Object).Set("name", a.masker.Mask(column.Name)).Set("type", a.masker.Mask(column.Type))
	}
	a.held = append(dag.AppendJSON([]byte(`{"columns":`), list), `,"rows":[`...)
	return nil
}

func (a *answer) Row(values []any) error {
	if a.limit > 0 && a.rows == a.limit {
		if a.truncated = true; a.mustFinish {
			return nil
		}
		return db.ErrEnoughRows
	}
	values, columns := a.masker.Row(values)
	for _, column := range columns {
		a.masked = append(a.masked, []any{int64(a.rows), int64(column)})
	}
	if a.rows++; a.rows > 1 {
		a.held = append(a.held, ',')
	}
	if a.held = dag.AppendJSON(a.held, values); len(a.held) < heldBytes {
		return nil
	}
	return a.send()
}

func (a *answer) send() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.w.Header().Set("Content-Type", "application/json")
	err := push(a.w, a.held)
	a.held, a.sent = a.held[:0], true
	return err
}

func (a *answer) end(req *http.Request, err error) {
	switch {
	case err == nil:
		if a.held == nil {
			_ = a.Columns(nil) // It never fails.
		}
		if a.more.Set("truncated", a.truncated); a.masked != nil {
			a.more.Set("masked", a.masked)
		}
		a.held = append(append(append(a.held, "],"...), dag.AppendJSON(nil, &a.more)[1:]...), '\n')
		_ = a.send() // The caller has gone.
	case a.sent:
		// The answer is left broken, so that no client takes a part for the whole.
		a.held = dag.AppendJSON(append(a.held, `],"error":`...), a.masker.Mask(err.Error()))
		_ = a.send()
		panic(http.ErrAbortHandler)
	case a.waited:
		a.held = append(dag.AppendJSON(nil, new(dag.Object).Set("error", a.masker.Mask(err.Error()))), '\n')
		_ = a.send()
	default:
		route.Fail(a.w, req, refusal(err))
	}
}
