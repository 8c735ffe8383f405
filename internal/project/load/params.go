package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/paramschema"
)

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
	validate, err := paramschema.Validator(param.Schema)
	if err != nil {
		return nil, err
	}
	if isExact {
		return exactValue, masked(param.Name, exactValue, validate(exactValue))
	}
	if !given {
		if !hasDefault || validate(nil) != nil {
			return nil, fmt.Errorf("it has no default; give it with --param %s=VALUE", param.Name)
		}
		return nil, nil
	}
	if value, err = paramschema.Parse(param.Schema, text); err != nil {
		return nil, err
	}
	return value, masked(param.Name, value, validate(value))
}

// masked hides a param's value in an error, if the value is a secret.
func masked(name string, value any, err error) error {
	var masker secret.Masker
	masker.Add(redact.SecretsOf(name, value)...)
	return masker.Error(err)
}
