package service

import (
	"cmp"
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
)

// openDAG finds a DAG as it is now or as a run had it, and tells the masker its secrets.
func (s *Server) openDAG(ctx context.Context, dagID, runID string) (*model.DAG, error) {
	if runID != "" {
		_, d, err := s.openRun(ctx, wire.RunPath{DagID: dagID, RunID: runID})
		return d, err
	}
	status, err := s.scheduler.DAG(ctx, dagID)
	if err != nil {
		return nil, err
	}
	s.refreshSecrets(ctx)
	s.workspace.Protect(status.DAG, nil)
	return status.DAG, nil
}

// Definition gives a DAG's tasks, now or as a run had them.
func (s *Server) Definition(ctx context.Context, in *wire.DefinitionInput) (*wire.DagDefinition, error) {
	d, err := s.openDAG(ctx, in.DagID, in.RunID)
	if err != nil {
		return nil, err
	}
	mask := s.masker.Mask
	definition := wire.DagDefinition{
		DagID: d.ID, Description: mask(d.Description), DocMD: mask(d.DocMD), Tags: append([]string{}, d.Tags...),
		Schedule: d.Schedule.Summary(), File: d.Source.File, Tasks: make([]wire.TaskDefinition, len(d.Tasks)),
	}
	for i, t := range d.Tasks {
		definition.Tasks[i] = wire.TaskDefinition{
			TaskID: t.ID, Operator: t.OperatorName(), Upstream: append([]string{}, t.Upstream...), Mapped: t.Expand != nil,
			Groups: t.Groups, DocMD: mask(t.DocMD), TriggerRule: cmp.Or(t.TriggerRule, dag.AllSuccess), Retries: t.Retries, Pool: t.Pool, Queue: t.Queue,
		}
		if t.At.File == d.Source.File {
			definition.Tasks[i].Line = t.At.Line
		}
	}
	return &definition, nil
}

// RunSource gives the files that a run ran.
func (s *Server) RunSource(ctx context.Context, in *wire.RunPath) (*wire.DagSource, error) {
	return s.sourceOf(s.openDAG(ctx, in.DagID, in.RunID))
}

// Source gives a DAG's files as they are now.
func (s *Server) Source(ctx context.Context, in *wire.DagPath) (*wire.DagSource, error) {
	return s.sourceOf(s.openDAG(ctx, in.DagID, ""))
}

func (s *Server) sourceOf(d *model.DAG, err error) (*wire.DagSource, error) {
	if err != nil {
		return nil, err
	}
	source := wire.DagSource{File: d.Source.File, Files: map[string]string{}}
	for name, text := range d.Source.Files {
		if !d.HidesImports || name == d.Source.File {
			source.Files[name] = s.masker.Mask(text)
		}
	}
	return &source, nil
}
