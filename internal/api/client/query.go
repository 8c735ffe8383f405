package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
)

// Query runs SQL on one of the server's connections. It does not report waits.
func (c *Client) Query(ctx context.Context, query wire.QueryBody, _ func(string), sink database.RowSink) (end wire.RowsEnd, _ error) {
	answer, err := c.open(ctx, http.MethodPost, "/api/pintail/query", query)
	if err != nil {
		return end, asFailure(err)
	}
	defer func() { _ = answer.Close() }()
	err = readAnswer(json.NewDecoder(answer), sink, &end)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return end, fmt.Errorf("the answer of %s broke off", c.Name())
	}
	return end, err
}

// readAnswer hands on {"columns", "rows"} as it comes. An "error" may follow the rows.
func readAnswer(decoder *json.Decoder, sink database.RowSink, end *wire.RowsEnd) error {
	return wire.ReadEach(decoder, func() error {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		switch key {
		case "columns":
			var columns []dag.Column
			if err := decoder.Decode(&columns); err != nil {
				return err
			}
			return sink.Columns(columns)
		case "rows":
			return wire.ReadEach(decoder, func() error {
				var row wire.Value
				if err := decoder.Decode(&row); err != nil {
					return err
				}
				cells, _ := row.Any.([]any)
				return sink.Row(cells)
			})
		case "masked":
			return decoder.Decode(&end.Masked)
		case "truncated":
			return decoder.Decode(&end.Truncated)
		}
		var other any
		if err = decoder.Decode(&other); err == nil && key == "error" {
			err = fmt.Errorf("%v", other)
		}
		return err
	})
}

// Locate names a table's connection, as the server does not say where that leads.
func (c *Client) Locate(_ context.Context, table dag.Table) string { return table.ConnID }

// Preview gives the first rows of the table that a task made.
func (c *Client) Preview(ctx context.Context, run *model.Run, task *model.Instance, limit int) (*dag.Rows, error) {
	var answer struct {
		Columns []dag.Column
		Rows    []wire.Value
	}
	if err := c.get(ctx, ownRunPath(run)+path("/tasks/%s/preview?limit=%s", task.TaskID, limit), &answer); err != nil {
		return nil, err
	}
	rows := &dag.Rows{Columns: answer.Columns}
	for _, row := range answer.Rows {
		cells, _ := row.Any.([]any)
		rows.Values = append(rows.Values, cells)
	}
	return rows, nil
}
