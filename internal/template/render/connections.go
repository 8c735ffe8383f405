package render

import (
	"errors"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// accessor makes an object whose attributes are fetched by name, and whose get
// method takes a default for a name that is not found.
func (v *view) accessor(kind, getParams string, fetch func(name string) (any, error)) *jinja.Module {
	type outcome struct {
		value any
		err   error
	}
	fetchOnce := func(name string) (any, error) {
		if v.Connections == nil {
			jinja.Failf("%s is not available here", kind)
		}
		got := v.once(kind, name, func(name string) any {
			value, err := fetch(name)
			return outcome{value, err}
		}).(outcome)
		return got.value, got.err
	}
	get := jinja.Func{Params: getParams, Run: func(c *jinja.Call) any {
		value, err := fetchOnce(c.Text(0))
		if errors.Is(err, connection.ErrNotFound) {
			return c.Arg(1)
		}
		return jinja.Must(value, err)
	}}
	return &jinja.Module{
		Name:    kind,
		Members: map[string]any{"get": get},
		Lookup:  func(name string) (any, bool) { return jinja.Must(fetchOnce(name)), true },
	}
}

func (v *view) variables() *jinja.Module {
	return &jinja.Module{Name: "var", Members: map[string]any{
		"value": v.accessor("var.value", "key default?", func(key string) (any, error) {
			text, err := v.Connections.Variable(v.ctx, key)
			return v.screened(text), err
		}),
		"json": v.accessor("var.json", "key default?", v.jsonVariable),
	}}
}

func (v *view) jsonVariable(key string) (any, error) {
	text, err := v.Connections.Variable(v.ctx, key)
	if err != nil {
		return nil, err
	}
	value, err := dag.ParseJSON([]byte(text))
	if err != nil { // The parser's error would quote what may be a secret.
		jinja.Failf("variable %q is not JSON; read it with var.value", key)
	}
	return fromDAG(v.screened(value)), nil
}

func (v *view) connections() *jinja.Module {
	return v.accessor("conn", "conn_id default_conn?", func(id string) (any, error) {
		found, err := v.Connections.Get(v.ctx, id)
		if err != nil {
			return nil, err
		}
		members := map[string]any{"conn_id": id, "extra": nil, "extra_dejson": &jinja.Dict{}}
		for key, value := range found.Fields().All() {
			value = v.screened(value)
			if extra, ok := value.(*dag.Object); key != "extra" {
				members[key] = fromDAG(value)
			} else if ok && extra.Len() > 0 {
				members["extra"], members["extra_dejson"] = jinja.JSON(fromDAG(extra)), fromDAG(extra)
			}
		}
		return &jinja.Module{Name: "connection", Members: members}, nil
	})
}
