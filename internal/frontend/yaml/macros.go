package yaml

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
)

const macroFolder = "macros/"

// link is Inspect, after giving each template of a value the project's macros that it calls.
func (b *builder) link(value any) (any, usage) {
	found := b.Inspect(value)
	var unknown []string
	for _, uses := range found {
		unknown = append(unknown, uses.Unknown...)
	}
	if unknown == nil {
		return value, found
	}
	value = model.Transform(value, func(leaf any) any {
		if template, isTemplate := leaf.(model.Template); isTemplate {
			uses, _ := render.Inspect(template) // Its problem has been reported.
			return b.library().Link(template, uses.Unknown)
		}
		return leaf
	})
	return value, b.Inspect(value)
}

// library reads the project's macros into the DAG's source. That waits until a
// template needs one, so that a mistake in them breaks no other DAG.
func (b *builder) library() *render.Library {
	if b.macros != nil {
		return b.macros
	}
	b.macros = &render.Library{}
	listing, err := b.readFile(macroFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		b.Problems = append(b.Problems, yamldoc.AsProblem(macroFolder, err))
	}
	files := b.dag.Source.Files
	for name := range strings.SplitSeq(listing, "\n") {
		if !isMacroFile(macroFolder + name) {
			continue
		}
		if found, err := b.findFile(macroFolder + name); err != nil {
			b.Problems = append(b.Problems, yamldoc.AsProblem(found, err))
		}
	}
	// A stored definition has its files, and no folder to list.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !isMacroFile(name) {
			continue
		}
		if err := b.macros.Add(fileTemplate(name, files[name])); err != nil {
			b.Problems = append(b.Problems, yamldoc.AsProblem(name, err))
		}
	}
	return b.macros
}

func isMacroFile(name string) bool {
	folder, base := path.Split(name)
	return folder == macroFolder && path.Ext(base) == ".sql" && !strings.HasPrefix(base, ".")
}

func fileTemplate(name, text string) model.Template {
	return model.Template{Source: text, At: dag.Position{File: name, Line: 1, Column: 1}, Verbatim: true}
}
