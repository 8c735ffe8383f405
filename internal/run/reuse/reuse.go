// Package reuse decides whether a task's table is certain to be what running the
// task again would make.
//
// A write leaves a record with hashes of the task's definition, of its queries'
// plans, and of the contents of every table and file that it read and wrote. The
// task is reused if all are the same. Nothing is taken on trust, so a record that
// is lost or out of date only makes the task run.
package reuse

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/operator"
)

// A record is what a task saw and made, the last time that it ran.
type record struct {
	Definition string
	// Contents has a hash for each table and plan.
	Contents map[string]string
	// Patterns are the paths that it reads, and Files the files that they matched.
	Patterns []dag.Path
	Files    map[string]fileVersion
	// Stamp, if set, is one that the database's files had while Contents held.
	Stamp  string
	Result dag.Table
}

// A Cache spares the tasks of a run from each hashing the same table. Its zero value is ready.
type Cache struct {
	mu sync.Mutex
	// hashes are those of tables, while their database has the stamp.
	stamp  string
	hashes map[string]string
}

// A Candidate is an attempt that may be reused. It is for one goroutine.
type Candidate struct {
	cache    *Cache
	task     *operator.Task
	declared effects.Effects
	session  *db.Session
	table    sqltext.Name
	// path is the record's file.
	path       string
	last, next record
	// doubt says why the write that was observed cannot be reused, and is nil if it can.
	doubt error
}

// Consider returns a candidate, or else says why such a task is never reused.
// definition is a hash of the task's keys, as rendered.
func (c *Cache) Consider(ctx context.Context, task *operator.Task, declared effects.Effects, definition string) (*Candidate, error) {
	output, lasts := declared.OutputTable()
	switch {
	case !lasts:
		return nil, errors.New("it has no output_table")
	case !declared.Deterministic || declared.Incomplete || declared.Script.String() != "" || len(declared.Writes) > 1 || len(declared.Requests()) > 1:
		return nil, errors.New("how it ends depends on more than its keys, tables and files")
	case output.Mode != operator.Replace:
		return nil, errors.New("it does not simply replace its table")
	}
	request := declared.RequestFor(output.Table)
	request.Notify, request.Scratch = task.Notify, task.Scratch
	session, err := taskenv.Of(task).Databases.Open(ctx, request)
	if err != nil {
		return nil, err
	} else if session.DatabaseFiles() == nil {
		return nil, errors.New("its table is not in a DuckDB file")
	}
	conn, err := task.Connections.Get(ctx, request.ConnID)
	if err != nil {
		return nil, err
	}
	table, err := session.StoredName(output.Table)
	if err != nil {
		return nil, err
	}
	return &Candidate{
		cache: c, task: task, declared: declared, session: session, table: table,
		path:  filepath.Join(task.Home, "reuse", hash(session.DatabaseFiles()[0], strings.ToLower(table.String()))),
		next:  record{Definition: hash(definition, conn.JSON(), programStamp(), declared.SQL())},
		doubt: errors.New("its write could not be examined"),
	}, nil
}

