package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken tokenKind = iota // The end of a tag.
	nameToken
	stringToken
	numberToken
	symbolToken
)

// A lexer holds the current token of a tag, and finds the text between tags.
type lexer struct {
	source      string
	start, next int // Where the token starts, and where reading goes on.
	kind        tokenKind
	text        string

	tagStart int
	closer   string
	brackets int
	tokens   int
}

var (
	numberPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?i:0[box][\da-f_]+|\d+(_\d+)*(\.\d+(_\d+)*)?(e[+-]?\d+)?)`)
	})
	endRawPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{%([-+]?)\s*endraw\s*(?:-%\}\s*|\+?%\})`)
	})
)

// nextTag returns where the next tag opens, or the length of source. ${# is
// the shell's length operator, and opens no comment.
func nextTag(source string, from int) int {
	for {
		found := strings.IndexByte(source[from:], '{')
		at := from + found
		if found < 0 || at+1 == len(source) {
			return len(source)
		}
		if c := source[at+1]; c == '{' || c == '%' || c == '#' && (at == 0 || source[at-1] != '$') {
			return at
		}
		from = at + 1
	}
}

// readText returns the text up to the next tag, and the second character of
// that tag's opener, which is 0 at the end of the source.
func (l *lexer) readText() (text string, opener byte) {
	at := nextTag(l.source, l.next)
	text = l.source[l.next:at]
	if at == len(l.source) {
		return text, 0
	}
	l.tagStart, l.start, l.next = at, at, at+2
	if l.skip("-") {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	} else {
		l.skip("+")
	}
	return text, l.source[at+1]
}

func (l *lexer) skip(prefix string) bool {
	found := strings.HasPrefix(l.source[l.next:], prefix)
	if found {
		l.next += len(prefix)
	}
	return found
}

func (l *lexer) skipWhile(match func(rune) bool) {
	l.next = len(l.source) - len(strings.TrimLeftFunc(l.source[l.next:], match))
}

func (l *lexer) skipComment() {
	comment, _, closed := strings.Cut(l.source[l.next:], "#}")
	if !closed {
		Failf("this comment has no closing #}")
	}
	l.next += len(comment) + len("#}")
	if strings.HasSuffix(comment, "-") {
		l.skipWhile(unicode.IsSpace)
	}
}

func (l *lexer) readRaw() string {
	rest := l.source[l.next:]
	match := endRawPattern().FindStringSubmatchIndex(rest)
	if match == nil {
		l.start = l.tagStart
		Failf("this raw has no {%% endraw %%}")
	}
	l.next += match[1]
	if rest[match[2]:match[3]] == "-" {
		return strings.TrimRightFunc(rest[:match[0]], unicode.IsSpace)
	}
	return rest[:match[0]]
}

// advance moves to the tag's next token.
func (l *lexer) advance() {
	if l.tokens++; l.tokens > maxTokens {
		Failf("the template has more than %d words and symbols in its tags", maxTokens)
	}
	afterDot := l.kind == symbolToken && l.text == "."
	l.skipWhile(unicode.IsSpace)
	l.start = l.next
	if l.next == len(l.source) {
		l.start = l.tagStart
		Failf("this tag has no closing %s", l.closer)
	}
	l.kind = l.scan(afterDot)
	l.text = l.source[l.start:l.next]
	if l.kind == endToken && l.text[0] == '-' {
		l.skipWhile(unicode.IsSpace)
	}
}

func (l *lexer) scan(afterDot bool) tokenKind {
	first, size := utf8.DecodeRuneInString(l.source[l.next:])
	switch {
	case l.brackets == 0 && (l.skip(l.closer) || l.skip("-"+l.closer) || l.closer == "%}" && l.skip("+%}")):
		return endToken
	case first == '_' || unicode.IsLetter(first):
		l.skipWhile(isWordRune)
		return nameToken
	case isDigit(first) && afterDot: // rows.0.1 is two indexes.
		l.skipWhile(isDigit)
		return numberToken
	case isDigit(first):
		l.next += len(numberPattern().FindString(l.source[l.next:]))
		return numberToken
	case first == '"' || first == '\'':
		l.scanString(byte(first))
		return stringToken
	case l.skip("**") || l.skip("//") || l.skip("==") || l.skip("!=") || l.skip("<=") || l.skip(">="):
		return symbolToken
	case strings.ContainsRune("([{", first):
		l.brackets++
	case strings.ContainsRune(")]}", first):
		l.brackets--
	}
	l.next += size
	return symbolToken
}

func isDigit(r rune) bool    { return '0' <= r && r <= '9' }
func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func (l *lexer) scanString(quote byte) {
	for i := l.next + 1; i < len(l.source); i++ {
		switch l.source[i] {
		case '\\':
			i++
		case quote:
			l.next = i + 1
			return
		}
	}
	Failf("this string has no closing quote")
}

// unquote reads a string literal. As in Python, an unknown escape stays as it is.
func unquote(literal string) string {
	var out strings.Builder
	for rest := literal[1 : len(literal)-1]; ; {
		before, after, escaped := strings.Cut(rest, `\`)
		out.WriteString(before)
		if !escaped {
			return out.String()
		}
		var text string
		text, rest = unescape(after)
		out.WriteString(text)
	}
}

func unescape(after string) (text, rest string) {
	head := after[:min(len(after), 9)]
	octal := min(len(head)-len(strings.TrimLeft(head, "01234567")), 3)
	switch c := after[0]; {
	case c == '\n':
		return "", after[1:]
	case c == '\'' || c == '"':
		return after[:1], after[1:]
	case octal > 0:
		return string(rune(Must(strconv.ParseInt(after[:octal], 8, 32)))), after[octal:]
	case strings.IndexByte(`abfnrtvxuUN\`, c) < 0:
		return `\`, after
	}
	r, _, tail, err := strconv.UnquoteChar(`\`+head, 0)
	if err != nil {
		Failf(`this string has a \%c escape that cannot be read; write \\ for a backslash`, after[0])
	}
	return string(r), after[len(head)-len(tail):]
}
