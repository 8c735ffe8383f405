// Package tablewrite stores rows in a table, in one transaction, on any database.
// It replaces, appends or merges, and adds and widens columns as the rows need.
// Sessions, locks and retries are package db's.
package tablewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A Write stores a query's rows in a table.
type Write struct {
	// Query is one query, or a table.
	Query      sqlbuild.SQL
	Parameters any
	// On, if set, is where the query runs. Its rows are streamed here.
	On *db.Session
	// Table is a name such as orders or shop.orders. With none, the table is temporary.
	Table string
	// IfExists is Replace if empty.
	IfExists database.Mode
	// Key has the columns that tell rows apart, for Merge, Ignore and History.
	Key []string
	// Dedupe, if set, is a column. Of new rows with one key, the one with its greatest value is kept.
	// Merge keeps the stored row if its value is greater still.
	Dedupe string
	// At is the time from which History's new versions hold.
	At time.Time
	// Files, unless nil, are those that the rows came from, as their FileColumn says.
	// They are put on record, and the rows that they gave before are deleted.
	Files Files
	// Comments are stored on a table that lasts.
	Comments Comments
	// Where is the condition of ReplaceWhere.
	Where sqlbuild.SQL
	// Afresh, for a full refresh, replaces the table whatever the mode. Of a run's
	// writes to one table only the first does, and the others add to that.
	Afresh bool
	// OnSchemaChange is Evolve if empty.
	OnSchemaChange database.SchemaPolicy
	// Layout, if set, is what the rows were typed for. See ErrLayoutChanged.
	Layout *Layout
	// Log, if set, is told of changed columns, and of the rows that a merge inserted and updated.
	Log io.Writer
	// Verify, if set, examines the table before the commit. An error rolls back.
	Verify func(ctx context.Context, table db.Inspector) error
	By     db.Writer
	// SessionReused says that the session writes more than once, so that even in memory the table may exist.
	SessionReused bool
}

// Target returns the table that the write makes on a connection, without its rows.
func (w Write) Target(connID string) dag.Table {
	return dag.Table{
		ConnID:    cmp.Or(connID, db.DefaultConnID),
		Name:      cmp.Or(w.Table, w.By.TemporaryName()),
		Temporary: w.Table == "",
	}
}

// Validate checks that the key and the condition suit the mode.
func (w Write) Validate() error {
	modes := []string{string(database.Replace), string(database.Append), string(database.Merge), string(database.Ignore), string(database.ReplaceWhere), string(database.History), string(database.Fail)}
	mode := cmp.Or(w.IfExists, database.Replace)
	isKeyed := mode == database.Merge || mode == database.Ignore || mode == database.History
	hasWhere, whereErr := sqlbuild.HasText(w.Where)
	switch {
	case !slices.Contains(modes, string(mode)):
		return fmt.Errorf("unknown if_exists %q%s", mode, suggest.Hint(string(mode), modes))
	case w.OnSchemaChange != "" && w.OnSchemaChange != database.Evolve && w.OnSchemaChange != database.FailOnChange:
		return fmt.Errorf("unknown on_schema_change %q; choose %s or %s", w.OnSchemaChange, database.Evolve, database.FailOnChange)
	case isKeyed && len(w.Key) == 0:
		return fmt.Errorf("if_exists: %s needs key, the columns that tell rows apart", mode)
	case !isKeyed && len(w.Key) > 0:
		return fmt.Errorf("key does nothing when if_exists is %s; choose merge or ignore, or remove key (key: null undoes default_args)", mode)
	case !isKeyed && w.Dedupe != "":
		return fmt.Errorf("dedupe does nothing when if_exists is %s; choose merge, ignore or history with a key, or remove dedupe (dedupe: null undoes default_args)", mode)
	case mode == database.ReplaceWhere && !hasWhere:
		return errors.New("if_exists: replace_where needs where, a condition for the rows to replace")
	case mode != database.ReplaceWhere && hasWhere:
		return fmt.Errorf("where does nothing when if_exists is %s; choose replace_where, or remove where (where: null undoes default_args)", mode)
	}
	return whereErr
}

// Run does a write in one transaction. If its writer has done it before, and
// crashed before saying so, it is not done twice.
func Run(ctx context.Context, session *db.Session, write Write) (dag.Table, error) {
	j, err := newJob(ctx, session, write)
	if err != nil {
		return dag.Table{}, err
	}
	source, err := session.QuerySource(ctx, cmp.Or(write.On, session), write.Query, write.Parameters)
	if err != nil {
		return dag.Table{}, err
	}
	return j.run(ctx, source)
}

