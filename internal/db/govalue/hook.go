package govalue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
)

// A Hook is an attempt's use of one connection. Its calls take turns, and hold
// nothing of the database's between them.
type Hook struct {
	attempt *attempt
	request db.Request
	// turn is full during a call, and guards the fields below. ended closes with the attempt.
	turn, ended chan struct{}
	session     *db.Session
	// writes counts the writes to each table, and emptied has the names of those
	// from which the attempt may have removed rows.
	writes  map[string]int
	emptied map[string]bool
}

// Open returns the attempt's hook for a connection. It connects when it has to.
func Open(task *operator.Task, connID string) *Hook {
	connID = cmp.Or(connID, db.DefaultConnID)
	return open(task, connID, db.Request{ConnID: connID})
}

// openNearby returns the default hook, unless another machine has its file.
func openNearby(ctx context.Context, task *operator.Task) *Hook {
	if request := taskenv.Of(task).Databases.Nearby(ctx, db.Request{ConnID: db.DefaultConnID}); request.HookParams != nil {
		return open(task, "", request)
	}
	return Open(task, "")
}

func open(task *operator.Task, key string, request db.Request) *Hook {
	request.Scratch, request.Notify = task.Scratch, task.Notify
	a := attemptOf(task)
	a.mu.Lock()
	defer a.mu.Unlock()
	if hook := a.hooks[key]; hook != nil {
		return hook
	}
	hook := &Hook{
		attempt: a, request: request, turn: make(chan struct{}, 1), ended: make(chan struct{}),
		writes: map[string]int{}, emptied: map[string]bool{},
	}
	if a.isOver {
		close(hook.ended)
		return hook
	}
	if a.hooks == nil {
		a.hooks = map[string]*Hook{}
	}
	a.hooks[key] = hook
	return hook
}

// close leaves a call that is under way to close the session, so as not to wait for it.
func (h *Hook) close() error {
	close(h.ended)
	select {
	case h.turn <- struct{}{}:
		return h.closeSession()
	default:
		go func() {
			h.turn <- struct{}{}
			_ = h.closeSession() // There is nobody left to tell.
		}()
		return nil
	}
}

func (h *Hook) closeSession() error {
	if h.session == nil {
		return nil
	}
	return h.session.Close()
}

func (h *Hook) use(ctx context.Context, work func() error) (err error) {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-h.ended:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case <-h.ended:
		return errors.New("the task has ended, so it cannot use its databases")
	default:
	}
	if h.session == nil {
		h.session, err = taskenv.Of(h.attempt.task).Databases.Open(ctx, h.request)
		if err != nil {
			return err
		}
	}
	defer func() {
		if restErr := h.session.Rest(); restErr != nil {
			err = errors.Join(err, restErr)
		}
	}()
	return work()
}

// Exec runs a script.
func (h *Hook) Exec(ctx context.Context, sql string, args []any) error {
	return h.run(ctx, sql, args, func(rows source) error { return rows(discard{}) })
}

// Query runs a script, and stores its last statement's rows in the slice that target points to.
func (h *Hook) Query(ctx context.Context, sql string, args []any, target any) error {
	return h.run(ctx, sql, args, func(rows source) error { return decoder{}.readAll(reflect.ValueOf(target).Elem(), rows) })
}

// QueryOne is Query for exactly one row.
func (h *Hook) QueryOne(ctx context.Context, sql string, args []any, target any) error {
	return h.run(ctx, sql, args, func(rows source) error { return decoder{}.readOne(reflect.ValueOf(target).Elem(), rows) })
}

type discard struct{}

func (discard) Columns([]dag.Column) error { return nil }
func (discard) Row([]any) error            { return nil }

