package render

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/internal/template/jinja/datetime"
)

// fromDAG makes a template's own copy of a value.
func fromDAG(value any) any {
	switch value := value.(type) {
	case dag.Decimal:
		decimal, _, err := apd.NewFromString(string(value))
		return jinja.Must(decimal, err)
	case []any:
		return listOf(value)
	case []string:
		return listOf(value)
	case *dag.Object:
		dict := &jinja.Dict{}
		for key, item := range value.All() {
			dict.Set(key, fromDAG(item))
		}
		return dict
	case *dag.Rows:
		list := listOf(value.Objects())
		list.Origin = value
		return list
	case dag.Table:
		return table(value)
	case dag.Path:
		return path(value)
	case Unknown:
		return jinja.Opaque{}
	}
	return value
}

func listOf[T any](items []T) *jinja.List {
	list := &jinja.List{Items: make([]any, len(items))}
	for i, item := range items {
		list.Items[i] = fromDAG(item)
	}
	return list
}

// toDAG gives the Value of a piece. The template has printed value already,
// so it is finite and holds no function.
func toDAG(value any) any {
	switch value := value.(type) {
	case nil, bool, string, int64, *big.Int, float64:
		return value
	case *apd.Decimal:
		return dag.Decimal(value.Text('f'))
	case jinja.Markup:
		if len(value) == 1 && value[0].IsValue {
			return value[0].Value
		}
	case *jinja.List:
		if rows, ok := value.Origin.(*dag.Rows); ok && unchanged(value, rows) {
			return rows
		}
		return toDAG(jinja.Tuple(value.Items))
	case jinja.Tuple:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = toDAG(item)
		}
		return items
	case *jinja.Dict:
		object := &dag.Object{}
		for key, item := range value.All() {
			object.Set(fmt.Sprint(toDAG(key)), toDAG(item))
		}
		return object
	case table:
		return dag.Table(value)
	case this:
		return value.Table
	case path:
		return dag.Path(value)
	case jinja.Opaque:
		return unknownName
	case datetime.Moment:
		if value.IsDate() {
			return dag.Date(value.String())
		} else if !value.IsClock() {
			return value.Time()
		}
	case datetime.Delta:
		duration, fits := value.Duration()
		if !fits {
			jinja.Failf("a timedelta of over 292 years cannot be written; use its days or total_seconds()")
		}
		return duration
	}
	return fmt.Sprint(value)
}

// unchanged reports whether the template has left every row of list alone.
func unchanged(list *jinja.List, rows *dag.Rows) bool {
	return slices.Equal(dag.AppendJSON(nil, toDAG(jinja.Tuple(list.Items))), dag.AppendJSON(nil, rows))
}

type table dag.Table

func (table) TypeName() string    { return "table" }
func (table) AttrNames() []string { return []string{"name", "conn_id", "rows"} }
func (t table) String() string    { return t.Name }
func (t table) JSON() any         { return asJSON(dag.Table(t)) }

func (t table) Attr(name string) (any, bool) {
	value, found := map[string]any{"name": t.Name, "conn_id": t.ConnID, "rows": t.Rows}[name]
	return value, found
}

// asJSON gives a reference in the form that results show it.
func asJSON(reference any) any {
	return fromDAG(jinja.Must(dag.ParseJSON(dag.AppendJSON(nil, reference))))
}
