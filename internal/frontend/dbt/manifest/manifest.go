// Package manifest holds a dbt project as it was read: its packages, macros and
// nodes. Values are those of package jinja.
package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// ProjectFile is the file that makes a folder a dbt project.
const ProjectFile = "dbt_project.yml"

// Version is the release of dbt whose behaviour is followed.
const Version = "1.11.7"

// A Manifest is a project and its packages. Nothing changes it once it is read.
type Manifest struct {
	Root *Package
	// Packages has the root first.
	Packages []*Package
	Target   Target
	// Vars are those of the command or the DAG.
	Vars *jinja.Dict
	// Nodes are the enabled ones. Each comes after its parents.
	Nodes []*Node
	// Start and End are the hooks of a run.
	Start, End []*Node
	// Selectors are those of selectors.yml.
	Selectors []*jinja.Dict
	Warnings  []string

	byID   map[string]*Node
	byName map[string][]*Node
}

// A Package is a folder with a ProjectFile.
type Package struct {
	Name, Dir string
	// Settings are the ProjectFile's keys.
	Settings *jinja.Dict
	Macros   map[string]any
	Docs     map[string]string
}

// A Target is the database that a profile names. It holds no secret.
type Target struct {
	Profile, Name    string
	Database, Schema string
	// Path is empty if the database is a connection of Pintail's.
	Path         string
	ExternalRoot string
	Threads      int
	// Dir is where the project's relative paths start, if not in the working folder.
	Dir string
}

// A Kind is dbt's resource_type.
type Kind string

// The kinds of node.
const (
	Model     Kind = "model"
	Seed      Kind = "seed"
	Snapshot  Kind = "snapshot"
	Test      Kind = "test"
	UnitTest  Kind = "unit_test"
	Source    Kind = "source"
	Analysis  Kind = "analysis"
	Exposure  Kind = "exposure"
	Operation Kind = "operation"
)

// A Node is one thing in a project.
type Node struct {
	ID, Name string
	Kind     Kind
	Package  *Package
	At       dag.Position
	// Path is the file's, within its package.
	Path string
	FQN  []string
	// Code is the text of Template, or of a seed. A seed that is too large has none.
	Code     string
	Template *jinja.Template
	Config   Config
	// Properties are what YAML says of the node. They may be nil.
	Properties *jinja.Dict
	// PropertiesPath is the file that has them, within its package.
	PropertiesPath string
	Description    string
	Columns        []Column

	Database, Schema, Alias string
	// Version and LatestVersion are empty unless the model has versions.
	Version, LatestVersion string
	// SourceName is a source table's source, and External its external_location as SQL.
	SourceName, External string
	// Refusal says why Pintail cannot build the node, if it cannot. The rest of the project may still be selected.
	Refusal *model.Problem
	// Generic is set for a test that calls a macro.
	Generic *Generic
	// Subject is the node that a generic test or a unit test is declared for.
	Subject *Node

	Refs              []Ref
	Parents, Children []*Node
}

// A Column is one that a node's properties describe.
type Column struct {
	Name, Description string
	Properties        *jinja.Dict
}

// A Generic is the call of a test's macro.
type Generic struct {
	Namespace, Name, Column string
	Args                    *jinja.Dict
}

// A Ref is a call of ref, or of source if Source is set.
type Ref struct {
	Package, Source, Name, Version string
	At                             dag.Position
}

func (r Ref) key() string { return r.Source + "\x00" + r.Name }

// IsTable reports whether the node is one that ref can name.
func (n *Node) IsTable() bool { return n.Kind == Model || n.Kind == Seed || n.Kind == Snapshot }

// IsTest reports whether the node is a data test or a unit test.
func (n *Node) IsTest() bool { return n.Kind == Test || n.Kind == UnitTest }

// Materialized says how the node is stored.
func (n *Node) Materialized() string { return n.Config.Text("materialized") }

// IsEphemeral reports whether the node is pasted into the queries that read it.
func (n *Node) IsEphemeral() bool { return n.Kind == Model && n.Materialized() == "ephemeral" }

// Ancestors gives all that the node needs, at any distance.
func (n *Node) Ancestors() map[*Node]bool {
	found := map[*Node]bool{}
	for next := slices.Clone(n.Parents); len(next) > 0; next = next[1:] {
		if !found[next[0]] {
			found[next[0]] = true
			next = append(next, next[0].Parents...)
		}
	}
	return found
}

// Add adds an enabled node. If another has its id, that is returned instead.
func (m *Manifest) Add(n *Node) (clash *Node) {
	if m.byID == nil {
		m.byID, m.byName = map[string]*Node{}, map[string][]*Node{}
	}
	if clash = m.byID[n.ID]; clash != nil {
		return clash
	}
	m.Nodes, m.byID[n.ID] = append(m.Nodes, n), n
	if key := (Ref{Source: n.SourceName, Name: n.Name}).key(); n.IsTable() || n.Kind == Source {
		m.byName[key] = append(m.byName[key], n)
	}
	return nil
}

// Node returns the node with an id, or nil.
func (m *Manifest) Node(id string) *Node { return m.byID[id] }

// Package returns the package with a name, or nil.
func (m *Manifest) Package(name string) *Package {
	if i := slices.IndexFunc(m.Packages, func(p *Package) bool { return p.Name == name }); i >= 0 {
		return m.Packages[i]
	}
	return nil
}

// Resolve finds what a ref means in a package: the root project's node, else
// the package's own, else any. It returns nil if there is none.
func (m *Manifest) Resolve(ref Ref, from *Package) *Node {
	for _, wanted := range []*Package{m.Root, from, nil} {
		for _, n := range m.byName[ref.key()] {
			isVersion := n.Version == ref.Version || ref.Version == "" && n.Version == n.LatestVersion
			if isVersion && (wanted == nil || n.Package == wanted) && (ref.Package == "" || ref.Package == n.Package.Name) {
				return n
			}
		}
	}
	return nil
}

// Missing explains a ref that Resolve cannot find.
func (m *Manifest) Missing(ref Ref) string {
	var names []string
	for _, n := range m.Nodes {
		if (n.IsTable() || n.Kind == Source) && n.SourceName == ref.Source {
			names = append(names, n.Name)
		}
	}
	switch {
	case ref.Source != "":
		return fmt.Sprintf("there is no enabled source %s.%s%s", ref.Source, ref.Name, suggest.Hint(ref.Name, names))
	case ref.Version != "":
		return fmt.Sprintf("there is no version %s of a model %q", ref.Version, ref.Name)
	}
	return fmt.Sprintf("there is no enabled model, seed or snapshot %q%s", ref.Name, suggest.Hint(ref.Name, names))
}

// Var finds a variable as a package sees it.
func (m *Manifest) Var(name string, in *Package) (any, bool) {
	root, own := Dict(Get(m.Root.Settings, "vars")), Dict(Get(in.Settings, "vars"))
	for _, vars := range []*jinja.Dict{m.Vars, Dict(Get(root, in.Name)), root, Dict(Get(own, in.Name)), own} {
		if value, found := Dict(vars).Get(name); found {
			return value, true
		}
	}
	return nil, false
}

// CompareVersions orders two versions of a model, as numbers if both are.
func CompareVersions(a, b string) int {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX != nil || errY != nil {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(x, y)
}
