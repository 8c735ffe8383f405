package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A Write stores a query's rows in a table.
type Write struct {
	// Query is one query, or a table.
	Query      sqlbuild.SQL
	Parameters any
	// On, if set, is where the query runs. Its rows are streamed here.
	On *Session
	// Table is a name such as orders or shop.orders. With none, the table is temporary.
	Table string
	// IfExists is Replace if empty.
	IfExists database.Mode
	// Key has the columns that tell rows apart, for Merge and Ignore.
	Key []string
	// Where is the condition of ReplaceWhere.
	Where sqlbuild.SQL
	// OnSchemaChange is Evolve if empty.
	OnSchemaChange database.SchemaPolicy
	// Layout, if set, is what the rows were typed for. See ErrLayoutChanged.
	Layout *Layout
	// Log, if set, is told of changed columns, and of the rows that a merge inserted and updated.
	Log io.Writer
	// Verify, if set, examines the table before the commit. An error rolls back.
	Verify func(ctx context.Context, table Inspector) error
	By     Writer
}

// Target returns the table that the write makes on a connection, without its rows.
func (w Write) Target(connID string) dag.Table {
	return dag.Table{
		ConnID:    cmp.Or(connID, DefaultConnID),
		Name:      cmp.Or(w.Table, w.By.temporaryName()),
		Temporary: w.Table == "",
	}
}

// Validate checks that the key and the condition suit the mode.
func (w Write) Validate() error {
	modes := []string{string(database.Replace), string(database.Append), string(database.Merge), string(database.Ignore), string(database.ReplaceWhere), string(database.Fail)}
	mode := cmp.Or(w.IfExists, database.Replace)
	isKeyed, hasWhere := mode == database.Merge || mode == database.Ignore, len(w.Where.Split(sqltext.DuckDB)) > 0
	switch {
	case !slices.Contains(modes, string(mode)):
		return fmt.Errorf("unknown if_exists %q%s", mode, suggest.Hint(string(mode), modes))
	case w.OnSchemaChange != "" && w.OnSchemaChange != database.Evolve && w.OnSchemaChange != database.FailOnChange:
		return fmt.Errorf("unknown on_schema_change %q; choose %s or %s", w.OnSchemaChange, database.Evolve, database.FailOnChange)
	case isKeyed && len(w.Key) == 0:
		return fmt.Errorf("if_exists: %s needs key, the columns that tell rows apart", mode)
	case !isKeyed && len(w.Key) > 0:
		return fmt.Errorf("key does nothing when if_exists is %s; choose merge or ignore, or remove key (key: null undoes default_args)", mode)
	case mode == database.ReplaceWhere && !hasWhere:
		return errors.New("if_exists: replace_where needs where, a condition for the rows to replace")
	case mode != database.ReplaceWhere && hasWhere:
		return fmt.Errorf("where does nothing when if_exists is %s; choose replace_where, or remove where (where: null undoes default_args)", mode)
	}
	return w.Where.Err
}

// Write does a write in one transaction. If its writer has done it before, and
// crashed before saying so, it is not done twice.
func (s *Session) Write(ctx context.Context, write Write) (dag.Table, error) {
	on := cmp.Or(write.On, s)
	job, err := s.planWrite(ctx, write)
	if err != nil {
		return dag.Table{}, err
	}
	query, err := on.compileQuery(ctx, write.Query, write.Parameters)
	if err != nil {
		return dag.Table{}, err
	}
	if on != s && s.sharesFilesWith(on) {
		name, err := s.bringByFile(ctx, "rows", on, query)
		if err != nil {
			return dag.Table{}, err
		}
		on, query = s, sqlbuild.Statement{Text: selectAll(name)}
	}
	return job.finish(ctx, func(alone bool) error {
		if on == s {
			return job.attempt(ctx, input{query: query}, alone)
		}
		return on.connected(ctx, []sqlbuild.Statement{query}, func() error {
			rows, err := on.unload(ctx, query)
			if err != nil {
				return err
			}
			return job.attempt(ctx, rows, alone)
		})
	})
}

