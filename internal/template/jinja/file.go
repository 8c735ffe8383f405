package jinja

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// A File is a template that may also have call blocks, break and continue, and
// the named blocks of a dbt project. It runs under Do.
type File struct {
	*Template
	// Blocks are those at the top level, in order.
	Blocks []Block
}

// A Block is a macro, test, snapshot, docs or materialization.
type Block struct {
	Tag, Name string
	At        dag.Position
	// Macro is a macro's or a test's value.
	Macro any
	// Body is a snapshot's template.
	Body *Template
	// Text is the source between the tags, or a materialization's arguments.
	Text string
}

// ParseFile reads source, which starts at a place in a user's file.
func ParseFile(source string, at dag.Position) (*File, error) {
	file := &File{Template: &Template{source: source, at: at}}
	p := &parser{lexer: lexer{source: trimFinalNewline(source)}, file: file}
	if err := p.parseFile(); err != nil {
		return nil, &TracedError{Err: err, Trace: []dag.Position{file.position(p.start)}}
	}
	return file, nil
}

func (p *parser) parseFile() (err error) {
	defer catch(&err, &p.start)
	t := p.file.Template
	t.body, _ = p.body("", 0)
	for _, statement := range t.body {
		if m, ok := statement.(*macroStatement); ok {
			p.file.Blocks = append(p.file.Blocks, Block{Tag: "macro", Name: m.name, At: t.position(m.offset), Macro: &macro{macroStatement: m, template: t}})
		}
	}
	return nil
}

func (t *Template) position(offset int) dag.Position {
	locator := Locator{Source: t.source}
	line, column := locator.Locate(min(offset, len(t.source)))
	if line == 1 {
		column += t.at.Column - 1
	}
	return dag.Position{File: t.at.File, Line: t.at.Line + line - 1, Column: column}
}

func (p *parser) fileStatement(tag string, offset int) statement {
	switch tag {
	case "break", "continue":
		if p.loops == 0 {
			Failf("this %s is in no loop", tag)
		}
		return jumpStatement(tag)
	case "call":
		return p.callStatement()
	case "test", "data_test":
		return p.macroStatement("test_"+p.name(), tag)
	case "snapshot", "docs", "materialization":
		p.namedBlock(tag, offset)
		return textStatement{offset: offset}
	}
	p.start = offset
	panic(problem("unexpected tag %q", tag))
}

func (p *parser) namedBlock(tag string, offset int) {
	t, opened := p.file.Template, p.tagStart
	from := p.start
	for p.kind != endToken {
		p.advance()
	}
	name, arguments, _ := strings.Cut(p.source[from:p.start], ",")
	block := Block{Tag: tag, Name: strings.TrimSpace(name), At: t.position(offset), Text: arguments}
	from = p.next
	body, _ := p.body(tag, opened, "end"+tag)
	block.Body = &Template{source: t.source, at: t.at, body: body}
	if tag != "materialization" {
		block.Text = p.source[from:max(from, p.tagStart)]
	}
	p.file.Blocks = append(p.file.Blocks, block)
}

// noteName sees whether a name is one that changes what a macro accepts.
func (m *macroStatement) noteName(name string) {
	if slices.Contains(m.params, name) {
		return
	}
	switch name {
	case "varargs":
		m.extras = append(m.extras, "*")
	case "kwargs":
		m.extras = append(m.extras, "**")
	case "caller":
		m.takesCaller = true
	}
}

// A jumpStatement is break or continue.
type jumpStatement string

func (j jumpStatement) run(s *state, _ *scope)      { s.jump = j }
func (jumpStatement) inspect(*inspector, *bindings) {}

// A callStatement hands its body to a macro, as the argument caller.
type callStatement struct {
	call   *expr
	caller *macroStatement
}

func (p *parser) callStatement() statement {
	caller := &macroStatement{name: "caller"}
	if p.text == "(" {
		p.parameters(caller)
	}
	call := p.expression()
	if call.kind != callExpr {
		Failf("expected a call of a macro")
	}
	p.macroBody(caller, "call")
	return callStatement{call, caller}
}

func (c callStatement) run(s *state, in *scope) {
	callee, given := s.eval(c.call.args[0], in), s.arguments(c.call, in)
	given.keywords.Set("caller", s.define(c.caller, in))
	s.write(part{value: s.call(c.call.args[0].name, callee, given)})
}

func (callStatement) inspect(*inspector, *bindings) {}
