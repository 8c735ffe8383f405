package native

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/run/scheduler"
)

const recentRuns = 10

type dagOverview struct {
	DagID       string       `json:"dag_id"`
	Description string       `json:"description"`
	Tags        []string     `json:"tags"`
	Schedule    string       `json:"schedule"`
	Paused      bool         `json:"is_paused"`
	NextRun     time.Time    `json:"next_run,omitzero"`
	Broken      bool         `json:"broken" doc:"Its file does not load. The rest is as it last loaded, if that is known."`
	Runs        []runSummary `json:"runs" doc:"Those that fell due last, the latest first."`
}

type dagOverviews struct {
	DAGs  []dagOverview `json:"dags"`
	Tags  []string      `json:"tags" doc:"Those of all DAGs, whatever the filters."`
	Total int           `json:"total_entries"`
}

type dagFilter struct {
	Search string `query:"search" doc:"Text in the id, the description or a tag, in any case."`
	Tag    string `query:"tag"`
	Only   string `query:"only" enum:"paused,running,failed" doc:"failed is by the run that fell due last."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"100"`
	Offset int    `query:"offset" minimum:"0"`
}

func (x *server) listDAGs(ctx context.Context, in *dagFilter) (*route.Reply[dagOverviews], error) {
	statuses, err := x.allDAGs(ctx)
	if err != nil {
		return nil, err
	}
	admits, err := x.admitter(ctx, in)
	if err != nil {
		return nil, err
	}
	page, tags := dagOverviews{DAGs: []dagOverview{}}, map[string]bool{}
	for _, status := range statuses {
		for _, tag := range status.DAG.Tags {
			tags[tag] = true
		}
		if !admits(status) {
			continue
		}
		if page.Total++; page.Total > in.Offset && len(page.DAGs) < in.Limit {
			overview, err := x.overviewOf(ctx, status)
			if err != nil {
				return nil, err
			}
			page.DAGs = append(page.DAGs, overview)
		}
	}
	page.Tags = append([]string{}, slices.Sorted(maps.Keys(tags))...)
	return &route.Reply[dagOverviews]{Body: page}, nil
}

type listedDAG struct {
	scheduler.Status
	broken bool
}

// allDAGs lists the DAGs by id, with those whose files do not load.
func (x *server) allDAGs(ctx context.Context) ([]listedDAG, error) {
	statuses, err := x.scheduler.DAGs(ctx)
	if err != nil {
		return nil, err
	}
	broken, err := x.brokenDAGs(ctx, x.scheduler.Library.Snapshot())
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

func (x *server) admitter(ctx context.Context, in *dagFilter) (admits func(listedDAG) bool, err error) {
	var inState []string
	switch dag.State(in.Only) {
	case dag.Running:
		inState, err = x.scheduler.Store.RunningDAGs(ctx)
	case dag.Failed:
		inState, err = x.scheduler.Store.FailedDAGs(ctx)
	}
	search := strings.ToLower(strings.TrimSpace(in.Search))
	return func(status listedDAG) bool {
		d := status.DAG
		if search != "" {
			x.workspace.Protect(d, nil) // A search must not find out a secret.
			text := d.ID + "\n" + strings.Join(d.Tags, "\n") + "\n" + x.workspace.Masker.Mask(d.Description)
			if !strings.Contains(strings.ToLower(text), search) {
				return false
			}
		}
		return (in.Tag == "" || slices.Contains(d.Tags, in.Tag)) &&
			(in.Only == "" || in.Only == "paused" && status.Paused || slices.Contains(inState, d.ID))
	}, err
}

func (x *server) overviewOf(ctx context.Context, status listedDAG) (dagOverview, error) {
	d := status.DAG
	x.workspace.Protect(d, nil)
	runs, err := x.scheduler.Store.LatestRuns(ctx, d.ID, recentRuns)
	overview := dagOverview{
		DagID: d.ID, Description: x.workspace.Masker.Mask(d.Description), Tags: append([]string{}, d.Tags...),
		Schedule: d.Schedule.Summary(), Paused: status.Paused, Broken: status.broken, Runs: summarise(runs),
	}
	if status.Next != nil {
		overview.NextRun = status.Next.RunAfter.UTC()
	}
	return overview, err
}
