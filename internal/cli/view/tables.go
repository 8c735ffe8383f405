package view

import (
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// tablesOf returns the members of a result that is an object of nothing but tables.
func tablesOf(result any) (tables []dag.Table) {
	object, _ := result.(*dag.Object)
	for _, member := range object.All() {
		table, isTable := member.(dag.Table)
		if !isTable {
			return nil
		}
		tables = append(tables, table)
	}
	return tables
}

// gistOfTables gives such text as "2 tables, 30 rows".
func gistOfTables(tables []dag.Table) string {
	var rows int64
	for _, table := range tables {
		rows += table.Rows
	}
	return Count(len(tables), "table") + ", " + Count(rows, "row")
}

func namesOfTables(tables []dag.Table) string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = printable(table.Name)
	}
	return strings.Join(names, ", ")
}
