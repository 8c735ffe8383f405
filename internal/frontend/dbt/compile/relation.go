package compile

import (
	"cmp"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

const ctePrefix = "__dbt__cte__"

var partNames = [3]string{"database", "schema", "identifier"}

// A Relation names a table or a view.
type Relation struct {
	// Parts are the database, the schema and the identifier. Any may be empty.
	Parts [3]string
	// Type is table, view or cte, or empty if that is not known.
	Type         string
	hidden, bare [3]bool
	// text, if set, is printed in place of the name, and filter limits its rows.
	text, filter string
}

func (x *Context) relation(database, schema, identifier, kind string) Relation {
	r, target := Relation{Parts: [3]string{database, schema, identifier}, Type: kind}, x.Manifest.Target
	// A connection's file may be renamed or copied, which would break views that name it.
	r.hidden[0] = database == target.Database && (x.Unqualified || target.Path == "" && !strings.EqualFold(database, schema))
	r.hidden[1] = x.Unqualified && r.hidden[0] && schema == "main" && identifier != ""
	return r
}

// RelationOf gives a node's table.
func (x *Context) RelationOf(n *manifest.Node) Relation {
	r := x.relation(n.Database, n.Schema, n.Alias, "")
	quoting := manifest.Get(x.Manifest.Root.Settings, "quoting")
	if n.Kind == manifest.Source {
		quoting, r.text = n.Config["quoting"], n.External
	}
	for i, part := range partNames {
		r.bare[i] = manifest.Get(quoting, part) == false
	}
	if n.IsEphemeral() && n != x.Node {
		r.Type, r.text, r.Parts = "cte", ctePrefix+n.Alias, [3]string{2: ctePrefix + n.Alias}
	}
	return r
}

// Name gives the parts that are printed.
func (r Relation) Name() (name sqltext.Name) {
	for i, part := range r.Parts {
		if part != "" && !r.hidden[i] {
			name = append(name, part)
		}
	}
	return name
}

func (r Relation) String() string {
	if r.filter != "" {
		return "(select * from " + r.render() + " where " + r.filter + ")"
	}
	return r.render()
}

func (r Relation) render() string {
	var parts []string
	for i, part := range r.Parts {
		if part == "" || r.hidden[i] {
			continue
		}
		if !r.bare[i] {
			part = sqltext.QuoteName(part)
		}
		parts = append(parts, part)
	}
	return cmp.Or(r.text, strings.Join(parts, "."))
}

// TypeName is for errors.
func (Relation) TypeName() string { return "Relation" }

// Repr lets a relation be a key.
func (r Relation) Repr() string { return "<Relation " + r.render() + ">" }

// IsMapping marks what packages test for, to tell a relation from text.
func (Relation) IsMapping() {}

// Compare goes by name.
func (r Relation) Compare(other any) (int, bool) {
	that, ok := other.(Relation)
	return cmp.Compare(r.render(), that.render()), ok
}

// Attr gives a field or a method.
func (r Relation) Attr(name string) (any, bool) {
	switch name {
	case "database":
		return manifest.OrNone(r.Parts[0]), true
	case "schema":
		return manifest.OrNone(r.Parts[1]), true
	case "identifier", "name", "table":
		return manifest.OrNone(r.Parts[2]), true
	case "type":
		return manifest.OrNone(r.Type), true
	case "is_table", "is_view", "is_cte", "is_materialized_view":
		return "is_"+r.Type == name, true
	case "metadata":
		return manifest.NewDict("type", "DuckDBRelation"), true
	case "path":
		return manifest.NewDict("database", r.Parts[0], "schema", r.Parts[1], "identifier", r.Parts[2]), true
	}
	method := r.method(name)
	return method, method.Run != nil
}

func (r Relation) method(name string) (method jinja.Func) {
	const parts = "database? schema? identifier?"
	switch name {
	case "render":
		method.Run = func(*jinja.Call) any { return r.render() }
	case "get":
		method.Params, method.Run = "key default?", func(c *jinja.Call) any {
			if value, found := r.Attr(c.Text(0)); found {
				return value
			}
			return c.Arg(1)
		}
	case "include", "quote":
		method.Params, method.Run = parts, func(c *jinja.Call) any {
			changed := r
			flags := map[string]*[3]bool{"include": &changed.hidden, "quote": &changed.bare}[name]
			for i := range flags {
				if c.Arg(i) != nil {
					flags[i] = !c.Bool(i)
				}
			}
			return changed
		}
	case "incorporate":
		method.Params, method.Run = "path? type? **", func(c *jinja.Call) any { return r.with(manifest.Dict(c.Arg(0)), c.TextOr(1, r.Type)) }
	case "replace_path":
		method.Params, method.Run = "**", func(c *jinja.Call) any { return r.with(&c.Keywords, r.Type) }
	case "without_identifier":
		method.Run = func(*jinja.Call) any { return r.with(manifest.NewDict("identifier", nil), "") }
	case "information_schema":
		method.Params, method.Run = "view_name?", func(c *jinja.Call) any {
			return Relation{Parts: [3]string{"", "information_schema", c.TextOr(0, "")}, bare: [3]bool{true, true, true}}
		}
	}
	return method
}

func (r Relation) with(path *jinja.Dict, kind string) Relation {
	for i, part := range partNames {
		if value, given := path.Get(part); given && manifest.Text(value) != r.Parts[i] {
			r.Parts[i], r.hidden[i], r.text = manifest.Text(value), false, ""
		}
	}
	r.Type = kind
	return r
}

func (x *Context) api() any {
	create := jinja.Func{Params: "database? schema? identifier? type? **", Run: func(c *jinja.Call) any {
		return x.relation(manifest.Text(c.Arg(0)), manifest.Text(c.Arg(1)), manifest.Text(c.Arg(2)), strings.ToLower(manifest.Text(c.Arg(3))))
	}}
	prefix := jinja.Func{Params: "name", Run: func(c *jinja.Call) any { return ctePrefix + c.Str(c.Arg(0)) }}
	relation := &jinja.Module{Name: "Relation", Members: map[string]any{"create": create, "add_ephemeral_prefix": prefix}}
	return &jinja.Module{Name: "api", Members: map[string]any{"Relation": relation, "Column": columnClass()}}
}
