package bind

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/boundplan"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A Table is a lasting table. Its name is in lower case, with no "main.".
type Table struct{ ConnID, Name string }

// A Column is a column of a table, or with no name, the whole table.
type Column struct {
	Table Table
	Name  string
}

// An Edge says that a task makes one column from another. If To has no name,
// From joins, filters, groups or orders the rows of that table.
type Edge struct {
	From, To      Column
	DagID, TaskID string
}

// Kind is "value" or "rows".
func (e Edge) Kind() string {
	if e.To.Name == "" {
		return "rows"
	}
	return "value"
}

// source gives what lineage shows for a table that is read as a whole.
func (t *table) source() []Column {
	if t.name != (Table{}) {
		return []Column{{Table: t.name}}
	}
	return slices.Concat(t.rows, slices.Concat(t.values...))
}

// sourceOf gives what lineage shows for one column of a table.
func (t *table) sourceOf(column string) []Column {
	if t.name != (Table{}) {
		return []Column{{t.name, column}}
	}
	if at := sqlbuild.FindColumn(t.columns, column); 0 <= at && at < len(t.values) {
		return t.values[at]
	}
	return nil
}

// merge adds the lineage of more rows.
func (t *table) merge(more *table) {
	t.rows = slices.Concat(t.rows, more.rows)
	t.values = slices.Concat(t.values, make([][]Column, max(len(t.columns)-len(t.values), 0)))
	for i, column := range t.columns {
		t.values[i] = slices.Concat(t.values[i], more.sourceOf(column.Name))
	}
}

// trace gives a query's rows their lineage by column. With no plan they keep that by table.
func (q *query) trace(ctx context.Context, t *table) {
	plan, err := q.plan(ctx)
	if err != nil || len(plan.Values) != len(t.columns) {
		return
	}
	inputs := map[string]*table{}
	for _, in := range q.inputs {
		inputs[dotted(in.name)] = in.table
	}
	inputOf := func(scanned boundplan.Table) *table {
		return cmp.Or(inputs[dotted(q.database.localName(sqltext.Name{scanned.Schema, scanned.Name}))], &table{})
	}
	sourcesOf := func(columns []boundplan.Column) (sources []Column) {
		for _, column := range columns {
			sources = append(sources, inputOf(column.Table).sourceOf(column.Name)...)
		}
		return distinct(sources)
	}
	t.rows = sourcesOf(plan.Rows)
	for _, columns := range plan.Values {
		t.values = append(t.values, sourcesOf(columns))
	}
	for _, scanned := range plan.Tables {
		if in := inputOf(scanned); in.name == (Table{}) {
			t.rows = append(t.rows, in.rows...)
			for _, column := range in.source() {
				t.rows = append(t.rows, Column{Table: column.Table})
			}
		} else {
			t.rows = append(t.rows, Column{Table: in.name})
		}
	}
	t.rows = distinct(t.rows)
}

func distinct(columns []Column) []Column {
	slices.SortFunc(columns, compareColumns)
	return slices.Compact(columns)
}

func compareColumns(a, b Column) int {
	return cmp.Or(strings.Compare(a.Table.ConnID, b.Table.ConnID), strings.Compare(a.Table.Name, b.Table.Name), strings.Compare(a.Name, b.Name))
}

// edges gives the lineage of rows that go to a table. A whole table has an edge only if none of its columns has.
func (s *step) edges(rows *table, to Table) (edges []Edge) {
	if !s.dag.binder.Trace {
		return nil
	}
	byColumn := map[Table]bool{}
	add := func(sources []Column, column string) {
		for _, from := range sources {
			byColumn[from.Table] = byColumn[from.Table] || from.Name != ""
			edges = append(edges, Edge{from, Column{to, column}, s.dag.ID, s.Task.ID})
		}
	}
	for i, sources := range rows.values {
		if i < len(rows.columns) {
			add(sources, rows.columns[i].Name)
		} else {
			add(sources, "")
		}
	}
	add(rows.rows, "")
	return slices.DeleteFunc(edges, func(e Edge) bool {
		return e.From.Name == "" && byColumn[e.From.Table] || s.isPlaceholder(e.From.Table) || s.isPlaceholder(to)
	})
}

// isPlaceholder tells a table whose name has a value in it that only a run gives.
func (s *step) isPlaceholder(t Table) bool {
	return s.Doubt != "" && strings.Contains(t.Name, "unknown")
}

// Sort puts edges in order of where they lead, and drops repeats.
func Sort(edges []Edge) []Edge {
	slices.SortFunc(edges, func(a, b Edge) int {
		return cmp.Or(compareColumns(a.To, b.To), compareColumns(a.From, b.From), strings.Compare(a.DagID, b.DagID), strings.Compare(a.TaskID, b.TaskID))
	})
	return slices.Compact(edges)
}

// Follow gives the edges that lead to a column or a whole table, at any
// distance, or else those that lead from it. A column depends on its values'
// inputs, and on all that decides its table's rows.
func Follow(edges []Edge, start Column, downstream bool) (found []Edge) {
	ends := func(e Edge) (near, far Column) {
		if downstream {
			return e.From, e.To
		}
		return e.To, e.From
	}
	byTable := map[Table][]int{}
	for i, edge := range edges {
		near, _ := ends(edge)
		byTable[near.Table] = append(byTable[near.Table], i)
	}
	taken, seen := make([]bool, len(edges)), map[Column]bool{start: true}
	for queue := []Column{start}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		for _, i := range byTable[at.Table] {
			near, far := ends(edges[i])
			if at.Name != "" && near.Name != "" && !strings.EqualFold(at.Name, near.Name) {
				continue
			}
			if taken[i] = true; !seen[far] {
				seen[far], queue = true, append(queue, far)
			}
		}
	}
	for i, edge := range edges {
		if taken[i] {
			found = append(found, edge)
		}
	}
	return found
}

// String names the column for people, with its connection unless that is the default.
func (c Column) String() string {
	text := strings.TrimSuffix(c.Table.Name+"."+c.Name, ".")
	if c.Table.ConnID != db.DefaultConnID {
		text += " on " + c.Table.ConnID
	}
	return text
}

// All binds every DAG of the project, and joins their reports.
func (b *Binder) All(ctx context.Context) (all Report) {
	for _, d := range b.others(ctx) {
		d.bind(ctx)
		all.Problems, all.Unchecked = append(all.Problems, d.Problems...), append(all.Unchecked, d.Unchecked...)
		all.Tables, all.Edges = append(all.Tables, d.Tables...), append(all.Edges, d.Edges...)
	}
	all.Edges = Sort(all.Edges)
	return all
}

// ByTable gives every table that is made or is in an edge, with the last columns and all the checks that it has.
func (r Report) ByTable() map[Table]Made {
	tables := map[Table]Made{}
	for _, edge := range r.Edges {
		tables[edge.From.Table], tables[edge.To.Table] = Made{Table: edge.From.Table}, Made{Table: edge.To.Table}
	}
	for _, made := range r.Tables {
		earlier := tables[made.Table]
		for _, name := range made.Checks {
			if !slices.Contains(earlier.Checks, name) {
				earlier.Checks = append(earlier.Checks, name)
			}
		}
		if made.Checks = earlier.Checks; made.Descriptions == nil {
			made.Descriptions = earlier.Descriptions
		}
		tables[made.Table] = made
	}
	return tables
}
