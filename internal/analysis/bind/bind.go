// Package bind tries DAGs' queries on empty tables with the columns that their
// inputs will have, in a DuckDB of its own. That finds the queries that cannot
// run, and where each column comes from. It goes by effects, and knows no operator.
//
// It must raise no false alarm. So each table carries any doubt about its
// columns, and a query that fails on a doubtful table is only unchecked.
package bind

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// A Step is a task, or one item of it, with its templates rendered.
type Step struct {
	Task *model.Task
	effects.Effects
	// Doubt says why the rendering may not be that of a run.
	Doubt string
	// Branches says that the task may choose which of its children run.
	Branches bool
	// HidesSQL says that the task has SQL which could not be rendered.
	HidesSQL bool
}

// A Project is what a Binder needs to know.
type Project struct {
	Databases   *db.Manager
	Connections *connection.Resolver
	// Steps renders a DAG. Each step comes after those that it depends on.
	Steps func(*model.DAG) []Step
	// DAGs lists the project's DAGs. It is called only if a DAG does not make all that it reads.
	DAGs func() []*model.DAG
	// Trace asks for lineage too.
	Trace bool
}

// An Unchecked is a task of which something could not be known.
type Unchecked struct {
	TaskID, Reason string
}

// A Report is what binding one DAG found.
type Report struct {
	Problems  model.Problems
	Unchecked []Unchecked
	// Tables are the lasting tables that the DAG makes or checks, and Edges their lineage if that was asked for.
	Tables []Made
	Edges  []Edge
}

// Made is a table as a task will leave it.
type Made struct {
	Table
	// Columns is nil if they cannot be known.
	Columns []dag.Column
	// Checks and Descriptions are as in operator.Shape.
	Checks       []string
	Descriptions map[string]string
}

// A Binder binds the DAGs of one project, each once. It is for one goroutine, and must be closed.
type Binder struct {
	Project
	dags map[string]*boundDAG
	// databases are by request, and located by where they are.
	databases, located map[string]*scratch
	everyDAG           func() []*boundDAG
}

// New returns a binder. It starts DuckDB only when there is a query to bind.
func New(project Project) *Binder {
	return &Binder{Project: project, dags: map[string]*boundDAG{}, databases: map[string]*scratch{}, located: map[string]*scratch{}}
}

// Close frees the binder's databases.
func (b *Binder) Close() (err error) {
	for _, database := range b.located {
		err = errors.Join(err, database.close())
	}
	return err
}

// DAG binds a DAG, and first any others that make its inputs.
func (b *Binder) DAG(ctx context.Context, d *model.DAG) Report {
	bound := b.prepare(ctx, d)
	bound.bind(ctx)
	return bound.Report
}

// others gives all the project's DAGs, rendered.
func (b *Binder) others(ctx context.Context) []*boundDAG {
	if b.everyDAG == nil {
		b.everyDAG = sync.OnceValue(func() (all []*boundDAG) {
			for _, d := range b.DAGs() {
				all = append(all, b.prepare(ctx, d))
			}
			return all
		})
	}
	return b.everyDAG()
}

// A boundDAG is a DAG's steps, and the tables that they have made so far.
type boundDAG struct {
	Report
	*model.DAG
	binder *Binder
	graph  *plan.Graph
	steps  []*step
	// writers has the steps that write each table, and versions what each has left, in order.
	writers  map[tableKey][]*step
	versions map[tableKey][]*table
	// fileWriters are the steps that write files.
	fileWriters []*step
	// A DAG that has started and not ended is waiting for another, which reads its tables in turn.
	started, ended bool
}

// A step is a Step in its DAG.
type step struct {
	Step
	dag    *boundDAG
	writes []effects.Write
	// unseen are the nearest steps upstream that may do more than they declare.
	unseen []*step
	// isConditional says that a run may leave the step out by design.
	isConditional bool
	// local has the temporary tables of its script.
	local map[tableKey]*table
}

