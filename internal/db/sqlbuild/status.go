package sqlbuild

import (
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/model"
)

// StatusVerb returns the verb of the last statement, such as CREATE, if that
// gives only a status and no rows of its own.
func StatusVerb(s SQL) string {
	script := sqlparse.Parse(sqltext.DuckDB, s.text)
	if last := len(script) - 1; last >= 0 && script[last].GivesOnlyStatus() {
		return script[last].Verb
	}
	return ""
}

// CheckIsTable refuses the status of a statement, which would pass for a table of one row or none.
func CheckIsTable(rows *dag.Rows) error {
	if rows.Statement == "" {
		return nil
	}
	subject, dependency := "the SQL", "depends_on"
	if rows.Task != "" {
		subject, dependency = fmt.Sprintf("task %q", rows.Task), "depends_on: "+rows.Task
	}
	return &model.Problem{IsCertain: true, Message: fmt.Sprintf("%s ends with %s, so its result is that statement's status and not a table; "+
		"write the table's own name, with %s, or make the table with transform and output_table", subject, rows.Statement, dependency)}
}
