package project

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// definitions are the connections and variables of pintail.yaml. Each is
// expanded when it is looked up, so a missing ${ENV} fails only what needs it.
type definitions map[connection.Kind]map[string]*yamldoc.Node

func (d definitions) add(kind connection.Kind, entry yamldoc.Entry) {
	if d[kind] == nil {
		d[kind] = map[string]*yamldoc.Node{}
	}
	d[kind][entry.Key] = entry.Value
}

// A source looks definitions up in whatever a project holds at the time.
type source struct {
	project     *Project
	environment string
}

func (source) Name() string { return configFile }

func (s source) Keys(_ context.Context, kind connection.Kind) ([]string, error) {
	return slices.Sorted(maps.Keys(s.project.current.Load().definitions[s.environment][kind])), nil
}

func (s source) Lookup(_ context.Context, kind connection.Kind, key string) (string, bool, error) {
	current := s.project.current.Load()
	node, found := current.definitions[s.environment][kind][key]
	if !found {
		return "", false, nil
	}
	e := expander{environment: current.environment}
	text := e.text(node)
	if node.Kind == yamldoc.Map || node.Kind == yamldoc.List {
		text = string(dag.AppendJSON(nil, e.value(node)))
	}
	if e.problem != nil {
		return "", true, model.Problems{model.Problemf(e.problem.At, "%s %q: %s", kind, key, e.problem.Message)}
	}
	return text, true, nil
}

// reference matches ${NAME} and ${NAME:-default}, and $${…}, which stands for ${…}.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)
})

// An expander puts environment variables into values, and notes one that is missing.
type expander struct {
	environment
	problem *model.Problem
}

func (e *expander) value(node *yamldoc.Node) any {
	switch node.Kind {
	case yamldoc.Map:
		object := &dag.Object{}
		for _, entry := range node.Entries {
			object.Set(entry.Key, e.value(entry.Value))
		}
		return object
	case yamldoc.List:
		list := make([]any, len(node.Items))
		for i, item := range node.Items {
			list[i] = e.value(item)
		}
		return list
	case yamldoc.String:
		return e.text(node)
	default:
		if spelled, ok := node.Raw().(yamldoc.Spelled); ok {
			return spelled.Text
		}
		return node.Value()
	}
}

func (e *expander) text(node *yamldoc.Node) string {
	if !strings.Contains(node.Text, "${") {
		return node.Text
	}
	return reference().ReplaceAllStringFunc(node.Text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name, fallback, hasFallback := strings.Cut(match[len("${"):len(match)-len("}")], ":-")
		value, set := e.lookup(name)
		if hasFallback && value == "" {
			return fallback
		}
		if !set && e.problem == nil {
			e.problem = model.Problemf(node.At, "the environment variable %s is not set; set it, add it to .env, or write ${%s:-default}", name, name)
		}
		return value
	})
}