func (h *Hook) run(ctx context.Context, sql string, args []any, read func(source) error) error {
	values := make([]any, len(args))
	for i, arg := range args {
		var err error
		if values[i], err = h.argument(ctx, reflect.ValueOf(arg)); err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return h.use(ctx, func() error {
		return read(func(sink database.RowSink) error {
			err := h.session.Call(ctx, sql, values, sink)
			if err == nil {
				h.noteRemovals(sql)
			}
			return err
		})
	})
}

// argument keeps the types that SQL has and JSON lacks. Structs in bulk become a table.
func (h *Hook) argument(ctx context.Context, v reflect.Value) (any, error) {
	if v = present(v); !v.IsValid() {
		return nil, nil
	}
	switch t := v.Type(); {
	case is[time.Time](t), is[time.Duration](t), is[dag.Date](t), is[dag.Decimal](t), is[dag.Table](t):
		return v.Interface(), nil
	case is[json.RawMessage](t):
		return string(v.Bytes()), nil
	case marshals(t):
	case isBytes(t) && !v.IsNil():
		return v.Bytes(), nil
	case rowType(t) != nil:
		return h.Write(ctx, tablewrite.Write{}, v.Interface())
	case t.Kind() == reflect.Slice && !isBytes(t) && t.Elem().Kind() != reflect.Interface && t.Elem() != t:
		list := make([]any, v.Len())
		for i := range list {
			var err error
			if list[i], err = h.argument(ctx, v.Index(i)); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return inJSON.encode(v, 0)
}

// noteRemovals remembers the tables that a script deletes from, drops or replaces.
func (h *Hook) noteRemovals(sql string) {
	for _, statement := range sqlparse.Parse(h.session.Syntax(), sql) {
		for _, write := range statement.Writes {
			if slices.Contains([]sqlparse.Kind{sqlparse.Delete, sqlparse.Empty, sqlparse.Drop, sqlparse.Create}, write.Kind) && !write.Temporary {
				h.emptied[strings.ToLower(write.Table.Last())] = true
			}
		}
	}
}

// Write stores a slice or an iterator of structs.
func (h *Hook) Write(ctx context.Context, write tablewrite.Write, rows any) (table dag.Table, err error) {
	row := rowType(reflect.TypeOf(rows))
	if row == nil {
		return table, fmt.Errorf("the rows are a %T; pass a slice or an iterator of structs", rows)
	}
	layout, err := newLayout(row)
	if err := errors.Join(err, write.Validate()); err != nil {
		return table, err
	}
	batches := layout.batches(reflect.ValueOf(rows))
	if layout.surveys || reflect.TypeOf(rows).Kind() == reflect.Func {
		spool, err := newSpool(h.attempt.task.Scratch)
		if err != nil {
			return table, err
		}
		defer spool.Close()
		if err := spool.fill(ctx, batches); err != nil {
			return table, err
		}
		batches = spool.batches
	}
	err = h.use(ctx, func() error {
		table, err = h.write(ctx, write, layout.columns, guarded(batches))
		return err
	})
	return table, err
}

// write tells a task's writes to a table apart by their order, which a retry repeats.
func (h *Hook) write(ctx context.Context, write tablewrite.Write, columns []dag.Column, rows database.Batches) (dag.Table, error) {
	task, mode := h.attempt.task, cmp.Or(write.IfExists, database.Replace)
	name := ""
	if parsed, err := sqltext.ParseName(write.Table); err == nil {
		name = strings.ToLower(parsed.Last())
	}
	write.By = db.Writer{RunKey: task.RunKey, MapIndex: task.MapIndex, Generation: task.Generation, TaskID: fmt.Sprintf("%s#%d#%s", task.TaskID, h.writes[name]+1, h.request.ConnID)}
	// An earlier attempt's write is no reason to skip one that is safe to
	// repeat, or whose rows this attempt may have removed.
	if name != "" && (mode == database.Merge || mode == database.Ignore || h.emptied[name]) {
		write.By.RunKey = ""
	}
	write.Log, write.SessionReused = task.Log, true
	table, err := tablewrite.RunRows(ctx, h.session, write, columns, rows)
	if err != nil {
		return table, err
	}
	h.writes[name]++
	h.emptied[name] = h.emptied[name] || mode == database.Replace
	if table.Temporary {
		h.attempt.mu.Lock()
		defer h.attempt.mu.Unlock()
		h.attempt.unclaimed = append(h.attempt.unclaimed, table)
	}
	return table, nil
}
