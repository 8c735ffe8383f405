// Command excel adds an operator that DAG files can use. Try: go run . run pond
package main

import (
	"context"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
)

// ExcelToDuckDB loads one sheet of a workbook into a table.
type ExcelToDuckDB struct {
	Enabled   bool         `key:"excel_to_duckdb" doc:"Always true."`
	TableName string       `key:"table_name" required:"true" doc:"The table to replace."`
	ExcelPath pintail.Path `key:"excel_path" required:"true" doc:"The workbook."`
	SheetName string       `key:"sheet_name" default:"Sheet1" doc:"The sheet to read."`
	ConnID    string       `key:"duckdb_conn_id" default:"duckdb_default" doc:"The database."`
}

// Effects gives the task its asset events, lineage and worker.
func (e *ExcelToDuckDB) Effects(*operator.Task) operator.Effects {
	table := operator.Table(e.ConnID, e.TableName)
	return operator.Effects{
		Reads:  []operator.Resource{operator.File(e.ExcelPath)},
		Writes: []operator.Write{{Resource: table, Mode: operator.Replace}},
		Result: table,
	}
}

// Run returns the table.
func (e *ExcelToDuckDB) Run(ctx context.Context, task *operator.Task) (any, error) {
	load := tables.Load{Paths: []pintail.Path{e.ExcelPath}, Format: "xlsx", Sheet: e.SheetName}
	load.ConnID, load.OutputTable = e.ConnID, e.TableName
	return load.Run(ctx, task)
}

func main() {
	app := pintail.New()
	app.RegisterOperator(&ExcelToDuckDB{})
	app.Main()
}
