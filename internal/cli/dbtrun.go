package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/frontend/dbt"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// A dbtConsole shows what a project's tasks report, one at a time.
type dbtConsole struct {
	*dbtCall
	project *dbt.Project
	target  *dbt.TargetFolder
	started time.Time
	mu      sync.Mutex
}

// follow has a project report to a new console.
func (c *dbtCall) follow(p *dbt.Project) *dbtConsole {
	console := &dbtConsole{dbtCall: c, project: p, target: p.TargetFolder(c.workspace.Masker.Mask), started: time.Now()}
	p.Report, p.Messages = console.report, console
	return console
}

// Write shows what a template has logged.
func (c *dbtConsole) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	screen := c.out
	if c.json {
		screen = c.err
	}
	screen.Line("%s", c.workspace.Masker.Mask(strings.TrimSuffix(string(text), "\n")))
	_ = screen.Flush() // Main reports any error.
	return len(text), nil
}

func (c *dbtConsole) report(r build.Result) {
	c.target.Add(r)
	if n := c.project.Manifest.Node(r.ID); !c.quiet && !c.json {
		var detail string
		if r.Rows > 0 {
			detail = fmt.Sprintf("  rows: %d", r.Rows)
		}
		_, _ = fmt.Fprintf(c, "%-7s %-9s %s%s\n", r.Status, n.Kind, strings.TrimPrefix(n.SourceName+"."+n.Name, "."), detail)
	}
}

func (c *dbtCall) list(p *dbt.Project, form string) error {
	lines, err := p.List(form)
	if c.json && err == nil {
		c.out.JSON(manifest.List(lines).Items)
		return nil
	}
	for _, line := range lines {
		c.out.Line("%s", line)
	}
	return err
}

func (c *dbtCall) inspect(ctx context.Context, p *dbt.Project) error {
	console := c.follow(p)
	return c.alone(func(task *operator.Task) error {
		if err := p.Inspect(ctx, task); err != nil {
			return err
		}
		return console.summarize(task.RunKey, nil)
	})
}

// run makes a run of the selected nodes, which has a history and logs as any other.
func (c *dbtCall) run(ctx context.Context, p *dbt.Project) error {
	console := c.follow(p)
	d := p.DAG()
	if len(d.Tasks) == 0 {
		return console.summarize("", nil)
	}
	execution, err := c.local.Start(ctx, d, workspace.Request{Options: model.RunOptions{FullRefresh: c.request.FullRefresh}})
	if err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A reader that has had enough must not kill the run.
	instances, err := execution.Drive(ctx, view.NoProgress())
	if err != nil {
		return err
	}
	// A task may fail before any of its nodes runs, as when the database cannot be opened.
	var others model.Problems
	for _, instance := range instances {
		if instance.State == dag.Failed && instance.Error != nil {
			others = append(others, instance.Error)
		}
	}
	if execution.Run.State != dag.Success && others == nil {
		others = model.Problems{{Message: "the run did not finish"}}
	}
	for _, r := range p.Results() {
		if r.Problem != nil {
			d.Source.Quote(r.Problem)
		}
	}
	return console.summarize(execution.Run.Key, others)
}

// summarize writes the results, and shows what went wrong. others count only if no node has failed.
func (c *dbtConsole) summarize(id string, others model.Problems) error {
	p, mask := c.project, c.workspace.Masker.Mask
	document, err := c.target.Finish(id, c.started)
	if err != nil {
		return err
	}
	var failures model.Problems
	results, counts := p.Results(), map[build.Status]int{}
	for _, r := range results {
		if counts[r.Status]++; r.Failed() {
			failures = append(failures, r.Problem)
		} else if r.Problem != nil {
			c.err.Note("Warning: %s", mask(r.Problem.Summary()))
		}
	}
	if failures == nil {
		failures = others[:min(len(others), 1)]
	}
	if c.json {
		c.out.JSON(document)
	} else if !c.quiet {
		c.out.Line("Done. PASS=%d WARN=%d ERROR=%d SKIP=%d TOTAL=%d", counts[build.Success]+counts[build.Pass], counts[build.Warn],
			counts[build.Fail]+counts[build.Error], counts[build.Skipped], len(results))
	}
	_ = c.out.Flush() // So that the two streams come in order; Main reports any error.
	if c.err.Problems(failures.Masked(mask)); len(failures) > 0 || c.warnError && counts[build.Warn]+len(p.Warnings) > 0 {
		return shownError{exitFailed}
	}
	return nil
}
