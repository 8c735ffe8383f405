package boundplan

import "slices"

// A relation is an operator's output: what each column is made of, and what decides its rows.
type relation struct {
	columns []set
	rows    set
}

// at gives a column's inputs. Where the plan is not as expected, it gives too many, never too few.
func (r relation) at(index int) set {
	if index < 0 || index >= len(r.columns) {
		return union(r.columns...)
	}
	return r.columns[index]
}

func (r relation) with(columns ...set) relation {
	return relation{slices.Concat(r.columns, columns), r.rows}
}

// only keeps the columns at some indexes, or all if none is given.
func (r relation) only(indexes []any) relation {
	if len(indexes) == 0 {
		return r
	}
	kept := relation{rows: r.rows}
	for _, index := range indexes {
		kept.columns = append(kept.columns, r.at(asIndex(index)))
	}
	return kept
}

func (r relation) decidedBy(sets ...set) relation {
	return relation{r.columns, union(append(slices.Clip(sets), r.rows)...)}
}

func (r relation) size() int {
	size := len(r.rows)
	for _, column := range r.columns {
		size += len(column)
	}
	return size
}

// A tracer follows columns from a plan's leaves up.
type tracer struct {
	// bindings has operators' new columns by table index, which the input of a table function refers to.
	bindings map[int]relation
	ctes     map[int]relation
	// outer has the columns that the subquery being traced takes from outside.
	outer relation
}

func newTracer() *tracer { return &tracer{bindings: map[int]relation{}, ctes: map[int]relation{}} }

func (t *tracer) bind(n node, key string, columns []set) []set {
	t.bindings[n.index(key)] = relation{columns: columns}
	return columns
}

func (t *tracer) child(n node, index int) relation {
	if children := n.list("children"); index < len(children) {
		return t.trace(asNode(children[index]))
	}
	return relation{}
}

func (t *tracer) trace(n node) relation {
	in := t.child(n, 0)
	switch kind := n.text("type"); kind {
	case "LOGICAL_GET":
		return t.scan(n, in)
	case "LOGICAL_PROJECTION":
		return relation{t.bind(n, "table_index", t.each(n["expressions"], in)), in.rows}
	case "LOGICAL_FILTER", "LOGICAL_ORDER_BY", "LOGICAL_LIMIT", "LOGICAL_DISTINCT", "LOGICAL_SAMPLE":
		return in.decidedBy(t.inputs([]any{n["expressions"], n["orders"], n["limit_val"], n["offset_val"], n["distinct_targets"], n["order_by"]}, in)).
			only(n.list("projection_map"))
	case "LOGICAL_WINDOW":
		return in.with(t.bind(n, "window_index", t.each(n["expressions"], in))...)
	case "LOGICAL_UNNEST":
		lists := t.bind(n, "unnest_index", t.each(n["expressions"], in))
		return in.with(lists...).decidedBy(lists...)
	case "LOGICAL_AGGREGATE_AND_GROUP_BY":
		groups := t.bind(n, "group_index", t.each(n["groups"], in))
		groupings := t.bind(n, "groupings_index", make([]set, len(n.list("grouping_functions"))))
		return relation{slices.Concat(groups, t.bind(n, "aggregate_index", t.each(n["expressions"], in)), groupings), in.rows}.decidedBy(groups...)
	case "LOGICAL_COMPARISON_JOIN", "LOGICAL_DELIM_JOIN", "LOGICAL_ASOF_JOIN", "LOGICAL_ANY_JOIN", "LOGICAL_CROSS_PRODUCT", "LOGICAL_POSITIONAL_JOIN":
		return t.join(n, in)
	case "LOGICAL_UNION", "LOGICAL_EXCEPT", "LOGICAL_INTERSECT":
		for i := 1; i < len(n.list("children")); i++ {
			in = combine(kind, in, t.child(n, i), n["setop_all"] != false)
		}
		t.bind(n, "table_index", in.columns)
		return in
	case "LOGICAL_MATERIALIZED_CTE":
		t.ctes[n.index("table_index")] = in
		return t.child(n, 1)
	case "LOGICAL_RECURSIVE_CTE":
		return t.recurse(n, in)
	case "LOGICAL_CTE_REF":
		return t.repeat(n, t.ctes[n.index("cte_index")])
	case "LOGICAL_DELIM_GET":
		return t.repeat(n, t.outer)
	case "LOGICAL_EXPRESSION_GET":
		return t.values(n, in)
	case "LOGICAL_DUMMY_SCAN":
		return relation{columns: make([]set, 1)}
	case "LOGICAL_PIVOT":
		pivot := asNode(n["bound_pivot"])
		groups := min(pivot.index("group_count"), len(in.columns))
		cells := slices.Repeat([]set{union(in.columns[groups:]...)}, max(len(pivot.list("types"))-groups, 0))
		return relation{t.bind(n, "pivot_index", slices.Concat(in.columns[:groups], cells)), in.rows}
	}
	for i := 1; i < len(n.list("children")); i++ {
		other := t.child(n, i)
		in = in.with(other.columns...).decidedBy(other.rows)
	}
	all := union(in.columns...)
	return relation{slices.Repeat([]set{all}, max(len(n.list("chunk_types")), 1)), in.rows}.decidedBy(all)
}

