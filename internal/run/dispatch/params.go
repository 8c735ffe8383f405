package dispatch

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
)

// ParamsOf gives a run's params from texts as typed after --param, and from
// values. As in Airflow's conf, a value needs no declared param.
func ParamsOf(d *model.DAG, texts []string, values *dag.Object) (*dag.Object, error) {
	undeclared, exact := &dag.Object{}, &dag.Object{}
	for name, value := range values.All() {
		text, isText := value.(string)
		if path, isPath := value.(dag.Path); isPath {
			text = path.URL
		} else if !isText {
			text = string(dag.AppendJSON(nil, value))
		}
		at := slices.IndexFunc(d.Params, func(param model.Param) bool { return param.Name == name })
		switch {
		case at < 0:
			undeclared.Set(name, value)
		case !isText && isChoice(d.Params[at], text): // As text, 10 could be taken for the choice "10".
			exact.Set(name, value)
		case d.ParamsAsGiven && !isText:
			exact.Set(name, value)
		default:
			texts = append(texts, name+"="+text)
		}
	}
	params, err := load.ParamsWith(d, texts, exact)
	if err != nil {
		return nil, model.Invalid(err)
	}
	for name, value := range undeclared.All() {
		params.Set(name, value)
	}
	return secret.Attach(params, secret.Attached(values)).(*dag.Object), nil
}

// isChoice reports whether a param's enum has the value that is given as JSON.
func isChoice(param model.Param, value string) bool {
	enum, _ := param.Schema.Get("enum")
	choices, _ := enum.([]any)
	return slices.ContainsFunc(choices, func(choice any) bool { return string(dag.AppendJSON(nil, choice)) == value })
}

// AddNewParams gives a run the defaults of params that its DAG has gained.
func AddNewParams(run *model.Run, d *model.DAG) {
	for _, param := range d.Params {
		_, known := run.Params.Get(param.Name)
		if value, hasDefault := param.Schema.Get("default"); hasDefault && !known && !d.ParamsAsGiven {
			run.Params.Set(param.Name, value)
		}
	}
}
