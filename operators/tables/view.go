package tables

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
)

// View stores a query as a view, which is its result.
type View struct {
	Query database.SQL `key:"view" file:".sql" doc:"A query, or a .sql file. It may read only named tables on its own connection."`
	Database
	OutputTable string  `key:"output_table" required:"true" doc:"The view to make or replace, as name or schema.name."`
	Checks      *Checks `key:"checks" doc:"What must hold of the view's rows before it is committed."`
}

// transform is the task that would store the same rows in a table.
func (v *View) transform() *Transform {
	return &Transform{Query: v.Query, Output: Output{Database: v.Database, OutputTable: v.OutputTable, Checks: v.Checks}}
}

// Validate checks that there is one query, and the checks.
func (v *View) Validate() error { return v.transform().Validate() }

// Check parses the SQL.
func (v *View) Check(ctx context.Context, task *operator.Task) error {
	return v.transform().Check(ctx, task)
}

// Effects gives the query and the view.
func (v *View) Effects(task *operator.Task) operator.Effects { return v.transform().Effects(task) }

// Run makes the view.
func (v *View) Run(ctx context.Context, task *operator.Task) (any, error) {
	return v.inSession(ctx, task, func(session *db.Session) (any, error) {
		for _, read := range sqlparse.Parse(session.Syntax(), v.Query.String()).Reads() {
			if read.IsFile() {
				return nil, fmt.Errorf("a view reads only named tables, but this one reads the file %s; load it into a table first", read.Name)
			}
		}
		write := v.transform().plan(task)
		write.Query = v.Query
		return tablewrite.View(ctx, session, write)
	})
}

// Repeatable is true, since a repeat has the same effect as one run.
func (*View) Repeatable() bool { return true }
