package lineage

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// timeNames have the same value in any DAG's run for the same date.
var timeNames = []string{"ds", "ds_nodash", "ts", "ts_nodash", "logical_date", "data_interval_start", "data_interval_end", "macros"}

// A name is an asset's URI. If only a run can tell the URI, it starts with unnamed.
type name string

const unnamed = "\x00"

func (n name) isURI() bool { return !strings.HasPrefix(string(n), unnamed) }

// A task is a definition, and its effects as written.
type task struct {
	*model.Task
	Use
	effects effects.Effects
}

// unknown names something that no other task can be known to name as well.
func (t task) unknown() name { return name(unnamed + t.DagID + unnamed + t.ID) }

// nameOf names a table or a path. Paths whose templates use only the run's date
// get the same name if they are spelt alike.
func (t task) nameOf(resource operator.Resource) name {
	if table := resource.Table; effects.HasPlaceholder(table.ConnID + table.Name) {
		return t.unknown()
	} else if table.Name != "" {
		return name(model.TableAsset(table))
	}
	text := strings.TrimSpace(effects.Source(resource.Path.URL))
	uses, err := render.Inspect(model.Template{Source: text})
	if err != nil || len(uses.Params)+len(uses.Refs) > 0 ||
		slices.ContainsFunc(uses.Names, func(use render.Use) bool { return !slices.Contains(timeNames, use.Name) }) {
		return t.unknown()
	}
	path, err := storage.Abs(dag.Path{URL: text})
	if err != nil {
		return t.unknown()
	} else if effects.HasPlaceholder(resource.Path.URL) {
		return name(unnamed + strings.ReplaceAll(model.CanonicalAsset(path.URL), " ", ""))
	}
	return name(model.CanonicalAsset(path.URL))
}

// output names what the task writes and hands on to others, if there is such a thing.
func (t task) output() name {
	writes := slices.DeleteFunc(t.effects.DeclaredWrites(), func(w effects.Write) bool { return !w.IsAsset() })
	switch result := t.effects.Result; {
	case len(writes) == 0 || result.Table.Temporary:
		return ""
	case result != operator.Resource{}:
		return t.nameOf(result)
	}
	return t.nameOf(writes[0].Resource)
}

// writes lists the assets that the task changes. A result's path stands for the files in it.
func (t task) writes() (names []name) {
	for _, w := range t.effects.AllWrites() {
		if w.IsAsset() && (w.Table.Name != "" || t.effects.Result.Path.URL == "") {
			names = append(names, t.nameOf(w.Resource))
		}
	}
	return t.known(names)
}

func (t task) outlets() (names []name) {
	for _, uri := range t.Outlets {
		names = append(names, name(model.CanonicalAsset(uri)))
	}
	return names
}

// reads lists what the task reads, by name or through ref. outputs has those of the DAG's tasks.
func (t task) reads(outputs map[string]name) (names []name) {
	var texts []string
	for _, resource := range t.effects.AllReads() {
		names, texts = append(names, t.nameOf(resource)), append(texts, resource.Table.Name+resource.Path.URL)
	}
	for _, sql := range t.effects.SQL() {
		texts = append(texts, sql.String())
	}
	exists := func(id string) bool { _, found := outputs[id]; return found }
	for _, text := range texts {
		uses, _ := render.Inspect(model.Template{Source: effects.Source(text)}) // The loader has refused any that do not parse.
		for _, ref := range uses.Refs {
			id, _ := model.ResolveName(t.ID, ref.Name, exists)
			names = append(names, outputs[id])
		}
	}
	return t.known(names)
}

func (t task) known(names []name) []name {
	return slices.DeleteFunc(names, func(n name) bool { return n == "" || n == t.unknown() })
}
