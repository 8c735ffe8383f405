package execute

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/render"
)

// DatabasesOf gives, by task id, a hash that names the database of each task
// which has one. It leaves out those that depend on the run's date or results,
// as they would set every run apart.
func (e *Executor) DatabasesOf(ctx context.Context, d *model.DAG, params *dag.Object) map[string]string {
	hashes := map[string]string{}
	for _, task := range d.Tasks {
		if e.Catalog.Kind(task.Operator).Key("conn_id") == nil {
			continue
		}
		scope := &render.Context{DAG: d, Task: task, MapIndex: model.NotMapped, Params: params, Conf: params, Connections: e.Connections}
		request, err := requestOf(task, func(t model.Template) ([]dag.Piece, error) { return e.renderer.Render(ctx, t, scope) })
		if err != nil {
			continue
		}
		if location, err := e.Databases.Location(ctx, request); err == nil {
			hashes[task.ID] = fmt.Sprintf("%x", sha256.Sum256([]byte(e.portable(location))))[:16]
		}
	}
	return hashes
}

func requestOf(task *model.Task, render registry.Render) (request db.Request, err error) {
	for _, arg := range task.Args {
		if arg.Key != "conn_id" && arg.Key != "hook_params" {
			continue
		}
		value, err := registry.Value(arg.Value, render)
		if err != nil {
			return request, err
		}
		switch value := value.(type) {
		case string:
			request.ConnID = value
		case *dag.Object:
			request.HookParams = value
		}
	}
	return request, nil
}

// portable names a database so that it stays the same when the project is
// moved, or another login is used.
func (e *Executor) portable(location string) string {
	if !filepath.IsAbs(location) {
		if parsed, err := url.Parse(location); err == nil {
			parsed.User = nil
			return parsed.String()
		}
		return location
	}
	project, _ := os.Getwd()
	for i, folder := range []string{e.Home, project} {
		folder, _ = filepath.EvalSymlinks(folder)
		if inner, err := filepath.Rel(folder, location); err == nil && filepath.IsLocal(inner) {
			return fmt.Sprint(i, "/", inner)
		}
	}
	return location
}
