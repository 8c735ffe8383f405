package compile

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

func (x *Context) ref(c *jinja.Call) any {
	ref := manifest.Ref{Name: c.Text(0), Version: cmp.Or(manifest.Text(c.Arg(2)), manifest.Text(c.Arg(3)))}
	if c.Has(1) {
		ref.Package, ref.Name = ref.Name, c.Text(1)
	}
	return x.resolve(c, ref)
}

func (x *Context) source(c *jinja.Call) any {
	return x.resolve(c, manifest.Ref{Source: c.Text(0), Name: c.Text(1)})
}

func (x *Context) resolve(c *jinja.Call, ref manifest.Ref) any {
	if x.Parsing {
		ref.At = c.Position()
		x.Refs = append(x.Refs, ref)
		return x.relation(x.Node.Database, x.Node.Schema, ref.Name, "")
	}
	n := x.Manifest.Resolve(ref, x.Node.Package)
	switch {
	case n == nil:
		jinja.Failf("%s", x.Manifest.Missing(ref))
	case x.Node.Kind != manifest.Operation && ref.Source == "" && n != x.Node && !slices.Contains(x.Node.Parents, n):
		jinja.Failf("this ref is not reached while the project is read, so %s might not be built first; add a comment such as -- depends_on: {{ ref('%[1]s') }}", n.Name)
	}
	relation := x.RelationOf(n)
	if x.Inputs != nil {
		if relation.text = x.Inputs[n]; relation.text == "" {
			jinja.Failf("the unit test gives no input for %s; add it under given", n.Name)
		}
		return relation
	}
	if n.IsEphemeral() && !slices.Contains(x.ephemerals, n) {
		x.ephemerals = append(x.ephemerals, n)
	}
	if column := n.Config.Text("event_time"); x.Window != nil && column != "" {
		relation.filter = x.Window.Condition(column)
	}
	return relation
}

func (x *Context) config() any {
	get := func(within ...string) func(*jinja.Call) any {
		return func(c *jinja.Call) any {
			value := x.Node.Config[c.Text(0)]
			if within != nil {
				value = manifest.Get(x.Node.Config[within[0]], c.Text(0))
			}
			switch {
			case x.Parsing:
				return ""
			case value == nil:
				return c.Arg(1)
			}
			return manifest.Copy(value)
		}
	}
	required := func(get func(*jinja.Call) any) jinja.Func {
		return jinja.Func{Params: "name", Run: func(c *jinja.Call) any {
			value := get(c)
			if value == nil {
				jinja.Failf("%s needs the config %s", x.Node.Name, c.Text(0))
			}
			return value
		}}
	}
	persists := func(key string) any {
		return jinja.Func{Run: func(*jinja.Call) any { return manifest.Flag(manifest.Get(x.Node.Config["persist_docs"], key)) }}
	}
	set := jinja.Loose(jinja.Func{Params: "settings? **", Run: func(c *jinja.Call) any {
		if x.Parsing {
			x.Configs = append(x.Configs, manifest.Joined(manifest.Dict(c.Arg(0)), &c.Keywords))
		}
		return ""
	}})
	return &jinja.Module{Name: "config", New: &set, Members: map[string]any{
		"get": jinja.Func{Params: "name default? validator?", Run: get()}, "require": required(get()),
		"meta_get": jinja.Func{Params: "name default? validator?", Run: get("meta")}, "meta_require": required(get("meta")),
		"persist_relation_docs": persists("relation"), "persist_column_docs": persists("columns"),
		"set": jinja.Func{Params: "name value", Run: func(c *jinja.Call) any {
			return c.Invoke(set, []any{manifest.NewDict(c.Text(0), c.Arg(1))}, nil)
		}},
	}}
}

func (x *Context) variables() any {
	find := func(name string) (any, bool) {
		if value, found := manifest.Dict(x.Vars).Get(name); found {
			return value, true
		}
		return x.Manifest.Var(name, x.Node.Package)
	}
	get := jinja.Loose(jinja.Func{Params: "var_name default?", Run: func(c *jinja.Call) any {
		name := c.Str(c.Arg(0))
		value, found := find(name)
		if text, isText := value.(string); isText && HasMarkup(text) {
			return c.Render(Template(text, dag.Position{})).Text
		}
		switch {
		case found:
			return manifest.Copy(value)
		case !c.Has(1) && (!x.Parsing || x.Node.Kind == ""):
			jinja.Failf("the variable %q is not set; add it under vars, or give a default", name)
		}
		return c.Arg(1)
	}})
	has := jinja.Func{Params: "var_name", Run: func(c *jinja.Call) any { _, found := find(c.Text(0)); return found }}
	return &jinja.Module{Name: "var", New: &get, Members: map[string]any{"has_var": has}}
}

func (x *Context) envVar(c *jinja.Call) any {
	if value, found := manifest.Dict(x.Env).Get(c.Text(0)); found {
		return value
	}
	if value, found := os.LookupEnv(c.Text(0)); found {
		return value
	}
	if !c.Has(1) {
		jinja.Failf("the environment variable %s is not set, and env_var has no default", c.Text(0))
	}
	return c.Arg(1)
}

func (x *Context) doc(c *jinja.Call) any {
	name, packages := c.Text(0), slices.Concat([]*manifest.Package{x.Manifest.Root, x.Node.Package}, x.Manifest.Packages)
	if c.Has(1) {
		name, packages = c.Text(1), slices.DeleteFunc(packages, func(p *manifest.Package) bool { return p.Name != c.Text(0) })
	}
	for _, p := range packages {
		if text, found := p.Docs[name]; found {
			return text
		}
	}
	jinja.Fail(fmt.Errorf("there is no docs block %q", name))
	return nil
}
