package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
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
	types := statedTypes(param.Schema)
	for _, name := range types {
		if !slices.Contains(known, name) {
			b.report(node.Get("type").At, "param %q: %q is not a type%s (a map with type or default is a JSON Schema; to give such a map as a value, put it under default)",
				param.Name, name, b.hint(name, known))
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
		slices.Contains(types, "string") && !hasAnyType(written.Value(), types) {
		param.Schema.Set("default", written.Text)
	}
	validate, err := validator(param.Schema)
	if err != nil {
		b.report(param.At, "param %q is not a valid JSON Schema: %v", param.Name, err)
		return
	}
	// A null default that the schema refuses makes the param required, as in Airflow.
	value, _ := param.Schema.Get("default")
	switch err := validate(value); {
	case errors.Is(err, errTooManySteps):
		b.report(param.At, "param %q: %v", param.Name, err)
	case err != nil && value != nil:
		b.report(written.At, "the default of param %q is not valid: %v", param.Name, err)
	}
}

// Params returns a run's params: the DAG's defaults, overlaid with texts of
// the form name=value. Its error names every param that is wrong.
func Params(d *model.DAG, given []string) (*dag.Object, error) { return ParamsWith(d, given, nil) }

// ParamsWith is Params, with some given as values that keep their types.
func ParamsWith(d *model.DAG, given []string, exact *dag.Object) (*dag.Object, error) {
	names := make([]string, len(d.Params))
	for i, param := range d.Params {
		names[i] = param.Name
	}
	var errs []error
	texts, conf := map[string]string{}, &dag.Object{}
	for _, pair := range given {
		switch name, text, ok := strings.Cut(pair, "="); {
		case !ok:
			errs = append(errs, errors.New("a param is given as name=value, and one has no ="))
		case !slices.Contains(names, name) && d.UndeclaredParams:
			conf.Set(name, text)
		case len(names) == 0:
			errs = append(errs, fmt.Errorf("unknown param %q; DAG %q declares no params", name, d.ID))
		case !slices.Contains(names, name):
			errs = append(errs, fmt.Errorf("unknown param %q%s", name, suggest.Hint(name, names)))
		default:
			texts[name] = text
		}
	}
	values := &dag.Object{}
	for _, param := range d.Params {
		value, err := paramValue(param, texts, exact)
		if err != nil {
			errs = append(errs, fmt.Errorf("param %q: %w", param.Name, err))
		}
		_, isExact := exact.Get(param.Name)
		if _, isGiven := texts[param.Name]; isGiven || isExact || !d.ParamsAsGiven {
			values.Set(param.Name, value)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	for name, value := range conf.All() {
		values.Set(name, value)
	}
	return values, nil
}

func paramValue(param model.Param, texts map[string]string, exact *dag.Object) (any, error) {
	value, hasDefault := param.Schema.Get("default")
	text, given := texts[param.Name]
	exactValue, isExact := exact.Get(param.Name)
	if !given && !isExact && value != nil {
		return value, nil // Checked when the DAG was loaded.
	}
	validate, err := validator(param.Schema)
	if err != nil {
		return nil, err
	}
	if isExact {
		return exactValue, maskerOf(connection.SecretsOf(param.Name, exactValue)).Error(validate(exactValue))
	}
	if !given {
		if !hasDefault || validate(nil) != nil {
			return nil, fmt.Errorf("it has no default; give it with --param %s=VALUE", param.Name)
		}
		return nil, nil
	}
	if value, err = readParam(param.Schema, text); err != nil {
		return nil, err
	}
	return value, maskerOf(connection.SecretsOf(param.Name, value)).Error(validate(value))
}

// readParam reads text as a type that a schema states, or else that its choices or its default have.
func readParam(schema *dag.Object, text string) (any, error) {
	enum, _ := schema.Get("enum")
	choices, _ := enum.([]any)
	if slices.Contains(choices, any(text)) {
		return text, nil
	}
	types := statedTypes(schema)
	if value, _ := schema.Get("default"); types == nil && choices == nil && value != nil {
		types = []string{typeOf(value)}
	}
	if types == nil {
		types = []string{"string"} // So that the refusal of any other text lists the choices.
		for _, choice := range choices {
			types = append(types, typeOf(choice))
		}
	}
	return readAs(text, types)
}

// readAs reads text as one of the types. Any text is a string, so that comes last.
func readAs(text string, types []string) (any, error) {
	trimmed, takesText := strings.TrimSpace(text), slices.Contains(types, "string")
	if strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false") {
		trimmed = strings.ToLower(trimmed)
	}
	value, err := dag.ParseJSON([]byte(trimmed))
	if err != nil && !takesText {
		value, err = dag.ParseNumber(trimmed) // JSON lacks 08, +1 and .5.
	}
	switch {
	case err == nil && typeOf(value) != "string" && hasAnyType(value, types):
		return value, nil
	case takesText:
		return text, nil
	}
	return nil, wrongType(types)
}