func (b *Binder) prepare(ctx context.Context, d *model.DAG) *boundDAG {
	key := d.Source.File + "\x00" + d.ID
	if known := b.dags[key]; known != nil {
		return known
	}
	bound := &boundDAG{DAG: d, binder: b, graph: plan.NewGraph(d), writers: map[tableKey][]*step{}, versions: map[tableKey][]*table{}}
	b.dags[key] = bound
	byTask := map[string]*step{}
	for _, rendered := range b.Steps(d) {
		rendered.addOutlets()
		s := &step{Step: rendered, dag: bound, writes: rendered.AllWrites()}
		s.isConditional = cmp.Or(s.Task.TriggerRule, dag.AllSuccess) != dag.AllSuccess
		for _, id := range s.Task.Upstream {
			if parent := byTask[id]; parent != nil {
				s.follow(parent)
			}
		}
		s.register(ctx)
		byTask[s.Task.ID], bound.steps = s, append(bound.steps, s)
	}
	return bound
}

// addOutlets takes the tables among a script's outlets for its writes.
func (s *Step) addOutlets() {
	if !s.Incomplete || len(s.Writes) > 0 {
		return
	}
	for _, uri := range s.Task.Outlets {
		if at := (dag.Path{URL: uri}).Location(); at.Scheme == "table" {
			s.Writes = append(s.Writes, operator.Write{Resource: operator.Table(at.Bucket, at.Key), Mode: operator.Update})
		}
	}
}

func (s *step) follow(parent *step) {
	s.isConditional = s.isConditional || parent.isConditional || parent.Branches
	unseen := parent.unseen
	if parent.Incomplete || parent.Triggers != "" || parent.onlyWatches() || parent.hidesWrites() {
		unseen = []*step{parent}
	}
	for _, other := range unseen {
		if !slices.Contains(s.unseen, other) {
			s.unseen = append(s.unseen, other)
		}
	}
}

// onlyWatches tells a step that polls a query, and so may wait for another program to make its table.
func (s *step) onlyWatches() bool {
	return len(s.Queries) > 0 && !s.Shape.FromQuery && len(s.Writes) == 0 && s.Result.Table.Name == ""
}

func (s *step) register(ctx context.Context) {
	for _, write := range s.writes {
		if write.Table.Name == "" {
			s.dag.fileWriters = append(s.dag.fileWriters, s)
		} else if key := s.keyOf(ctx, write.Table); !slices.Contains(s.dag.writers[key], s) {
			s.dag.writers[key] = append(s.dag.writers[key], s)
		}
	}
}

// after reports whether the step is sure to start after another of its DAG has ended.
func (s *step) after(other *step) bool { return s.dag.graph.Needs(s.Task.ID, other.Task.ID) }

// races reports whether two tasks may run in either order.
func (s *step) races(other *step) bool {
	return s.Task != other.Task && !s.after(other) && !other.after(s)
}

func (d *boundDAG) bind(ctx context.Context) {
	if d.started {
		return
	}
	d.started = true
	for _, s := range d.steps {
		if ctx.Err() == nil {
			s.bind(ctx)
		}
	}
	d.ended = true
	d.Source.Quote(d.Problems...)
}

// fail reports a problem, once however many items have it.
func (s *step) fail(at dag.Position, format string, args ...any) {
	problem := model.Problemf(at, format, args...)
	if !slices.ContainsFunc(s.dag.Problems, func(p *model.Problem) bool { return p.At == at && p.Message == problem.Message }) {
		s.dag.Problems = append(s.dag.Problems, problem)
	}
}

// skip notes the first reason for which a task is not wholly checked.
func (s *step) skip(reason string) {
	if noted := s.dag.Unchecked; reason != "" && (len(noted) == 0 || noted[len(noted)-1].TaskID != s.Task.ID) {
		s.dag.Unchecked = append(s.dag.Unchecked, Unchecked{TaskID: s.Task.ID, Reason: reason})
	}
}

// positionOf finds where the task's author wrote what stands at an offset of rendered text.
func (s *step) positionOf(text string, offset int) dag.Position {
	if at, found := render.Origin(s.dag.Source, s.Task, text, offset); found {
		return at
	}
	return s.mainPosition()
}

func (s *step) mainPosition() dag.Position {
	if len(s.Task.Args) == 0 {
		return s.Task.At
	}
	return s.Task.Args[0].At
}
