package compile

import (
	_ "embed" // For the built-in macros.
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

//go:embed builtin.sql
var builtinSource string

// builtins are the macros of the package called dbt, under their plain names.
var builtins = sync.OnceValue(func() map[string]any {
	file, err := jinja.ParseFile(builtinSource, dag.Position{})
	if err != nil {
		panic(err)
	}
	macros := map[string]any{}
	for _, block := range file.Blocks {
		macros[block.Name] = block.Macro
	}
	return macros
})

const builtinPackage = "dbt"

// macro finds a macro by its bare name, or gives nil.
func (x *Context) macro(name string) any {
	packages := []*manifest.Package{x.Node.Package, x.Manifest.Root}
	if generic := x.Node.Generic; generic != nil && x.Manifest.Package(generic.Namespace) != nil {
		packages = append(packages, x.Manifest.Package(generic.Namespace))
	}
	for _, p := range packages {
		if found := p.Macros[name]; found != nil {
			return found
		}
	}
	return x.builtin(name)
}

// builtin gives one of dbt's macros, or what the project puts in its place.
func (x *Context) builtin(name string) any {
	if prefix, bare, found := strings.Cut(name, "__"); found && (prefix == "default" || prefix == "duckdb") {
		return builtins()[bare]
	}
	if builtins()[name] == nil {
		return nil
	}
	return x.dispatch(name, builtinPackage)
}

// IsBuiltin reports whether a bare name means Pintail's own macro.
func (x *Context) IsBuiltin(name string) bool {
	return builtins()[name] != nil && x.macro(name) == builtins()[name]
}

// Macro finds a macro by its name, which may start with its package's. It gives nil if there is none.
func (x *Context) Macro(name string) any {
	owner, bare, qualified := strings.Cut(name, ".")
	if !qualified {
		return x.macro(name)
	}
	if module, _ := x.namespace(owner).(*jinja.Module); module != nil {
		found, _ := module.Attr(bare)
		return found
	}
	return nil
}

// namespace gives a package's macros as an object, or nil.
func (x *Context) namespace(name string) any {
	find := x.builtin
	if p := x.Manifest.Package(name); p != nil {
		find = func(name string) any { return p.Macros[name] }
	} else if name != builtinPackage && name != "dbt_duckdb" {
		return nil
	}
	get := jinja.Func{Params: "name default?", Run: func(c *jinja.Call) any {
		if found := find(c.Text(0)); found != nil {
			return found
		}
		return c.Arg(1)
	}}
	return &jinja.Module{Name: name, Members: map[string]any{"get": get}, Lookup: func(macro string) (any, bool) {
		if value, found := x.Overrides[name+"."+macro]; found {
			return value, true
		}
		found := find(macro)
		return found, found != nil
	}}
}

// dispatch finds a macro's form for DuckDB. The order of packages counts for more than the prefix.
func (x *Context) dispatch(name, namespace string) any {
	order := []string{x.Manifest.Root.Name, namespace}
	if namespace == "" {
		order = []string{x.Node.Package.Name, x.Manifest.Root.Name, builtinPackage}
		if x.Node.Generic != nil {
			order = slices.Insert(order, 2, x.Node.Generic.Namespace)
		}
	}
	for _, rule := range manifest.Items(manifest.Get(x.Manifest.Root.Settings, "dispatch")) {
		if manifest.Get(rule, "macro_namespace") == namespace {
			order = manifest.Texts(manifest.Get(rule, "search_order"))
		}
	}
	for _, owner := range order {
		if p := x.Manifest.Package(owner); p != nil {
			for _, prefix := range []string{"duckdb__", "default__"} {
				if found := p.Macros[prefix+name]; found != nil {
					return found
				}
			}
		} else if owner == builtinPackage && builtins()[name] != nil {
			return builtins()[name]
		}
	}
	return nil
}
