package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// An AssetEvent says that an asset has changed.
type AssetEvent struct {
	ID, AssetID int64
	URI         string
	At          time.Time
	// The source is empty, with a MapIndex of -1, for an event that was posted.
	DagID, RunID, TaskID string
	MapIndex             int
	Extra                *dag.Object
}

// AddAsset makes an asset known, unless it is.
func (tx *Tx) AddAsset(uri string) error {
	_, err := tx.exec("INSERT INTO assets (uri, created_at) SELECT $1, $2 WHERE NOT EXISTS (SELECT 1 FROM assets WHERE uri = $1)",
		uri, timestamp(model.Now()))
	return err
}

// AddAssetEvent records an event, and gives it its id.
func (tx *Tx) AddAssetEvent(e *AssetEvent) error {
	var extra []byte
	err := tx.AddAsset(e.URI)
	if err == nil && e.Extra.Len() > 0 {
		extra, err = tx.store.encodeValue(e.Extra)
	}
	if err != nil {
		return err
	}
	tx.wakesServer = true
	return tx.row(`
		INSERT INTO asset_events (at, dag_id, run_id, task_id, map_index, extra, asset)
		SELECT $1, $2, $3, $4, $5, $6, id FROM assets WHERE uri = $7 RETURNING id, asset`,
		timestamp(e.At), e.DagID, e.RunID, e.TaskID, e.MapIndex, extra, e.URI).Scan(&e.ID, &e.AssetID)
}

// LatestEvent gives the id of the last asset event of all, or 0.
func (s *Store) LatestEvent(ctx context.Context) (id int64, err error) {
	err = s.row(ctx, "SELECT coalesce(max(id), 0) FROM asset_events").Scan(&id)
	return id, s.explain(err)
}

// HasChanged reports whether anything but the given DAG changed an asset, in
// the events after one id and up to another.
func (s *Store) HasChanged(ctx context.Context, uri, dagID string, after, upTo int64) (changed bool, err error) {
	err = s.row(ctx, `SELECT EXISTS (SELECT 1 FROM asset_events e
		WHERE asset = (SELECT id FROM assets WHERE uri = $1) AND dag_id <> $2 AND id > $3 AND id <= $4`+notDropped+")", uri, dagID, after, upTo).Scan(&changed)
	return changed, s.explain(err)
}

// An Asset is something that DAGs wait for or change.
type Asset struct {
	ID      int64
	URI     string
	Created time.Time
	// Last has the ID, At, DagID and TaskID of the latest event, if there is one.
	Last AssetEvent
}

// Assets lists the assets by id.
func (s *Store) Assets(ctx context.Context) ([]Asset, error) {
	return s.assets(ctx, "ORDER BY a.id")
}

// Asset finds an asset by its URI. One that is not on record has nothing but that.
func (s *Store) Asset(ctx context.Context, uri string) (Asset, error) {
	found, err := s.assets(ctx, "WHERE uri = $1", uri)
	if len(found) == 0 {
		return Asset{URI: uri}, err
	}
	return found[0], nil
}

// AssetsBefore lists assets with a lower id whose URIs hold a text in any case, newest first.
func (s *Store) AssetsBefore(ctx context.Context, id int64, text string, limit int) ([]Asset, error) {
	return s.assets(ctx, "WHERE a.id < $1 AND uri {LIKE|ILIKE} $2 ESCAPE '!' ORDER BY a.id DESC LIMIT $3", id, containing(text), limit)
}

// containing gives a pattern for LIKE with ESCAPE '!'.
func containing(text string) string {
	return "%" + strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(text) + "%"
}

func (s *Store) assets(ctx context.Context, clauses string, args ...any) ([]Asset, error) {
	return list(ctx, s, func(rows *sql.Rows) (a Asset, err error) {
		err = rows.Scan(&a.ID, &a.URI, (*timestamp)(&a.Created), &a.Last.ID, (*timestamp)(&a.Last.At), &a.Last.DagID, &a.Last.TaskID)
		return a, err
	}, `SELECT a.id, uri, created_at, coalesce(e.id, 0), at, coalesce(dag_id, ''), coalesce(task_id, '') FROM assets a
		LEFT JOIN asset_events e ON e.id = (SELECT max(id) FROM asset_events WHERE asset = a.id) `+clauses, args...)
}

// AssetURI gives the URI of the asset with an id.
func (s *Store) AssetURI(ctx context.Context, id int64) (string, error) {
	uris, err := column[string](ctx, s, "SELECT uri FROM assets WHERE id = $1", id)
	if err != nil {
		return "", err
	} else if len(uris) == 0 {
		return "", fmt.Errorf("asset %d %w", id, ErrNotFound)
	}
	return uris[0], nil
}

// An EventFilter picks a page of asset events. A zero field picks them all.
type EventFilter struct {
	AssetID, MapIndex    *int64
	DagID, RunID, TaskID string
	// From and Until include the time itself, and After and Before do not.
	From, After, Until, Before time.Time
	// OrderBy is SQL, and never a user's text: columns, each perhaps with DESC.
	OrderBy       []string
	Limit, Offset int
}

