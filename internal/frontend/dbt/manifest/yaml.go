package manifest

import (
	"slices"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// ParseYAML reads a document. The node is nil if there is an error.
func ParseYAML(file, text string) (*yamldoc.Node, error) {
	root, problems := yamldoc.Parse(file, text)
	if len(problems) > 0 {
		return nil, problems
	}
	return root, nil
}

// YAMLValue converts a node, which may be nil, as dbt's YAML 1.1 would have it.
func YAMLValue(node *yamldoc.Node) any {
	if node == nil {
		return nil
	}
	switch node.Kind {
	case yamldoc.List:
		list := &jinja.List{Items: make([]any, len(node.Items))}
		for i, item := range node.Items {
			list.Items[i] = YAMLValue(item)
		}
		return list
	case yamldoc.Map:
		dict := &jinja.Dict{}
		for _, entry := range node.Entries {
			dict.Set(entry.Key, YAMLValue(entry.Value))
		}
		return dict
	case yamldoc.String:
		words := []string{"yes", "no", "Yes", "No", "YES", "NO", "on", "off", "On", "Off", "ON", "OFF"}
		if i := slices.Index(words, node.Text); i >= 0 && node.Template().At == node.At { // It has no quotes.
			return i%2 == 0
		}
		return node.Text
	}
	return FromDAG(node.Value())
}
