package execute

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// A tableReader reads a task's own table for its templates. Without one in the
// context, as for a check, the table is taken to be missing.
type tableReader struct {
	// watch is nil until a template has asked about the table.
	watch *db.Watch
	// lock, if set, is called before the first read.
	lock   func(*db.Watch) error
	notify func(message string)
}

type tableReaderKey struct{}

// WithOwnTable has the templates of one attempt read its table as it is now, with no lock.
func WithOwnTable(ctx context.Context) context.Context {
	return context.WithValue(ctx, tableReaderKey{}, &tableReader{})
}

// attemptWithLock makes an attempt. If its templates read its table, it waits
// for this machine's other tasks that do. Any other writer is caught by the
// watch, and then the attempt, which has stored nothing, starts again.
func (e *Executor) attemptWithLock(ctx context.Context, a Attempt, log *attemptLog) (Outcome, error) {
	const maxRestarts = 100
	var held *flock.Flock
	defer func() {
		if held != nil {
			_ = held.Close() // Closing the file frees the lock, whatever it returns.
		}
	}()
	reader := &tableReader{notify: func(message string) {
		log.line(message)
		if a.Notify != nil {
			a.Notify(e.Masker.Mask(message))
		}
	}}
	reader.lock = func(watch *db.Watch) (err error) {
		if held == nil {
			held, err = e.lockTable(ctx, watch, reader.notify)
		}
		return err
	}
	ctx = db.WithWatch(context.WithValue(db.AsTask(ctx), tableReaderKey{}, reader), func() *db.Watch { return reader.watch })
	for restarts := 0; ; restarts++ {
		outcome, err := e.attempt(ctx, a, log)
		if err == nil || reader.watch == nil || !reader.watch.IsStale() || restarts == maxRestarts {
			return outcome, err
		}
		log.line(fmt.Sprintf("Another task wrote %s meanwhile, so this one starts again from there", reader.watch.Table.Name))
		reader.watch = nil
	}
}

func (e *Executor) lockTable(ctx context.Context, watch *db.Watch, notify func(string)) (*flock.Flock, error) {
	folder := filepath.Join(e.Home, "locks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	// A short hash bounds the number of files, which can never safely be removed.
	lock := flock.New(filepath.Join(folder, fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ToLower(watch.Key()))))[:3]))
	if locked, err := lock.TryLock(); locked || err != nil {
		return lock, err
	}
	notify("waiting for another task to finish writing table " + watch.Table.Name)
	var wait slot.Wait
	wait.Begin(ctx)
	defer wait.End(ctx)
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	return lock, err
}

// ownTable serves this and high_water to one template of a task.
func (e *Executor) ownTable(ctx context.Context, a Attempt, template model.Template, plain registry.Render) (*render.OwnTable, error) {
	kind := e.Catalog.Kind(a.Task.Operator)
	declared, err := e.effectsBeforeOwnTable(a, template, plain)
	if err != nil {
		return nil, err
	}
	output, found := declared.OutputTable()
	switch {
	case !found:
		return nil, errors.New("this and high_water are about the task's own output_table, and it has none; add one, or write a table's name")
	case effects.HasPlaceholder(output.Target.String()):
		return nil, errors.New("this and high_water are about the task's own table, so they cannot say which that is")
	}
	own := &render.OwnTable{Table: output.Table}
	own.MayLoseRows = output.Mode == operator.Replace && !render.Mentions(a.Task, "this") &&
		!slices.ContainsFunc(a.Task.Args, func(arg model.Arg) bool { return arg.Key == "if_exists" && arg.Value != nil })
	own.HighWater = func(string) (bool, any, error) { return false, nil, nil }
	watch, err := e.watchOf(ctx, declared.RequestFor(own.Table), own.Name)
	if watch == nil {
		return own, err
	}
	inSQL := slices.ContainsFunc(kind.Slots(a.Task.Args), func(s registry.Slot) bool {
		return s.Template == template && (s.Type == reflect.TypeFor[sqlbuild.SQL]() || s.Key == "parameters")
	})
	own.Table, watch.Afresh = watch.Table, a.Run.Options.FullRefresh && render.Mentions(a.Task, "high_water")
	own.HighWater = func(column string) (bool, any, error) {
		found, err := watch.HighWater(ctx, column)
		if inSQL {
			return found.Exists, found.InSQL, err
		}
		return found.Exists, found.Value, err
	}
	return own, nil
}

// effectsBeforeOwnTable gives an attempt's effects without rendering the template
// that asks about its table, or any other that would.
func (e *Executor) effectsBeforeOwnTable(a Attempt, asking model.Template, plain registry.Render) (_ effects.Effects, failure error) {
	op := e.Catalog.Kind(a.Task.Operator).BuildPartly(a.Task.Args, func(t model.Template) ([]dag.Piece, error) {
		if t == asking || render.Mentions(&model.Task{Args: []model.Arg{{Value: t}}}, "this", "high_water") {
			return effects.Placeholders(t), nil
		}
		pieces, err := plain(t)
		failure = cmp.Or(failure, err)
		return pieces, err
	})
	if problem, isPlaced := errors.AsType[*model.Problem](failure); isPlaced {
		failure = errors.New(problem.Message) // The template that asked gives it a place.
	}
	return effects.Try(op, e.Describe(a)), failure
}

// watchOf gives the attempt's watch on its table, or nil if that is not to be read.
func (e *Executor) watchOf(ctx context.Context, request db.Request, table string) (_ *db.Watch, err error) {
	reader, reads := ctx.Value(tableReaderKey{}).(*tableReader)
	if !reads {
		return nil, nil
	}
	if reader.watch != nil {
		return reader.watch, nil
	}
	request.Notify = reader.notify
	watch, err := e.Databases.Watch(ctx, request, table)
	switch {
	case reader.lock == nil && errors.Is(err, connection.ErrNotFound):
		return nil, nil // Only the machine that runs the DAG may have the connection.
	case err == nil && reader.lock != nil:
		err = reader.lock(watch)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	reader.watch = watch
	return watch, nil
}
