package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A Config is a node's settings.
type Config map[string]any

// Text returns a setting as text. One that is not set is empty.
func (c Config) Text(key string) string { return Text(c[key]) }

// Texts returns a setting that is one text or a list of them.
func (c Config) Texts(key string) []string { return Texts(c[key]) }

// Flag returns a setting that is true or false, or fallback if it is not set.
func (c Config) Flag(key string, fallback bool) bool {
	if c[key] == nil {
		return fallback
	}
	return Flag(c[key])
}

// Dict gives templates their own copy of the settings.
func (c Config) Dict() *jinja.Dict {
	dict := &jinja.Dict{}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		dict.Set(key, Copy(c[key]))
	}
	return dict
}

// Merge lays stronger settings over c. Hooks and tags add up, and some maps are joined.
func (c Config) Merge(stronger *jinja.Dict) {
	for key, value := range Dict(stronger).All() {
		c.Set(Text(key), value)
	}
}

// Set is Merge for one setting.
func (c Config) Set(key string, value any) {
	switch key {
	case "pre_hook", "post_hook":
		c.Set(strings.Replace(key, "_", "-", 1), value)
	case "pre-hook", "post-hook":
		c[key] = &jinja.List{Items: slices.Concat(Items(c[key]), Items(value))}
	case "tags":
		tags := slices.Clone(Items(c[key]))
		for _, tag := range Texts(value) {
			if !slices.Contains(tags, any(tag)) {
				tags = append(tags, tag)
			}
		}
		c[key] = &jinja.List{Items: tags}
	case "meta", "column_types", "quoting", "docs", "contract":
		c[key] = Joined(Dict(c[key]), Dict(value))
	default:
		c[key] = value
	}
}

// MergeTree merges what a section of a ProjectFile, such as models, says on the way down to a node.
func (c Config) MergeTree(section any, fqn []string) {
	for level, ok := section.(*jinja.Dict); ok; fqn = fqn[1:] {
		for key, value := range level.All() {
			name, marked := strings.CutPrefix(Text(key), "+")
			if _, isFolder := value.(*jinja.Dict); marked || !isFolder {
				c.Set(strings.TrimSpace(name), value)
			}
		}
		if len(fqn) == 0 {
			return
		}
		level, ok = Get(level, fqn[0]).(*jinja.Dict)
	}
}