func hash(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// programStamp changes when Pintail does, and so perhaps how it reads files or runs SQL.
var programStamp = sync.OnceValue(func() string {
	path, _ := os.Executable() // Without it, Stat fails.
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Sprint(os.Getpid())
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

// Reuse gives the task's last result, or else says why it has to run.
func (c *Candidate) Reuse(ctx context.Context) (_ dag.Table, err error) {
	defer func() { err = errors.Join(err, c.session.Pause()) }()
	if text, err := os.ReadFile(c.path); err != nil || json.Unmarshal(text, &c.last) != nil {
		c.last = record{}
		return dag.Table{}, errors.New("there is no record of an earlier run with reuse")
	}
	if c.last.Definition != c.next.Definition {
		return dag.Table{}, errors.New("its SQL, keys or connection have changed, or Pintail has")
	}
	now := c.last
	if now.Files, err = c.hashFiles(ctx, c.last.Patterns, c.last.Files); err != nil {
		return dag.Table{}, err
	}
	c.next.Files = now.Files
	if err := firstChange(contentsOf(c.last.Files), contentsOf(now.Files)); err != nil {
		return dag.Table{}, err
	}
	if now.Stamp == "" || now.Stamp != databaseStamp(c.session.DatabaseFiles()) {
		if now.Stamp, err = c.verify(ctx); err != nil {
			return dag.Table{}, err
		}
	}
	if now.Stamp != c.last.Stamp && now.Stamp != "" || !maps.Equal(now.Files, c.last.Files) {
		_ = now.save(c.path) // It only saves time.
	}
	now.Result.Reused, now.Result.SchemaChange = true, ""
	return now.Result, nil
}

// verify fails unless the database holds what the record says. It gives the stamp that the database has meanwhile, if any.
func (c *Candidate) verify(ctx context.Context) (stamp string, err error) {
	err = c.session.Use(ctx, func(conn *db.Conn) error {
		if found, err := conn.HasTable(ctx, c.table); !found {
			return errors.Join(err, errors.New("its table is missing"))
		}
		s := survey{Candidate: c, conn: conn, stamp: databaseStamp(c.session.DatabaseFiles()), files: c.last.Files}
		// One transaction sees all the tables as they were at one moment.
		err := conn.Transact(ctx, nil, func() error { return s.take(ctx) })
		if s.stamp == databaseStamp(c.session.DatabaseFiles()) {
			stamp = s.stamp
		}
		if err = errors.Join(err, s.doubt); err != nil {
			return err
		}
		return firstChange(c.last.Contents, s.contents)
	})
	return stamp, err
}

// firstChange names something whose hash differs. Tables say more than plans, so they come first.
func firstChange(before, after map[string]string) error {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range names {
		if before[name] != after[name] {
			return fmt.Errorf("%s has changed", name)
		}
	}
	return nil
}

// Observe returns the context in which to run the task, so that Record can follow.
func (c *Candidate) Observe(ctx context.Context) context.Context {
	for _, read := range c.reads() {
		if read.Path.URL != "" {
			c.next.Patterns = append(c.next.Patterns, read.Path)
		}
	}
	var err error
	if c.next.Files, err = c.hashFiles(ctx, c.next.Patterns, c.next.Files); err != nil {
		c.doubt = err
		return ctx
	}
	return db.WithObserver(ctx, &db.Observer{File: c.session.DatabaseFiles()[0], Table: c.table, Look: func(conn *db.Conn) error {
		s := survey{Candidate: c, conn: conn, files: c.next.Files}
		err := s.take(ctx)
		c.next.Contents, c.doubt = s.contents, errors.Join(err, s.doubt)
		return err
	}})
}

// reads spares SQL with no string, and so no path, from being parsed.
func (c *Candidate) reads() []operator.Resource {
	if slices.ContainsFunc(c.declared.Queries, func(sql database.SQL) bool { return strings.Contains(sql.String(), "'") }) {
		return c.declared.AllReads()
	}
	return c.declared.Reads
}

// Record keeps what a task that has succeeded saw and made, or else says why it cannot be reused.
func (c *Candidate) Record(ctx context.Context, result any) error {
	table, isTable := result.(dag.Table)
	if c.doubt != nil || !isTable {
		return c.doubt
	}
	files, err := c.hashFiles(ctx, c.next.Patterns, c.next.Files)
	if err != nil {
		return err
	} else if err := firstChange(contentsOf(c.next.Files), contentsOf(files)); err != nil {
		return fmt.Errorf("%w while it ran", err)
	}
	c.next.Files, c.next.Result = files, table
	return c.next.save(c.path)
}

// save does not wait for the disk, since a record that is lost only makes a task run.
func (r record) save(path string) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "draft-")
	if err != nil {
		return err
	}
	_, err = draft.Write(text)
	if err = errors.Join(err, draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), path)
}
