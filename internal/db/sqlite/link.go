package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/lib/slot"
)

// patience is how long SQLite waits for a lock at a stretch. That wait cannot
// be interrupted, so cancellation is noticed between stretches.
const patience = 100 * time.Millisecond

// A link is a bare connection. Its values are those that SQLite stores: nil,
// int64, float64, string and []byte.
type link struct {
	raw *sqlite3.SQLiteConn
	// waiting tells the user, once, that the file is locked.
	waiting func()
}

func open(ctx context.Context, c config, notify func(string)) (*link, error) {
	l := &link{waiting: sync.OnceFunc(func() {
		notify(fmt.Sprintf("waiting for %s, which another task or program has locked", c.location))
	})}
	err := l.inTurn(ctx, func() error {
		raw, err := new(sqlite3.SQLiteDriver).Open(c.uri())
		l.raw, _ = raw.(*sqlite3.SQLiteConn)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", c.location, err)
	}
	return l, nil
}

// inTurn repeats an attempt for as long as it finds the file locked.
func (l *link) inTurn(ctx context.Context, attempt func() error) error {
	const quiet, pause = 300 * time.Millisecond, 5 * time.Millisecond
	var wait slot.Wait
	defer wait.End(ctx)
	began := time.Now()
	isLocked := func(err error) bool {
		failed, _ := errors.AsType[sqlite3.Error](err)
		// A snapshot that is out of date stays so, however long one waits.
		locked := failed.Code == sqlite3.ErrBusy && failed.ExtendedCode != sqlite3.ErrBusySnapshot
		if locked && time.Since(began) > quiet {
			wait.Begin(ctx)
			l.waiting()
		}
		return locked
	}
	return retry.Policy{If: isLocked, Pause: pause}.Do(ctx, attempt)
}

// parse prepares a statement, and does not run it.
func (l *link) parse(statement string) error {
	prepared, err := l.raw.Prepare(statement)
	if err != nil {
		return err
	}
	return prepared.Close()
}

// checkNames fails if a "name" is no column, which SQLite would take for a
// string. It never does that with a `name`.
func (l *link) checkNames(statement string) error {
	if !strings.Contains(statement, `"`) || sqltext.SQLite.Significant(statement).Has("PRAGMA") {
		return nil // Preparing a PRAGMA may run it.
	}
	var strict strings.Builder
	for _, token := range sqltext.SQLite.Lex(statement) {
		if strings.HasPrefix(token.Text, `"`) {
			token.Text = "`" + strings.ReplaceAll(token.Unquoted(), "`", "``") + "`"
		}
		strict.WriteString(token.Text)
	}
	if err := l.parse(strict.String()); err != nil && (hasCode(err, sqlite3.ErrBusy) || strings.HasPrefix(err.Error(), "no such column")) {
		return err
	}
	return nil
}

// A cursor reads the rows of a statement that has started.
type cursor struct {
	statement driver.Stmt
	rows      *sqlite3.SQLiteRows
	// declared has each column's declared type in lower case, or "".
	names, declared []string
}

// start runs a statement as far as its first row, once the file can be had.
func (l *link) start(ctx context.Context, statement string, args []any) (*cursor, error) {
	bound := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		if number, isFloat := arg.(float64); isFloat && math.IsNaN(number) {
			return nil, errors.New("a parameter is NaN, which SQLite would turn into NULL")
		}
		bound[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	var result *cursor
	err := l.inTurn(ctx, func() error {
		prepared, err := l.prepare(statement, len(args))
		if err != nil {
			return err
		}
		rows, err := prepared.QueryContext(ctx, bound[:prepared.NumInput()])
		if err != nil {
			_ = prepared.Close() // It repeats err.
			return err
		}
		result = &cursor{statement: prepared, rows: rows.(*sqlite3.SQLiteRows), names: rows.Columns()}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// go-sqlite3 converts values by this very slice, and loses those that are
	// not what their column declares. Blanking it gives them as they are stored.
	declared := result.rows.DeclTypes()
	result.declared = slices.Clone(declared)
	clear(declared)
	return result, nil
}

func (l *link) prepare(statement string, args int) (*sqlite3.SQLiteStmt, error) {
	err := l.checkNames(statement)
	var prepared driver.Stmt
	if err == nil {
		prepared, err = l.raw.Prepare(statement)
	}
	if err != nil {
		return nil, l.locate(statement, err)
	}
	if prepared.NumInput() > args { // SQLite would bind NULL.
		return nil, errors.Join(errors.New("the statement has a placeholder with no value; write ?, $1 or $name, and give it one in parameters"), prepared.Close())
	}
	return prepared.(*sqlite3.SQLiteStmt), nil
}

// each gives every row to take, in one slice, and closes the cursor.
func (c *cursor) each(take func(row []driver.Value) error) error {
	defer c.close()
	row := make([]driver.Value, len(c.names))
	for {
		err := c.rows.Next(row)
		if err == nil {
			err = take(row)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (c *cursor) close() {
	_, _ = c.rows.Close(), c.statement.Close() // They repeat the last step's error.
}

// fetch returns all the rows of one of our own statements.
func (l *link) fetch(ctx context.Context, statement string, args ...any) (rows [][]driver.Value, err error) {
	result, err := l.start(ctx, statement, args)
	if err != nil {
		return nil, err
	}
	err = result.each(func(row []driver.Value) error {
		rows = append(rows, slices.Clone(row))
		return nil
	})
	return rows, err
}

func (l *link) exec(ctx context.Context, statement string, args ...any) error {
	result, err := l.start(ctx, statement, args)
	if err != nil {
		return err
	}
	return result.each(func([]driver.Value) error { return nil })
}
