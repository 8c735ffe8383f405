package yaml

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/paramschema"
)

func (b *builder) readParams(params yamldoc.Entry) {
	if !b.isMap(params, "from name to default") {
		return
	}
	for _, entry := range params.Value.Entries {
		param := model.Param{Name: entry.Key, At: entry.At}
		if entry.Value.Get("type") != nil || entry.Value.Get("default") != nil {
			param.Schema = entry.Value.Value().(*dag.Object)
			b.checkParam(param, entry.Value)
		} else {
			param.Schema = new(dag.Object).Set("default", entry.Value.Value())
		}
		b.dag.Params = append(b.dag.Params, param)
	}
}

func (b *builder) checkParam(param model.Param, node *yamldoc.Node) {
	known := []string{"string", "integer", "number", "boolean", "array", "object", "null"}
	types := paramschema.StatedTypes(param.Schema)
	for _, name := range types {
		if !slices.Contains(known, name) {
			b.Report(node.Get("type").At, "param %q: %q is not a type%s (a map with type or default is a JSON Schema; to give such a map as a value, put it under default)",
				param.Name, name, b.Hint(name, known))
			return
		}
	}
	if stated := node.Get("type"); stated != nil {
		// YAML reads a bare null as nothing, where the type's name is meant.
		param.Schema.Set("type", model.Transform(stated.Value(), func(name any) any { return cmp.Or(name, any("null")) }))
	}
	// In a text param, 1.10 is what was written, not a number.
	written := node.Get("default")
	if written != nil && (written.Kind == yamldoc.Number || written.Kind == yamldoc.Bool) &&
		slices.Contains(types, "string") && !paramschema.HasAnyType(written.Value(), types) {
		param.Schema.Set("default", written.Text)
	}
	validate, err := paramschema.Validator(param.Schema)
	if err != nil {
		b.Report(param.At, "param %q is not a valid JSON Schema: %v", param.Name, err)
		return
	}
	// A null default that the schema refuses makes the param required, as in Airflow.
	value, _ := param.Schema.Get("default")
	switch err := validate(value); {
	case errors.Is(err, paramschema.ErrTooManySteps):
		b.Report(param.At, "param %q: %v", param.Name, err)
	case err != nil && value != nil:
		b.Report(written.At, "the default of param %q is not valid: %v", param.Name, err)
	}
}
