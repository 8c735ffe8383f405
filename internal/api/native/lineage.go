package native

import (
	"context"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
	"github.com/pintail-data/pintail/internal/store"
)

// listedUsers is how many makers and readers an asset has in a list.
const listedUsers = 3

type assetUser struct {
	DagID     string   `json:"dag_id"`
	Tasks     []string `json:"tasks"`
	Scheduled bool     `json:"scheduled,omitempty" doc:"The DAG's schedule waits for the asset."`
}

type assetUsers struct {
	DAGs  []assetUser `json:"dags" doc:"The first three, unless the asset was asked for by uri."`
	Total int         `json:"total"`
}

type assetLineage struct {
	ID      int64      `json:"id,omitempty" doc:"Absent until the asset has an event, or a DAG waits for it."`
	URI     string     `json:"uri"`
	Name    string     `json:"name" doc:"A table's name, a path from the project's folder, or else the URI."`
	Kind    string     `json:"kind" enum:"table,path,other"`
	ConnID  string     `json:"conn_id,omitempty"`
	Changed time.Time  `json:"changed_at,omitzero"`
	Makers  assetUsers `json:"makers"`
	Readers assetUsers `json:"readers"`
}

type lineagePage struct {
	Assets []assetLineage `json:"assets"`
	More   bool           `json:"more"`
}

// A lineageServer keeps the index of the library's latest snapshot.
type lineageServer struct {
	*server
	indexing sync.Mutex
	snapshot *dagindex.Snapshot
	index    *lineage.Index
}

func (x *lineageServer) currentIndex() *lineage.Index {
	x.indexing.Lock()
	defer x.indexing.Unlock()
	if snapshot := x.scheduler.Library.Snapshot(); snapshot != x.snapshot {
		var dags []*model.DAG
		for _, entry := range snapshot.DAGs {
			x.workspace.Protect(entry.DAG, nil)
			dags = append(dags, entry.DAG)
		}
		x.snapshot, x.index = snapshot, lineage.New(x.workspace.Executor().Catalog, dags)
	}
	return x.index
}

func (x *lineageServer) list(ctx context.Context, in *struct {
	URI    string `query:"uri" doc:"Gives this asset alone, with all its makers and readers."`
	Search string `query:"search" maxLength:"3000" doc:"Part of a URI, or of the id of a DAG that names the asset."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"100"`
	Offset int    `query:"offset" minimum:"0" maximum:"1000000"`
}) (*route.Reply[lineagePage], error) {
	index, page := x.currentIndex(), lineagePage{Assets: []assetLineage{}}
	x.workspace.LearnSecrets(ctx)
	if in.URI != "" {
		found, err := x.scheduler.Store.Asset(ctx, model.CanonicalAsset(in.URI))
		if found.ID != 0 || index.Names(found.URI) {
			page.Assets = append(page.Assets, x.show(index, found, math.MaxInt))
		}
		return &route.Reply[lineagePage]{Body: page}, err
	}
	uris, err := x.search(ctx, index, in.Search, in.Offset+in.Limit+1)
	if err != nil {
		return nil, err
	}
	page.More = len(uris) > in.Offset+in.Limit
	for _, uri := range uris[min(in.Offset, len(uris)):min(in.Offset+in.Limit, len(uris))] {
		found, err := x.scheduler.Store.Asset(ctx, uri)
		if err != nil {
			return nil, err
		}
		page.Assets = append(page.Assets, x.show(index, found, listedUsers))
	}
	return &route.Reply[lineagePage]{Body: page}, nil
}

// search finds at least wanted URIs, if there are so many: those that definitions
// name, and then, newest first, those that only events do.
func (x *lineageServer) search(ctx context.Context, index *lineage.Index, text string, wanted int) (uris []string, err error) {
	lower := strings.ToLower(text)
	holds := func(name string) bool { return strings.Contains(strings.ToLower(name), lower) }
	// Searching what is masked would give a secret away, letter by letter.
	matches := func(uri string) bool { return holds(uri) && holds(x.workspace.Masker.Mask(uri)) }
	for _, uri := range index.URIs {
		if len(uris) < wanted && (matches(uri) || index.NamedBy(uri, holds)) {
			uris = append(uris, uri)
		}
	}
	const batch = 200
	for before := int64(math.MaxInt64); len(uris) < wanted; {
		found, err := x.scheduler.Store.AssetsBefore(ctx, before, text, batch)
		for _, a := range found {
			if before = a.ID; !index.Names(a.URI) && matches(a.URI) {
				uris = append(uris, a.URI)
			}
		}
		if err != nil || len(found) < batch {
			return uris, err
		}
	}
	return uris, nil
}

func (x *lineageServer) show(index *lineage.Index, a store.Asset, users int) assetLineage {
	makers, readers := index.Of(a.URI, lineage.Use{DagID: a.Last.DagID, TaskID: a.Last.TaskID})
	uri := x.workspace.Masker.Mask(a.URI)
	shown := assetLineage{ID: a.ID, URI: uri, Name: uri, Kind: "path", Changed: a.Last.At, Makers: byDAG(makers, users), Readers: byDAG(readers, users)}
	switch place := (dag.Path{URL: uri}).Location(); place.Scheme {
	case "":
		shown.Kind = "other"
	case "table":
		shown.Kind, shown.ConnID, shown.Name = "table", place.Bucket, place.Key
	case "file":
		shown.Name = strings.TrimPrefix(place.Key, x.workspace.Dir+string(filepath.Separator))
	}
	return shown
}

// byDAG groups uses that are in order, and keeps the first DAGs.
func byDAG(uses []lineage.Use, limit int) assetUsers {
	dags := []assetUser{}
	for i, use := range uses {
		if i == 0 || use.DagID != uses[i-1].DagID {
			dags = append(dags, assetUser{DagID: use.DagID, Tasks: []string{}})
		}
		if last := &dags[len(dags)-1]; use.TaskID == "" {
			last.Scheduled = true
		} else {
			last.Tasks = append(last.Tasks, use.TaskID)
		}
	}
	return assetUsers{dags[:min(limit, len(dags))], len(dags)}
}
