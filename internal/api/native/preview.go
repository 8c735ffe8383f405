package native

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// previewTime bounds a look at a table or a file.
const previewTime = 30 * time.Second

// ResultPath names a task's result, or one sheet of it.
type ResultPath struct {
	TaskPath
	Sheet string `query:"sheet" doc:"The sheet of a workbook. The default is the first that is visible."`
}

func (x *server) preview(ctx context.Context, in *struct {
	ResultPath
	Limit int `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}) (*huma.StreamResponse, error) {
	t, err := x.openTask(ctx, in.TaskPath)
	if err != nil {
		return nil, err
	}
	out := &answer{masker: x.workspace.Masker, mustFinish: true}
	rows, err := x.firstRows(ctx, t, in.Sheet, in.Limit+1, &out.more) // One more shows whether there are more.
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(exchange huma.Context) {
		req, w := humago.Unwrap(exchange)
		out.w, out.limit = w, db.Shown(rows, in.Limit)
		out.end(req, db.Replay(rows, out))
	}}, nil
}

// firstRows also names a workbook's sheets, in about.
func (x *server) firstRows(ctx context.Context, t *openedTask, sheet string, limit int, about *dag.Object) (rows *dag.Rows, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, previewTime, errors.New("the preview took more than 30 seconds"))
	defer cancel()
	switch result := t.Result.(type) {
	case *dag.Rows:
		return result, nil
	case dag.Table:
		if rows, err = x.workspace.Databases.Preview(ctx, result, limit); err != nil && x.isGone(ctx, result) {
			return nil, route.Errorf(http.StatusNotFound, "the table of %s is gone; one without output_table lasts only until its run succeeds", t.Name())
		}
	case dag.Path:
		err = x.withFile(ctx, t, sheet, func(file resultFile) error {
			if err := x.nameSheets(ctx, file, about); err != nil {
				return err
			}
			rows, err = file.query(ctx, "*", limit)
			return err
		})
	default:
		return nil, route.Errorf(http.StatusNotFound, "the result of %s is not a table, a file or rows", t.Name())
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return rows, refusal(err)
}

func (x *server) nameSheets(ctx context.Context, file resultFile, about *dag.Object) error {
	names, chosen, err := tabular.Sheets(ctx, file.source)
	if len(names) > 0 {
		sheets := make([]any, len(names))
		for i, name := range names {
			sheets[i] = x.workspace.Masker.Mask(name)
		}
		about.Set("sheet", x.workspace.Masker.Mask(chosen)).Set("sheets", sheets)
	}
	return err
}

// isGone does not wait long, since a lock may be what stopped the preview.
func (x *server) isGone(ctx context.Context, table dag.Table) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	exists, err := x.workspace.Databases.Exists(ctx, table)
	return err == nil && !exists
}

type rowCount struct {
	Rows int64 `json:"rows"`
}

// countRows is apart from the preview because it may have to read the whole file.
func (x *server) countRows(ctx context.Context, in *ResultPath) (*route.Reply[rowCount], error) {
	t, err := x.openTask(ctx, in.TaskPath)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, previewTime, errors.New("counting took more than 30 seconds"))
	defer cancel()
	var count int64
	switch result := t.Result.(type) {
	case dag.Table:
		count, err = x.workspace.Databases.Count(ctx, result)
	case dag.Path:
		err = x.withFile(ctx, t, in.Sheet, func(file resultFile) error {
			rows, err := file.query(ctx, "count(*)", 1)
			if err == nil && len(rows.Values) > 0 {
				count, _ = rows.Values[0][0].(int64)
			}
			return err
		})
	default:
		return nil, route.Errorf(http.StatusNotFound, "the result of %s is not a table or a file", t.Name())
	}
	if err != nil {
		return nil, refusal(cmp.Or(context.Cause(ctx), err))
	}
	return &route.Reply[rowCount]{Body: rowCount{count}}, nil
}

// A resultFile is a task's file, with a database in memory to read it in.
type resultFile struct {
	source  tabular.Source
	session *db.Session
}

func (x *server) withFile(ctx context.Context, t *openedTask, sheet string, use func(resultFile) error) (err error) {
	d, err := x.scheduler.Definition(ctx, t.run)
	if err != nil {
		return err
	}
	source, err := x.workspace.SourceOf(ctx, d, t.run, t.task, t.Instance)
	if err != nil {
		return err
	}
	source.Sheet, source.Scratch, source.Log = sheet, x.workspace.LoneTask().Scratch, io.Discard
	defer func() { _ = os.RemoveAll(source.Scratch) }()
	memory := &connection.Connection{Type: "duckdb", Host: database.InMemory}
	session, err := x.workspace.Databases.Open(ctx, db.Request{ConnID: "preview", Connection: memory, Scratch: source.Scratch})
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
