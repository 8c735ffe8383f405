// Package boundplan reads the plan that DuckDB's binder makes for a query.
// Stars, views and macros are resolved in it, so it tells exactly which tables,
// files and functions the query uses, and where each column comes from.
package boundplan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// A Table is one that a query scans. It is never a view.
type Table struct{ Catalog, Schema, Name string }

// A Column is a column of a scanned table.
type Column struct {
	Table Table
	Name  string
}

// A Plan is what a query reads. Its lists are sorted, with no repeats.
type Plan struct {
	Tables []Table
	// Files are the Parquet files that it scans, with globs expanded.
	Files []string
	// Opaque names the table functions whose rows come from elsewhere than
	// their arguments, Tables and Files, such as read_text and duckdb_tables.
	Opaque []string
	// Volatile names what may give another answer on the same data, such as
	// random, now or a sample.
	Volatile []string

	// Values has, for each column of the result, the inputs of its expression.
	Values [][]Column
	// Rows has the columns that join, filter, group or order.
	Rows []Column
}

// Statement returns SQL whose one value is the plan of a query, for Parse. It
// does not run the query, but does open the files that the query names.
func Statement(query string) string {
	return "SELECT json_serialize_plan(" + sqltext.Quote(query) + ", optimize := false, skip_null := true, skip_empty := true)::VARCHAR"
}

// Parse reads a plan. It fails if the query does not bind, and for those that
// DuckDB cannot write a plan of: scans of CSV and JSON (in 2.0, of Parquet too), and PIVOT with no IN.
func Parse(text string) (*Plan, error) {
	var reply struct {
		Message string `json:"error_message"`
		Plans   []node
	}
	if err := json.Unmarshal(edition.Normalize([]byte(text)), &reply); err != nil {
		return nil, fmt.Errorf("DuckDB's plan cannot be read: %w", err)
	}
	if len(reply.Plans) != 1 {
		return nil, errors.New(cmp.Or(reply.Message, "the SQL is not one query"))
	}
	plan := &Plan{}
	plan.survey(map[string]any(reply.Plans[0]))
	slices.SortFunc(plan.Tables, compareTables)
	plan.Tables = slices.Compact(plan.Tables)
	for _, list := range []*[]string{&plan.Files, &plan.Opaque, &plan.Volatile} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	result := newTracer().trace(reply.Plans[0])
	for _, column := range result.columns {
		plan.Values = append(plan.Values, column.sorted())
	}
	plan.Rows = result.rows.sorted()
	return plan, nil
}

func compareTables(a, b Table) int {
	return cmp.Or(cmp.Compare(a.Catalog, b.Catalog), cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
}

// A set of columns is never changed once it is made.
type set map[Column]bool

func union(sets ...set) set {
	if len(sets) == 1 {
		return sets[0]
	}
	all := set{}
	for _, s := range sets {
		maps.Copy(all, s)
	}
	return all
}

func (s set) sorted() []Column {
	return slices.SortedFunc(maps.Keys(s), func(a, b Column) int {
		return cmp.Or(compareTables(a.Table, b.Table), cmp.Compare(a.Name, b.Name))
	})
}

// A node is an operator or an expression.
type node map[string]any

func asNode(value any) node {
	object, _ := value.(map[string]any)
	return object
}

func asList(value any) []any {
	list, _ := value.([]any)
	return list
}

// asIndex gives -1 for the huge numbers that mean "none".
func asIndex(value any) int {
	if number, _ := value.(float64); number < 1<<31 {
		return int(number)
	}
	return -1
}

func (n node) list(key string) []any { return asList(n[key]) }
func (n node) index(key string) int  { return asIndex(n[key]) }

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

// table gives the table that a LOGICAL_GET scans, if it scans one.
func (n node) table() (Table, bool) {
	data := asNode(n["function_data"])
	return Table{data.text("catalog"), data.text("schema"), data.text("table")}, n.text("name") == "seq_scan"
}
