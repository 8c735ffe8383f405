package wire

import (
	"encoding/json"

	"github.com/pintail-data/pintail/dag"
)

// A ResultKind is the type of a result, which its JSON does not tell. It is empty for a plain value.
type ResultKind string

const (
	tableResult     ResultKind = "table"
	temporaryResult ResultKind = "temporary_table"
	fileResult      ResultKind = "file"
	rowsResult      ResultKind = "rows"
)

// KindOf gives the kind of a result.
func KindOf(result any) ResultKind {
	switch result := result.(type) {
	case dag.Table:
		if result.Temporary {
			return temporaryResult
		}
		return tableResult
	case dag.Path:
		return fileResult
	case *dag.Rows:
		return rowsResult
	}
	return ""
}

// restore gives a result that was read from JSON its type again.
func (k ResultKind) restore(result any) any {
	switch k {
	case tableResult, temporaryResult:
		table := dag.Table{Temporary: k == temporaryResult}
		if json.Unmarshal(dag.AppendJSON(nil, result), &table) == nil {
			return table
		}
	case fileResult:
		var file struct{ URL string }
		if json.Unmarshal(dag.AppendJSON(nil, result), &file) == nil {
			return dag.Path{URL: file.URL}
		}
	case rowsResult:
		if objects, _ := result.([]any); len(objects) > 0 {
			return rowsOf(objects)
		}
	}
	return result
}

func rowsOf(objects []any) *dag.Rows {
	rows := &dag.Rows{}
	for i, item := range objects {
		object, _ := item.(*dag.Object)
		var row []any
		for name, cell := range object.All() {
			if row = append(row, cell); i == 0 {
				rows.Columns = append(rows.Columns, dag.Column{Name: name})
			}
		}
		rows.Values = append(rows.Values, row)
	}
	return rows
}
