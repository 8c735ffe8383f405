package dbt

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
)

// A TargetFolder gets a command's compiled queries and its results, with secrets masked.
type TargetFolder struct {
	project *Project
	dir     string
	mask    func(string) string
	writes  errgroup.Group
}

// TargetFolder writes nothing yet.
func (p *Project) TargetFolder(mask func(string) string) *TargetFolder {
	name := cmp.Or(manifest.Text(manifest.Get(p.Manifest.Root.Settings, "target-path")), "target")
	t := &TargetFolder{project: p, dir: path.Join(p.request.Dir, name), mask: mask}
	t.writes.SetLimit(4)
	return t
}

// Add writes a node's compiled query while the next nodes run.
func (t *TargetFolder) Add(r build.Result) {
	if n := t.project.Manifest.Node(r.ID); r.SQL != "" {
		t.writes.Go(func() error {
			return t.write(path.Join("compiled", n.Package.Name, compiledPath(n)), []byte(t.mask(r.SQL)))
		})
	}
}

// Finish writes the results, and returns what it wrote.
func (t *TargetFolder) Finish(id string, started time.Time) (*dag.Object, error) {
	results, command := []any{}, t.project.request.Command
	for _, r := range t.project.Results() {
		if r.SQL = t.mask(r.SQL); r.Problem != nil {
			r.Problem = model.Problems{r.Problem}.Masked(t.mask)[0]
		}
		results = append(results, resultJSON(t.project.Manifest.Node(r.ID), r))
	}
	metadata := new(dag.Object).Set("dbt_schema_version", "https://schemas.getdbt.com/dbt/run-results/v6.json").Set("dbt_version", manifest.Version).
		Set("generated_at", stamp(time.Now())).Set("invocation_id", id).Set("env", &dag.Object{})
	document := new(dag.Object).Set("metadata", metadata).Set("results", results).Set("elapsed_time", time.Since(started).Seconds()).
		Set("args", new(dag.Object).Set("which", command))
	name := "run_results.json"
	if command == "freshness" {
		name = "sources.json"
	}
	return document, errors.Join(t.writes.Wait(), t.write(name, dag.AppendJSON(nil, document)))
}

func (t *TargetFolder) write(name string, data []byte) error {
	name = path.Join(t.dir, name)
	if old, err := os.ReadFile(name); err == nil && slices.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o666)
}

func compiledPath(n *manifest.Node) string {
	name := strings.TrimLeft(path.Clean("/"+n.Path), "/") // It must stay inside the target folder.
	if path.Ext(name) == ".sql" && n.Kind != manifest.Snapshot {
		return name
	}
	return path.Join(name, path.Base(cmp.Or(n.Alias, n.Name))+".sql")
}

func resultJSON(n *manifest.Node, r build.Result) *dag.Object {
	var message, failures any
	if r.Problem != nil {
		message = r.Problem.Summary()
	} else if r.Status == build.Success {
		message = "OK"
	}
	if n.IsTest() && r.Status != build.Error && r.Status != build.Skipped {
		failures = r.Failures
	}
	timing := []any{}
	if !r.Started.IsZero() {
		timing = append(timing, new(dag.Object).Set("name", "execute").Set("started_at", stamp(r.Started)).Set("completed_at", stamp(r.Ended)))
	}
	return new(dag.Object).Set("unique_id", r.ID).Set("status", string(r.Status)).Set("message", message).Set("failures", failures).
		Set("execution_time", r.Ended.Sub(r.Started).Seconds()).Set("timing", timing).Set("thread_id", "main").
		Set("adapter_response", &dag.Object{}).Set("compiled", r.SQL != "").Set("compiled_code", manifest.OrNone(r.SQL))
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }
