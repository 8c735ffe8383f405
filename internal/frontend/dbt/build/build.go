// Package build stores a dbt project's models, seeds and snapshots in DuckDB,
// each in one transaction, and runs its tests and hooks.
package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
)

// A Status is how a node ended, in dbt's words.
type Status string

// The statuses. Pass, Warn and Fail are for tests.
const (
	Success Status = "success"
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Error   Status = "error"
	Skipped Status = "skipped"
)

// A Result is how one node went.
type Result struct {
	ID     string
	Status Status
	// Problem says why the status is Warn, Fail or Error.
	Problem *model.Problem
	// Failures counts a test's failures, and Rows a table's rows.
	Failures, Rows int64
	SQL            string
	// Marked says that the write left a marker, so that a retry does not repeat it.
	Marked         bool
	Started, Ended time.Time
}

// Failed reports whether what follows the node must be skipped.
func (r Result) Failed() bool { return r.Status == Fail || r.Status == Error }

// A Runner runs nodes on one connection, one at a time.
type Runner struct {
	compile.Invocation
	Manifest *manifest.Manifest
	Session  *db.Session
	Conn     *db.Conn
	Log      io.Writer
	// Scratch is a folder for working files, which may not exist yet.
	Scratch string
	Writer  db.Writer
	// Environment is nil in the main one.
	Environment *db.Environment
	// Overrides are more names for templates.
	Overrides map[string]any
}

// A job is the running of one node.
type job struct {
	*Runner
	ctx    context.Context
	node   *manifest.Node
	x      *compile.Context
	this   compile.Relation
	sql    compile.SQL
	result *Result
	// mark, if set, records the write in its transaction.
	mark func() error
}

// Context gives a node's templates this runner's database.
func (r *Runner) Context(ctx context.Context, n *manifest.Node) *compile.Context {
	return &compile.Context{Invocation: r.Invocation, Manifest: r.Manifest, Node: n, Log: r.Log, Overrides: r.Overrides,
		Query: func(script string) (*dag.Rows, error) { return r.Script(ctx, script) }}
}

