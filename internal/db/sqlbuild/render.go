package sqlbuild

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A Renderer writes values as the SQL of one database.
type Renderer struct {
	ValueDialect
	// Name gives the name by which a query can read a table.
	Name func(dag.Table) (sqltext.Name, error)
	// Describe gives a query's columns. It is nil if there is no database to ask.
	Describe func(query string) ([]dag.Column, error)
}

// Offline returns a renderer for SQL that is only to be read or parsed.
func Offline(dialect ValueDialect) Renderer { return Renderer{ValueDialect: dialect, Name: ownName} }

func ownName(table dag.Table) (sqltext.Name, error) { return sqltext.ParseName(table.Name) }

// render writes each value for the token that it stands in.
func (r Renderer) render(s SQL) (string, error) {
	if s.err != nil || len(s.values) == 0 {
		return s.text, s.err
	}
	var out strings.Builder
	at := position{tokens: r.Syntax().Significant(s.text), index: -1}
	values := s.values
	for _, token := range r.Syntax().Lex(s.text) {
		if !token.IsBlank() {
			at.index++
		}
		holes := strings.Count(token.Text, sqltext.Hole)
		text, err := r.writeToken(token, values[:holes], at)
		if err != nil {
			return "", &Error{line: 1 + strings.Count(s.text[:token.Offset], "\n"), cause: err}
		}
		out.WriteString(text)
		values = values[holes:]
	}
	return out.String(), nil
}

