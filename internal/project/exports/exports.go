// Package exports reads the files that `airflow connections export` and
// `airflow variables export` write.
package exports

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// An Entry is a connection or a variable, as it is to be stored.
type Entry struct {
	Key, Text string
	// Description is a variable's. A connection's is in its text.
	Description string
	Line        int

	isObject bool
}

// Read returns a file's entries. The name's extension gives the format: YAML,
// env, or else JSON. Errors never repeat a value, which may be a secret.
func Read(kind connection.Kind, name, text string) ([]Entry, error) {
	read := readJSON
	switch strings.ToLower(path.Ext(name)) {
	case ".yaml", ".yml":
		read = readYAML
	case ".env":
		read = readEnv
	}
	entries, err := read(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var problems []error
	seen := map[string]int{}
	for i := range entries {
		entry := &entries[i]
		finish := entry.finishVariable
		if kind == connection.Connections {
			finish = entry.checkConnection
		}
		err := finish()
		if first, repeated := seen[entry.Key]; repeated {
			err = fmt.Errorf("%s %q is on line %d too", kind, entry.Key, first)
		}
		seen[entry.Key] = entry.Line
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: line %d: %w", name, entry.Line, err))
		}
	}
	return entries, errors.Join(problems...)
}

func (e *Entry) checkConnection() error {
	e.Text = strings.TrimSpace(e.Text)
	c, err := connection.Parse(e.Key, e.Text)
	if err == nil && c.Type == "" {
		return fmt.Errorf("connection %q has no conn_type", e.Key)
	}
	return err
}

// finishVariable unwraps a variable that has a description. Any other object is
// the value itself, even if it has a key called "value".
func (e *Entry) finishVariable() error {
	if !e.isObject {
		return nil
	}
	fields, err := readJSON(e.Text)
	if len(fields) != 2 {
		return err
	}
	if fields[0].Key == "description" {
		fields[0], fields[1] = fields[1], fields[0]
	}
	if fields[0].Key == "value" && fields[1].Key == "description" {
		e.Text, e.Description = fields[0].Text, fields[1].Text
	}
	return nil
}

func readEnv(text string) (entries []Entry, _ error) {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		if start := strings.TrimSpace(line); start == "" || start[0] == '#' {
			continue
		}
		key, value, found := strings.Cut(line, "=")
		if !found {
			return nil, fmt.Errorf("line %d is not of the form NAME=value", i+1)
		}
		entries = append(entries, Entry{Key: strings.TrimSpace(key), Text: value, Line: i + 1})
	}
	return entries, nil
}

func readYAML(text string) (entries []Entry, _ error) {
	root, problems := yamldoc.Parse("", text)
	if len(problems) > 0 {
		return nil, fmt.Errorf("line %d: %s", problems[0].At.Line, problems[0].Message)
	} else if root.Kind != yamldoc.Map {
		return nil, errNoMap
	}
	for _, e := range root.Entries {
		entry := Entry{Key: e.Key, Text: e.Value.Text, Line: e.At.Line, isObject: e.Value.Kind == yamldoc.Map}
		if entry.isObject || e.Value.Kind == yamldoc.List {
			entry.Text = string(dag.AppendJSON(nil, model.Transform(e.Value.Raw(), asWritten)))
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// asWritten keeps the spelling of a scalar, such as the password 0123.
func asWritten(leaf any) any {
	switch leaf := leaf.(type) {
	case model.Template:
		return leaf.Source
	case yamldoc.Spelled:
		if _, isBool := leaf.Value.(bool); isBool {
			return leaf.Value
		}
		return leaf.Text
	}
	return leaf
}

var errNoMap = errors.New("it must map each name to its value, as Airflow's export does")
