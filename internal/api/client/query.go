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
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
)

// Query runs SQL on one of the server's connections. Of the request, ConnID and Notify count.
func (c *Client) Query(ctx context.Context, request db.Request, sql string, sink database.RowSink) error {
	answer, err := c.open(ctx, http.MethodPost, "/api/pintail/query", fields{"sql": sql, "conn_id": request.ConnID, "limit": 0})
	if err != nil {
		return asFailure(err)
	}
	defer func() { _ = answer.Close() }()
	err = readAnswer(json.NewDecoder(answer), sink, request.Notify)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the answer of %s broke off", c.Name())
	}
	return err
}

// MaskedNote tells the user that so many cells are not as the database has them.
func MaskedNote(cells int) string {
	return fmt.Sprintf("A secret is shown as *** in %d cell(s).", cells)
}

// readAnswer hands on {"columns", "rows"} as it comes. An "error" may follow the rows.
func readAnswer(decoder *json.Decoder, sink database.RowSink, notify func(string)) error {
	return readEach(decoder, func() error {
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
			return readEach(decoder, func() error {
				var row value
				if err := decoder.Decode(&row); err != nil {
					return err
				}
				cells, _ := row.any.([]any)
				return sink.Row(cells)
			})
		case "masked":
			var cells [][2]int
			if err = decoder.Decode(&cells); err == nil && notify != nil {
				notify(MaskedNote(len(cells)))
			}
			return err
		}
		var other any
		if err = decoder.Decode(&other); err == nil && key == "error" {
			err = fmt.Errorf("%v", other)
		}
		return err
	})
}

// readEach calls read for each member of the list or object that comes next.
func readEach(decoder *json.Decoder, read func() error) error {
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		err = read()
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}

// Locate names a table's connection, as the server does not say where that leads.
func (c *Client) Locate(_ context.Context, table dag.Table) string { return table.ConnID }

// Preview gives the first rows of the table that a task made.
func (c *Client) Preview(ctx context.Context, run *model.Run, task *model.Instance, limit int) (*dag.Rows, error) {
	var answer struct {
		Columns []dag.Column
		Rows    []value
	}
	if err := c.get(ctx, ownRunPath(run)+path("/tasks/%s/preview?limit=%s", task.TaskID, limit), &answer); err != nil {
		return nil, err
	}
	rows := &dag.Rows{Columns: answer.Columns}
	for _, row := range answer.Rows {
		cells, _ := row.any.([]any)
		rows.Values = append(rows.Values, cells)
	}
	return rows, nil
}
