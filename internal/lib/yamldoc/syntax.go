package yamldoc

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	unquotedTemplate = `a value that starts with a template needs quotes, as in "{{ … }}"`
	nestedTooDeep    = "the YAML is nested more than 500 levels deep"
)

// explain puts the library's syntax error into plain words.
func (p *parser) explain(err error) *model.Problem {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return model.Problemf(dag.Position{File: p.file}, "invalid YAML: %v", err)
	}
	at, start := p.mark(failure.Mark), p.mark(failure.ContextMark)
	says := func(words string) bool { return strings.Contains(failure.Message+" "+failure.ContextMsg, words) }
	switch {
	case failure.Stage == yaml.ReaderStage:
		at = positionAfter(p.file, p.text[:min(failure.Mark.Index, len(p.text))])
		return model.Problemf(at, "the file holds a character that YAML does not allow: %s", failure.Message)
	case says("max depth"):
		return model.Problemf(at, nestedTooDeep)
	case says("escape"), says("hexdecimal"), says("hexadecimal"):
		return model.Problemf(at, `inside "…" a backslash starts an escape; double it, or use '…'`)
	case says("quoted scalar"):
		return model.Problemf(start, "this quote is never closed")
	case says("simple key"):
		return model.Problemf(start, `expected "key: value" here; check the colon, the space after it, and the indentation`)
	case says("unknown anchor"):
		return model.Problemf(at, `%s; if the value is text that starts with "*", put it in quotes`, failure.Message)
	}
	if problem := p.explainLine(at, says); problem != nil {
		return problem
	}
	switch {
	case says("flow sequence"):
		return model.Problemf(start, `this "[" is not closed, or an item in it needs quotes`)
	case says("flow mapping"):
		return model.Problemf(start, `this "{" is not closed, or a value in it needs quotes`)
	case says("block mapping"), says("block collection"):
		return model.Problemf(at, "this line does not line up with those above it; check its indentation")
	}
	return model.Problemf(at, "invalid YAML: %s", failure.Message)
}

// explainLine looks for the usual slips on the line where reading stopped.
func (p *parser) explainLine(at dag.Position, says func(string) bool) *model.Problem {
	line := p.line(at.Line)
	content := strings.TrimLeft(line, " \t")
	value := strings.TrimLeft(content, "- ")
	if _, after, found := strings.Cut(content, ": "); found {
		value = strings.TrimLeft(after, " ")
	}
	valueAt := at
	valueAt.Column = positionAfter(p.file, line[:len(line)-len(value)]).Column
	startsWith := func(characters string) bool {
		return at.Column >= valueAt.Column && strings.IndexAny(value, characters) == 0
	}
	switch {
	case strings.Contains(line[:len(line)-len(content)], "\t"):
		return model.Problemf(at, "YAML is indented with spaces; replace the tab")
	case startsWith("{") && strings.IndexAny(value[1:], "{%#") == 0:
		return model.Problemf(valueAt, unquotedTemplate)
	case startsWith("@*%`&,|>"):
		return model.Problemf(valueAt, "a value that starts with %q needs quotes", value[:1])
	case says("flow") && strings.Contains(line, "{{"):
		return model.Problemf(at, "inside […] or {…}, a value that holds a template needs quotes")
	case says("flow"):
		return nil
	case startsWith(`"'[{`) && at.Column > valueAt.Column:
		return model.Problemf(at, "text follows the end of a value that starts with %s; quote the whole value, or write it as a | block", value[:1])
	case says("mapping values") && at.Column >= valueAt.Column && value != content:
		return model.Problemf(at, `a value that holds ": " needs quotes around all of it, or a | block`)
	case says("mapping values"):
		return model.Problemf(at, `this line goes on from the value above it, yet holds ": "; check its indentation, or use a | block`)
	}
	return nil
}

func (p *parser) mark(mark yaml.Mark) dag.Position {
	return dag.Position{File: p.file, Line: mark.Line, Column: mark.Column}
}
