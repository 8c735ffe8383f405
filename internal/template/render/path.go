package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A path is Airflow's ObjectStoragePath, less all that would connect.
type path dag.Path

// newPath is path(url, conn_id).
func newPath(c *jinja.Call) any {
	given, isPath := c.Arg(0).(path)
	if !isPath {
		url := c.Text(0)
		given = path{URL: url, Flaw: dag.PathFault(url, url)}
	}
	place := dag.Path(given).Location()
	if id := c.TextOr(1, ""); id != "" {
		if strings.ContainsAny(id, "/@") {
			jinja.Failf("%q cannot be a connection id in a path", id)
		}
		place.ConnID = id
	}
	return given.derive(place.Path().Clean())
}

func (path) TypeName() string { return "path" }
func (p path) String() string { return p.URL }
func (p path) JSON() any      { return asJSON(dag.Path(p)) }

func (p path) AttrNames() []string { return slices.Sorted(maps.Keys(p.members())) }

func (p path) Attr(name string) (any, bool) {
	value, found := p.members()[name]
	return value, found
}

func (p path) members() map[string]any {
	self := dag.Path(p)
	place := self.Clean().Location()
	var connID any
	if place.ConnID != "" {
		connID = place.ConnID
	}
	return map[string]any{
		"url": p.URL, "protocol": place.Scheme, "conn_id": connID,
		"bucket": place.Bucket, "container": place.Bucket, "key": strings.TrimPrefix(place.Key, "/"),
		"name": self.Name(), "stem": self.Stem(), "suffix": self.Suffix(), "parent": p.derive(self.Parent()),
		"joinpath": jinja.Func{Params: "*", Run: func(c *jinja.Call) any { return p.join(c.Rest...) }},
		"with_name": jinja.Func{Params: "name", Run: func(c *jinja.Call) any {
			return p.derive(jinja.Must(self.WithName(c.Text(0))), c.Text(0))
		}},
		"with_suffix": jinja.Func{Params: "suffix", Run: func(c *jinja.Call) any {
			return p.derive(jinja.Must(self.WithSuffix(c.Text(0))))
		}},
		"relative_to": jinja.Func{Params: "other", Run: func(c *jinja.Call) any {
			return jinja.Must(self.RelativeTo(dag.Path{URL: c.Str(c.Arg(0))}))
		}},
	}
}

// Binary is the / operator.
func (p path) Binary(op string, other any, reversed bool) (any, bool) {
	if op != "/" || reversed {
		return nil, false
	}
	return p.join(other), true
}

// Compare lets paths be sorted, and tested for being the same.
func (p path) Compare(other any) (int, bool) {
	that, isPath := other.(path)
	return cmp.Compare(p.URL, that.URL), isPath
}

func (p path) join(values ...any) path {
	steps := make([]string, len(values))
	for i, value := range values {
		switch value := toDAG(value).(type) {
		case string:
			steps[i] = value
		case dag.Path:
			steps[i] = value.URL
		case int64:
			steps[i] = string(dag.AppendJSON(nil, value))
		default:
			jinja.Failf("a path can be joined with text, not with %s", jinja.TypeName(values[i]))
		}
	}
	return p.derive(dag.Path(p).Join(steps...), steps...)
}

// derive gives a path made from p and steps. It prints as in Airflow, but
// operators refuse it if a step was empty or led upwards.
func (p path) derive(made dag.Path, steps ...string) path {
	made.Flaw = p.Flaw
	for _, step := range steps {
		made.Flaw = cmp.Or(made.Flaw, dag.PathFault(step, step))
	}
	return path(made)
}
