// Package cqsync has the operator that runs CloudQuery syncs.
package cqsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/official"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/operator"
)

// The engines.
const (
	Auto    = "auto"
	Builtin = "builtin"
	CLI     = "cli"
)

// Sync runs CloudQuery spec files.
type Sync struct {
	Paths   []string `key:"sync" doc:"A CloudQuery spec file or folder, or a list of them."`
	Engine  string   `key:"engine" default:"auto" enum:"auto,builtin,cli" doc:"What runs the sync: Pintail, CloudQuery's CLI, or the first of those that can."`
	Version string   `key:"cloudquery_version" doc:"The release of CloudQuery's CLI to download, if that runs the sync."`
}

// Validate checks the keys, and reads no spec.
func (s *Sync) Validate() error {
	if len(s.Paths) == 0 || slices.Contains(s.Paths, "") {
		return errors.New("sync needs the name of a spec file or folder")
	}
	if engines := []string{Auto, Builtin, CLI}; !slices.Contains(engines, s.Engine) {
		return fmt.Errorf("there is no engine %q%s", s.Engine, suggest.Hint(s.Engine, engines))
	}
	_, err := official.ParseVersion(s.Version)
	return err
}

// Check validates the specs, unless one is yet to be written.
func (s *Sync) Check(_ context.Context, task *operator.Task) error {
	if slices.ContainsFunc(s.Paths, func(path string) bool { _, err := os.Stat(path); return err != nil }) {
		return nil
	}
	return spec.Check(s.Paths, task.Connections.Mask)
}

// Effects gives the destinations, if there is a run and the specs can be read here.
func (s *Sync) Effects(task *operator.Task) operator.Effects {
	effects := operator.Effects{Incomplete: true}
	if task.Connections == nil {
		return effects
	}
	if specs, err := spec.Load(s.Paths, time.Now(), task.Connections.Mask); err == nil {
		for _, request := range cloudquery.Databases(specs) {
			effects.Databases = append(effects.Databases, operator.Database{ConnID: request.ConnID, Connection: request.Connection})
		}
	}
	return effects
}

// Run returns the rows and errors of each table.
func (s *Sync) Run(ctx context.Context, task *operator.Task) (any, error) {
	job, err := s.Prepare(task)
	if err != nil {
		return nil, err
	}
	outcome, err := job.Run(ctx, LogProgress(task.Log))
	return outcome.Value(), err
}

// A Job is a sync whose specs have been read, and whose engine is chosen.
type Job struct {
	task           *operator.Task
	paths          []string
	specs          *spec.Specs
	cli            official.CLI
	engine, reason string
}

// Prepare finds the mistakes that can be found before anything is started.
func (s *Sync) Prepare(task *operator.Task) (*Job, error) {
	version, err := official.ParseVersion(s.Version)
	if err != nil {
		return nil, err
	}
	specs, err := spec.Load(s.Paths, time.Now(), task.Connections.Mask)
	if err != nil {
		return nil, err
	}
	job := &Job{
		task: task, paths: s.Paths, specs: specs, engine: s.Engine, reason: "it was asked for",
		cli: official.CLI{Version: version, Cache: filepath.Join(task.Home, "cloudquery"), DownloadURL: taskenv.Of(task).CloudQueryURL},
	}
	switch uncovered := cloudquery.Unsupported(specs); {
	case s.Engine == Builtin && uncovered != "":
		return nil, fmt.Errorf("the builtin engine cannot run this spec: %s; use the engine auto or cli", uncovered)
	case s.Engine == Auto && uncovered != "":
		if err := checkModesStated(specs, uncovered); err != nil {
			return nil, operator.NoRetry(err)
		}
		job.engine, job.reason = CLI, uncovered
	case s.Engine == Auto:
		job.engine, job.reason = Builtin, "it covers the whole spec"
	}
	return job, nil
}

// checkModesStated refuses to fall back on the CLI with its default write mode,
// under which a table that fails loses its old rows.
func checkModesStated(specs *spec.Specs, uncovered string) error {
	for _, source := range specs.Sources {
		for _, destination := range source.Destinations {
			if !destination.WriteModeStated {
				return fmt.Errorf("this spec needs CloudQuery's CLI, because %s, and by default that deletes the old rows of a table that fails; "+
					"give the destination %s write_mode: overwrite to keep old rows, or write_mode: %s to accept that", uncovered, destination.Name, spec.OverwriteDeleteStale)
			}
		}
	}
	return nil
}

// Run syncs, and tells progress how far the tables have got. With an error, the
// outcome holds what is known.
func (j *Job) Run(ctx context.Context, progress func([]cloudquery.TableReport)) (Outcome, error) {
	task, outcome := j.task, Outcome{Engine: j.engine}
	host := cloudquery.Host{
		Files: task.Files, Databases: taskenv.Of(task).Databases, Processes: taskenv.Of(task).Processes,
		Scratch: task.Scratch, Log: task.Log, Notify: task.Notify, Progress: progress,
	}
	_, _ = fmt.Fprintf(task.Log, "Engine: %s, because %s\n", j.engine, j.reason) // The log keeps its own errors.
	if j.engine == CLI {
		if err := taskenv.Of(task).Databases.Admit(ctx, cloudquery.Databases(j.specs)...); err != nil {
			return outcome, err
		}
		counts, err := j.cli.Sync(ctx, host, j.paths, j.specs)
		for _, count := range counts {
			outcome.add(count.Table, count.Rows, count.Errors)
		}
		return outcome, err
	}
	reports, err := cloudquery.Sync(ctx, host, j.specs)
	for _, report := range reports {
		outcome.add(report.Table, report.Rows, report.Errors)
	}
	return outcome, err
}
