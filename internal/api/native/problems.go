package native

import (
	"context"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/store"
)

type dagProblem struct {
	DagID string `json:"dag_id"`
	File  string `json:"file"`
	Line  int    `json:"line" doc:"0 if the problem has no line."`
	Text  string `json:"text" doc:"As pintail check prints it."`
}

// listProblems checks DAGs on each request, since pools, variables and other files bear on the answer.
func (x *server) listProblems(ctx context.Context, in *struct {
	DagIDs []string `query:"dag_id,explode" required:"true" maxItems:"100"`
}) (*route.Reply[[]dagProblem], error) {
	snapshot := x.scheduler.Library.Snapshot()
	broken, err := x.brokenDAGs(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	x.workspace.LearnSecrets(ctx)
	mask, all := x.workspace.Masker.Mask, []dagProblem{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(in.DagIDs))) {
		problems := broken[id].Problems
		if entry := snapshot.DAGs[id]; entry != nil {
			problems = x.workspace.CheckLoaded(ctx, entry.DAG)
		} else if last := broken[id].Last; last != nil {
			x.workspace.Protect(last, nil)
		}
		for _, problem := range problems {
			all = append(all, dagProblem{id, problem.At.File, problem.At.Line, mask(problem.Error())})
		}
	}
	return &route.Reply[[]dagProblem]{Body: all}, ctx.Err()
}

// brokenDAGs gives the DAGs whose files do not load. A Python file that has
// failed since the server started names none, so their last runs tell.
func (x *server) brokenDAGs(ctx context.Context, snapshot *dagindex.Snapshot) (map[string]dagindex.BrokenDAG, error) {
	if !slices.ContainsFunc(snapshot.Errors, func(e dagindex.ImportError) bool { return load.IsPython(e.File) }) {
		return snapshot.Broken, nil
	}
	ids, err := x.scheduler.Store.DAGsWithRuns(ctx)
	if err != nil {
		return nil, err
	}
	broken := maps.Clone(snapshot.Broken)
	for _, id := range ids {
		if _, known := broken[id]; known || snapshot.DAGs[id] != nil {
			continue
		}
		file, err := x.lastFileOf(ctx, id)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(snapshot.Errors, func(e dagindex.ImportError) bool { return e.File == file }); i >= 0 {
			broken[id] = dagindex.BrokenDAG{Problems: snapshot.Errors[i].Problems}
		}
	}
	return broken, nil
}

func (x *server) lastFileOf(ctx context.Context, dagID string) (string, error) {
	runs, err := x.scheduler.Store.Runs(ctx, store.RunFilter{DagID: dagID, Limit: 1})
	if len(runs) == 0 {
		return "", err
	}
	source, _, err := x.scheduler.Store.Inputs(ctx, runs[0].Key)
	return source.File, err
}
