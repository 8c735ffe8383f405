package service

import (
	"context"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/store"
)

// listedUsers is how many makers and readers an asset has in a list.
const listedUsers = 3

// A lineageCache keeps the index of the latest snapshot of the DAGs.
type lineageCache struct {
	mu       sync.Mutex
	snapshot *dagindex.Snapshot
	index    *lineage.Index
}

func (s *Server) currentIndex() *lineage.Index {
	s.lineage.mu.Lock()
	defer s.lineage.mu.Unlock()
	if snapshot := s.scheduler.Library.Snapshot(); snapshot != s.lineage.snapshot {
		var dags []*model.DAG
		for _, entry := range snapshot.DAGs {
			s.workspace.Protect(entry.DAG, nil)
			dags = append(dags, entry.DAG)
		}
		s.lineage.snapshot, s.lineage.index = snapshot, lineage.New(s.workspace.Executor().Catalog, dags)
	}
	return s.lineage.index
}

// Lineage lists assets with what makes and reads each.
func (s *Server) Lineage(ctx context.Context, in *wire.AssetFilter) (*wire.LineagePage, error) {
	index, page := s.currentIndex(), wire.LineagePage{Assets: []wire.AssetLineage{}}
	s.refreshSecrets(ctx)
	if in.URI != "" {
		found, err := s.store.Asset(ctx, model.CanonicalAsset(in.URI))
		if found.ID != 0 || index.Names(found.URI) || s.isBound(ctx, found.URI) {
			page.Assets = append(page.Assets, s.describeAsset(index, found, math.MaxInt))
		}
		return &page, err
	}
	columns, err := s.searchColumns(ctx, in.Search)
	if err != nil {
		return nil, err
	}
	uris, err := s.searchAssets(ctx, index, columns, in.Search, in.Offset+in.Limit+1)
	if err != nil {
		return nil, err
	}
	page.More = len(uris) > in.Offset+in.Limit
	for _, uri := range uris[min(in.Offset, len(uris)):min(in.Offset+in.Limit, len(uris))] {
		found, err := s.store.Asset(ctx, uri)
		if err != nil {
			return nil, err
		}
		listed := s.describeAsset(index, found, listedUsers)
		listed.Columns = columns[uri]
		page.Assets = append(page.Assets, listed)
	}
	return &page, nil
}

// searchAssets finds at least wanted URIs, if there are so many: those that definitions
// name, and then, newest first, those that only events do.
func (s *Server) searchAssets(ctx context.Context, index *lineage.Index, columns map[string][]string, text string, wanted int) (uris []string, err error) {
	lower := strings.ToLower(text)
	holds := func(name string) bool { return strings.Contains(strings.ToLower(name), lower) }
	// Searching what is masked would give a secret away, letter by letter.
	matches := func(uri string) bool { return holds(uri) && holds(s.masker.Mask(uri)) }
	for _, uri := range index.URIs {
		if len(uris) < wanted && (matches(uri) || columns[uri] != nil || index.NamedBy(uri, holds)) {
			uris = append(uris, uri)
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(columns)) {
		if !index.Names(uri) { // A template names it.
			uris = append(uris, uri)
		}
	}
	const batch = 200
	for before := int64(math.MaxInt64); len(uris) < wanted; {
		found, err := s.store.AssetsBefore(ctx, before, text, batch)
		for _, a := range found {
			if before = a.ID; !index.Names(a.URI) && columns[a.URI] == nil && matches(a.URI) {
				uris = append(uris, a.URI)
			}
		}
		if err != nil || len(found) < batch {
			return uris, err
		}
	}
	return uris, nil
}

func (s *Server) describeAsset(index *lineage.Index, a store.Asset, users int) wire.AssetLineage {
	makers, readers := index.Of(a.URI, lineage.Use{DagID: a.Last.DagID, TaskID: a.Last.TaskID})
	uri := s.masker.Mask(a.URI)
	shown := wire.AssetLineage{ID: a.ID, URI: uri, Name: uri, Kind: "path", Changed: a.Last.At, Makers: byDAG(makers, users), Readers: byDAG(readers, users)}
	switch location := (dag.Path{URL: uri}).Location(); location.Scheme {
	case "":
		shown.Kind = "other"
	case "table":
		shown.Kind, shown.ConnID, shown.Name = "table", location.Bucket, location.Key
	case "file":
		shown.Name = strings.TrimPrefix(location.Key, s.workspace.Dir+string(filepath.Separator))
	}
	return shown
}

// byDAG groups uses that are in order, and keeps the first DAGs.
func byDAG(uses []lineage.Use, limit int) wire.AssetUsers {
	dags := []wire.AssetUser{}
	for i, use := range uses {
		if i == 0 || use.DagID != uses[i-1].DagID {
			dags = append(dags, wire.AssetUser{DagID: use.DagID, Tasks: []string{}})
		}
		if last := &dags[len(dags)-1]; use.TaskID == "" {
			last.Scheduled = true
		} else {
			last.Tasks = append(last.Tasks, use.TaskID)
		}
	}
	return wire.AssetUsers{DAGs: dags[:min(limit, len(dags))], Total: len(dags)}
}
