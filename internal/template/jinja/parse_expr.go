package jinja

import (
	"slices"
	"strings"
)

func (p *parser) node(kind exprKind, offset int, name string, args ...*expr) *expr {
	e := &expr{kind: kind, offset: offset, name: name, args: args}
	for _, arg := range args {
		e.depth = max(e.depth, arg.depth+1)
	}
	checkNesting(e.depth)
	return e
}

func literal(offset int, value any) *expr {
	return &expr{kind: literalExpr, offset: offset, value: value}
}

// tuple reads one item, or several with commas between.
func (p *parser) tuple(item func() *expr) *expr {
	first := item()
	if p.text != "," {
		return first
	}
	items := []*expr{first}
	for p.accept(",") && p.kind != endToken && p.text != ")" && p.text != "in" {
		items = append(items, item())
	}
	return p.node(tupleExpr, first.offset, "", items...)
}

func (p *parser) expression() *expr {
	p.enter()
	defer p.leave()
	value := p.or()
	for p.accept("if") {
		condition, otherwise := p.or(), literal(value.offset, &undefined{blank: true})
		if p.accept("else") {
			otherwise = p.expression()
		}
		value = p.node(conditionalExpr, value.offset, "", condition, value, otherwise)
	}
	return value
}

func (p *parser) or() *expr      { return p.chain(logicExpr, p.and, "or") }
func (p *parser) and() *expr     { return p.chain(logicExpr, p.not, "and") }
func (p *parser) sum() *expr     { return p.chain(binaryExpr, p.concat, "+", "-") }
func (p *parser) product() *expr { return p.chain(binaryExpr, p.power, "*", "/", "//", "%") }
func (p *parser) power() *expr   { return p.chain(binaryExpr, p.filtered, "**") }

func (p *parser) chain(kind exprKind, operand func() *expr, operators ...string) *expr {
	left := operand()
	for slices.Contains(operators, p.text) {
		offset, operator := p.start, p.text
		p.advance()
		left = p.node(kind, offset, operator, left, operand())
	}
	return left
}

func (p *parser) not() *expr {
	offset := p.start
	if !p.accept("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	return p.node(notExpr, offset, "", p.not())
}

func (p *parser) comparison() *expr {
	first := p.sum()
	var operands []*expr
	var operators []string
	for slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "in", "not"}, p.text) {
		operator := p.text
		if p.advance(); operator == "not" {
			p.expect("in")
			operator = "not in"
		}
		operands, operators = append(operands, p.sum()), append(operators, operator)
	}
	if operands == nil {
		return first
	}
	e := p.node(compareExpr, first.offset, "", slices.Insert(operands, 0, first)...)
	e.labels = slices.Insert(operators, 0, "")
	return e
}

func (p *parser) concat() *expr {
	first := p.product()
	if p.text != "~" {
		return first
	}
	parts := []*expr{first}
	for p.accept("~") {
		parts = append(parts, p.product())
	}
	return p.node(concatExpr, first.offset, "", parts...)
}

func (p *parser) filtered() *expr { return p.filters(p.signed()) }

func (p *parser) signed() *expr {
	offset, sign := p.start, p.text
	if !p.accept("-") && !p.accept("+") {
		return p.postfix(p.primary())
	}
	p.enter()
	defer p.leave()
	return p.node(signExpr, offset, sign, p.signed())
}

func (p *parser) filters(value *expr) *expr {
	for {
		switch {
		case p.accept("|"):
			value = p.filter(value)
		case p.accept("is"):
			value = p.test(value)
		default:
			return value
		}
	}
}

func (p *parser) filter(value *expr) *expr {
	offset := p.start
	return p.call(filterExpr, offset, p.name(), value)
}

func (p *parser) test(value *expr) *expr {
	negated := p.accept("not")
	offset := p.start
	name := p.name()
	var test *expr
	startsValue := p.kind != endToken && p.kind != symbolToken || p.text == "[" || p.text == "{"
	if startsValue && !slices.Contains([]string{"else", "or", "and", "if", "is"}, p.text) {
		p.enter()
		defer p.leave()
		test = p.node(testExpr, offset, name, value, p.postfix(p.primary()))
		test.labels = make([]string, 2)
	} else {
		test = p.call(testExpr, offset, name, value)
	}
	if negated {
		return p.node(notExpr, offset, "", test)
	}
	return test
}

// call reads the arguments that go with subject, if there are any.
func (p *parser) call(kind exprKind, offset int, name string, subject *expr) *expr {
	args, labels := []*expr{subject}, []string{""}
	if p.accept("(") {
		p.commaList(")", func() {
			label := p.text
			if !p.accept("*") && !p.accept("**") {
				label = ""
			}
			arg := p.expression()
			if label == "" && arg.kind == nameExpr && p.accept("=") {
				label, arg = arg.name, p.expression()
			}
			args, labels = append(args, arg), append(labels, label)
		})
	}
	e := p.node(kind, offset, name, args...)
	e.labels = labels
	return e
}

func (p *parser) postfix(value *expr) *expr {
	for {
		switch {
		case p.accept("."):
			if offset := p.start; p.kind == numberToken {
				value = p.node(itemExpr, offset, "", value, p.primary())
			} else {
				value = p.node(attrExpr, offset, p.name(), value)
			}
		case p.accept("["):
			value = p.subscript(value)
			p.expect("]")
		case p.text == "(":
			value = p.call(callExpr, value.offset, "", value)
		default:
			return value
		}
	}
}

func (p *parser) subscript(value *expr) *expr {
	offset := p.start
	bound := func() *expr {
		if p.text == ":" || p.text == "]" {
			return literal(offset, nil)
		}
		return p.tuple(p.expression)
	}
	if p.text == "]" {
		Failf("expected an index between [ and ]")
	}
	from := bound()
	if !p.accept(":") {
		return p.node(itemExpr, offset, "", value, from)
	}
	to := bound()
	p.accept(":")
	return p.node(sliceExpr, offset, "", value, from, to, bound())
}

func (p *parser) primary() *expr {
	offset, text := p.start, p.text
	switch p.kind {
	case nameToken:
		return p.word()
	case numberToken:
		number := parseNumberLiteral(text)
		p.advance()
		return literal(offset, number)
	case stringToken:
		var joined strings.Builder
		for ; p.kind == stringToken; p.advance() {
			joined.WriteString(unquote(p.text))
		}
		return literal(offset, joined.String())
	}
	return p.bracketed()
}

func (p *parser) word() *expr {
	offset := p.start
	name := p.name()
	switch name {
	case "true", "True":
		return literal(offset, true)
	case "false", "False":
		return literal(offset, false)
	case "none", "None":
		return literal(offset, nil)
	}
	if p.file != nil && p.macro != nil {
		p.macro.noteName(name)
	}
	return p.node(nameExpr, offset, name)
}

func (p *parser) bracketed() *expr {
	offset := p.start
	var items []*expr
	switch {
	case p.accept("("):
		if p.accept(")") {
			return p.node(tupleExpr, offset, "")
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case p.accept("["):
		p.commaList("]", func() { items = append(items, p.expression()) })
		return p.node(listExpr, offset, "", items...)
	case p.accept("{"):
		p.commaList("}", func() {
			key := p.expression()
			p.expect(":")
			items = append(items, key, p.expression())
		})
		return p.node(dictExpr, offset, "", items...)
	}
	panic(problem("expected a value, found %q; to keep such text as it is, put it between {%% raw %%} and {%% endraw %%}", p.text))
}