// RunRows is Run with rows in place of a query. It reads them at most once.
// db.Batched makes them from slices.
func RunRows(ctx context.Context, session *db.Session, write Write, columns []dag.Column, rows database.Batches) (dag.Table, error) {
	if len(columns) == 0 {
		return dag.Table{}, errors.New("a table needs at least one column")
	}
	j, err := newJob(ctx, session, write)
	if err != nil {
		return dag.Table{}, err
	}
	columns = slices.Clone(columns)
	database.MakeDistinct(columns)
	return j.run(ctx, db.BatchSource(ctx, columns, rows))
}

// A job is a write that is ready to run.
type job struct {
	// conn is that of the current attempt.
	conn
	session *db.Session
	write   Write
	mode    database.Mode
	table   sqltext.Name
	result  dag.Table
	// where is the condition of ReplaceWhere, in parentheses.
	where string
	// lasts says that the table outlives its run. If not, only an earlier attempt can have made it.
	lasts bool
	// keepsRows says that a table which exists is not simply replaced.
	keepsRows bool
	changes   schemaChanges
	// reloadsFiles says that the table has rows from some of the write's Files.
	reloadsFiles bool
}

func newJob(ctx context.Context, session *db.Session, write Write) (*job, error) {
	if err := write.Validate(); err != nil {
		return nil, err
	}
	j := &job{session: session, write: write, mode: cmp.Or(write.IfExists, database.Replace), result: session.Table(write.Target("").Name)}
	var err error
	if j.table, err = session.StoredName(j.result); err != nil {
		return nil, err
	}
	if name, _ := sqltext.ParseName(j.result.Name); len(name) > 3 {
		return nil, fmt.Errorf(`the table name %q has too many dots; write table or schema.table, with "…" around a part that holds dots`, write.Table)
	}
	j.write.Afresh = write.Afresh || session.StartsAfresh(ctx, j.table)
	j.result.Temporary = write.Table == ""
	j.lasts = !j.result.Temporary && !session.InMemory()
	j.keepsRows = j.mode != database.Replace && (j.lasts || write.SessionReused && !j.result.Temporary)
	j.result.Marked = j.keepsRows && j.lasts && write.By.RunKey != ""
	if j.mode == database.ReplaceWhere {
		conditions, err := session.Compile(ctx, sqlbuild.Script{SQL: write.Where})
		if err != nil {
			return nil, fmt.Errorf("where: %s", err.Error()) // Its line is not one of the query's.
		}
		if len(conditions) != 1 {
			return nil, errors.New("where must be one condition, such as day = '{{ ds }}'")
		}
		j.where = "(" + conditions[0].Text + ")"
	}
	return j, nil
}

func (j *job) run(ctx context.Context, source db.RowSource) (dag.Table, error) {
	err := j.session.WithTable(ctx, j.table, source, func(open *db.Conn, from db.Input) error {
		j.conn = conn{open}
		return j.explainDenial(ctx, j.attempt(ctx, from), j.table, j.mode)
	})
	if err != nil {
		return dag.Table{}, err
	}
	j.report()
	return j.result, nil
}

// isReadBy reports whether a query reads the table, so that to replace it twice is not the same as once.
func (j *job) isReadBy(query sqlbuild.Statement) bool {
	namesTable := func(t sqltext.Token) bool { return t.IsName() && strings.EqualFold(t.Unquoted(), j.table.Last()) }
	if !slices.ContainsFunc(query.Parsed.Tokens, namesTable) {
		return false // That saves parsing it.
	}
	plain := func(name sqltext.Name) string {
		return strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.Join(name[max(len(name)-2, 0):], ".")), "main."), "public.")
	}
	return slices.ContainsFunc(query.Parsed.Reads(), func(read sqlparse.Ref) bool { return plain(read.Table) == plain(j.table) })
}

func (j *job) attempt(ctx context.Context, from db.Input) error {
	if !j.keepsRows && j.lasts && j.write.By.RunKey != "" {
		j.result.Marked = j.session.IsWatched(ctx, j.table) || j.isReadBy(from.Query)
	}
	err := j.MakeSchema(ctx, j.table)
	if err == nil && j.result.Marked {
		err = j.MakeMarkers(ctx)
	}
	if err == nil && j.write.Files != nil {
		err = j.makeFileRecord(ctx)
	}
	if err == nil {
		err = j.Transact(ctx, j.table, func() error { return j.storeAndVerify(ctx, from) })
	}
	if err == nil && j.session.InMemory() {
		j.result.File, err = j.session.Spill(ctx, j.table, j.write.By)
	}
	return err
}
