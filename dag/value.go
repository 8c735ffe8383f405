// Package dag holds the values that tasks take and give: tables, paths, objects
// and rows, with the states of tasks and the pieces of a rendered template.
package dag

import (
	"iter"
	"slices"
)

// Params, arguments and results are all values. A value is one of
//
//	nil, bool, string
//	int64, *big.Int (only past int64's range), float64, Decimal
//	[]any of values, *Object, *Rows
//	Table, Path
//
// Times are RFC 3339 strings, in UTC and at their full precision.

// A Decimal is an exact number, as digits with an optional sign and point.
type Decimal string

// An Object is a JSON object that keeps the order of its keys. The zero value
// is empty, and a nil *Object can be read.
type Object struct {
	keys   []string
	values map[string]any
}

// Set stores a value under key, and returns the object.
func (o *Object) Set(key string, value any) *Object {
	if o.values == nil {
		o.values = map[string]any{}
	}
	if _, known := o.values[key]; !known {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
	return o
}

// Get returns the value under key, and whether there is one.
func (o *Object) Get(key string) (any, bool) {
	if o == nil {
		return nil, false
	}
	value, found := o.values[key]
	return value, found
}

// Len returns the number of keys.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.keys)
}

// Keys returns the keys in order.
func (o *Object) Keys() []string {
	if o == nil {
		return nil
	}
	return slices.Clone(o.keys)
}

// All yields each key and its value, in order.
func (o *Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for i := range o.Len() {
			if !yield(o.keys[i], o.values[o.keys[i]]) {
				return
			}
		}
	}
}

// A Column is a name and its DuckDB type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Rows is a query's result. Users see a list of objects, but it keeps its
// columns and their types, even when it is empty.
type Rows struct {
	Columns []Column
	Values  [][]any
	// Statement, if set, is the verb of the statement that gave the rows, such as
	// CREATE. They say how it went, and are not what it wrote.
	Statement string `json:",omitempty"`
	// Task names the task whose statement that was, where a template refers to it.
	Task string `json:"-"`
}

// Objects returns the rows as a list of objects.
func (r *Rows) Objects() []any {
	objects := make([]any, len(r.Values))
	for i, row := range r.Values {
		object := &Object{}
		for j, column := range r.Columns {
			object.Set(column.Name, row[j])
		}
		objects[i] = object
	}
	return objects
}

// A Table is a reference to a table that a task made.
type Table struct {
	ConnID string `json:"conn_id"`
	// Name is as the user would write it, such as orders or shop.orders.
	Name string `json:"name"`
	// Rows counts the whole table, as the task left it.
	Rows int64 `json:"rows"`
	// Inserted and Updated count the rows of a merge, or of an ignore.
	Inserted int64 `json:"inserted,omitempty"`
	Updated  int64 `json:"updated,omitempty"`
	// SchemaChange names the columns that the write added, widened or found missing.
	SchemaChange string `json:"schema_change,omitempty"`
	// Warning has a line for each check that failed with the severity warn.
	Warning string `json:"warning,omitempty"`
	// Temporary tables are dropped when their run succeeds.
	Temporary bool `json:"temporary,omitempty"`
	// Database is where the table was put, since a task may override its
	// connection's database. It holds no secret.
	Database string `json:"database,omitempty"`
	// File is the Parquet file that stands for a table of an in-memory database.
	File string `json:"file,omitempty"`
	// Reused says that the task did not run, as the table was certain to come out the same.
	Reused bool `json:"reused,omitempty"`
	// Marked says that the write left a marker, to be removed when the run succeeds.
	Marked bool `json:"marked,omitempty"`
}

// A Path is a reference to a file or folder.
type Path struct {
	// URL is a local path, or a URL with a scheme.
	URL string `json:"url"`
	// Flaw, if set, says why a template's values have made the path unfit to use.
	Flaw string `json:"-"`
}
