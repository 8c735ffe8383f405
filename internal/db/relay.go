package db

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// keepSettingsToSession has a person's SET statements change nothing for others,
// where DuckDB allows that. Otherwise the script would need the file to itself.
func keepSettingsToSession(statements []sqlbuild.Statement) {
	for i, statement := range statements {
		if text := sqlparse.ForSession(statement.Text); text != statement.Text {
			statements[i].Text = text
			statements[i].Parsed = sqlparse.ParseTokens(sqltext.DuckDB, sqltext.Significant(text))
		}
	}
}

// A relay carries rows from a query to a sink that may block, as a pager or a
// stalled browser does. The query can then be cancelled, and let go of its
// database, while the sink is still stuck.
type relay struct {
	ctx   context.Context
	items chan relayed
}

// A relayed is a row, or else the columns.
type relayed struct {
	columns []dag.Column
	row     []any
	isRow   bool
}

func (r relay) Columns(columns []dag.Column) error { return r.send(relayed{columns: columns}) }

func (r relay) Row(values []any) error { return r.send(relayed{row: values, isRow: true}) }

func (r relay) send(item relayed) error {
	select {
	case r.items <- item:
		return nil
	default: // Waiting on two channels is much slower.
	}
	select {
	case r.items <- item:
		return nil
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// relayRows runs query on a goroutine of its own, and gives its rows to sink on this one.
func relayRows(ctx context.Context, sink database.RowSink, query func(context.Context, database.RowSink) error) error {
	const ahead = 256
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := relay{ctx, make(chan relayed, ahead)}
	var queryErr, sinkErr error
	go func() {
		defer close(r.items)
		defer func() {
			if fault := recover(); fault != nil { // Nothing above this goroutine would.
				queryErr = fmt.Errorf("the query failed: %v", fault)
			}
		}()
		queryErr = query(ctx, r)
	}()
	for item := range r.items {
		switch {
		case sinkErr != nil:
			continue
		case item.isRow:
			sinkErr = sink.Row(item.row)
		default:
			sinkErr = sink.Columns(item.columns)
		}
		if sinkErr != nil {
			stop()
		}
	}
	switch {
	case errors.Is(sinkErr, ErrEnoughRows):
		return nil
	case sinkErr != nil:
		return sinkErr
	}
	return queryErr
}
