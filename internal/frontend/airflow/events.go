package airflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// An outlet is an asset, an alias or a reference that a task has declared.
type outlet struct {
	Type string `msgpack:"type"`
	Name string `msgpack:"name"`
	URI  string `msgpack:"uri"`
}

// An outletEvent is what a task has put in outlet_events.
type outletEvent struct {
	Asset outlet `msgpack:"dest_asset_key"`
	Alias string `msgpack:"source_alias_name"`
	Extra value  `msgpack:"extra"`
}

// events are the changes that a successful task has made. An alias's event has
// the name, URI and extra of the asset that it stands for.
func (a *attempt) events(ctx context.Context) (events []execute.Event, err error) {
	add := func(uri string, extra *dag.Object) {
		events = append(events, execute.Event{URI: uri, Extra: string(dag.AppendJSON(nil, extra))})
	}
	for _, declared := range a.final.Outlets {
		if declared.Type == "AssetAlias" {
			continue
		}
		known, found, err := a.findAsset(ctx, declared.Name, declared.URI)
		if err != nil || !found {
			return nil, cmp.Or(err, fmt.Errorf("the outlet %s is not a known asset", declared.Name))
		}
		var extra *dag.Object
		for _, event := range a.final.Events {
			if event.Alias == "" && model.CanonicalAsset(event.Asset.URI) == model.CanonicalAsset(known.URI) {
				extra = event.Extra.object()
			}
		}
		add(model.CanonicalAsset(known.URI), extra)
	}
	for _, event := range a.final.Events {
		if slices.Contains(a.final.Outlets, outlet{Type: "AssetAlias", Name: event.Alias}) {
			add(model.CanonicalAsset(event.Asset.URI), event.Extra.object())
			add(aliasURI(event.Alias), new(dag.Object).Set("name", event.Asset.Name).Set("uri", event.Asset.URI).Set("extra", event.Extra.object()))
		}
	}
	return events, nil
}

func aliasURI(name string) string { return model.CanonicalAsset(aliasPrefix + name) }

// findAsset looks for an asset by its URI or else its name, first among those that the DAG names.
func (a *attempt) findAsset(ctx context.Context, name, uri string) (AssetDefinition, bool, error) {
	for _, definition := range append([]*Definition{a.definition}, a.otherDAGs...) {
		if known, found := definition.findAsset(name, uri); found {
			return known, true, nil
		}
	}
	if uri != "" {
		return AssetDefinition{Name: cmp.Or(name, uri), URI: uri}, true, nil
	}
	// An asset that is given only a name has that as its URI.
	stored, err := a.store.Asset(ctx, model.CanonicalAsset(name))
	if stored.ID != 0 || err != nil {
		return AssetDefinition{Name: name, URI: name}, stored.ID != 0, err
	}
	others, err := a.runtime.Host.PythonDAGs(ctx)
	for _, d := range others {
		if known, found := definitionOf(d).findAsset(name, ""); found {
			a.otherDAGs = append(a.otherDAGs, definitionOf(d))
			return known, true, nil
		}
	}
	return AssetDefinition{}, false, err
}

func (d *Definition) findAsset(name, uri string) (AssetDefinition, bool) {
	named := slices.Concat(d.Schedule.Assets...)
	for _, task := range d.Tasks {
		named = append(append(named, task.Inlets...), task.Outlets...)
	}
	for _, known := range named {
		if known.URI != "" && (uri == "" && known.Name == name || uri != "" && model.CanonicalAsset(known.URI) == model.CanonicalAsset(uri)) {
			known.Name = cmp.Or(known.Name, name, uri)
			return known, true
		}
	}
	return AssetDefinition{}, false
}

func describeAsset(known AssetDefinition) fields {
	extra, _ := dag.ParseJSON(known.Extra) // There may be none.
	return fields{"name": known.Name, "uri": known.URI, "group": cmp.Or(known.Group, "asset"), "extra": value{value{extra}.object()}}
}

func (a *attempt) getAsset(ctx context.Context, m *message) (fields, error) {
	known, found, err := a.findAsset(ctx, m.Name, m.URI)
	if !found {
		return refusal("ASSET_NOT_FOUND", fields{"name": m.Name}), err
	}
	result := describeAsset(known)
	result["type"] = "AssetResult"
	return result, err
}

// describeEvent gives the fields that both of the SDK's kinds of event have, and
// the alias that the event came through, if any.
func (a *attempt) describeEvent(ctx context.Context, event *store.AssetEvent) (_ fields, alias string, err error) {
	name, uri, extra := "", event.URI, event.Extra
	if after, isAlias := strings.CutPrefix(uri, aliasPrefix); isAlias {
		inner := maps.Collect(extra.All())
		alias, name, uri, extra = after, value{inner["name"]}.text(), cmp.Or(value{inner["uri"]}.text(), uri), value{inner["extra"]}.object()
	}
	known, _, err := a.findAsset(ctx, name, uri)
	described := fields{"asset": describeAsset(known), "extra": value{extra}, "timestamp": moment(event.At), "source_map_index": event.MapIndex}
	if event.DagID != "" {
		described["source_dag_id"], described["source_run_id"], described["source_task_id"] = event.DagID, event.RunID, event.TaskID
	}
	return described, alias, err
}

func (a *attempt) getAssetEvents(ctx context.Context, m *message) (fields, error) {
	uri := aliasURI(m.AliasName)
	if m.AliasName == "" {
		known, found, err := a.findAsset(ctx, m.Name, m.URI)
		if !found {
			return refusal("ASSET_NOT_FOUND", fields{"name": m.Name}), err
		}
		uri = model.CanonicalAsset(known.URI)
	}
	events, err := a.store.EventsBetween(ctx, uri, 0, math.MaxInt64)
	events = m.narrow(events)
	all := make([]fields, len(events))
	for i := 0; i < len(events) && err == nil; i++ {
		all[i], _, err = a.describeEvent(ctx, events[i])
		all[i]["id"], all[i]["created_dagruns"] = events[i].ID, []any{}
	}
	return fields{"type": "AssetEventsResult", "asset_events": all}, err
}

// narrow keeps the events that a request asks for, in its order.
func (m *message) narrow(events []*store.AssetEvent) []*store.AssetEvent {
	events = slices.DeleteFunc(events, func(event *store.AssetEvent) bool {
		return event.At.Before(m.After.at) || !m.Before.at.IsZero() && event.At.After(m.Before.at)
	})
	if m.Ascending != nil && !*m.Ascending {
		slices.Reverse(events)
	}
	return events[:min(cmp.Or(m.Limit, len(events)), len(events))]
}

// consumedEvents are those that have started a run of this DAG.
func (a *attempt) consumedEvents(ctx context.Context, run *model.Run) ([]fields, error) {
	all := []fields{}
	if run.Type != model.AssetRun || run.DagID != a.DAG.ID {
		return all, nil
	}
	after, upTo, err := a.store.EventsOfRun(ctx, run.Key)
	if err != nil {
		return nil, err
	}
	for _, uri := range a.DAG.Schedule.Assets {
		events, err := a.store.EventsFor(ctx, model.CanonicalAsset(uri), run.DagID, after, upTo)
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			described, alias, err := a.describeEvent(ctx, event)
			if err != nil {
				return nil, err
			}
			delete(described["asset"].(fields), "group")
			if described["source_aliases"] = []fields{}; alias != "" {
				described["source_aliases"] = []fields{{"name": alias}}
			}
			all = append(all, described)
		}
	}
	return all, nil
}
