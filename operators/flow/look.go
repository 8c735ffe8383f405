package flow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
	"github.com/pintail-data/pintail/operators/web"
	"github.com/pintail-data/pintail/storage"
)

// findPath returns a path that exists, or the files that a glob matches.
func findPath(ctx context.Context, task *operator.Task, path dag.Path) (any, error) {
	if !storage.IsGlob(path) {
		if _, err := task.Files.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) {
			return nil, notYet(fmt.Sprintf("%s does not exist", path))
		} else if err != nil {
			return nil, err
		}
		return storage.Abs(path)
	}
	files, err := task.Files.Glob(ctx, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(files) == 0 {
		return nil, notYet(fmt.Sprintf("no file matches %s", path))
	}
	paths := make([]any, len(files))
	for i, file := range files {
		if paths[i], err = storage.Abs(file.Path); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// missingTable matches what DuckDB, SQLite and PostgreSQL say of a table that is not there.
var missingTable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(Table|Schema) with name .* does not exist|no such table: .*|relation ".*" does not exist`)
})

// findRows returns a query's rows if its first cell is true.
func findRows(ctx context.Context, task *operator.Task, query *tables.SQL) (any, error) {
	result, err := query.Run(ctx, task)
	if err != nil {
		if reason := missingTable().FindString(err.Error()); reason != "" {
			return nil, notYet(reason)
		}
		return nil, err
	}
	rows := result.(*dag.Rows)
	if len(rows.Values) == 0 || len(rows.Values[0]) == 0 {
		return nil, notYet("the query gives no rows")
	}
	cell := string(dag.AppendJSON(nil, rows.Values[0][0]))
	if number, err := strconv.ParseFloat(cell, 64); err == nil && number == 0 || cell == "null" || cell == "false" || cell == `""` {
		return nil, notYet("the query gives " + cell)
	}
	return rows, nil
}

// findResponse makes one request, and returns the response if it is a success.
func findResponse(ctx context.Context, task *operator.Task, request *web.HTTP) (any, error) {
	// The http operator logs only a success.
	var success strings.Builder
	single := *task
	single.Log = &success
	response, err := request.Run(webclient.WithRetries(ctx, 0), &single)
	refusal, refused := errors.AsType[*webclient.StatusError](err)
	switch {
	case err == nil:
		return response, nil
	case errors.As(err, new(webclient.TransientError)),
		refused && (refusal.Is(fs.ErrNotExist) || refusal.Code == http.StatusTooManyRequests || refusal.Code == http.StatusServiceUnavailable):
		return nil, notYet(err.Error())
	case success.Len() > 0:
		fmt.Fprintf(task.Log, "Found, but the result is null: %v\n", err)
		return nil, nil
	}
	return nil, err
}
