package selector

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
)

// match gives the nodes that a method, which may be left out, finds for a value.
func (c *chooser) match(method, value string) set {
	switch {
	case method == "selector":
		return c.named(value)
	case method != "":
	case strings.Contains(value, "/"):
		method = "path"
	case slices.Contains([]string{".sql", ".py", ".csv"}, path.Ext(value)):
		method = "file"
	default:
		method = "fqn"
	}
	matches := c.matcher(method, value)
	if matches == nil {
		return c.fail("the selector method %q is not supported", method)
	}
	found := set{}
	for _, n := range c.Nodes {
		if matches(n) {
			found[n] = true
		}
	}
	return found
}

func glob(pattern string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(pattern, name) // A broken pattern matches nothing.
		return matched
	})
}

func (c *chooser) matcher(method, value string) func(*manifest.Node) bool {
	if key, isConfig := strings.CutPrefix(method, "config."); isConfig {
		keys := strings.Split(key, ".")
		return func(n *manifest.Node) bool {
			return slices.ContainsFunc(manifest.Texts(manifest.Get(n.Config[keys[0]], keys[1:]...)), func(text string) bool { return strings.EqualFold(text, value) })
		}
	}
	return map[string]func(*manifest.Node) bool{
		"fqn": func(n *manifest.Node) bool {
			return n.Kind != manifest.Source && (inFQN(value, n, n.FQN) || inFQN(value, n, n.FQN[1:]))
		},
		"path": func(n *manifest.Node) bool {
			return n.Package == c.Root && (inPath(value, n.Path) || inPath(value, n.PropertiesPath))
		},
		"file": func(n *manifest.Node) bool {
			return glob(value, path.Base(n.Path), strings.TrimSuffix(path.Base(n.Path), path.Ext(n.Path)))
		},
		"tag": func(n *manifest.Node) bool { return glob(value, n.Config.Texts("tags")...) },
		"package": func(n *manifest.Node) bool {
			return glob(value, n.Package.Name) || value == "this" && n.Package == c.Root
		},
		"resource_type": func(n *manifest.Node) bool { return string(n.Kind) == value },
		"group":         func(n *manifest.Node) bool { return n.Config["group"] != nil && glob(value, n.Config.Text("group")) },
		"access":        func(n *manifest.Node) bool { return n.Kind == manifest.Model && n.Config.Text("access") == value },
		"exposure": func(n *manifest.Node) bool {
			return n.Kind == manifest.Exposure && glob(value, n.Name, n.Package.Name+"."+n.Name)
		},
		"unit_test": func(n *manifest.Node) bool {
			return n.Kind == manifest.UnitTest && glob(value, n.Name, n.Package.Name+"."+n.Name)
		},
		"source": func(n *manifest.Node) bool {
			table := n.SourceName + "." + n.Name
			return n.Kind == manifest.Source && glob(value, []string{n.SourceName, table, n.Package.Name + "." + table}[min(strings.Count(value, "."), 2)])
		},
		"test_name": func(n *manifest.Node) bool {
			return n.Generic != nil && glob(value, n.Generic.Name) || n.Kind == manifest.UnitTest && glob(value, n.Name)
		},
		"test_type": func(n *manifest.Node) bool {
			isData := n.Kind == manifest.Test
			return map[string]bool{"unit": n.Kind == manifest.UnitTest, "data": isData, "generic": n.Generic != nil, "singular": isData && n.Generic == nil}[value]
		},
		"version": func(n *manifest.Node) bool { return n.Kind == manifest.Model && value == versionState(n) },
	}[method]
}

func versionState(n *manifest.Node) string {
	switch {
	case n.Version == "":
		return "none"
	case n.Version == n.LatestVersion:
		return "latest"
	case manifest.CompareVersions(n.Version, n.LatestVersion) > 0:
		return "prerelease"
	}
	return "old"
}

// inFQN reports whether a value is a node's name, or the start of its dotted name.
func inFQN(value string, n *manifest.Node, fqn []string) bool {
	if value == n.Name || n.Version != "" && (value == n.Name+"_v"+n.Version || value == n.Name+".v"+n.Version) {
		return true
	}
	dotted := strings.Join(fqn, ".")
	if strings.ContainsAny(value, "*?[") {
		return glob(value, dotted)
	}
	return strings.HasPrefix(dotted+".", value+".")
}

func inPath(pattern, file string) bool {
	for ; file != "." && file != "" && file != "/"; file = path.Dir(file) {
		if matched, _ := doublestar.Match(path.Clean(pattern), file); matched { // A broken pattern matches nothing.
			return true
		}
	}
	return false
}
