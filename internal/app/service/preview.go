package service

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
)

// previewTime bounds a look at a table or a file.
const previewTime = 30 * time.Second

// PreviewResult gives sink the first rows of a task's result, or of one sheet of it.
func (s *Server) PreviewResult(ctx context.Context, t *OpenedTask, sheet string, limit int, sink database.RowSink) (end wire.RowsEnd, _ error) {
	rows, err := s.firstRows(ctx, t, sheet, limit+1, &end) // One more shows whether there are more.
	if err != nil {
		return end, s.masker.Error(err)
	}
	masked := &maskedRows{RowSink: sink, masker: s.masker}
	limiter := &db.Limiter{Sink: masked, MaxRows: db.Shown(rows, limit), Finish: true}
	err = db.Replay(rows, limiter)
	end.Truncated, end.Masked = limiter.Truncated, masked.cells
	return end, err
}

// firstRows also names a workbook's sheets, in about.
func (s *Server) firstRows(ctx context.Context, t *OpenedTask, sheet string, limit int, about *wire.RowsEnd) (rows *dag.Rows, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, previewTime, errors.New("the preview took more than 30 seconds"))
	defer cancel()
	switch result := t.Result.(type) {
	case *dag.Rows:
		return result, nil
	case dag.Table:
		if rows, err = s.workspace.Databases.Preview(ctx, result, limit); err != nil && s.isGone(ctx, result) {
			return nil, model.Errorf(model.ErrNotFound, "the table of %s is gone; one without output_table lasts only until its run succeeds", t.Name())
		}
	case dag.Path:
		err = s.withFile(ctx, t, sheet, func(file resultFile) error {
			if err := s.nameSheets(ctx, file, about); err != nil {
				return err
			}
			rows, err = file.query(ctx, "*", limit)
			return err
		})
	default:
		return nil, model.Errorf(model.ErrNotFound, "the result of %s is not a table, a file or rows", t.Name())
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return rows, err
}

func (s *Server) nameSheets(ctx context.Context, file resultFile, about *wire.RowsEnd) error {
	names, chosen, err := tabular.Sheets(ctx, file.source)
	for _, name := range names {
		about.Sheet, about.Sheets = s.masker.Mask(chosen), append(about.Sheets, s.masker.Mask(name))
	}
	return err
}

// isGone does not wait long, since a lock may be what stopped the preview.
func (s *Server) isGone(ctx context.Context, table dag.Table) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	exists, err := s.workspace.Databases.Exists(ctx, table)
	return err == nil && !exists
}

// CountRows counts the rows of a task's table or file. Unlike a preview, it may have to read them all.
func (s *Server) CountRows(ctx context.Context, in *wire.ResultPath) (*wire.RowCount, error) {
	t, err := s.OpenTask(ctx, in.TaskPath)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, previewTime, errors.New("counting took more than 30 seconds"))
	defer cancel()
	var count int64
	switch result := t.Result.(type) {
	case dag.Table:
		count, err = s.workspace.Databases.Count(ctx, result)
	case dag.Path:
		err = s.withFile(ctx, t, in.Sheet, func(file resultFile) error {
			rows, err := file.query(ctx, "count(*)", 1)
			if err == nil && len(rows.Values) > 0 {
				count, _ = rows.Values[0][0].(int64)
			}
			return err
		})
	default:
		return nil, model.Errorf(model.ErrNotFound, "the result of %s is not a table or a file", t.Name())
	}
	if err != nil {
		return nil, UserError(cmp.Or(context.Cause(ctx), err))
	}
	return &wire.RowCount{Rows: count}, nil
}

// A resultFile is a task's file, with a database in memory to read it in.
type resultFile struct {
	source  tabular.Source
	session *db.Session
}

func (s *Server) withFile(ctx context.Context, t *OpenedTask, sheet string, use func(resultFile) error) (err error) {
	d, err := s.scheduler.Definition(ctx, t.run)
	if err != nil {
		return err
	}
	source, err := s.workspace.SourceOf(ctx, d, t.run, t.task, t.Instance)
	if err != nil {
		return err
	}
	source.Sheet, source.Scratch, source.Log = sheet, s.workspace.LoneTask().Scratch, io.Discard
	defer func() { _ = os.RemoveAll(source.Scratch) }()
	memory := &connection.Connection{Type: "duckdb", Host: database.InMemory}
	session, err := s.workspace.Databases.Open(ctx, db.Request{ConnID: "preview", Connection: memory, Scratch: source.Scratch})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if source.Files, err = session.Files(ctx); err != nil {
		return err
	}
	return use(resultFile{source, session})
}

// query selects from the file. One that is empty gives no columns and no rows.
func (f resultFile) query(ctx context.Context, columns string, limit int) (rows *dag.Rows, err error) {
	run := func(ctx context.Context, sql string) (*dag.Rows, error) {
		return f.session.Query(ctx, sqlbuild.Text(sql))
	}
	err = tabular.Read(ctx, f.source, run, func(ctx context.Context, sql string) (err error) {
		rows, err = f.session.QueryLimited(ctx, sqlbuild.Format("SELECT {} FROM ({}) LIMIT {}", sqlbuild.Text(columns), sqlbuild.Text(sql), int64(limit)))
		return err
	})
	if errors.Is(err, tabular.ErrNoColumns) {
		return &dag.Rows{}, nil
	}
	return rows, err
}
