package wire

// TablePath names a table by its asset's URI.
type TablePath struct {
	URI string `query:"uri" doc:"As table://CONN_ID/name."`
}

// TableColumn is a column of a table.
type TableColumn struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
}

// TableNode is a table in a graph of lineage.
type TableNode struct {
	URI         string        `json:"uri"`
	Name        string        `json:"name"`
	ConnID      string        `json:"conn_id"`
	Description string        `json:"description,omitempty"`
	Columns     []TableColumn `json:"columns" doc:"As the DAGs will leave them, or else as they are. Empty if neither is known."`
	Checks      []string      `json:"checks"`
}

// TableEdge says that a column, or with none a whole table, goes into another.
type TableEdge struct {
	From       string `json:"from"`
	FromColumn string `json:"from_column,omitempty"`
	To         string `json:"to"`
	ToColumn   string `json:"to_column,omitempty" doc:"Absent if the source decides the table's rows."`
}

// TableGraph is a table with those that it comes from and those that read it.
type TableGraph struct {
	Tables    []TableNode `json:"tables" doc:"The table that was asked for is first. Empty if no DAG makes or reads it."`
	Edges     []TableEdge `json:"edges"`
	Truncated bool        `json:"truncated" doc:"The furthest tables are left out."`
}
