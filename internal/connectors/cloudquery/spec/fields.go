package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
)

// fields reads the keys of a map. A value that is wrong or unknown reads as zero.
type fields struct {
	*loader
	what string
	node *yamldoc.Node
	// asked are the keys that have been read, which are all that the map may have.
	asked []string
}

func (l *loader) fields(what string, node *yamldoc.Node) *fields {
	if node.Kind != yamldoc.Map && !l.unknown[node] {
		l.report(node.At, "%s must be a map, not %s", what, node.Kind)
	}
	return &fields{loader: l, what: what, node: node}
}

// displayText is a scalar's text for an error, with no variable's value in it.
func (l *loader) displayText(node *yamldoc.Node) string { return cmp.Or(l.written[node], node.Text) }

// absent reports whether a key is missing or empty.
func (f *fields) absent(key string) bool {
	node := f.node.Get(key)
	return node == nil || !f.unknown[node] && (node.Kind == yamldoc.Null || node.Kind == yamldoc.String && node.Text == "")
}

func (f *fields) require(keys ...string) {
	for _, key := range keys {
		node := f.node.Get(key)
		if f.node.Kind == yamldoc.Map && (f.absent(key) || node.Kind == yamldoc.List && len(node.Items) == 0) {
			f.report(cmp.Or(node, f.node).At, "%s needs a value for %q", f.what, key)
		}
	}
}

// get gives a key's value if it is of the wanted kind, and otherwise nil.
func (f *fields) get(key string, want yamldoc.Kind) *yamldoc.Node {
	f.asked = append(f.asked, key)
	if f.absent(key) {
		return nil
	}
	return f.as(key, f.node.Get(key), want)
}

func (f *fields) as(name string, node *yamldoc.Node, want yamldoc.Kind) *yamldoc.Node {
	switch {
	case f.unknown[node]:
		return nil
	case node.Kind == want, want == yamldoc.String && (node.Kind == yamldoc.Number || node.Kind == yamldoc.Bool):
		return node
	case node.Kind == yamldoc.String && f.written[node] != "":
		// A variable's text, even of several lines, may be what is wanted.
		if parsed := f.parse(node); parsed != nil && parsed.Kind == want {
			return parsed
		}
	}
	f.report(node.At, "%s must be %s, not %s", name, want, node.Kind)
	return nil
}

func (f *fields) text(key string) string {
	if node := f.get(key, yamldoc.String); node != nil {
		return node.Text
	}
	return ""
}

func (f *fields) flag(key string, fallback bool) bool {
	if node := f.get(key, yamldoc.Bool); node != nil {
		return node.Value() == true
	}
	return fallback
}

func (f *fields) choice(key, fallback string, allowed ...string) string {
	switch node := f.get(key, yamldoc.String); {
	case f.absent(key):
		return fallback
	case node == nil:
	case slices.Contains(allowed, node.Text):
		return node.Text
	default:
		f.report(node.At, "%s cannot be %q%s", key, f.displayText(node), suggest.Hint(node.Text, allowed))
	}
	return ""
}

// list gives the items of a list of text.
func (f *fields) list(key string) (items []*yamldoc.Node) {
	if list := f.get(key, yamldoc.List); list != nil {
		for _, item := range list.Items {
			if item := f.as("each item of "+key, item, yamldoc.String); item != nil {
				items = append(items, item)
			}
		}
	}
	return items
}

func texts(nodes []*yamldoc.Node) (list []string) {
	for _, node := range nodes {
		list = append(list, node.Text)
	}
	return list
}

func (f *fields) refuseOthers() {
	for _, entry := range f.node.Entries {
		if !slices.Contains(f.asked, entry.Key) {
			// A slip such as password:hunter2 makes a key of a secret.
			name, _, _ := strings.Cut(entry.Key, ":")
			f.report(entry.At, "unknown key %q in %s%s", name, f.what, suggest.Hint(name, f.asked))
		}
	}
}
