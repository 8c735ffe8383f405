package native

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

type csvColumn struct {
	Name string `json:"name" minLength:"1"`
	Type string `json:"type"`
}

type csvBody struct {
	Columns   []csvColumn `json:"columns" minItems:"1" nullable:"false"`
	Rows      [][]any     `json:"rows" doc:"Each value is a string or null."`
	Continued bool        `json:"continued,omitempty" doc:"Leaves the header out, for rows that follow others."`
}

type csvText struct {
	CSV string `json:"csv"`
}

// toCSV takes the rows that the caller has already, so that no statement runs a second time.
func (x *server) toCSV(ctx context.Context, in *struct{ Body csvBody }) (*route.Reply[csvText], error) {
	if err := x.mayQuery(ctx); err != nil {
		return nil, err
	}
	columns, rows := make([]dag.Column, len(in.Body.Columns)), make([][]*string, len(in.Body.Rows))
	for i, c := range in.Body.Columns {
		columns[i] = dag.Column{Name: c.Name, Type: c.Type}
	}
	database.MakeDistinct(columns)
	for i, row := range in.Body.Rows {
		rows[i] = make([]*string, len(row))
		for j, value := range row {
			if text, isText := value.(string); isText {
				rows[i][j] = &text
			} else if value != nil {
				return nil, route.Unprocessable("body.rows", "give each value as a string or null, so that numbers keep their digits")
			}
		}
	}
	session, err := x.databases.Open(ctx, db.Request{
		Connection: &connection.Connection{Type: "duckdb"}, HookParams: new(dag.Object).Set("database", database.InMemory),
	})
	if err != nil {
		return nil, err
	}
	text, err := tabular.ExcelCSV(columns, rows, !in.Body.Continued, func(sql string) error {
		_, err := session.Query(ctx, sqlbuild.Text(sql))
		return err
	})
	if err = errors.Join(err, session.Close()); err != nil {
		return nil, service.UserError(err)
	}
	return &route.Reply[csvText]{Body: csvText{string(text)}}, nil
}
