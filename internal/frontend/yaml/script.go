package yaml

import (
	"errors"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// readMain reads a main argument. One that takes files may name a file, or be
// a list or a map of statements and files.
func (b *builder) readMain(key *registry.Key, entry yamldoc.Entry) setting {
	if key.File != "" && entry.Value.Kind == yamldoc.Map {
		return b.readNamedScripts(key, entry)
	}
	parts := entry.Value.Items
	if entry.Value.Kind != yamldoc.List {
		parts = []*yamldoc.Node{entry.Value}
	}
	notText := func(part *yamldoc.Node) bool { return part.Kind != yamldoc.String }
	if key.File == "" || len(parts) == 0 || slices.ContainsFunc(parts, notText) {
		return b.readSetting(entry)
	}
	main := setting{Arg: model.Arg{Key: entry.Key, At: entry.At}}
	scripts := make([]any, len(parts))
	for i, part := range parts {
		script, found := b.readScript(part.Template(), key.File)
		scripts[i], main.usage = script, append(main.usage, found...)
	}
	main.Value = scripts
	if key.Type.Kind() != reflect.Slice {
		main.Value = b.joinStatements(model.Leaves[model.Template](scripts))
	}
	return main
}

func (b *builder) readNamedScripts(key *registry.Key, entry yamldoc.Entry) setting {
	scripts := new(dag.Object)
	main := setting{Arg: model.Arg{Key: entry.Key, At: entry.At, Value: scripts}}
	for _, named := range entry.Value.Entries {
		script := b.readMain(key, named)
		scripts.Set(named.Key, script.Value)
		main.usage = append(main.usage, script.usage...)
	}
	return main
}

// readScript returns the file that a template names, or else the template.
func (b *builder) readScript(written model.Template, suffix string) (model.Template, usage) {
	name := strings.TrimSpace(written.Source)
	if !strings.HasSuffix(name, suffix) || strings.Contains(name, "\n") {
		linked, found := b.link(written)
		return linked.(model.Template), found
	}
	found, err := b.findFile(name)
	switch {
	case err == nil:
		script, inspected := b.scripts[found]
		if !inspected {
			script.Value, script.usage = b.link(fileTemplate(found, b.dag.Source.Files[found]))
			b.scripts[found] = script
		}
		return script.Value.(model.Template), script.usage
	case !errors.Is(err, fs.ErrNotExist):
		b.Report(written.At, "%v", yamldoc.AsProblem(found, err))
	case registry.HasMarkup(written):
		b.Report(written.At, "the name of a %s file cannot hold a template, since the file is read with the DAG", suffix)
	default:
		b.Report(written.At, "there is no file %q in the project's folder or beside the DAG file", name)
	}
	return written, nil
}

// findFile reads a file into the DAG's source, and returns its name there.
func (b *builder) findFile(name string) (found string, err error) {
	source := b.dag.Source
	candidates := []string{path.Clean(name)}
	if !path.IsAbs(name) {
		candidates = append(candidates, path.Join(path.Dir(source.File), name))
	}
	for _, found = range candidates {
		if _, read := source.Files[found]; read {
			return found, nil
		}
		var text string
		if text, err = b.readFile(found); err == nil {
			source.Files[found] = text
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return found, err
}

func (b *builder) joinStatements(statements []model.Template) model.Template {
	if len(statements) == 1 {
		return statements[0]
	}
	var script strings.Builder
	var macros []string
	for _, statement := range statements {
		if statement.Macros != nil {
			macros = append(macros, statement.Macros.Names...)
		}
		text := strings.TrimSpace(statement.Source)
		script.WriteString(text)
		switch lastLine := text[strings.LastIndexByte(text, '\n')+1:]; {
		case strings.Contains(lastLine, "--"):
			script.WriteString("\n;") // A comment would swallow the semicolon.
		case !strings.HasSuffix(text, ";"):
			script.WriteString(";")
		}
		script.WriteString("\n")
	}
	joined := model.Template{Source: script.String(), At: statements[0].At}
	if macros == nil {
		return joined
	}
	return b.library().Link(joined, macros)
}
