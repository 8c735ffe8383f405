package frontend

import (
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// Secrets lists the secrets that are written out in a DAG's file, as the
// default of a param or an entry of env.
func Secrets(d *model.DAG) []string {
	var secrets []string
	for _, param := range d.Params {
		value, _ := param.Schema.Get("default")
		secrets = append(secrets, redact.SecretsOf(param.Name, value)...)
	}
	for _, task := range d.Tasks {
		for _, arg := range task.Args {
			if env, isMap := arg.Value.(*dag.Object); isMap && arg.Key == "env" {
				secrets = append(secrets, literalSecrets(env)...)
			}
		}
	}
	return secrets
}

func literalSecrets(env *dag.Object) (secrets []string) {
	for name, value := range env.All() {
		if text, isText := value.(model.Template); isText && !registry.HasMarkup(text) {
			secrets = append(secrets, redact.SecretsOf(name, text.Source)...)
		}
	}
	return secrets
}
