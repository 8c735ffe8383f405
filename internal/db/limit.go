package db

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
)

// A limitedRows keeps rows until they pass dag.MaxResultBytes, and then one more to
// show that there are more.
type limitedRows struct {
	dag.Rows
	size int
}

// Columns starts the rows afresh, as an attempt may be repeated.
func (g *limitedRows) Columns(columns []dag.Column) error {
	*g = limitedRows{Rows: dag.Rows{Columns: columns}}
	return nil
}

// Row keeps a row, and says when that is enough.
func (g *limitedRows) Row(values []any) error {
	if g.Values = append(g.Values, values); g.size > model.MaxResultBytes {
		return ErrEnoughRows
	}
	g.size += len(dag.AppendJSON(nil, values))
	return nil
}

func (g *limitedRows) result(err error) (*dag.Rows, error) {
	if err != nil && !errors.Is(err, ErrEnoughRows) {
		return nil, err
	}
	return &g.Rows, nil
}

// QueryLimited is Query, but stops where that would fail for the size of the rows.
func (s *Session) QueryLimited(ctx context.Context, sql sqlbuild.SQL) (*dag.Rows, error) {
	var g limitedRows
	return g.result(s.queryInto(ctx, sql, &g))
}

// Shown returns limit, or fewer if that many rows are too large for a preview.
func Shown(rows *dag.Rows, limit int) int {
	var g limitedRows
	if Replay(rows, &g) != nil {
		return min(limit, len(g.Values)-1)
	}
	return limit
}
