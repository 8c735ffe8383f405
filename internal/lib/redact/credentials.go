package redact

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// SecretsOfEnvironment returns the secrets among entries of the form NAME=value.
// The environment also holds other programs' settings, so a switch, or a name
// that only describes a secret, is passed over.
func SecretsOfEnvironment(environ []string) []string {
	var r Redactor
	for _, entry := range environ {
		name, value, _ := strings.Cut(strings.TrimSpace(entry), "=")
		upper := strings.ToUpper(name)
		isSwitch := slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
		describes := endsWithAny(upper, "_FILE", "_PATH", "_DIR", "_NAME", "_TYPE", "_LIMIT", "_TOKENS", "_TTL", "_TIMEOUT", "_REGION")
		if !isSwitch && !describes && (IsSensitive(name) || endsWithAny(upper, "_PWD", "_PASS", "_STORAGE_KEY")) {
			r.whole(value)
		} else {
			r.Text(value)
		}
	}
	return r.Secrets()
}

// SecretsOfResult returns the credentials in a task's result, such as an
// access_token. A result is mostly data, so only text counts, under a key or a
// column whose name ends as a credential's does.
func SecretsOfResult(result any) []string {
	var r Redactor
	r.credentials("", result)
	return r.Secrets()
}

func (r *Redactor) credentials(name string, value any) {
	switch value := value.(type) {
	case string:
		if parts, isNested := nested(value); isNested {
			r.credentials(name, parts)
		} else if isCredential(name, value) {
			r.whole(value)
		}
	case []any:
		for _, item := range value {
			r.credentials(name, item)
		}
	case *dag.Object:
		for key, item := range value.All() {
			r.credentials(key, item)
		}
	case *dag.Rows:
		for _, row := range value.Values {
			for i, column := range value.Columns {
				r.credentials(column.Name, row[i])
			}
		}
	}
}

func isCredential(name, text string) bool {
	shortest := 4
	if name = plainName(name); name == "token" || name == "cookie" {
		shortest = 16 // These are also ordinary words, and so are their values then.
	}
	return len(text) >= shortest && (endsWithAny(name, sensitiveWords...) || endsWithAny(name, "secretkey", "secretaccesskey"))
}

func endsWithAny(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}
