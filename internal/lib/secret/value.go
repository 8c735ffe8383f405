package secret

import (
	"regexp"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/dag"
)

// Value returns a copy of a value with its secrets hidden. A number is hidden
// only if it is a secret as a whole, and rows are masked as Cell does it.
func (m *Masker) Value(value any) any {
	return rewriter{text: m.Mask, number: m.number, cell: m.Cell}.value(value)
}

// Cell is Value for users' data, in which numbers, dates and times stay as they are.
func (m *Masker) Cell(value any) any {
	masked, _ := m.cell(value)
	return masked
}

// Row masks each cell, and lists the columns in which it hid something.
func (m *Masker) Row(cells []any) (masked []any, columns []int) {
	masked = make([]any, len(cells))
	for i, cell := range cells {
		var changed bool
		if masked[i], changed = m.cell(cell); changed {
			columns = append(columns, i)
		}
	}
	return masked, columns
}

// temporal matches a date, a time or an interval. SQLite, and what is nested in
// JSON, have no type to tell them by.
var temporal = sync.OnceValue(func() *regexp.Regexp {
	const day, span, clock = `-?\d{4,}-\d\d-\d\d[T ]?`, `(-?\d+ (year|mon|month|day)s? ?)+`, `-?\d+:\d\d(:\d\d(\.\d+)?)?(Z|[-+][\d:]+)?`
	return regexp.MustCompile(`^(` + day + `|` + span + `)?(` + clock + `)?$`)
})

func (m *Masker) cell(value any) (masked any, changed bool) {
	masked = rewriteTexts(value, func(text string) string {
		hidden := m.Mask(text)
		if hidden == text || temporal().MatchString(text) {
			return text
		}
		changed = true
		return hidden
	})
	return masked, changed
}

func (m *Masker) number(number any) any {
	text := dag.AppendJSON(nil, number)
	if slices.Contains(m.find(text), span{0, len(text)}) {
		return Hidden
	}
	return number
}

// A rewriter copies a value, and changes each text in it, names included.
type rewriter struct {
	text func(string) string
	// number and cell, if set, change each number and each cell of rows.
	number, cell func(any) any
}

func rewriteTexts(value any, change func(string) string) any {
	return rewriter{text: change}.value(value)
}

func (r rewriter) value(value any) any {
	switch typed := value.(type) {
	case nil, bool:
		return value
	case string:
		return r.text(typed)
	case []any:
		return mapList(typed, r.value)
	case *dag.Object:
		object := &dag.Object{}
		for key, item := range typed.All() {
			object.Set(r.text(key), r.value(item))
		}
		return object
	case *dag.Rows:
		return r.rows(typed)
	case dag.Path:
		typed.URL = r.text(typed.URL)
		return typed
	case dag.Table:
		typed.Name = r.text(typed.Name)
		return typed
	}
	if r.number != nil {
		return r.number(value)
	}
	return value
}

func (r rewriter) rows(rows *dag.Rows) *dag.Rows {
	cell := r.cell
	if cell == nil {
		cell = r.value
	}
	copied := &dag.Rows{Columns: slices.Clone(rows.Columns), Values: make([][]any, len(rows.Values)), Statement: rows.Statement}
	for i, column := range rows.Columns {
		copied.Columns[i].Name = r.text(column.Name)
	}
	for i, row := range rows.Values {
		copied.Values[i] = mapList(row, cell)
	}
	return copied
}

func mapList(list []any, change func(any) any) []any {
	changed := make([]any, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}
