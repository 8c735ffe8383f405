package view

import (
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func TestAnObjectOfTablesIsSummedUp(t *testing.T) {
	result := new(dag.Object).Set("a", dag.Table{Rows: 10}).Set("b", dag.Table{Rows: 20})
	if got := gist(&model.Instance{Result: result}); got != "2 tables, 30 rows" {
		t.Errorf("got %q", got)
	}
	if got := gist(&model.Instance{Result: result.Set("n", int64(1))}); got != "" {
		t.Errorf("with a number among them, got %q", got)
	}
}