func (f EventFilter) where() (condition string, args []any) {
	condition = " WHERE TRUE"
	add := func(given bool, test string, value any) {
		if given {
			args = append(args, value)
			condition += fmt.Sprintf(" AND %s $%d", test, len(args))
		}
	}
	add(f.AssetID != nil, "asset =", f.AssetID)
	add(f.MapIndex != nil, "map_index =", f.MapIndex)
	add(f.DagID != "", "dag_id =", f.DagID)
	add(f.RunID != "", "run_id =", f.RunID)
	add(f.TaskID != "", "task_id =", f.TaskID)
	add(!f.From.IsZero(), "at >=", timestamp(f.From))
	add(!f.After.IsZero(), "at >", timestamp(f.After))
	add(!f.Until.IsZero(), "at <=", timestamp(f.Until))
	add(!f.Before.IsZero(), "at <", timestamp(f.Before))
	return condition, args
}

// AssetEvents lists a page of events, and counts all that the filter picks.
func (s *Store) AssetEvents(ctx context.Context, filter EventFilter) (events []*AssetEvent, total int, err error) {
	where, args := filter.where()
	if err := s.row(ctx, "SELECT count(*) FROM asset_events"+where, args...).Scan(&total); err != nil {
		return nil, 0, s.explain(err)
	}
	events, err = list(ctx, s, s.scanEvent, fmt.Sprintf(`
		SELECT id, asset, (SELECT uri FROM assets WHERE assets.id = asset), at, dag_id, run_id, task_id, map_index, extra
		FROM asset_events %s ORDER BY %s LIMIT %d OFFSET %d`,
		where, strings.Join(append(filter.OrderBy, "id"), ", "), filter.Limit, filter.Offset), args...)
	return events, total, err
}

func (s *Store) scanEvent(rows *sql.Rows) (*AssetEvent, error) {
	e := &AssetEvent{}
	var blob []byte
	if err := rows.Scan(&e.ID, &e.AssetID, &e.URI, (*timestamp)(&e.At), &e.DagID, &e.RunID, &e.TaskID, &e.MapIndex, &blob); err != nil {
		return nil, err
	}
	extra, err := s.decodeValue(blob)
	e.Extra, _ = extra.(*dag.Object)
	return e, err
}

const selectEvents = `SELECT e.id, asset, uri, at, dag_id, run_id, task_id, map_index, extra
	FROM assets a {CROSS} JOIN asset_events e ON asset = a.id WHERE uri = $1`

// EventsBetween lists an asset's events after one id and up to another.
func (s *Store) EventsBetween(ctx context.Context, uri string, after, upTo int64) ([]*AssetEvent, error) {
	return list(ctx, s, s.scanEvent, selectEvents+" AND e.id > $2 AND e.id <= $3 ORDER BY e.id", uri, after, upTo)
}

// notDropped leaves out the events e that the DAG $2 was told to pass over.
const notDropped = " AND (SELECT 1 FROM dropped_events d WHERE d.dag_id = $2 AND d.asset = e.asset AND e.id BETWEEN first_id AND last_id LIMIT 1) IS NULL"

// EventsFor is EventsBetween without those that were dropped for a DAG.
func (s *Store) EventsFor(ctx context.Context, uri, dagID string, after, upTo int64) ([]*AssetEvent, error) {
	return list(ctx, s, s.scanEvent, selectEvents+notDropped+" AND e.id > $3 AND e.id <= $4 ORDER BY e.id", uri, dagID, after, upTo)
}

// DropEvents keeps an asset's events, from one to another, from starting a DAG.
func (tx *Tx) DropEvents(dagID string, first, last *AssetEvent) error {
	_, err := tx.exec("INSERT INTO dropped_events VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", dagID, first.AssetID, first.ID, last.ID)
	return err
}

// ConsumeEvents records that a run is for the events since its DAG's saved progress, up to an id.
func (tx *Tx) ConsumeEvents(run *model.Run, upTo int64) error {
	_, err := tx.exec("INSERT INTO run_events SELECT $1, last_event, $2 FROM dags WHERE dag_id = $3", run.Key, upTo, run.DagID)
	return err
}

// SpanningEvent keeps the runs whose consumed events span an id, whichever assets they wait for.
func (q *Search) SpanningEvent(id int64) {
	q.tests = append(q.tests, fmt.Sprintf("r.run_key IN (SELECT run_key FROM run_events WHERE up_to_id >= %[1]s AND after_id < %[1]s)", q.args.add(id)))
}

// EventsOfRun gives what ConsumeEvents recorded, or zeros.
func (s *Store) EventsOfRun(ctx context.Context, runKey string) (after, upTo int64, err error) {
	err = s.row(ctx, "SELECT coalesce(max(after_id), 0), coalesce(max(up_to_id), 0) FROM run_events WHERE run_key = $1", runKey).Scan(&after, &upTo)
	return after, upTo, s.explain(err)
}
