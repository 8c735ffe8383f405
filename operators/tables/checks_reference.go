package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A Reference is a column of another table. With no ConnID, that is on the checked table's connection.
type Reference struct {
	Table  dag.Table
	Column string
}

// Compose reads table.column, in which the table may be a task's result.
func (r *Reference) Compose(pieces []dag.Piece) error {
	var text strings.Builder
	for i, piece := range pieces {
		if table, isTable := piece.Value.(dag.Table); isTable && i == 0 {
			r.Table, piece.Text = table, "table"
		}
		text.WriteString(piece.Text)
	}
	name, err := sqltext.ParseName(strings.TrimSpace(text.String()))
	if err != nil || len(name) < 2 {
		if slices.ContainsFunc(pieces, func(piece dag.Piece) bool { return piece.IsValue }) && r.Table.Name == "" {
			r.Table.Name, r.Column = text.String(), text.String() // It may stand for a value that only a run has.
			return nil
		}
		return fmt.Errorf("expected a table and a column, such as customers.id, not %q", text.String())
	}
	if r.Column = name.Last(); r.Table.Name == "" {
		r.Table.Name = name[:len(name)-1].String()
	}
	return nil
}

// String gives table.column, without quotes.
func (r Reference) String() string { return strings.ReplaceAll(r.Table.Name, `"`, "") + "." + r.Column }

// test looks only at the rows with no match. With no index, SQLite would take
// quadratic time over NOT EXISTS, and PostgreSQL over NOT IN.
func (r *Reference) test(column database.SQL) test {
	unmatched := func(table database.SQL) database.SQL {
		return sqlbuild.Format("{} IN (SELECT {} FROM {} EXCEPT SELECT referenced.{} FROM {} AS referenced)",
			column, column, table, sqlbuild.Column(r.Column), r.Table)
	}
	return test{
		name: "references", among: unmatched, offends: new(sqlbuild.Text("true")),
		figure: sqlbuild.Text("count(*)"), holds: sqlbuild.Text("count(*) = 0"),
		says: func(count string, _ any) string {
			return fmt.Sprintf("a value that is not in %s in %s row(s)", r, count)
		},
	}
}
