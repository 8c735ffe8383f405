package parse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
)

// link resolves each ref, and puts parents before their children.
func (p *parser) link() {
	m, stored := p.manifest, map[string]*manifest.Node{}
	for _, n := range m.Nodes {
		if ref := p.resolve(n); ref != nil {
			p.report(cmp.Or(ref.At, n.At), "%s", m.Missing(*ref))
		}
		if !n.IsTable() || n.IsEphemeral() {
			continue
		}
		table := strings.ToLower(n.Database + "." + n.Schema + "." + n.Alias)
		if other := stored[table]; other != nil {
			p.report(n.At, "%s is stored as %s.%s too; give one of them an alias", other.At.File, n.Schema, n.Alias)
		}
		stored[table] = n
	}
	for _, n := range p.dependents {
		if ref := p.resolve(n); ref != nil {
			p.warn(n.At, "%s is left out, as %s", n.Name, m.Missing(*ref))
		} else if other := m.Add(n); other != nil {
			p.report(n.At, "%s is also defined at %s; give one of them another name", n.Name, other.At)
		}
	}
	p.sort()
}

// resolve sets a node's parents, or gives the first ref that names nothing.
func (p *parser) resolve(n *manifest.Node) *manifest.Ref {
	for _, ref := range n.Refs {
		if ref.At.File == "" {
			ref.At = n.At
		}
		switch parent := p.manifest.Resolve(ref, n.Package); {
		case parent == nil:
			return &ref
		case parent.Config.Text("access") == "private" && n.IsTable() && parent.Config.Text("group") != n.Config.Text("group"):
			p.report(ref.At, "%s is private to the group %s", parent.Name, parent.Config.Text("group"))
		case !slices.Contains(n.Parents, parent):
			n.Parents = append(n.Parents, parent)
		}
	}
	return nil
}

func (p *parser) sort() {
	var sorted, path []*manifest.Node
	done := map[*manifest.Node]bool{}
	var visit func(n *manifest.Node)
	visit = func(n *manifest.Node) {
		if finished, seen := done[n]; seen {
			if !finished {
				var names []string
				for _, each := range append(path[slices.Index(path, n):], n) {
					names = append(names, each.Name)
				}
				p.report(n.At, "these refer to each other in a circle: %s", strings.Join(names, " → "))
			}
			return
		}
		done[n], path = false, append(path, n)
		for _, parent := range n.Parents {
			visit(parent)
			parent.Children = append(parent.Children, n)
		}
		done[n], path, sorted = true, path[:len(path)-1], append(sorted, n)
	}
	for _, n := range p.manifest.Nodes {
		visit(n)
	}
	p.manifest.Nodes = sorted
}
