package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/readgate"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

const defaultRowLimit = 1000

// Query runs SQL, and gives sink its rows.
func (l *Local) Query(ctx context.Context, query wire.QueryBody, waiting func(string), sink database.RowSink) (wire.RowsEnd, error) {
	l.refreshSecrets(ctx)
	rows := &maskedRows{RowSink: sink, masker: l.masker}
	limiter := &db.Limiter{Sink: rows, MaxRows: *cmp.Or(query.Limit, new(defaultRowLimit))}
	request := db.QueryRequest{ConnID: query.ConnID, SQL: query.SQL}
	if waiting != nil {
		request.Notify, request.Connected = func(message string) { waiting(l.masker.Mask(message)) }, func() { waiting("") }
	}
	if limiter.MaxRows > 0 {
		limiter.Finish = !sqlparse.IsLoneQuery(query.SQL)
		request.Rows, request.MustFinish = limiter.MaxRows+1, limiter.Finish // One more shows whether there are more.
	}
	run := l.workspace.Databases.Query
	if query.AsReader {
		run = l.workspace.Databases.QueryAsReader
	}
	err := run(ctx, request, limiter)
	return wire.RowsEnd{Truncated: limiter.Truncated, Masked: rows.cells}, l.masker.Error(err)
}

// maskedRows masks rows on their way to a sink.
type maskedRows struct {
	database.RowSink
	masker *secret.Masker
	count  int
	// cells has the row and the column of each cell that held a secret.
	cells [][2]int
}

func (m *maskedRows) Columns(columns []dag.Column) error {
	columns = slices.Clone(columns)
	for i, column := range columns {
		columns[i].Name, columns[i].Type = m.masker.Mask(column.Name), m.masker.Mask(column.Type)
	}
	return m.RowSink.Columns(columns)
}

func (m *maskedRows) Row(values []any) error {
	values, columns := m.masker.Row(values)
	for _, column := range columns {
		m.cells = append(m.cells, [2]int{m.count, column})
	}
	m.count++
	return m.RowSink.Row(values)
}

// Locate names the database that a table is in.
func (l *Local) Locate(ctx context.Context, table dag.Table) string {
	return l.masker.Mask(l.workspace.Databases.Locate(ctx, table))
}

// Preview gives the first rows of the table that a task made.
func (l *Local) Preview(ctx context.Context, _ *model.Run, task *model.Instance, limit int) (*dag.Rows, error) {
	table, _ := task.Result.(dag.Table)
	rows, err := l.workspace.Databases.Preview(ctx, table, limit)
	if err != nil {
		return nil, err
	}
	return l.masker.Value(rows).(*dag.Rows), nil
}

// UserError marks a failure of the user's SQL, files or connection, which is no fault of the server's.
func UserError(err error) error {
	if errors.Is(err, connection.ErrNotFound) {
		return model.Errorf(model.ErrNotFound, "%w", err)
	}
	return model.Invalid(err)
}

// Tables lists the tables of a connection. A reader is not shown those of other databases.
func (s *Server) Tables(ctx context.Context, in *wire.TableFilter, asReader bool) (*wire.TableList, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	s.refreshSecrets(ctx)
	tables, more, err := s.workspace.Databases.Catalog(ctx, in.ConnID, in.Limit)
	if asReader {
		tables, err = slices.DeleteFunc(tables, func(table db.Listed) bool { return len(table.Name) > 2 }), readgate.Hide(err)
	}
	if err != nil {
		return nil, UserError(err)
	}
	mask, list := s.masker.Mask, wire.TableList{Tables: make([]wire.ListedTable, len(tables)), Truncated: more}
	for i, table := range tables {
		columns := make([]wire.ListedColumn, len(table.Columns))
		for j, c := range table.Columns {
			columns[j] = wire.ListedColumn{Name: mask(c.Name), SQL: mask(sqltext.QuoteName(c.Name)), Type: mask(c.Type)}
		}
		list.Tables[i] = wire.ListedTable{Name: mask(strings.Join(table.Name, ".")), SQL: mask(table.Name.String()), Columns: columns}
	}
	return &list, nil
}
