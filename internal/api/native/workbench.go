package native

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// addWorkbench adds what the query page needs besides running SQL.
func (x *server) addWorkbench(r *route.Router, root string) {
	route.Add(r, route.Spec{Method: "GET", Path: root + "/query/tables", Summary: "List a connection's tables", Role: route.Admin}, x.listTables)
	route.Add(r, route.Spec{Method: "POST", Path: root + "/query/csv", Summary: "Turn rows into CSV for a spreadsheet", Role: route.Admin}, x.toCSV)
}

type listedColumn struct {
	Name string `json:"name"`
	SQL  string `json:"sql" doc:"The name, quoted."`
	Type string `json:"type"`
}

type listedTable struct {
	Name    string         `json:"name"`
	SQL     string         `json:"sql" doc:"The name, quoted."`
	Columns []listedColumn `json:"columns"`
}

type tableList struct {
	Tables    []listedTable `json:"tables"`
	Truncated bool          `json:"truncated"`
}

func (x *server) listTables(ctx context.Context, in *struct {
	ConnID string `query:"conn_id" doc:"The default is duckdb_default."`
	Limit  int    `query:"limit" default:"2000" minimum:"1" maximum:"10000"`
}) (*route.Reply[tableList], error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	x.workspace.LearnSecrets(ctx)
	tables, more, err := x.workspace.Databases.Catalog(ctx, in.ConnID, in.Limit)
	if err != nil {
		return nil, refusal(err)
	}
	mask, list := x.workspace.Masker.Mask, tableList{make([]listedTable, len(tables)), more}
	for i, table := range tables {
		columns := make([]listedColumn, len(table.Columns))
		for j, c := range table.Columns {
			columns[j] = listedColumn{mask(c.Name), mask(sqltext.QuoteName(c.Name)), mask(c.Type)}
		}
		list.Tables[i] = listedTable{mask(strings.Join(table.Name, ".")), mask(table.Name.String()), columns}
	}
	return &route.Reply[tableList]{Body: list}, nil
}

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
	session, err := x.workspace.Databases.Open(ctx, db.Request{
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
		return nil, refusal(err)
	}
	return &route.Reply[csvText]{Body: csvText{string(text)}}, nil
}
