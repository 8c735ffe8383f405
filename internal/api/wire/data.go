package wire

// ListedColumn is a column of a listed table.
type ListedColumn struct {
	Name string `json:"name"`
	SQL  string `json:"sql" doc:"The name, quoted."`
	Type string `json:"type"`
}

// ListedTable is a table of a connection.
type ListedTable struct {
	Name    string         `json:"name"`
	SQL     string         `json:"sql" doc:"The name, quoted."`
	Columns []ListedColumn `json:"columns"`
}

// TableList lists a connection's tables.
type TableList struct {
	Tables    []ListedTable `json:"tables"`
	Truncated bool          `json:"truncated"`
}

// ResultPath names a task's result, or one sheet of it.
type ResultPath struct {
	TaskPath
	Sheet string `query:"sheet" doc:"The sheet of a workbook. The default is the first that is visible."`
}

// RowCount is the size of a table or a file.
type RowCount struct {
	Rows int64 `json:"rows"`
}

// TableFilter names the connection whose tables are wanted.
type TableFilter struct {
	ConnID string `query:"conn_id" doc:"The default is duckdb_default."`
	Limit  int    `query:"limit" default:"2000" minimum:"1" maximum:"10000"`
}

// A QueryBody is SQL to run on a connection.
type QueryBody struct {
	SQL      string `json:"sql" minLength:"1"`
	ConnID   string `json:"conn_id,omitempty" doc:"The default is duckdb_default."`
	Limit    *int   `json:"limit,omitempty" minimum:"0" doc:"The most rows to send: 1000 by default, and all with 0."`
	Progress bool   `json:"progress,omitempty" doc:"Sends a line of JSON ahead of the answer whenever the query has to wait."`
	// AsReader is set by the server, for a caller who may only read.
	AsReader bool `json:"-"`
}

// A RowsEnd has the fields that follow the rows of a query or a preview.
type RowsEnd struct {
	Sheet     string   `json:"sheet,omitempty"`
	Sheets    []string `json:"sheets,omitempty"`
	Truncated bool     `json:"truncated"`
	// Masked has the row and the column of each cell in which a secret was hidden.
	Masked [][2]int `json:"masked,omitempty"`
}
