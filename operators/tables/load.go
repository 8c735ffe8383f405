package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/progress"
	"github.com/pintail-data/pintail/operator"
)

// Load reads files into a table.
type Load struct {
	Paths []dag.Path `key:"load" doc:"A file, folder or glob, or a list of them."`
	Output
	Only     string      `key:"only" enum:"new" doc:"With new, read only the files that are new or have changed, and add their rows."`
	Format   string      `key:"format" enum:"csv,tsv,json,ndjson,parquet,xlsx" doc:"The files' format. By default their names show it."`
	Sheet    string      `key:"sheet" doc:"A workbook's sheet, by name or by position from 1. By default the first that is visible."`
	Columns  *dag.Object `key:"columns" doc:"DuckDB types for some or all columns, by name."`
	Encoding string      `key:"encoding" doc:"The encoding of text without a byte-order mark, such as windows-1252. By default UTF-8."`
	Options  *dag.Object `key:"options" doc:"Reader options, such as delim or dateformat, which override what is detected."`
}

// Validate checks the table keys, the options, the types and the encoding.
func (l *Load) Validate() error {
	return errors.Join(l.Output.Validate(), l.validateOnly(), l.source().Check())
}

func (l *Load) validateOnly() error {
	switch mode := database.Mode(l.IfExists); {
	case l.Only == "":
		return nil
	case l.OutputTable == "":
		return errors.New("only: new needs an output_table, which keeps the rows of earlier files")
	case mode != "" && mode != database.Append && mode != database.Merge && mode != database.Ignore:
		return fmt.Errorf("only: new adds to its table, which if_exists: %s does not; choose append, merge or ignore", mode)
	}
	return nil
}

// Effects gives the files and the table.
func (l *Load) Effects(task *operator.Task) operator.Effects {
	effects := l.Output.Effects(task)
	effects.Shape.Describe = func(ctx context.Context) ([]dag.Column, bool, error) { return l.describe(ctx, task) }
	if l.Only != "" {
		effects.Shape.Adds = append(effects.Shape.Adds, dag.Column{Name: tablewrite.FileColumn, Type: "VARCHAR"})
		for i := range effects.Writes {
			effects.Writes[i].Mode = operator.Update // A repeat adds nothing.
		}
	}
	for _, path := range l.Paths {
		effects.Reads = append(effects.Reads, operator.File(path))
	}
	return l.Checks.deterministic(effects)
}

// Run returns the table.
func (l *Load) Run(ctx context.Context, task *operator.Task) (any, error) {
	write := l.plan(task)
	if l.Only != "" {
		write.IfExists, write.Afresh, write.Files = cmp.Or(write.IfExists, database.Append), task.FullRefresh, tablewrite.Files{}
	}
	table, err := l.inSession(ctx, task, func(session *db.Session) (any, error) {
		for {
			if table, err := l.store(ctx, task, session, write); !errors.Is(err, tablewrite.ErrLayoutChanged) {
				return table, err
			}
			fmt.Fprintln(task.Log, "Reading again, as another task has just changed the table's columns")
		}
	})
	// A full refresh that finds no file is more likely a wrong path than a wish for no rows.
	if errors.Is(err, tabular.ErrNoColumns) && !write.Afresh {
		return l.addNothing(ctx, task, write, err)
	}
	return table, err
}

// store reads the files as the table's types ask, and writes the rows. If the
// write has Files, it reads only what is new, and puts that in them.
func (l *Load) store(ctx context.Context, task *operator.Task, session *db.Session, write tablewrite.Write) (table dag.Table, err error) {
	source := l.source()
	if write.Files != nil {
		loaded, err := tablewrite.LoadedFiles(ctx, session, write)
		if err != nil {
			return table, err
		}
		clear(write.Files)
		source.NameColumn, source.Choose = tablewrite.FileColumn, func(name, version string) bool {
			if version != "" && loaded[name] == version {
				return false
			}
			write.Files[name] = version
			return true
		}
	}
	if write.Layout, err = tablewrite.LayoutOf(ctx, session, write); err != nil {
		return table, err
	}
	source.Into.LacksStructs = session.Syntax() == sqltext.PostgreSQL
	if write.Layout != nil {
		source.Into.Mode, source.Into.TypeFor = cmp.Or(write.IfExists, database.Replace), write.Layout.TypeFor
	}
	err = readRows(ctx, task, session, source, func(ctx context.Context, duck *db.Session, rows database.SQL) (err error) {
		write.On, write.Query = duck, rows
		table, err = tablewrite.Run(ctx, session, write)
		return err
	})
	return table, err
}

// Convert streams the rows to a file in place of a table, and returns its path.
// If there are Columns, the file has only those.
func (l *Load) Convert(ctx context.Context, task *operator.Task, to dag.Path) (any, error) {
	return l.inSession(ctx, task, func(session *db.Session) (path any, err error) {
		err = readRows(ctx, task, session, l.source(), func(ctx context.Context, duck *db.Session, rows database.SQL) (err error) {
			path, err = (&Export{Rows: l.Declared(sqlbuild.Format("({})", rows)), To: to}).from(ctx, task, duck)
			return err
		})
		return path, err
	})
}

// Declared returns a query for the Columns of a table, or for all if there are none.
func (l *Load) Declared(table any) database.SQL {
	if l.Columns.Len() == 0 {
		return sqlbuild.Format("SELECT * FROM {}", table)
	}
	var columns []database.SQL
	for _, name := range l.Columns.Keys() {
		columns = append(columns, sqlbuild.Column(name))
	}
	return sqlbuild.Format("SELECT {} FROM {}", sqlbuild.Join(", ", columns...), table)
}

// readRows gives store a query for the files' rows, and the DuckDB session to run it in.
func readRows(ctx context.Context, task *operator.Task, session *db.Session, source tabular.Source,
	store func(context.Context, *db.Session, database.SQL) error,
) error {
	duck, err := session.DuckDBSession(ctx)
	if err != nil {
		return err
	}
	source.Scratch, source.Log = task.Scratch, task.Log
	if source.Files, err = duck.Files(ctx); err != nil {
		return err
	}
	query := func(ctx context.Context, sql string) (*dag.Rows, error) {
		rows, err := duck.Query(ctx, sqlbuild.Text(sql))
		return rows, withoutLine(err)
	}
	return tabular.Read(ctx, source, query, func(ctx context.Context, sql string) error {
		rows, stop := duck.Counted(sqlbuild.Text(sql), progress.New("loading", task.Notify).Add)
		defer stop()
		return withoutLine(store(ctx, duck, rows))
	})
}

func (l *Load) source() tabular.Source {
	source := tabular.Source{Format: l.Format, Sheet: l.Sheet, Columns: l.Columns, Encoding: l.Encoding, Options: l.Options}
	for _, path := range l.Paths {
		source.Paths = append(source.Paths, path.URL)
	}
	return source
}

// withoutLine hides an error's place in SQL that the user did not write.
func withoutLine(err error) error {
	if placed, ok := errors.AsType[*sqlbuild.Error](err); ok && placed.Error() == err.Error() {
		return placed.Unwrap()
	}
	return err
}

// Repeatable is true, since a repeat has the same effect as one run.
func (*Load) Repeatable() bool { return true }
