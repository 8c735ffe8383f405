package secret

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func TestRowsKeepTheirNumbersAndDates(t *testing.T) {
	var m Masker
	m.Add("1000")
	kept := []any{
		int64(1000), dag.Decimal("21000.50"), 1000.5, "1000-01-02", "2026-01-02T03:04:05.1000Z", "03:04:05.1000", "1000 days 01:00:00",
		new(dag.Object).Set("n", []any{int64(1000), "1000-01-02"}),
	}
	row, columns := m.Row(append(slices.Clone(kept), "1000", []any{"a1000"}))
	want := append(slices.Clone(kept), "***", []any{"a***"})
	if got := string(dag.AppendJSON(nil, row)); got != string(dag.AppendJSON(nil, want)) || !slices.Equal(columns, []int{8, 9}) {
		t.Errorf("got %s, masked in %v", got, columns)
	}
	if got := string(dag.AppendJSON(nil, m.Value(kept[:2]))); got != `["***",21000.50]` {
		t.Errorf("outside rows, got %s", got)
	}
}

func TestASecretLastsAsLongAsAnOwnerOrAScope(t *testing.T) {
	var m Masker
	m.Set("a", "shared", "first")
	m.Set("b", "shared")
	m.Add("first", "other")
	scope, end := m.Scope()
	defer end()
	scope.Add("scoped")
	m.Set("a", "second")
	const text = "shared first second other scoped"
	if got := m.Mask(text) + "|" + scope.Mask(text); got != "*** first *** *** scoped|*** *** *** *** ***" {
		t.Errorf("got %s", got)
	}
}

func TestAnAttachedSecretMasksOnlyItsOwnText(t *testing.T) {
	var m Masker
	value := Attach([]any{"a hunter2", "plain"}, []string{"hunter2", "absent"})
	runtime.GC()
	copied := model.Transform(value, func(leaf any) any { return leaf })
	if got := string(dag.AppendJSON(nil, m.Value(copied))); got != `["a ***","plain"]` || !slices.Equal(Attached(copied), []string{"hunter2"}) {
		t.Errorf("got %s, with %q", got, Attached(copied))
	}
	if m.Holds(strings.Clone(value.([]any)[0].(string))) {
		t.Error("the same words from elsewhere are masked")
	}
}
