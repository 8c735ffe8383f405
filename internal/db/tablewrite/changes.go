package tablewrite

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// schemaChanges are the differences between a table's columns and those of the new rows.
type schemaChanges struct{ added, widened, retyped, missing []string }

func typeChange(name, from, to string) string { return fmt.Sprintf("%s from %s to %s", name, from, to) }

// compareColumns returns what a replacement has changed.
func compareColumns(before, after []dag.Column) schemaChanges {
	changes := schemaChanges{added: namesNotIn(after, before), missing: namesNotIn(before, after)}
	for _, column := range after {
		if at := sqlbuild.FindColumn(before, column.Name); at >= 0 && before[at].Type != column.Type {
			changes.retyped = append(changes.retyped, typeChange(column.Name, before[at].Type, column.Type))
		}
	}
	return changes
}

// String gives such text as "added tier; missing name, city", or nothing if there is no change.
func (c schemaChanges) String() string {
	var parts []string
	for _, kind := range []struct {
		verb  string
		names []string
	}{{"added", c.added}, {"widened", c.widened}, {"retyped", c.retyped}, {"missing", c.missing}} {
		if len(kind.names) > 0 {
			parts = append(parts, kind.verb+" "+strings.Join(kind.names, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// allowChanges applies the write's policy to the changes that have been found.
func (j *job) allowChanges() error {
	j.result.SchemaChange = j.changes.String()
	if j.result.SchemaChange != "" && j.write.OnSchemaChange == database.FailOnChange {
		return fmt.Errorf("the new rows' columns differ from those of table %s (%s), and on_schema_change is fail; change the table or the rows, or choose evolve",
			j.result.Name, j.result.SchemaChange)
	}
	return nil
}

// report logs what a committed write did beyond storing rows.
func (j *job) report() {
	if j.write.Log == nil {
		return
	}
	if j.result.SchemaChange != "" {
		fmt.Fprintf(j.write.Log, "Columns of %s: %s\n", j.result.Name, j.result.SchemaChange)
	}
	if j.result.Inserted+j.result.Updated > 0 {
		fmt.Fprintf(j.write.Log, "Rows of %s: %d inserted, %d updated\n", j.result.Name, j.result.Inserted, j.result.Updated)
	}
}
