package project

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// A configReader fills contents from pintail.yaml, and gathers its mistakes.
type configReader struct {
	*contents
	problems model.Problems
}

func (p *Project) readConfig(env environment) (*contents, error) {
	text, err := p.readOptional(configFile)
	if err != nil {
		return nil, err
	}
	root, problems := yamldoc.Parse(configFile, text)
	r := configReader{contents: &contents{definitions: map[string]definitions{}, environment: env}, problems: problems}
	if root != nil {
		r.read(root)
	}
	if len(r.problems) == 0 {
		return r.contents, nil
	}
	model.Source{Files: map[string]string{configFile: text}}.Quote(r.problems...)
	for _, problem := range r.problems {
		hideValues(problem)
	}
	return nil, r.problems
}

func (r *configReader) report(at dag.Position, format string, args ...any) {
	r.problems = append(r.problems, model.Problemf(at, format, args...))
}

func (r *configReader) read(root *yamldoc.Node) {
	top := &section{reader: r, node: root}
	r.readDefinitions("", top)
	for _, entry := range r.entries("environments", top.get("environments")) {
		r.readEnvironment(entry)
	}
	r.settings = readSettings(top)
	top.close()
}

func (r *configReader) readDefinitions(environment string, s *section) {
	found := definitions{}
	for _, entry := range r.entries("connections", s.get("connections")) {
		r.checkConnection(entry)
		found.add(connection.Connections, entry)
	}
	for _, entry := range r.entries("variables", s.get("variables")) {
		found.add(connection.Variables, entry)
	}
	r.definitions[environment] = found
}

func (r *configReader) entries(name string, node *yamldoc.Node) []yamldoc.Entry {
	if node == nil {
		return nil
	}
	if node.Kind != yamldoc.Map && node.Kind != yamldoc.Null {
		r.report(node.At, "%s must be a map, not %s", name, node.Kind)
	}
	return node.Entries
}

func (r *configReader) checkConnection(entry yamldoc.Entry) {
	if kind := entry.Value.Kind; kind != yamldoc.String && kind != yamldoc.Map {
		r.report(entry.At, "connection %q must be a URI or a map of fields, not %s", entry.Key, kind)
	}
	for _, field := range entry.Value.Entries {
		if names := connection.FieldNames(); !slices.Contains(names, field.Key) {
			// A typo such as password:hunter2 makes a key of a secret.
			name, _, _ := strings.Cut(field.Key, ":")
			r.report(field.At, "unknown key %q in connection %q%s", name, entry.Key, suggest.Hint(name, names))
		}
	}
}

// hideValues cuts a problem's excerpt down to its key. In a file with mistakes
// there is no telling which values are secret.
func hideValues(problem *model.Problem) {
	key, value, isEntry := strings.Cut(problem.Excerpt, ":")
	isName := strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-. \t") == ""
	switch {
	case !isEntry || !isName || value != "" && value[0] != ' ':
		problem.Excerpt = ""
	case strings.TrimSpace(value) != "":
		problem.Excerpt = key + ": " + secret.Hidden
	}
	// A password that starts with * or ! is read as an alias or a tag, and named.
	if strings.Contains(problem.Message, "anchor") || strings.Contains(problem.Message, "YAML tag") {
		problem.Message = `this is not an alias or a tag that can be used; if it is text that starts with "*" or "!", put it in quotes`
	}
}
