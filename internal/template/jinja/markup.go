package jinja

import (
	"slices"
	"strings"
	"unicode"
)

// A Piece is a stretch of output: the author's text, or a value.
type Piece struct {
	// Text is the author's text, or the value as Python prints it.
	Text    string
	IsValue bool
	// Value is what Host.Export made of the value.
	Value any
	// Literal is set if the value is text from the template's own source.
	Literal *Literal
}

// Markup is a string that remembers its pieces. Macros, set blocks and the
// safe filter make it; joining, trimming and indenting keep it; everything
// else takes it as a plain string, and so gives a value.
type Markup []Piece

func (m Markup) String() string {
	if len(m) == 1 {
		return m[0].Text
	}
	var out strings.Builder
	out.Grow(m.size())
	for _, piece := range m {
		out.WriteString(piece.Text)
	}
	return out.String()
}

func (m Markup) size() (bytes int) {
	for _, piece := range m {
		bytes += len(piece.Text)
	}
	return bytes
}

// plain turns any kind of text into its string, and leaves other values as they are.
func plain(value any) any {
	if markup, ok := value.(Markup); ok {
		return markup.String()
	}
	return asValue(value)
}

// A part is something to join. It is authored if it was written as a string
// literal at that very place, so that it cannot have come from outside.
type part struct {
	value    any
	authored bool
}

func (e *expr) isStringLiteral() bool { return e.kind == literalExpr && is[string](e.value) }

// appendPart adds the pieces that print p, and returns their size too.
func (s *state) appendPart(out Markup, p part) (Markup, int) {
	if markup, ok := p.value.(Markup); ok {
		s.spend(len(markup))
		return append(out, markup...), markup.size()
	}
	piece := Piece{Text: s.str(p.value)}
	if p.authored && piece.Text == "" {
		return out, 0
	}
	if s.spend(1); !p.authored {
		piece.IsValue, piece.Value = true, asValue(p.value)
		if s.isLiteral(p.value) {
			piece.Literal = &Literal{Offset: s.offset}
		}
		if s.host.Export != nil {
			piece.Value = s.host.Export(piece.Value)
		}
	}
	return append(out, piece), len(piece.Text)
}

// concat joins parts into a string, or into Markup if any of them is Markup.
func (s *state) concat(parts ...part) any {
	if slices.ContainsFunc(parts, func(p part) bool { return isOpaque(p.value) }) {
		return Opaque{}
	}
	if !slices.ContainsFunc(parts, func(p part) bool { return is[Markup](p.value) }) {
		var out strings.Builder
		for _, p := range parts {
			out.WriteString(s.str(p.value))
			checkTextSize(out.Len())
		}
		return out.String()
	}
	out, total := Markup{}, 0
	for _, p := range parts {
		var size int
		out, size = s.appendPart(out, p)
		total += size
		checkTextSize(total)
	}
	return out
}

func (s *state) join(items []any, separator part) any {
	parts := make([]part, 0, 2*len(items))
	for i, item := range items {
		if i > 0 {
			parts = append(parts, separator)
		}
		parts = append(parts, part{value: item})
	}
	return s.concat(parts...)
}

// safe makes text the author's. The values inside Markup stay values.
func safe(c *Call) any {
	if is[Markup](c.Self) || c.pasting != nil {
		return c.Self
	}
	markup, _ := c.appendPart(Markup{}, part{c.Self, true})
	return markup
}

// edit changes the author's text in a copy of value, if value is Markup and
// that gives the wanted text. Otherwise a value would have to change too, and
// the result is a plain string.
func edit(value any, want string, change func(Markup)) any {
	markup, ok := value.(Markup)
	if !ok || len(markup) == 0 {
		return want
	}
	markup = slices.Clone(markup)
	change(markup)
	if markup.String() != want {
		return want
	}
	return slices.DeleteFunc(markup, func(p Piece) bool { return !p.IsValue && p.Text == "" })
}

// strip makes the trim filter and the strip methods.
func strip(left, right bool) Func {
	return Func{Params: "chars?", Run: func(c *Call) any {
		cut := unicode.IsSpace
		if c.Arg(0) != nil {
			chars := c.Text(0)
			cut = func(r rune) bool { c.spend(len(chars) / bytesPerStep); return strings.ContainsRune(chars, r) }
		}
		want := c.str(c.Self)
		if left {
			want = strings.TrimLeftFunc(want, cut)
		}
		if right {
			want = strings.TrimRightFunc(want, cut)
		}
		return edit(c.Self, want, func(m Markup) {
			for i, more := 0, left; more && i < len(m) && !m[i].IsValue; i++ {
				m[i].Text = strings.TrimLeftFunc(m[i].Text, cut)
				more = m[i].Text == ""
			}
			for i, more := len(m)-1, right; more && i >= 0 && !m[i].IsValue; i-- {
				m[i].Text = strings.TrimRightFunc(m[i].Text, cut)
				more = m[i].Text == ""
			}
		})
	}}
}

func indent(c *Call) any {
	prefix, custom := plain(c.Arg(0)).(string)
	if !custom {
		prefix = c.repeat(" ", c.IntOr(0, 4))
	}
	text, first, blank := c.selfText(), c.Bool(1), c.Bool(2)
	c.reserveText(len(text) + product(strings.Count(text, "\n")+1, len(prefix)))
	// indented indents the lines that start in text[from:to].
	indented := func(from, to int) string {
		var out strings.Builder
		if from == 0 && first {
			out.WriteString(prefix)
		}
		for i := from; i < to; i++ {
			out.WriteByte(text[i])
			if text[i] == '\n' && (blank || i+1 < len(text) && text[i+1] != '\n') {
				out.WriteString(prefix)
			}
		}
		return out.String()
	}
	return edit(c.Self, indented(0, len(text)), func(m Markup) {
		from := 0
		for i, piece := range m {
			if !piece.IsValue && strings.Trim(prefix, " \t") == "" {
				m[i].Text = indented(from, from+len(piece.Text))
			}
			from += len(piece.Text)
		}
	})
}