// Script runs statements, and gives the last one's rows. It leaves out BEGIN and
// COMMIT, which projects write for dbt's transactions and not for these.
func (r *Runner) Script(ctx context.Context, script string) (rows *dag.Rows, err error) {
	rows = &dag.Rows{}
	for _, statement := range sqltext.DuckDB.Split(script) {
		if parsed := sqlparse.ParseTokens(sqltext.DuckDB, sqltext.Significant(statement.Text)); parsed.BeginsTransaction() || parsed.EndsTransaction() && parsed.Tokens.At(0).Is("COMMIT", "END") {
			continue
		}
		if rows, err = r.Conn.Query(ctx, statement.Text); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Run runs a node. For a source, that checks its freshness.
func (r *Runner) Run(ctx context.Context, n *manifest.Node) Result {
	result := Result{ID: n.ID, Status: Success, Started: time.Now()}
	j := &job{Runner: r, ctx: ctx, node: n, x: r.Context(ctx, n), result: &result}
	j.this = j.x.RelationOf(n)
	if err := j.run(); err != nil {
		problem, placed := errors.AsType[*model.Problem](err)
		if !placed {
			problem = model.Problemf(n.At, "%v", err)
			if inSQL, ok := errors.AsType[placedError](err); ok {
				problem.At = inSQL.at
			}
		}
		result.Status, result.Problem = Error, problem
	}
	result.SQL, result.Ended = j.sql.Text, time.Now()
	return result
}

func (j *job) run() error {
	switch j.node.Kind {
	case manifest.UnitTest:
		return j.unitTest()
	case manifest.Source:
		return j.freshness()
	}
	if BuildsOnPast(j.node) {
		return j.once()
	}
	return j.compileAndRun()
}

func (j *job) compileAndRun() (err error) {
	if j.sql, err = j.x.Compile(); err != nil {
		return err
	}
	switch j.node.Kind {
	case manifest.Test:
		return j.test()
	case manifest.Operation:
		_, err := j.Script(j.ctx, j.sql.Text)
		return err
	}
	return j.store()
}

// A placedError is the database's error, and the line of the user's that caused it.
type placedError struct {
	error
	at dag.Position
}

func (e placedError) Unwrap() error { return e.error }

// around runs the node's query inside a statement.
func (j *job) around(before, after string) (*dag.Rows, error) {
	before += "(\n"
	statement := before + j.sql.Text + "\n)" + after
	rows, err := j.Conn.Query(j.ctx, statement)
	var located interface{ Offset(statement string) int }
	if errors.As(err, &located) {
		if offset := located.Offset(statement) - len(before); offset >= 0 {
			err = placedError{err, j.sql.Position(min(offset, len(j.sql.Text)))}
		}
	}
	return rows, err
}

func (j *job) exec(format string, args ...any) error {
	return j.Conn.Exec(j.ctx, fmt.Sprintf(format, args...))
}

// execAll runs statements in order, until one fails.
func (j *job) execAll(statements ...string) error {
	for _, statement := range statements {
		if err := j.Conn.Exec(j.ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// schemaMaking keeps two tasks from making one schema at once, which is a conflict.
var schemaMaking sync.Mutex

// MakeSchema makes the schema of a node's table, if it is missing.
func (r *Runner) MakeSchema(ctx context.Context, n *manifest.Node) error {
	if n.Schema == "main" {
		return nil
	}
	schema := r.Context(ctx, n).RelationOf(n)
	schema.Parts[2] = ""
	schemaMaking.Lock()
	defer schemaMaking.Unlock()
	return r.Conn.Exec(ctx, "create schema if not exists "+schema.String())
}

func (j *job) hooks(key string, inTransaction bool) error {
	for _, hook := range compile.Hooks(j.node, key) {
		if hook.InTransaction != inTransaction {
			continue
		}
		script, err := j.x.Render(hook.SQL)
		if err == nil {
			_, err = j.Script(j.ctx, script)
		}
		if err != nil {
			return fmt.Errorf("in a %s: %w", key, err)
		}
	}
	return nil
}

// store writes the node's table or view, between its hooks.
func (j *job) store() error {
	write := map[string]func() error{
		"view": j.view, "table": j.table, "incremental": j.incremental, "external": j.external,
	}[j.node.Materialized()]
	switch j.node.Kind {
	case manifest.Seed:
		write = j.seed
	case manifest.Snapshot:
		write = j.snapshot
	}
	if err := j.MakeSchema(j.ctx, j.node); err != nil {
		return err
	}
	if err := j.hooks("pre-hook", false); err != nil {
		return err
	}
	err := j.transact(func() error {
		if j.mark != nil {
			if err := j.mark(); err != nil {
				return err
			}
		}
		return inOrder(func() error { return j.hooks("pre-hook", true) }, j.header, write, j.comment, j.count, func() error { return j.hooks("post-hook", true) })
	})
	if err != nil {
		return err
	}
	return j.hooks("post-hook", false)
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// transact runs work in a transaction. Asking the catalog what has the node's
// name takes long in a large project, so that is left until it gets in the way.
func (j *job) transact(work func() error) error {
	name := (&compile.Context{Manifest: j.Manifest, Node: j.node, Unqualified: true}).RelationOf(j.node).Name() // As in the task's Effects.
	attempt := func(work func() error) error {
		return j.Session.Transact(j.ctx, []sqltext.Name{name}, func(*db.Conn) error { return work() })
	}
	err := attempt(work)
	if err == nil || !strings.Contains(err.Error(), "Existing object") {
		return err
	}
	return attempt(func() error {
		kind, err := j.existing()
		if kind != "" {
			err = j.exec("drop %s %s", kind, j.this)
		}
		if err != nil {
			return err
		}
		return work()
	})
}

// existing says whether the node's name is that of a table, a view or nothing.
func (j *job) existing() (string, error) {
	found, err := j.x.Relations(j.this)
	if len(found) == 0 {
		return "", err
	}
	return found[0].Type, nil
}

func (j *job) header() error {
	_, err := j.Script(j.ctx, j.node.Config.Text("sql_header"))
	return err
}

// count counts the table's rows, unless the write did. A view's could take any time.
func (j *job) count() (err error) {
	if BuildsOnPast(j.node) {
		j.result.Rows, err = j.Conn.Count(j.ctx, j.this.String())
	}
	return err
}

func (j *job) noteRows(rows *dag.Rows, err error) error {
	if err == nil && len(rows.Values) > 0 {
		j.result.Rows, _ = rows.Values[0][0].(int64)
	}
	return err
}

// comment stores the descriptions that persist_docs asks for.
func (j *job) comment() error {
	persists, kind := j.node.Config["persist_docs"], "table"
	if j.node.Materialized() == "view" || j.node.Materialized() == "external" {
		kind = "view"
	}
	var statements []string
	if manifest.Flag(manifest.Get(persists, "relation")) && j.node.Description != "" {
		statements = append(statements, fmt.Sprintf("comment on %s %s is %s", kind, j.this, sqltext.Quote(j.node.Description)))
	}
	if manifest.Flag(manifest.Get(persists, "columns")) {
		stored, err := j.x.Describe("from " + j.this.String())
		if err != nil {
			return err
		}
		for _, column := range j.node.Columns {
			if column.Description != "" && len(compile.Lacking([]dag.Column{{Name: column.Name}}, stored)) == 0 {
				statements = append(statements, fmt.Sprintf("comment on column %s.%s is %s", j.this, sqltext.QuoteName(column.Name), sqltext.Quote(column.Description)))
			}
		}
	}
	return j.execAll(statements...)
}

func (j *job) config(key, fallback string) string { return cmp.Or(j.node.Config.Text(key), fallback) }

// each joins what format makes of each item, which it names as %[1]s.
func each(items []string, format, separator string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = fmt.Sprintf(format, item)
	}
	return strings.Join(parts, separator)
}

func quotedNames(columns []dag.Column) (names []string) {
	for _, column := range columns {
		names = append(names, sqltext.QuoteName(column.Name))
	}
	return names
}
