package yaml

import (
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A usage is what the templates of one value refer to. It is nil for a value
// that is plain text.
type usage []render.Uses

func (b *builder) readSetting(entry yamldoc.Entry) setting {
	read := setting{Arg: argOf(entry)}
	read.Value, read.usage = b.link(read.Value)
	return read
}

// applyUsage records what a task's templates refer to.
func (b *builder) applyUsage(v *vertex, found usage, hasItem bool) {
	for _, uses := range found {
		for _, ref := range uses.Refs {
			b.mention(mention{from: v, name: ref.Name, at: ref.At, by: byRef})
		}
		for _, last := range uses.LastResults {
			b.mention(mention{from: v, name: last.Name, at: last.At, by: byLastResult})
		}
		if len(uses.DynamicRefs) > 0 {
			v.dynamicRef = &uses.DynamicRefs[0]
		}
		for _, name := range uses.Names {
			b.useName(name, hasItem)
		}
	}
}

func (b *builder) useName(use render.Use, hasItem bool) {
	switch use.Name {
	case "item":
		if !hasItem {
			b.Report(use.At, "item exists only in the other keys of a task that has expand")
		}
	case "data_interval_start":
		b.intervalStart = use.At
	case "data_interval_end":
		b.intervalEnd = use.At
	}
}
