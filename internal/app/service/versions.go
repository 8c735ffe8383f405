package service

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// Versions lists a DAG's definitions, oldest first, and gives the number of the present one.
func (s *Server) Versions(ctx context.Context, dagID string) (all []store.Version, present int, _ error) {
	status, err := s.scheduler.DAG(ctx, dagID)
	if err != nil {
		return nil, 0, err
	}
	current, err := s.store.VersionOf(ctx, status.DAG)
	if err != nil {
		return nil, 0, err
	}
	all, err = s.store.Versions(ctx, dagID)
	if !slices.ContainsFunc(all, func(v store.Version) bool { return v.Hash == current.Hash }) {
		current.Since = status.Loaded
		all = append(all, current)
	}
	return all, current.Number, err
}

// VersionSource gives the files of a version, or for 0 of the present one, and its number.
func (s *Server) VersionSource(ctx context.Context, dagID string, number int) (*wire.DagSource, int, error) {
	_, present, err := s.Versions(ctx, dagID)
	if err != nil {
		return nil, 0, err
	} else if number == 0 || number == present {
		source, err := s.Source(ctx, &wire.DagPath{DagID: dagID})
		return source, present, err
	}
	q := store.Search{DagID: dagID, Limit: 1}
	q.Where(store.RunVersionField, "=", number)
	runs, _, err := s.store.SearchRuns(ctx, q)
	if err != nil {
		return nil, 0, err
	} else if len(runs) == 0 {
		return nil, 0, model.Errorf(model.ErrNotFound, "no run of %s that is still kept has version %d", dagID, number)
	}
	source, err := s.RunSource(ctx, &wire.RunPath{DagID: dagID, RunID: runs[0].ID})
	return source, number, err
}
