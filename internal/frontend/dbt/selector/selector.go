// Package selector chooses nodes as dbt's --select and --exclude do.
package selector

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A Selection says which nodes to take. An empty one takes all, or what the default selector does.
type Selection struct {
	Select, Exclude []string
	// Selector names an entry of selectors.yml.
	Selector string
	// Indirect says which tests come with a node: eager, cautious, buildable or empty.
	Indirect string
}

type set = map[*manifest.Node]bool

type chooser struct {
	*manifest.Manifest
	indirect string
	depth    int
	// unmatched are the criteria that chose nothing.
	unmatched []string
	err       error
}

// Choose gives the selected nodes in the manifest's order, and the criteria that matched none.
func (s Selection) Choose(m *manifest.Manifest) (nodes []*manifest.Node, unmatched []string, err error) {
	c := &chooser{Manifest: m, indirect: cmp.Or(s.Indirect, manifest.Text(manifest.Get(m.Root.Settings, "flags", "indirect_selection")), "eager")}
	name := s.Selector
	for _, each := range m.Selectors {
		if name == "" && len(s.Select)+len(s.Exclude) == 0 && manifest.Flag(manifest.Get(each, "default")) {
			name = manifest.Text(manifest.Get(each, "name"))
		}
	}
	var chosen set
	if name != "" {
		chosen = c.named(name)
	} else if len(s.Select) > 0 {
		chosen = c.words(strings.Join(s.Select, " "))
	}
	excluded := c.words(strings.Join(s.Exclude, " "))
	for _, n := range m.Nodes {
		if (chosen == nil || chosen[n]) && !excluded[n] && n.Kind != manifest.Operation {
			nodes = append(nodes, n)
		}
	}
	return nodes, c.unmatched, c.err
}

func (c *chooser) fail(format string, args ...any) set {
	c.err = cmp.Or(c.err, fmt.Errorf(format, args...))
	return set{}
}

// words reads criteria, where a space is "or" and a comma is "and".
func (c *chooser) words(text string) set {
	var alternatives []set
	for word := range strings.FieldsSeq(text) {
		var parts []set
		for part := range strings.SplitSeq(word, ",") {
			parts = append(parts, c.withTests(c.criterion(part), "eager"))
		}
		alternatives = append(alternatives, intersection(parts))
	}
	return c.withoutStrays(union(alternatives), text)
}

// withoutStrays leaves out the tests that only came with a parent, if the mode asks for more than that.
func (c *chooser) withoutStrays(chosen set, text string) set {
	if c.indirect == "eager" {
		return chosen
	}
	direct := set{}
	for word := range strings.FieldsSeq(text) {
		var parts []set
		for part := range strings.SplitSeq(word, ",") {
			parts = append(parts, c.criterion(part))
		}
		maps.Copy(direct, intersection(parts))
	}
	return c.withTests(direct, c.indirect)
}

func union(sets []set) set {
	all := set{}
	for _, each := range sets {
		maps.Copy(all, each)
	}
	return all
}

func intersection(sets []set) set {
	shared := union(sets[:min(len(sets), 1)])
	for _, each := range sets {
		maps.DeleteFunc(shared, func(n *manifest.Node, _ bool) bool { return !each[n] })
	}
	return shared
}

var criterionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(@)?((\d*)\+)?(?:([\w.]+):)?(.*?)(\+(\d*))?$`)
})

func (c *chooser) criterion(text string) set {
	parts := criterionPattern().FindStringSubmatch(text)
	if parts == nil {
		return c.fail("%q is not a selector", text)
	}
	found := c.match(parts[4], parts[5])
	if len(found) == 0 && !slices.Contains(c.unmatched, text) {
		c.unmatched = append(c.unmatched, text)
	}
	parents := func(n *manifest.Node) []*manifest.Node { return n.Parents }
	children := func(n *manifest.Node) []*manifest.Node { return n.Children }
	all := []set{found}
	if parts[1] != "" {
		all = append(all, reach(reach(found, children, ""), parents, ""))
	}
	if parts[2] != "" {
		all = append(all, reach(found, parents, parts[3]))
	}
	if parts[6] != "" {
		all = append(all, reach(found, children, parts[7]))
	}
	return union(all)
}

// reach gives the nodes within some steps, or within any if that is empty.
func reach(from set, next func(*manifest.Node) []*manifest.Node, steps string) set {
	left, err := strconv.Atoi(steps)
	if err != nil {
		left = -1
	}
	reached := maps.Clone(from)
	for edge := slices.Collect(maps.Keys(from)); len(edge) > 0 && left != 0; left-- {
		var further []*manifest.Node
		for _, n := range edge {
			for _, other := range next(n) {
				if !reached[other] {
					reached[other], further = true, append(further, other)
				}
			}
		}
		edge = further
	}
	return reached
}

// withTests adds the tests of the chosen nodes.
func (c *chooser) withTests(chosen set, mode string) set {
	available, all := chosen, maps.Clone(chosen)
	switch mode {
	case "empty":
		return chosen
	case "buildable":
		available = reach(chosen, func(n *manifest.Node) []*manifest.Node { return n.Parents }, "")
	case "eager", "cautious":
	default:
		return c.fail("indirect selection is eager, cautious, buildable or empty, not %q", mode)
	}
	for n := range chosen {
		for _, child := range n.Children {
			if child.IsTest() && (mode == "eager" || !slices.ContainsFunc(child.Parents, func(parent *manifest.Node) bool { return !available[parent] })) {
				all[child] = true
			}
		}
	}
	return all
}

func (c *chooser) named(name string) set {
	if c.depth++; c.depth > len(c.Selectors)+1 {
		return c.fail("the selector %q refers to itself", name)
	}
	defer func() { c.depth-- }()
	for _, each := range c.Selectors {
		if manifest.Get(each, "name") == name {
			return c.definition(manifest.Get(each, "definition"))
		}
	}
	return c.fail("selectors.yml has no selector %q", name)
}

// definition reads a part of selectors.yml.
func (c *chooser) definition(value any) set {
	dict, isMap := value.(*jinja.Dict)
	if !isMap {
		return c.words(manifest.Text(value))
	}
	chosen, excluded := set{}, manifest.Items(manifest.Get(dict, "exclude"))
	if members := cmp.Or(manifest.Get(dict, "union"), manifest.Get(dict, "intersection")); members == nil {
		chosen = c.withTests(c.criterion(criterionText(dict)), cmp.Or(manifest.Text(manifest.Get(dict, "indirect_selection")), c.indirect))
	} else {
		var parts []set
		for _, member := range manifest.Items(members) {
			if more := manifest.Get(member, "exclude"); more != nil && manifest.Dict(member).Len() == 1 {
				excluded = slices.Concat(excluded, manifest.Items(more))
			} else {
				parts = append(parts, c.definition(member))
			}
		}
		if maps.Copy(chosen, intersection(parts)); manifest.Get(dict, "union") != nil {
			chosen = union(parts)
		}
	}
	for _, each := range excluded {
		for n := range c.definition(each) {
			delete(chosen, n)
		}
	}
	return chosen
}

// criterionText writes a criterion of selectors.yml as the command line would have it.
func criterionText(dict *jinja.Dict) string {
	field := func(key string) string { return manifest.Text(manifest.Get(dict, key)) }
	text := field("method") + ":" + field("value")
	if dict.Len() == 1 {
		for method, value := range dict.All() {
			text = manifest.Text(method) + ":" + manifest.Text(value)
		}
	}
	if manifest.Flag(manifest.Get(dict, "parents")) {
		text = field("parents_depth") + "+" + text
	}
	if manifest.Flag(manifest.Get(dict, "children")) {
		text += "+" + field("children_depth")
	}
	if manifest.Flag(manifest.Get(dict, "childrens_parents")) {
		text = "@" + text
	}
	return text
}
