package tables

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/connectors/workbook"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// Export writes a table or a query's rows to a file, or to a folder of partitions.
type Export struct {
	Rows database.SQL `key:"export" file:".sql" doc:"A table, a query or a .sql file; or, for a workbook, a map from sheet names to tables and queries."`
	// Sheets stands in for Rows when the key is a map.
	Sheets []Sheet `entries:"export"`
	Database
	To          dag.Path    `key:"to" required:"true" doc:"The file to write, or the folder for partitions."`
	Format      string      `key:"format" enum:"csv,excel_csv,tsv,json,ndjson,parquet,xlsx" doc:"The format. By default the file's name shows it, and partitions are Parquet."`
	Sheet       string      `key:"sheet" doc:"The name of a workbook's only sheet. By default, Sheet1."`
	PartitionBy []string    `key:"partition_by" doc:"Columns whose values name folders, as column=value."`
	Options     *dag.Object `key:"options" doc:"Writer options, such as delim or compression."`
}

// A Sheet is one of the sheets of an exported workbook.
type Sheet struct {
	Name string
	Rows database.SQL
}

// Validate checks the format, the options and the names of sheets.
func (e *Export) Validate() error {
	if e.Sheet != "" && e.Sheets != nil {
		return errors.New("the map names the sheets, so leave out the sheet key")
	}
	return e.target().Check()
}

// Effects gives the queries and the file.
func (e *Export) Effects(*operator.Task) operator.Effects {
	effects := e.source().Reading()
	for _, sheet := range e.sheets() {
		effects.Queries = append(effects.Queries, sheet.Rows)
	}
	effects.Result = operator.File(e.To)
	effects.Writes = []operator.Write{{Resource: effects.Result, Mode: operator.Replace}}
	if len(e.PartitionBy) > 0 {
		effects.Writes[0].Mode = operator.Update // The rows decide which partitions are replaced.
	}
	return effects
}

// Check parses the SQL.
func (e *Export) Check(ctx context.Context, task *operator.Task) error {
	for _, sheet := range e.sheets() {
		if err := e.source().checkSyntax(ctx, task, sheet.Rows); err != nil {
			return err
		}
	}
	return nil
}

// Run returns the absolute path or URL of what it wrote.
func (e *Export) Run(ctx context.Context, task *operator.Task) (any, error) {
	return e.source().inSession(ctx, task, func(session *db.Session) (any, error) { return e.from(ctx, task, session) })
}

func (e *Export) from(ctx context.Context, task *operator.Task, session *db.Session) (any, error) {
	path, err := storage.Abs(e.To)
	if err != nil {
		return nil, err
	}
	duck, err := session.DuckDBSession(ctx)
	if err != nil {
		return nil, err
	}
	target := e.target()
	target.Scratch = task.Scratch
	if target.Files, err = duck.Files(ctx); err != nil {
		return nil, err
	}
	rows, err := e.write(ctx, target, session, duck)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(task.Log, "Wrote %d row(s) to %s\n", rows, path)
	return path, nil
}

// write has DuckDB write the rows that the session gives, and counts them.
func (e *Export) write(ctx context.Context, target tabular.Target, session, duck *db.Session) (int64, error) {
	bring := func(rows database.SQL) (database.SQL, error) {
		query, err := rows.Query()
		if err != nil {
			return query, err
		}
		return duck.Bring(ctx, session, query)
	}
	if target.IsWorkbook() {
		return tabular.ExportSheets(ctx, target, func(i int, sheet *workbook.SheetWriter) error {
			query, err := bring(e.sheets()[i].Rows)
			if err != nil {
				return err
			}
			return duck.Stream(ctx, sqlbuild.Script{SQL: query}, sheet)
		})
	}
	query, err := bring(e.Rows)
	if err != nil {
		return 0, err
	}
	return tabular.Export(ctx, target, func(ctx context.Context, before, after string) (*dag.Rows, error) {
		return duck.Query(ctx, sqlbuild.Join("", sqlbuild.Text(before), query, sqlbuild.Text(after)))
	})
}

// sheets returns what is exported, however it was given.
func (e *Export) sheets() []Sheet {
	if e.Sheets != nil {
		return e.Sheets
	}
	return []Sheet{{e.Sheet, e.Rows}}
}

// source returns the database, which by default is the one that has all the tables to export.
func (e *Export) source() Database {
	from := e.Database
	first, _ := e.sheets()[0].Rows.Table()
	elsewhere := func(sheet Sheet) bool {
		table, _ := sheet.Rows.Table()
		return table.ConnID != first.ConnID
	}
	if from.ConnID == "" && !slices.ContainsFunc(e.sheets(), elsewhere) {
		from.ConnID = first.ConnID
	}
	return from
}

func (e *Export) target() tabular.Target {
	target := tabular.Target{Path: e.To.URL, Format: e.Format, PartitionBy: e.PartitionBy, Options: e.Options}
	if e.Sheet != "" || e.Sheets != nil {
		for _, sheet := range e.sheets() {
			target.Sheets = append(target.Sheets, sheet.Name)
		}
	}
	return target
}

// Repeatable is true, since a repeat has the same effect as one run.
func (*Export) Repeatable() bool { return true }