// WriteRows is Write with rows in place of a query. It reads them at most once,
// while earlier ones are being stored. Batched makes them from slices.
func (s *Session) WriteRows(ctx context.Context, write Write, columns []dag.Column, rows database.Batches) (dag.Table, error) {
	if len(columns) == 0 {
		return dag.Table{}, errors.New("a table needs at least one column")
	}
	job, err := s.planWrite(ctx, write)
	if err != nil {
		return dag.Table{}, err
	}
	columns, isSpent := slices.Clone(columns), false
	database.MakeDistinct(columns)
	ahead := pipe(ctx, func(_ context.Context, send func(*database.Batch) error) error {
		isSpent = true
		for batch, err := range rows {
			if err == nil {
				err = send(batch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return job.finish(ctx, func(alone bool) error {
		err := job.attempt(ctx, input{columns: columns, rows: ahead}, alone)
		if err != nil && isSpent {
			return finalError{err}
		}
		return err
	})
}

// An input is the rows of a write: a query that runs here, or else batches.
type input struct {
	query   sqlbuild.Statement
	columns []dag.Column
	rows    database.Batches
}

// fill makes a table that holds an input, in place of any other, and counts its rows.
func (s *Session) fill(ctx context.Context, table sqltext.Name, from input) (int64, error) {
	if from.rows == nil {
		rows, err := s.conn.Replace(ctx, table, from.query.Text, from.query.Args)
		return rows, from.query.Locate(err)
	}
	if err := s.conn.Reset(ctx, table, from.columns); err != nil {
		return 0, err
	}
	return s.conn.Load(ctx, table, from.columns, from.rows)
}

// A writeJob is a write that is ready to run.
type writeJob struct {
	*Session
	write  Write
	table  sqltext.Name
	result dag.Table
	// where is the condition of ReplaceWhere, in parentheses.
	where string
	// keepsRows says that a table which exists is not simply replaced.
	keepsRows bool
	changes   schemaChanges
}

// lasts reports whether the table outlives its run. If not, nothing but an earlier attempt can have made it.
func (j *writeJob) lasts() bool {
	return !j.result.Temporary && j.source.Location() != database.InMemory
}

func (s *Session) planWrite(ctx context.Context, write Write) (*writeJob, error) {
	if err := write.Validate(); err != nil {
		return nil, err
	}
	job := &writeJob{Session: s, write: write, result: write.Target(s.request.ConnID)}
	name, err := sqlbuild.OwnName(job.result)
	if err != nil {
		return nil, err
	}
	if len(name) > 3 {
		return nil, fmt.Errorf(`the table name %q has too many dots; write table or schema.table, with "…" around a part that holds dots`, write.Table)
	}
	job.table, job.result.Database = s.dialect.Stored(name), s.home().database
	job.keepsRows = cmp.Or(write.IfExists, database.Replace) != database.Replace && job.lasts()
	job.result.Marked = job.keepsRows && write.By.RunKey != ""
	if write.IfExists == database.ReplaceWhere {
		conditions, err := s.compile(ctx, sqlbuild.Script{SQL: write.Where})
		if err != nil {
			return nil, fmt.Errorf("where: %s", err.Error()) // Its line is not one of the query's.
		}
		if len(conditions) != 1 {
			return nil, errors.New("where must be one condition, such as day = '{{ ds }}'")
		}
		job.where = "(" + conditions[0].Text + ")"
	}
	return job, nil
}

// finish makes attempts until one is final, and returns the table.
func (j *writeJob) finish(ctx context.Context, attempt func(alone bool) error) (dag.Table, error) {
	if err := retryConflicts(ctx, attempt); err != nil {
		return dag.Table{}, err
	}
	j.report()
	return j.result, nil
}

func (j *writeJob) attempt(ctx context.Context, from input, alone bool) error {
	return j.locked(ctx, []sqlbuild.Statement{from.query}, claim{tables: []sqltext.Name{j.table}, alone: alone}, func() error {
		err := j.conn.MakeSchema(ctx, j.table)
		if err == nil && j.result.Marked {
			err = j.makeMarkers(ctx)
		}
		if err == nil {
			err = j.transact(ctx, j.table, func() error { return j.storeAndVerify(ctx, from) })
		}
		if err == nil && j.source.Location() == database.InMemory {
			j.result.File, err = j.spill(ctx, j.table, j.write.By)
		}
		return j.explainDenial(ctx, err, j.table, cmp.Or(j.write.IfExists, database.Replace))
	})
}
