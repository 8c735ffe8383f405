package build

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// BuildsOnPast reports whether a node's write depends on what its table already has.
func BuildsOnPast(n *manifest.Node) bool {
	return n.Kind == manifest.Snapshot || n.Kind == manifest.Model && n.Materialized() == "incremental"
}

// once runs such a node, unless an earlier try has committed it. Its templates and
// its hooks may read or change the table, so they are part of its turn, and are not repeated either.
func (j *job) once() error {
	conn, by, name := j.Conn, j.Writer, j.this.Name()
	if !strings.EqualFold(j.node.Database, j.Manifest.Target.Database) {
		conn = conn.MarkingBeside(name)
	}
	if !OnlyAppends(j.node) { // A model that has been mended since may put its rows right.
		by.TaskID += " " + compile.MD5(j.node.Code+jinja.Str(j.node.Config.Dict()))
	}
	j.result.Marked = true
	j.mark = func() error {
		_, err := conn.Mark(j.ctx, by, name)
		return err
	}
	return conn.InTurn(j.ctx, name, func() error {
		done, err := conn.IsMarked(j.ctx, by, name)
		if err != nil {
			return err
		} else if done {
			fmt.Fprintln(j.Log, "An earlier try had committed this write, so it is not repeated. To write again, clear the task or start a new run")
			return inOrder(j.count, func() error { return j.hooks("post-hook", false) })
		}
		return inOrder(func() error { return j.MakeSchema(j.ctx, j.node) }, func() error { return conn.MakeMarkers(j.ctx) }, j.compileAndRun)
	})
}
