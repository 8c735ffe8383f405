// Package lineage tells from DAGs' definitions which of them make and read each asset.
package lineage

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/storage"
)

// A Use is a task, or with no TaskID, a DAG's schedule.
type Use struct{ DagID, TaskID string }

// An Index is the lineage of a set of DAGs. It does not change once it is made.
type Index struct {
	// URIs are the assets that definitions name: tables first, and files last.
	URIs []string

	makers, readers map[name][]Use
	// inside has the readers of anything in a folder that a task makes.
	inside map[name][]Use
	// globs are by the folder above their first wildcard.
	globs map[name][]name
	tasks map[Use]task
}

// New reads DAGs. Relative paths mean the current folder, which is the project's.
func New(operators *registry.Registry, dags []*model.DAG) *Index {
	x := &Index{makers: map[name][]Use{}, readers: map[name][]Use{}, inside: map[name][]Use{}, globs: map[name][]name{}, tasks: map[Use]task{}}
	for _, d := range dags {
		x.add(operators, d)
	}
	for read, readers := range x.readers {
		if read.isURI() && storage.IsGlob(dag.Path{URL: string(read)}) {
			literal := string(read[:strings.IndexAny(string(read), "*?[")])
			folder := name(literal[:max(strings.LastIndexByte(literal, '/'), 0)])
			x.globs[folder] = append(x.globs[folder], read)
		}
		for folder := range foldersOf(name(strings.TrimPrefix(string(read), unnamed))) {
			if x.makers[folder] != nil {
				x.inside[folder] = append(x.inside[folder], slices.DeleteFunc(slices.Clone(readers), isSchedule)...)
			}
		}
	}
	for _, n := range slices.AppendSeq(slices.Collect(maps.Keys(x.makers)), maps.Keys(x.readers)) {
		if n.isURI() {
			x.URIs = append(x.URIs, string(n))
		}
	}
	slices.SortFunc(x.URIs, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	x.URIs = slices.Compact(x.URIs)
	return x
}

func rank(uri string) int {
	switch {
	case strings.HasPrefix(uri, "table://"):
		return 0
	case !strings.Contains(uri, "://"):
		return 1
	}
	return 2
}

func (x *Index) add(operators *registry.Registry, d *model.DAG) {
	note := func(uses map[name][]Use, by Use, names ...name) {
		for _, n := range names {
			if n != "" {
				uses[n] = append(uses[n], by)
			}
		}
	}
	for _, uri := range d.Schedule.Assets {
		note(x.readers, Use{DagID: d.ID}, name(model.CanonicalAsset(uri)))
	}
	outputs := make(map[string]name, len(d.Tasks))
	for _, defined := range d.Tasks {
		t := task{defined, Use{d.ID, defined.ID}, effects.AsWritten(operators, defined)}
		x.tasks[t.Use], outputs[t.ID] = t, t.output()
	}
	for _, defined := range d.Tasks {
		t := x.tasks[Use{d.ID, defined.ID}]
		note(x.readers, t.Use, t.reads(outputs)...)
		note(x.makers, t.Use, slices.Concat(t.writes(), t.outlets(), []name{outputs[t.ID]})...)
	}
}

// foldersOf yields the folders above a path, up to its bucket.
func foldersOf(path name) iter.Seq[name] {
	return func(yield func(name) bool) {
		if strings.HasPrefix(string(path), "table://") {
			return
		}
		for i := len(path) - 1; i > 0; i-- {
			if path[i] == '/' && path[i-1] != '/' && path[i-1] != ':' && !yield(path[:i]) {
				return
			}
		}
	}
}

// Names reports whether any definition names an asset.
func (x *Index) Names(uri string) bool {
	return x.makers[name(uri)] != nil || x.readers[name(uri)] != nil
}

// NamedBy reports whether a DAG that passes a test names an asset.
func (x *Index) NamedBy(uri string, test func(dagID string) bool) bool {
	passes := func(use Use) bool { return test(use.DagID) }
	return slices.ContainsFunc(x.makers[name(uri)], passes) || slices.ContainsFunc(x.readers[name(uri)], passes)
}

// Of lists an asset's makers and readers in order. last is the task that changed
// it last, which shows the maker of an asset whose name comes from a template.
func (x *Index) Of(uri string, last Use) (makers, readers []Use) {
	makers, readers = slices.Clone(x.makers[name(uri)]), slices.Concat(x.readers[name(uri)], x.inside[name(uri)])
	if t, exists := x.tasks[last]; exists {
		makers = append(makers, last)
		if output := t.output(); !output.isURI() && !slices.Contains(t.outlets(), name(uri)) {
			readers = append(readers, x.readers[output]...)
		}
	}
	for folder := range foldersOf(name(uri)) {
		// A schedule waits for the folder's own events, not those of its files.
		readers = append(readers, slices.DeleteFunc(slices.Clone(x.readers[folder]), isSchedule)...)
		for _, glob := range x.globs[folder] {
			if storage.Covers(dag.Path{URL: string(glob)}, dag.Path{URL: uri}) {
				readers = append(readers, slices.DeleteFunc(slices.Clone(x.readers[glob]), isSchedule)...)
			}
		}
	}
	return ordered(makers), ordered(readers)
}

func isSchedule(use Use) bool { return use.TaskID == "" }

func ordered(uses []Use) []Use {
	slices.SortFunc(uses, func(a, b Use) int {
		return cmp.Or(strings.Compare(a.DagID, b.DagID), strings.Compare(a.TaskID, b.TaskID))
	})
	return slices.Compact(uses)
}
