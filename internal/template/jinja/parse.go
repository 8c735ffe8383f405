package jinja

import (
	"slices"

	"github.com/pintail-data/pintail/internal/lib/suggest"
)

type parser struct {
	lexer
	depth int
	// file is nil unless the source may have the tags that ParseFile adds.
	file *File
	// loops counts the loops around the current tag, within its macro.
	loops int
	// macro is the innermost one around the current tag.
	macro *macroStatement
}

func (p *parser) enter() { p.depth++; checkNesting(p.depth) }
func (p *parser) leave() { p.depth-- }

func (p *parser) accept(text string) bool {
	found := p.text == text
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		Failf("expected %q, found %.40q", text, p.text)
	}
}

func (p *parser) expectEnd() {
	if p.file != nil {
		p.accept(":") // Jinja lets a block's tag end as a line of Python does.
	}
	if p.kind != endToken {
		Failf("expected %s, found %.40q", p.closer, p.text)
	}
}

func (p *parser) name() string {
	name := p.text
	if p.kind != nameToken {
		Failf("expected a name, found %.40q", name)
	}
	p.advance()
	return name
}

// block reads what the current tag encloses, through its end tag.
func (p *parser) block(tag string) []statement {
	p.expectEnd()
	body, _ := p.body(tag, p.tagStart, "end"+tag)
	return body
}

// body reads statements up to one of the closing tags, and returns its name.
func (p *parser) body(tag string, opened int, closers ...string) (body []statement, closer string) {
	p.enter()
	defer p.leave()
	for {
		offset := p.next
		text, opener := p.readText()
		if text != "" {
			body = append(body, textStatement{offset, text})
		}
		switch opener {
		case '#':
			p.skipComment()
		case '{':
			p.closer = "}}"
			p.advance()
			body = append(body, printStatement{p.tuple(p.expression)})
			p.expectEnd()
		case '%':
			p.closer = "%}"
			p.advance()
			if slices.Contains(closers, p.text) {
				return body, p.name()
			}
			body = append(body, p.statement(closers))
			p.expectEnd()
		default:
			if tag != "" {
				p.start = opened
				Failf("this %s has no {%% end%[1]s %%}", tag)
			}
			return body, ""
		}
	}
}

func (p *parser) statement(closers []string) statement {
	offset := p.start
	tag := p.name()
	switch tag {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "set":
		return p.setStatement()
	case "with":
		return p.withStatement()
	case "macro":
		return p.macroStatement(p.name(), tag)
	case "do":
		return doStatement{p.tuple(p.expression)}
	case "filter":
		capture := p.node(captureExpr, offset, "")
		filtered := p.filters(p.filter(capture))
		capture.body = p.block("filter")
		return printStatement{filtered}
	case "raw":
		p.expectEnd()
		return textStatement{offset, p.readRaw()}
	}
	if p.file != nil {
		return p.fileStatement(tag, offset)
	}
	p.start = offset
	if slices.Contains([]string{"extends", "block", "include", "import", "from", "call", "autoescape"}, tag) {
		Failf("{%% %s %%} is not supported: a template stands alone, and may define its own macros", tag)
	}
	tags := append([]string{"if", "for", "set", "with", "macro", "do", "filter", "raw"}, closers...)
	panic(problem("unexpected tag %q%s", tag, suggest.Hint(tag, tags)))
}

func (p *parser) ifStatement() statement {
	var result ifStatement
	opened, tag := p.tagStart, "elif"
	for tag == "elif" {
		next := branch{condition: p.tuple(p.expression)}
		p.expectEnd()
		next.body, tag = p.body("if", opened, "elif", "else", "endif")
		result.branches = append(result.branches, next)
	}
	if tag == "else" {
		result.branches = append(result.branches, branch{body: p.block("if")})
	}
	return result
}

func (p *parser) forStatement() statement {
	loop := &forStatement{target: p.target()}
	p.expect("in")
	loop.items = p.tuple(p.or)
	if p.accept("if") {
		loop.filter = p.expression()
	}
	if p.text == "recursive" {
		Failf("recursive loops are not supported; use a macro that calls itself")
	}
	p.expectEnd()
	var closer string
	p.loops++
	loop.body, closer = p.body("for", p.tagStart, "else", "endfor")
	if p.loops--; closer == "else" {
		loop.otherwise = p.block("for")
	}
	return loop
}

// target reads what a value is assigned to: a name, ns.name or a tuple of those.
func (p *parser) target() *expr {
	p.enter()
	defer p.leave()
	return p.tuple(func() *expr {
		if p.accept("(") {
			inner := p.target()
			p.expect(")")
			return inner
		}
		offset := p.start
		target := p.node(nameExpr, offset, p.name())
		if p.accept(".") {
			return p.node(attrExpr, offset, p.name(), target)
		}
		return target
	})
}

func (p *parser) setStatement() statement {
	target := p.target()
	if p.accept("=") {
		return setStatement{target, p.tuple(p.expression)}
	}
	capture := p.node(captureExpr, target.offset, "")
	filtered := p.filters(capture)
	capture.body = p.block("set")
	return setStatement{target, filtered}
}

func (p *parser) withStatement() statement {
	var with withStatement
	for more := p.kind != endToken; more; more = p.accept(",") {
		target := p.target()
		p.expect("=")
		with.sets = append(with.sets, setStatement{target, p.expression()})
	}
	with.body = p.block("with")
	return with
}

func (p *parser) macroStatement(name, tag string) *macroStatement {
	macro := &macroStatement{name: name, offset: p.tagStart}
	p.parameters(macro)
	p.macroBody(macro, tag)
	return macro
}

func (p *parser) macroBody(macro *macroStatement, tag string) {
	outer, loops := p.macro, p.loops
	p.macro, p.loops = macro, 0
	macro.body = p.block(tag)
	p.macro, p.loops = outer, loops
}

func (p *parser) parameters(macro *macroStatement) {
	p.expect("(")
	p.commaList(")", func() {
		macro.params = append(macro.params, p.name())
		var fallback *expr
		if p.accept("=") {
			fallback = p.expression()
		}
		macro.defaults = append(macro.defaults, fallback)
	})
}

func (p *parser) commaList(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") {
			p.expect(closer)
			return
		}
	}
}
