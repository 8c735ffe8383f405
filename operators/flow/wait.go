package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
	"github.com/pintail-data/pintail/operators/web"
)

// Wait looks for something until it is there. Each call of Run is one look.
type Wait struct {
	For          Condition     `key:"wait" doc:"What to wait for: one of {path}, {sql}, {http} and {until}."`
	PokeInterval time.Duration `key:"poke_interval" default:"60s" doc:"The time between looks."`
	Timeout      time.Duration `key:"timeout" default:"7d" doc:"How long after the first look to give up."`
	SoftFail     bool          `key:"soft_fail" doc:"Skip the task on a timeout, rather than fail it."`
	HTTPConnID   string        `key:"http_conn_id" doc:"The connection that has the base URL and credentials, for http."`
	tables.Database
}

// A Condition is what to wait for. Exactly one field is set.
type Condition struct {
	Path  *dag.Path     `key:"path" doc:"A file or folder that must exist, or a glob that must match a file."`
	SQL   *database.SQL `key:"sql" doc:"A query whose first cell must not be 0, false, empty or NULL."`
	HTTP  *web.URL      `key:"http" doc:"A URL, or a path under http_conn_id, that must answer with success."`
	Until *web.Text     `key:"until" doc:"A time, or a duration from the first look."`
}

// A notYet is why a look found nothing.
type notYet string

func (n notYet) Error() string { return string(n) }

// Validate checks that there is one thing to wait for.
func (w *Wait) Validate() error {
	given := 0
	for _, isSet := range []bool{w.For.Path != nil, w.For.SQL != nil, w.For.HTTP != nil, w.For.Until != nil} {
		if isSet {
			given++
		}
	}
	switch {
	case given != 1:
		return errors.New("wait takes exactly one of path, sql, http and until")
	case w.PokeInterval <= 0:
		return errNoPause
	case w.For.Until != nil:
		_, err := w.until(&operator.Task{})
		return err
	}
	return nil
}

// Check parses the query, if there is one.
func (w *Wait) Check(ctx context.Context, task *operator.Task) error {
	if w.For.SQL == nil {
		return nil
	}
	return w.query().Check(ctx, task)
}

// Effects gives the query or the path that is waited for.
func (w *Wait) Effects(*operator.Task) (effects operator.Effects) {
	if w.For.SQL != nil {
		effects = w.Reading(*w.For.SQL)
	}
	if w.For.Path != nil {
		effects.Reads = []operator.Resource{operator.File(*w.For.Path)}
	}
	return effects
}

// Repeatable is true, since looking changes nothing.
func (*Wait) Repeatable() bool { return true }

// Run returns what it finds, or asks to be run again.
func (w *Wait) Run(ctx context.Context, task *operator.Task) (any, error) {
	firstLook := time.Since(task.Started) < w.PokeInterval
	found, pause, err := w.look(ctx, task)
	reason, waiting := errors.AsType[notYet](err)
	if !waiting {
		return found, err
	}
	left := time.Until(task.Started.Add(w.Timeout))
	switch {
	case left > 0:
		if firstLook {
			fmt.Fprintf(task.Log, "Waiting, as %s\n", reason)
		}
		return nil, operator.Reschedule(min(pause, left))
	case w.SoftFail:
		fmt.Fprintf(task.Log, "Timed out after %s, as %s\n", w.Timeout, reason)
		return nil, operator.ErrSkip
	default:
		return nil, operator.NoRetry(fmt.Errorf("timed out after %s, as %w", w.Timeout, reason))
	}
}

// look returns what it finds, or else a notYet and the time to the next look.
func (w *Wait) look(ctx context.Context, task *operator.Task) (found any, pause time.Duration, err error) {
	switch {
	case w.For.Path != nil:
		found, err = findPath(ctx, task, *w.For.Path)
	case w.For.SQL != nil:
		found, err = findRows(ctx, task, w.query())
	case w.For.HTTP != nil:
		found, err = findResponse(ctx, task, &web.HTTP{URL: *w.For.HTTP, HTTPConnID: w.HTTPConnID})
	default:
		return w.lookAtClock(task)
	}
	return found, w.PokeInterval, err
}

func (w *Wait) query() *tables.SQL { return &tables.SQL{Statements: *w.For.SQL, Database: w.Database} }

func (w *Wait) lookAtClock(task *operator.Task) (found any, pause time.Duration, err error) {
	moment, err := w.until(task)
	if err != nil {
		return nil, 0, err
	}
	text := moment.UTC().Format(time.RFC3339Nano)
	if pause = time.Until(moment); pause > 0 {
		return nil, pause, notYet("it is not yet " + text)
	}
	return text, 0, nil
}

func (w *Wait) until(task *operator.Task) (time.Time, error) {
	text := w.For.Until.String()
	if duration, err := model.ParseDuration(text); err == nil {
		return task.Started.Add(duration), nil
	}
	moment, err := model.ParseTime(text, cmp.Or(task.Timezone, time.UTC))
	if err != nil {
		return moment, fmt.Errorf("until takes a time or a duration such as 15m, and %w", err)
	}
	return moment, nil
}
