package render

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// fileEnd parts a file of macros from what follows it.
const fileEnd = "{##}"

// A Library is the macros that a project's templates may call. The zero value has none.
type Library struct{ macros map[string]libraryMacro }

type libraryMacro struct {
	file model.Template
	// uses are the names that it reads, some of which may be other macros.
	uses []string
}

// Add takes in a file of macros. Its errors are *model.Problem.
func (l *Library) Add(file model.Template) error {
	parsed, err := Parse(file)
	if err != nil {
		return err
	}
	names, err := parsed.Macros()
	if err != nil {
		return locate(file, err)
	}
	if l.macros == nil {
		l.macros = map[string]libraryMacro{}
	}
	for _, name := range names {
		if other, found := l.macros[name]; found {
			return model.Problemf(file.At, "the macro %s is also defined in %s; rename one of them", name, other.file.At.File)
		} else if slices.Contains(Names(), name) {
			return model.Problemf(file.At, "every template has %s already; give the macro another name", name)
		}
		uses, err := parsed.FreeNames(jinja.Host{Filters: filters()}, name)
		if err != nil {
			return locate(file, err)
		}
		l.macros[name] = libraryMacro{file, uses}
	}
	return nil
}

// Link gives a template the macros among some names, and those that they call.
// It gets no others, since what they refer to would count as its own.
func (l *Library) Link(t model.Template, names []string) model.Template {
	var linked model.Macros
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		macro, found := l.macros[queue[0]]
		if !found || slices.Contains(linked.Names, queue[0]) {
			continue
		}
		linked.Names, queue = append(linked.Names, queue[0]), append(queue, macro.uses...)
		if !slices.Contains(linked.Files, macro.file) {
			linked.Files = append(linked.Files, macro.file)
		}
	}
	if linked.Names != nil {
		t.Macros = &linked
	}
	return t
}

// Parse reads a template with its macros. Its errors are *model.Problem.
func Parse(t model.Template) (parsed *jinja.Template, err error) {
	if t.Macros == nil {
		parsed, err = jinja.Parse(t.Source)
	} else {
		parsed, err = jinja.ParseAfter(macroText(t), t.Macros.Names, t.Source)
	}
	if err != nil {
		return nil, locate(t, err)
	}
	return parsed, nil
}

func macroText(t model.Template) string {
	if t.Macros == nil {
		return ""
	}
	var text strings.Builder
	for _, file := range t.Macros.Files {
		text.WriteString(file.Source + "\n" + fileEnd)
	}
	return text.String()
}

// A locator turns the offsets of a parsed template into places in the user's files.
type locator struct {
	template model.Template
	source   jinja.Locator
}

func newLocator(t model.Template) *locator { return &locator{t, jinja.Locator{Source: t.Source}} }

func (l *locator) at(offset int) dag.Position {
	if l.template.Macros != nil {
		for _, file := range l.template.Macros.Files {
			if offset < len(file.Source) {
				return newLocator(file).at(offset)
			}
			offset = max(offset-len(file.Source)-len("\n"+fileEnd), 0)
		}
	}
	return l.template.PositionOf(l.source.Locate(offset))
}
