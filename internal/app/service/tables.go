package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/bind"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/dagindex"
)

const (
	// tablesLifetime bounds how stale the columns of files and of other programs' tables may be.
	tablesLifetime = 30 * time.Second
	// tablesEachWay is how many tables a graph has upstream, and downstream.
	tablesEachWay = 40
)

// A tableCache keeps what binding the latest snapshot of the DAGs found.
type tableCache struct {
	mu       sync.Mutex
	snapshot *dagindex.Snapshot
	made     time.Time
	known    *knownTables
}

// knownTables are all the DAGs' tables by URI, unmasked.
type knownTables struct {
	nodes map[string]wire.TableNode
	edges []wire.TableEdge
	// sources and readers have each table's neighbours.
	sources, readers map[string][]string
}

// knownTables binds the DAGs, unless it has done so lately, and after since.
func (s *Server) knownTables(ctx context.Context, since time.Time) (*knownTables, error) {
	cache, snapshot := &s.tables, s.scheduler.Library.Snapshot()
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if snapshot == cache.snapshot && cache.made.After(since) && time.Since(cache.made) < tablesLifetime {
		return cache.known, nil
	}
	started := time.Now()
	binder := s.workspace.Binder(ctx, func() []*model.DAG { return dagsOf(snapshot) }, true)
	defer func() { _ = binder.Close() }() // It is in memory.
	all := binder.All(ctx)
	known := &knownTables{nodes: map[string]wire.TableNode{}, sources: map[string][]string{}, readers: map[string][]string{}}
	for table, made := range all.ByTable() {
		known.nodes[uriOf(table)] = describeTable(ctx, binder, made)
	}
	for _, e := range all.Edges {
		from, to := uriOf(e.From.Table), uriOf(e.To.Table)
		known.edges = append(known.edges, wire.TableEdge{From: from, FromColumn: e.From.Name, To: to, ToColumn: e.To.Name})
		known.sources[to], known.readers[from] = append(known.sources[to], from), append(known.readers[from], to)
	}
	known.edges = slices.Compact(known.edges)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cache.snapshot, cache.made, cache.known = snapshot, started, known
	return known, nil
}

func uriOf(table bind.Table) string {
	return model.TableAsset(dag.Table{ConnID: table.ConnID, Name: table.Name})
}

func describeTable(ctx context.Context, binder *bind.Binder, made bind.Made) wire.TableNode {
	columns, stored := binder.Stored(ctx, made.Table)
	comments := map[string]string{}
	maps.Copy(comments, stored)
	for name, description := range made.Descriptions {
		comments[strings.ToLower(name)] = cmp.Or(description, comments[strings.ToLower(name)])
	}
	if made.Columns != nil {
		columns = made.Columns
	}
	node := wire.TableNode{URI: uriOf(made.Table), Name: made.Name, ConnID: made.ConnID, Description: comments[""], Checks: made.Checks}
	for _, c := range columns {
		node.Columns = append(node.Columns, wire.TableColumn{Name: c.Name, Type: c.Type, Description: comments[strings.ToLower(c.Name)]})
	}
	return node
}

// TableGraph describes a table, and the nearest of those upstream and downstream of it.
func (s *Server) TableGraph(ctx context.Context, in *wire.TablePath) (*wire.TableGraph, error) {
	s.refreshSecrets(ctx)
	asset, err := s.store.Asset(ctx, model.CanonicalAsset(in.URI))
	if err != nil {
		return nil, err
	}
	known, err := s.knownTables(ctx, asset.Last.At)
	if err != nil {
		return nil, err
	}
	graph, mask := &wire.TableGraph{Tables: []wire.TableNode{}, Edges: []wire.TableEdge{}}, s.masker.Mask
	if _, found := known.nodes[asset.URI]; !found {
		return graph, nil
	}
	shown := map[string]bool{}
	for _, neighbours := range []map[string][]string{known.sources, known.readers} {
		uris := nearest(asset.URI, neighbours, tablesEachWay+2)
		graph.Truncated = graph.Truncated || len(uris) > tablesEachWay+1
		for _, uri := range uris[:min(len(uris), tablesEachWay+1)] {
			if !shown[uri] {
				shown[uri], graph.Tables = true, append(graph.Tables, maskTable(known.nodes[uri], mask))
			}
		}
	}
	for _, e := range known.edges {
		if shown[e.From] && shown[e.To] {
			graph.Edges = append(graph.Edges, wire.TableEdge{From: mask(e.From), FromColumn: mask(e.FromColumn), To: mask(e.To), ToColumn: mask(e.ToColumn)})
		}
	}
	return graph, nil
}

// nearest lists start and what can be reached from it, nearest first.
func nearest(start string, neighbours map[string][]string, limit int) []string {
	found := []string{start}
	for i := 0; i < len(found); i++ {
		for _, next := range neighbours[found[i]] {
			if len(found) < limit && !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

func maskTable(node wire.TableNode, mask func(string) string) wire.TableNode {
	masked := wire.TableNode{
		URI: mask(node.URI), Name: mask(node.Name), ConnID: mask(node.ConnID), Description: mask(node.Description),
		Columns: []wire.TableColumn{}, Checks: []string{},
	}
	for _, c := range node.Columns {
		masked.Columns = append(masked.Columns, wire.TableColumn{Name: mask(c.Name), Type: mask(c.Type), Description: mask(c.Description)})
	}
	for _, check := range node.Checks {
		masked.Checks = append(masked.Checks, mask(check))
	}
	return masked
}

// searchColumns gives, by the URI of their table, the columns whose names hold some text.
func (s *Server) searchColumns(ctx context.Context, text string) (map[string][]string, error) {
	if text == "" {
		return nil, nil
	}
	known, err := s.knownTables(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	found, lower := map[string][]string{}, strings.ToLower(text)
	for uri, node := range known.nodes {
		for _, column := range node.Columns {
			// Searching what is masked would give a secret away, letter by letter.
			if strings.Contains(strings.ToLower(column.Name), lower) && s.masker.Mask(column.Name) == column.Name {
				found[uri] = append(found[uri], column.Name)
			}
		}
	}
	return found, nil
}

// isBound reports whether binding the DAGs finds a table, as it does one that a template names.
func (s *Server) isBound(ctx context.Context, uri string) bool {
	if !strings.HasPrefix(uri, "table://") {
		return false
	}
	known, err := s.knownTables(ctx, time.Time{})
	return err == nil && known.nodes[uri].URI != ""
}
