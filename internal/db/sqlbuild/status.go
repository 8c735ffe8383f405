package sqlbuild

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/model"
)

// StatusVerb returns the verb of the last statement, such as CREATE, if that
// gives only a status and no rows of its own.
func (s SQL) StatusVerb() string {
	parts := s.Split(sqltext.DuckDB)
	if len(parts) == 0 {
		return ""
	}
	return statusVerb(sqltext.Significant(parts[len(parts)-1].text))
}

func statusVerb(tokens sqltext.Tokens) string {
	verb, depth := tokens.At(0), 0
	for i, token := range tokens {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case depth == 0 && token.Is("RETURNING"), verb.Is("COPY") && token.Is("RETURN_FILES", "RETURN_STATS"):
			return ""
		case depth == 0 && verb.Is("WITH") && tokens.At(i-1).Is(")") && token.Is("SELECT", "FROM", "INSERT", "UPDATE", "DELETE", "MERGE"):
			verb = token
		}
	}
	if verb.Kind != sqltext.Word || strings.Contains(verb.Text, sqltext.Hole) || verb.Is("SELECT", "FROM", "WITH", "VALUES", "TABLE",
		"PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER", "DESCRIBE", "DESC", "SHOW", "SUMMARIZE", "EXPLAIN", "CALL", "PRAGMA", "EXECUTE", "FETCH") {
		return ""
	}
	return strings.ToUpper(verb.Text)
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