func (t *tracer) scan(n node, in relation) relation {
	// A table function's arguments come first in its input.
	arguments := union(in.columns[:min(len(n.list("input_table_types")), len(in.columns))]...)
	table, isTable := n.table()
	names := n.list("names")
	columns := slices.Repeat([]set{arguments}, max(len(n.list("column_indexes")), 1))
	for i, read := range n.list("column_indexes") {
		if index := asNode(read).index("index"); isTable && 0 <= index && index < len(names) {
			name, _ := names[index].(string)
			columns[i] = set{Column{table, name}: true}
		}
	}
	out := relation{t.bind(n, "table_index", columns), in.rows}.decidedBy(arguments)
	for _, index := range n.list("projected_input") {
		out = out.with(in.at(asIndex(index)))
	}
	return out
}

// repeat gives a relation that was traced before, as wide as its reader says.
func (t *tracer) repeat(n node, known relation) relation {
	columns := make([]set, len(n.list("chunk_types")))
	for i := range columns {
		columns[i] = known.at(i)
	}
	return relation{t.bind(n, "table_index", columns), known.rows}
}

func (t *tracer) values(n node, in relation) relation {
	out := relation{make([]set, len(n.list("expr_types"))), in.rows}
	for _, row := range n.list("expressions") {
		out = combine("LOGICAL_UNION", out, relation{columns: t.each(row, in)}, true)
	}
	t.bind(n, "table_index", out.columns)
	return out
}

func (t *tracer) join(n node, left relation) relation {
	outer := t.outer
	if n.text("type") == "LOGICAL_DELIM_JOIN" {
		t.outer = relation{columns: t.each(n["duplicate_eliminated_columns"], left)}
	}
	right := t.child(n, 1)
	t.outer = outer

	both := left.with(right.columns...).decidedBy(right.rows)
	on := t.inputs([]any{n["condition"], n["predicate"], n["expressions"]}, both)
	for _, item := range n.list("conditions") {
		if condition := asNode(item); condition["right"] != nil {
			on = union(on, t.inputs(condition["left"], left), t.inputs(condition["right"], right))
		} else {
			on = union(on, t.inputs(item, both))
		}
	}
	left, right = left.only(n.list("left_projection_map")), right.only(n.list("right_projection_map"))
	both.columns = slices.Concat(left.columns, right.columns)
	switch n.text("join_type") {
	case "MARK": // IN or EXISTS, which is a value until something filters by it.
		return left.with(t.bind(n, "mark_index", []set{union(on, right.rows)})...).decidedBy(right.rows)
	case "SINGLE": // A subquery that gives one value.
		for _, column := range right.columns {
			left = left.with(union(column, on, right.rows))
		}
		return left.decidedBy(right.rows)
	case "SEMI", "ANTI":
		both.columns = left.columns
	case "RIGHT_SEMI", "RIGHT_ANTI":
		both.columns = right.columns
	}
	return both.decidedBy(on)
}

// combine is a set operation. All but UNION ALL compare whole rows.
func combine(kind string, left, right relation, keepsRepeats bool) relation {
	out := relation{slices.Clone(left.columns), union(left.rows, right.rows)}
	if kind != "LOGICAL_EXCEPT" {
		for i := range out.columns {
			out.columns[i] = union(left.columns[i], right.at(i))
		}
	}
	if kind == "LOGICAL_UNION" && keepsRepeats {
		return out
	}
	return out.decidedBy(slices.Concat(left.columns, right.columns)...)
}

// recurse traces the recursive part until it adds nothing.
func (t *tracer) recurse(n node, known relation) relation {
	for {
		t.ctes[n.index("table_index")] = known
		next := combine("LOGICAL_UNION", known, t.child(n, 1), n["union_all"] == true && n["key_targets"] == nil)
		if next.size() == known.size() {
			t.bind(n, "table_index", next.columns)
			return next
		}
		known = next
	}
}

func (t *tracer) each(expressions any, in relation) (columns []set) {
	for _, expression := range asList(expressions) {
		columns = append(columns, t.inputs(expression, in))
	}
	return columns
}

// inputs gives the columns behind every reference in a value.
func (t *tracer) inputs(value any, in relation) set {
	var found []set
	var visit func(value any)
	visit = func(value any) {
		for _, item := range asList(value) {
			visit(item)
		}
		switch n := asNode(value); n.text("expression_class") {
		case "BOUND_REF":
			found = append(found, in.at(n.index("index")))
		case "BOUND_COLUMN_REF":
			binding := asNode(n["binding"])
			found = append(found, t.bindings[binding.index("table_index")].at(binding.index("column_index")))
		default:
			for key, child := range n {
				if key != "function_data" { // A lambda's references are to its own arguments.
					visit(child)
				}
			}
		}
	}
	visit(value)
	return union(found...)
}
