package service

import (
	"context"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/store"
)

// Problems checks DAGs anew on each call, since pools, variables and other files bear on the answer.
func (s *Server) Problems(ctx context.Context, in *wire.ProblemFilter) ([]wire.DagProblem, error) {
	snapshot := s.scheduler.Library.Snapshot()
	broken, err := s.brokenDAGs(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	s.refreshSecrets(ctx)
	binder := s.workspace.Binder(ctx, func() []*model.DAG { return dagsOf(snapshot) }, false)
	defer func() { _ = binder.Close() }() // It is in memory.
	mask, all := s.masker.Mask, []wire.DagProblem{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(in.DagIDs))) {
		problems := broken[id].Problems
		if entry := snapshot.DAGs[id]; entry != nil {
			problems = s.workspace.CheckLoaded(ctx, binder, entry.DAG)
		} else if last := broken[id].Last; last != nil {
			s.workspace.Protect(last, nil)
		}
		for _, problem := range problems {
			all = append(all, wire.DagProblem{DagID: id, File: problem.At.File, Line: problem.At.Line, Text: mask(problem.Error())})
		}
	}
	return all, ctx.Err()
}

// dagsOf lists a snapshot's DAGs in order of id.
func dagsOf(snapshot *dagindex.Snapshot) (dags []*model.DAG) {
	for _, id := range slices.Sorted(maps.Keys(snapshot.DAGs)) {
		dags = append(dags, snapshot.DAGs[id].DAG)
	}
	return dags
}

// brokenDAGs gives the DAGs whose files do not load. A Python file that has
// failed since the server started names none, so their last runs tell.
func (s *Server) brokenDAGs(ctx context.Context, snapshot *dagindex.Snapshot) (map[string]dagindex.BrokenDAG, error) {
	if !slices.ContainsFunc(snapshot.Errors, func(e dagindex.ImportError) bool { return load.IsPython(e.File) }) {
		return snapshot.Broken, nil
	}
	ids, err := s.store.DAGsWithRuns(ctx)
	if err != nil {
		return nil, err
	}
	broken := maps.Clone(snapshot.Broken)
	for _, id := range ids {
		if _, known := broken[id]; known || snapshot.DAGs[id] != nil {
			continue
		}
		file, err := s.lastFileOf(ctx, id)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(snapshot.Errors, func(e dagindex.ImportError) bool { return e.File == file }); i >= 0 {
			broken[id] = dagindex.BrokenDAG{Problems: snapshot.Errors[i].Problems}
		}
	}
	return broken, nil
}

func (s *Server) lastFileOf(ctx context.Context, dagID string) (string, error) {
	runs, err := s.store.Runs(ctx, store.RunFilter{DagID: dagID, Limit: 1})
	if len(runs) == 0 {
		return "", err
	}
	source, _, err := s.store.Inputs(ctx, runs[0].Key)
	return source.File, err
}
