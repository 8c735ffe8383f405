package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

const recentRuns = 10

// Overviews lists DAGs with their latest runs.
func (s *Server) Overviews(ctx context.Context, in *wire.DagFilter) (*wire.DagOverviews, error) {
	statuses, err := s.allDAGs(ctx)
	if err != nil {
		return nil, err
	}
	matches, err := s.matcher(ctx, in)
	if err != nil {
		return nil, err
	}
	page, tags := wire.DagOverviews{DAGs: []wire.DagOverview{}}, map[string]bool{}
	for _, status := range statuses {
		for _, tag := range status.DAG.Tags {
			tags[tag] = true
		}
		if !matches(status) {
			continue
		}
		if page.Total++; page.Total > in.Offset && len(page.DAGs) < in.Limit {
			overview, err := s.overviewOf(ctx, status)
			if err != nil {
				return nil, err
			}
			page.DAGs = append(page.DAGs, overview)
		}
	}
	page.Tags = append([]string{}, slices.Sorted(maps.Keys(tags))...)
	return &page, nil
}

type listedDAG struct {
	scheduler.Status
	broken bool
}

// allDAGs lists the DAGs by id, with those whose files do not load.
func (s *Server) allDAGs(ctx context.Context) ([]listedDAG, error) {
	statuses, err := s.scheduler.DAGs(ctx)
	if err != nil {
		return nil, err
	}
	broken, err := s.brokenDAGs(ctx, s.scheduler.Library.Snapshot())
	all := make([]listedDAG, 0, len(statuses)+len(broken))
	for _, status := range statuses {
		if _, isBroken := broken[status.DAG.ID]; !isBroken { // It may have broken just now.
			all = append(all, listedDAG{Status: status})
		}
	}
	for id, each := range broken {
		all = append(all, listedDAG{scheduler.Status{Entry: &dagindex.Entry{DAG: cmp.Or(each.Last, &model.DAG{ID: id})}}, true})
	}
	slices.SortFunc(all, func(a, b listedDAG) int { return strings.Compare(a.DAG.ID, b.DAG.ID) })
	return all, err
}

func (s *Server) matcher(ctx context.Context, in *wire.DagFilter) (matches func(listedDAG) bool, err error) {
	var inState []string
	switch dag.State(in.Only) {
	case dag.Running:
		inState, err = s.store.RunningDAGs(ctx)
	case dag.Failed:
		inState, err = s.store.FailedDAGs(ctx)
	}
	search := strings.ToLower(strings.TrimSpace(in.Search))
	return func(status listedDAG) bool {
		d := status.DAG
		if search != "" {
			s.workspace.Protect(d, nil) // A search must not find out a secret.
			text := d.ID + "\n" + strings.Join(d.Tags, "\n") + "\n" + s.masker.Mask(d.Description)
			if !strings.Contains(strings.ToLower(text), search) {
				return false
			}
		}
		return (in.Tag == "" || slices.Contains(d.Tags, in.Tag)) &&
			(in.Only == "" || in.Only == "paused" && status.Paused || slices.Contains(inState, d.ID))
	}, err
}

func (s *Server) overviewOf(ctx context.Context, status listedDAG) (wire.DagOverview, error) {
	d := status.DAG
	s.workspace.Protect(d, nil)
	runs, err := s.store.LatestRuns(ctx, d.ID, recentRuns)
	overview := wire.DagOverview{
		DagID: d.ID, Description: s.masker.Mask(d.Description), Tags: append([]string{}, d.Tags...),
		Schedule: d.Schedule.Summary(), Paused: status.Paused, Broken: status.broken, Runs: summarize(runs),
	}
	if status.Next != nil {
		overview.NextRun = status.Next.RunAfter.UTC()
	}
	return overview, err
}