func (r Renderer) writeToken(token sqltext.Token, values []dag.Piece, at position) (string, error) {
	if len(values) == 0 {
		return token.Text, nil
	}
	if r.Syntax() == sqltext.DuckDB && strings.Trim(token.Text, "'") == sqltext.Hole && at.isReadAsGlob() {
		values = []dag.Piece{{Text: values[0].Text, Value: withoutWildcards(values[0].Value), Literal: values[0].Literal}}
	}
	switch token.Kind {
	case sqltext.Comment:
		return fill(token.Text, values, inComment)
	case sqltext.String:
		return fill(token.Text, values, inQuotes("'", "''"))
	case sqltext.QuotedName:
		if token.Text[0] == '[' { // Nothing escapes a bracket.
			return fill(sqltext.QuoteName(token.Unquoted()), values, inQuotes(`"`, `""`))
		}
		quote := token.Text[:1]
		return fill(token.Text, values, inQuotes(quote, quote+quote))
	case sqltext.DollarString:
		// No tag is safe from every value, but plain quotes are.
		text, err := fill(sqltext.Quote(token.Unquoted()), values, inQuotes("'", "''"))
		return at.setApart(text), err
	case sqltext.EscapeString:
		if strings.Contains(strings.ReplaceAll(token.Text, `\\`, ""), `\`+sqltext.Hole) {
			return "", errors.New(`a value cannot follow a backslash in an E'…' string; write \\ for a backslash`)
		}
		return fill(token.Text, values, inQuotes("'", "''", `\`, `\\`))
	}
	if token.Text == sqltext.Hole {
		if err := checkBareLiteral(values[0], at); err != nil {
			return "", err
		}
		text, err := r.writeBare(values[0].Value, at)
		return at.setApart(text), err
	}
	// Such a word could turn out empty, or open a dollar quote.
	word, err := fill(token.Text, values, inWord)
	if err == nil && (word == "" || strings.Contains(word, "$") && !unicode.IsLetter(rune(token.Text[0]))) {
		err = errors.New("these values do not make an SQL word; put them in quotes, or use | ident")
	}
	return at.setApart(word), err
}

// fill puts each value's text, escaped, in its hole.
func fill(text string, values []dag.Piece, escape func(string) (string, error)) (string, error) {
	var out strings.Builder
	for _, piece := range values {
		printed := piece.Text
		switch piece.Value.(type) {
		case dag.Table, dag.Path, string:
			printed = PlainText(piece.Value)
		}
		escaped, err := escape(printed)
		if err != nil {
			return "", err
		}
		before, after, _ := strings.Cut(text, sqltext.Hole)
		out.WriteString(before + escaped)
		text = after
	}
	return out.String() + text, nil
}

func inQuotes(replacements ...string) func(string) (string, error) {
	replacer := strings.NewReplacer(replacements...)
	return func(text string) (string, error) {
		if strings.Contains(text, sqltext.Hole) {
			return "", errors.New("a value with a NUL character cannot stand in quotes; leave the quotes out")
		}
		if !utf8.ValidString(text) {
			return "", errNotUTF8
		}
		return replacer.Replace(text), nil
	}
}

func inWord(text string) (string, error) {
	if strings.TrimFunc(text, isWordRune) != "" {
		return "", errors.New("a value that is joined to an SQL word may have only letters, digits and _; " +
			`put the whole name in "…", or a space around the value`)
	}
	return text, nil
}

// inComment shows a value only if it cannot end the comment. It never shows
// part of one, since part of a secret would not be masked.
func inComment(text string) (string, error) {
	harmless := func(r rune) bool { return isWordRune(r) || strings.ContainsRune(" .,:+-", r) }
	if text == "" || strings.TrimFunc(text, harmless) != "" {
		return "...", nil
	}
	return text, nil
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// A position is a token among its neighbours.
type position struct {
	tokens sqltext.Tokens
	index  int
}

func (p position) near(distance int) sqltext.Token { return p.tokens.At(p.index + distance) }

// touches reports whether nothing lies between a neighbour and the token after it.
func (p position) touches(distance int) bool {
	token := p.near(distance)
	return token.Offset+len(token.Text) == p.near(distance+1).Offset
}

// isReadAsGlob reports whether DuckDB would take a path here for files to read.
func (p position) isReadAsGlob() bool {
	if p.near(-1).Is("FROM", "JOIN") {
		return !p.near(-2).Is("DISTINCT")
	}
	back := -1
	for p.near(back).Is("[", ",") || p.near(back).IsString() || p.near(back).Text == sqltext.Hole {
		back--
	}
	return p.near(back).Is("(") && p.near(back-1).Is("GLOB", "SNIFF_CSV", "READ_CSV", "READ_CSV_AUTO", "READ_TEXT", "READ_BLOB",
		"READ_JSON", "READ_JSON_AUTO", "READ_JSON_OBJECTS", "READ_JSON_OBJECTS_AUTO", "READ_NDJSON", "READ_NDJSON_AUTO", "READ_NDJSON_OBJECTS",
		"READ_PARQUET", "PARQUET_SCAN", "PARQUET_SCHEMA", "PARQUET_METADATA", "PARQUET_FILE_METADATA", "PARQUET_KV_METADATA", "READ_DUCKDB")
}

// setApart keeps text from running together with what is beside it.
func (p position) setApart(text string) string {
	before := p.near(-1)
	if before.IsString() && strings.HasPrefix(text, "'") {
		return "(" + text + ")" // Or it would continue that string.
	}
	if p.touches(-1) && before.Kind != sqltext.Symbol && (before.Kind != sqltext.Number || strings.HasPrefix(text, "'")) {
		text = " " + text
	}
	if after := p.near(1); p.touches(0) && (after.IsString() || after.Kind == sqltext.QuotedName) {
		text += " "
	}
	return text
}

// writeBare writes a value that stands by itself.
func (r Renderer) writeBare(value any, at position) (string, error) {
	if text, kind := r.typedText(value); kind != "" {
		switch {
		case at.near(-1).Is("DATE", "DATETIME", "INTERVAL", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS", "ZONE"):
			return sqltext.Quote(text), nil
		case r.Syntax() == sqltext.DuckDB && (at.near(1).Is(".") || kind == "INTERVAL"):
			return fmt.Sprintf("(%s %s)", kind, sqltext.Quote(text)), nil
		}
	}
	switch value := value.(type) {
	case dag.Ident:
		parsed, err := sqltext.ParseName(string(value))
		if err == nil && at.near(-1).Is("FROM", "JOIN", "INTO", "UPDATE", "TABLE") {
			parsed = r.Stored(parsed)
		}
		return parsed.String(), err
	case dag.Table, *dag.Rows:
		text, err := r.writeRelation(value)
		return r.withAlias(text, at), err
	case []any:
		return r.writeList(value, at)
	}
	return r.writeNested(value, r.writeLiteral)
}

func (r Renderer) writeList(list []any, at position) (string, error) {
	present := withoutNils(list)
	opens := at.near(-1).Is("(")
	inParentheses := opens && at.near(-2).Is("IN") && at.near(1).Is(")")
	isArgument := opens && at.near(-2).Kind == sqltext.Word && at.touches(-2) && !at.near(-2).Is("IN", "FROM", "JOIN", "AS")
	switch {
	case all[dag.Path](present):
		return r.writeNested(present, r.writeLiteral)
	case len(present) > 0 && !isArgument && isRelation(present):
		text, err := r.writeRelation(present)
		return r.withAlias(text, at), err
	case isArgument:
		return r.writeNested(list, r.writeLiteral)
	case len(list) == 0 && r.Syntax() == sqltext.PostgreSQL && (inParentheses || at.near(-1).Is("IN")):
		return inNothing(at, inParentheses), nil
	case len(list) == 0 || len(present) == 0 && at.near(-1).Is("FROM", "JOIN"):
		return r.withAlias(noRows, at), nil
	}
	items, err := writeEach(list, func(item any) (string, error) {
		switch item.(type) {
		case []any, dag.Ident:
			return r.writeBare(item, position{})
		}
		return r.writeNested(item, r.writeLiteral)
	})
	if inParentheses {
		return items, err
	}
	return "(" + items + ")", err
}

// withAlias names a subquery that its author has not, as PostgreSQL 15 requires.
func (r Renderer) withAlias(relation string, at position) string {
	next := at.near(1)
	isNamed := next.IsName() && !next.Is("CROSS", "EXCEPT", "FETCH", "FOR", "FULL", "GROUP", "HAVING", "INNER", "INTERSECT", "JOIN",
		"LEFT", "LIMIT", "NATURAL", "OFFSET", "ON", "ORDER", "RETURNING", "RIGHT", "UNION", "USING", "WHERE", "WINDOW")
	if r.Syntax() != sqltext.PostgreSQL || isNamed || !strings.HasPrefix(relation, "(") || !at.near(-1).Is("FROM", "JOIN", "USING", ",") {
		return relation
	}
	return fmt.Sprintf("%s AS rows_%d ", relation, at.index)
}

// inNothing writes an empty list after IN for PostgreSQL, where an empty query
// would be one of text, and so could not be compared with a number.
func inNothing(at position, inParentheses bool) string {
	opening, before := "(", at.near(-2)
	if inParentheses {
		opening, before = "", at.near(-3)
	}
	text := opening + "NULL) IS TRUE"
	if before.Is("NOT") {
		text = opening + "NULL) IS NOT FALSE"
	}
	if inParentheses {
		text += " = (true" // The author's parenthesis is yet to come.
	}
	return text
}
