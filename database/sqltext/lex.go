// Package sqltext reads and writes the surface of SQL: tokens, statements,
// names and type names. It knows where strings and comments end, but no grammar.
//
// The lexer is written here because DuckDB 1.5's C API splits a script without
// giving the statements' text, and because it also has to read SQLite,
// PostgreSQL and templates that are not yet rendered.
package sqltext

import (
	"strings"
	"unicode/utf8"
)

// Hole stands for a value that is yet to be written. It is read as a letter,
// and no SQL can hold it.
const Hole = "\x00"

// A Syntax is one database's rules for where tokens begin and end.
type Syntax int

// The syntaxes. DuckDB's tokens are PostgreSQL's. SQLite has [name] and `name`,
// but no E'…', no dollar quotes and no comments within comments.
const (
	DuckDB Syntax = iota
	PostgreSQL
	SQLite
)

// A Kind is a class of token.
type Kind int

// The kinds of token.
const (
	Symbol       Kind = iota // One character of punctuation.
	Space                    // White space.
	Comment                  // -- … or /* … */
	Word                     // A keyword or a bare name.
	Number                   // A run of digits.
	Parameter                // ?, ?1, $1 or $name
	QuotedName               // "…", and in SQLite […] or `…`
	String                   // '…'
	EscapeString             // E'…'
	DollarString             // $tag$…$tag$
)

// A Token is a stretch of SQL.
type Token struct {
	Kind Kind
	Text string
	// Offset counts the bytes before the token.
	Offset int
}

// Is reports whether the token is one of the given keywords or symbols.
func (t Token) Is(texts ...string) bool {
	for _, text := range texts {
		if (t.Kind == Word || t.Kind == Symbol) && strings.EqualFold(t.Text, text) {
			return true
		}
	}
	return false
}

// IsBlank reports whether the token is white space or a comment.
func (t Token) IsBlank() bool { return t.Kind == Space || t.Kind == Comment }

// IsString reports whether the token is a string of any kind.
func (t Token) IsString() bool {
	return t.Kind == String || t.Kind == EscapeString || t.Kind == DollarString
}

// IsName reports whether the token is a word or a quoted name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == QuotedName }

// Unquoted returns the text between a token's quotes. Backslash escapes are
// left as they are.
func (t Token) Unquoted() string {
	switch t.Kind {
	case QuotedName, String, EscapeString:
		text := strings.TrimLeft(t.Text, "eE")
		if inner, isBracketed := strings.CutPrefix(text, "["); isBracketed {
			return strings.TrimSuffix(inner, "]")
		}
		quote := text[:1]
		return strings.ReplaceAll(strings.TrimSuffix(text[1:], quote), quote+quote, quote)
	case DollarString:
		tag := dollarTag(t.Text)
		return strings.TrimSuffix(t.Text[len(tag):], tag)
	}
	return t.Text
}

// Lex cuts text into tokens that add up to it. A string or comment that is not
// closed runs to the end.
func (s Syntax) Lex(text string) []Token {
	var tokens []Token
	// A string on the line after an E'…' string continues it, escapes and all.
	afterEscapes, newLine := false, false
	for offset := 0; offset < len(text); {
		kind, length := s.scan(text[offset:], afterEscapes && newLine)
		token := Token{kind, text[offset : offset+length], offset}
		if kind == Space || strings.HasPrefix(token.Text, "--") {
			newLine = newLine || strings.ContainsAny(token.Text, "\r\n")
		} else {
			afterEscapes, newLine = kind == EscapeString, false
		}
		tokens = append(tokens, token)
		offset += length
	}
	return tokens
}

// Lex cuts DuckDB's SQL into tokens.
func Lex(text string) []Token { return DuckDB.Lex(text) }

func (s Syntax) scan(text string, continuesEscapes bool) (Kind, int) {
	if s == SQLite {
		if kind, length := scanSQLite(text); length > 0 {
			return kind, length
		}
	}
	first, width := utf8.DecodeRuneInString(text)
	switch {
	case isSpace(first):
		return Space, span(text, 0, isSpace)
	case strings.HasPrefix(text, "--"):
		return Comment, span(text, 0, func(r rune) bool { return r != '\n' && r != '\r' })
	case strings.HasPrefix(text, "/*"):
		return Comment, commentEnd(text)
	case first == '\'' && continuesEscapes:
		return EscapeString, quoteEnd(text, 0, true)
	case first == '\'':
		return String, quoteEnd(text, 0, false)
	case first == '"':
		return QuotedName, quoteEnd(text, 0, false)
	case strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'"):
		return EscapeString, quoteEnd(text, 1, true)
	case first == '?':
		return Parameter, span(text, 1, isDigit)
	case first == '$':
		return scanDollar(text)
	case isDigit(first):
		return Number, span(text, 0, func(r rune) bool { return isDigit(r) || r == 0 })
	case isWordPart(first):
		return Word, span(text, 0, func(r rune) bool { return isWordPart(r) || r == '$' })
	}
	return Symbol, width
}

// scanSQLite reads the tokens that SQLite reads in its own way, and else nothing.
func scanSQLite(text string) (Kind, int) {
	switch {
	case text[0] == '[':
		return QuotedName, through(text, 1, "]")
	case text[0] == '`':
		return QuotedName, quoteEnd(text, 0, false)
	case text[0] == '$':
		return Parameter, span(text, 1, func(r rune) bool { return isWordPart(r) || r == '$' })
	case strings.HasPrefix(text, "--"):
		return Comment, span(text, 0, func(r rune) bool { return r != '\n' })
	case strings.HasPrefix(text, "/*"):
		return Comment, through(text, 2, "*/")
	case strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'"):
		return Word, 1
	}
	return Symbol, 0
}

// through returns where the first closing after from ends, or else the text does.
func through(text string, from int, closing string) int {
	if index := strings.Index(text[from:], closing); index >= 0 {
		return from + index + len(closing)
	}
	return len(text)
}

func scanDollar(text string) (Kind, int) {
	if tag := dollarTag(text); tag != "" {
		return DollarString, through(text, len(tag), tag)
	}
	if end := span(text, 1, isWordPart); end > 1 {
		return Parameter, end
	}
	return Symbol, 1
}

// dollarTag returns the $tag$ that text starts with, if it does.
func dollarTag(text string) string {
	end := span(text, 1, func(r rune) bool { return isWordPart(r) && r != 0 })
	if end == len(text) || text[end] != '$' || isDigit(rune(text[1])) {
		return ""
	}
	return text[:end+1]
}

func quoteEnd(text string, open int, escapes bool) int {
	quote := text[open]
	for i := open + 1; i < len(text); i++ {
		switch {
		case escapes && text[i] == '\\', text[i] == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func commentEnd(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}

// span returns where the run of matching characters that starts at from ends.
func span(text string, from int, matches func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text[from:], matches))
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isWordPart(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || isDigit(r) || r == '_' || r == 0 ||
		r >= utf8.RuneSelf && !isSpace(r)
}

// isSpace includes the Unicode spaces that DuckDB passes over.
func isSpace(r rune) bool {
	return strings.ContainsRune(" \t\n\r\f\u00a0\u202f\u205f\u2060\u3000\ufeff", r) || '\u2000' <= r && r <= '\u200f'
}
