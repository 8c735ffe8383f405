// Package sqlbuild makes statements from text and values, and escapes each value
// for the place where it stands.
package sqlbuild

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// SQL is text with values in it. They are kept apart until a session writes
// each value for the place where it stands.
type SQL struct {
	// text has one sqltext.Hole for each of values.
	text   string
	values []dag.Piece
	// err is any mistake made in building it, which using it reports.
	err error
}

// A List is a value that is written as [a, b] wherever it stands.
type List []any

// Text returns SQL that has no values.
func Text(text string) SQL {
	if strings.Contains(text, sqltext.Hole) {
		return SQL{err: errors.New("the SQL has a NUL character; save it as UTF-8 text")}
	}
	return SQL{text: text}
}

// Value returns SQL that is one value: any that a dag.Piece may hold, or a List.
func Value(value any) SQL {
	return SQL{text: sqltext.Hole, values: []dag.Piece{{IsValue: true, Value: value, Text: PlainText(value)}}}
}

// Column returns SQL that is one identifier, even if the name has dots.
func Column(name string) SQL { return Text(sqltext.QuoteName(name)) }

// Join returns the parts in order, with the separator between them.
func Join(separator string, parts ...SQL) SQL {
	var joined SQL
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.text
		joined.values = append(joined.values, part.values...)
		joined.err = errors.Join(joined.err, part.err)
	}
	joined.text = strings.Join(texts, separator)
	return joined
}

// Format puts an argument in place of each {} in format. SQL goes in as it is,
// and anything else as a Value.
func Format(format string, args ...any) SQL {
	texts := strings.Split(format, "{}")
	if len(texts) != len(args)+1 {
		return SQL{err: fmt.Errorf("%q has %d places for %d arguments", format, len(texts)-1, len(args))}
	}
	parts := []SQL{Text(texts[0])}
	for i, arg := range args {
		part, isSQL := arg.(SQL)
		if !isSQL {
			part = Value(arg)
		}
		parts = append(parts, part, Text(texts[i+1]))
	}
	return Join("", parts...)
}

// Compose sets the SQL from a rendered template. It fails if a value cannot
// stand where it does.
func (s *SQL) Compose(pieces []dag.Piece) error {
	parts := make([]SQL, len(pieces))
	for i, piece := range pieces {
		if piece.IsValue && (piece.Literal == nil || !piece.Literal.IsSyntax) {
			parts[i] = SQL{text: sqltext.Hole, values: pieces[i : i+1]}
		} else {
			parts[i] = Text(piece.Text)
		}
	}
	*s = Join("", parts...)
	return s.inSomeSyntax(func(syntax sqltext.Syntax) error {
		_, err := Offline(withSyntax{DuckDBValues{}, syntax}).render(*s)
		return err
	})
}

// inSomeSyntax tries SQL whose database is not yet known. The error is DuckDB's.
func (s SQL) inSomeSyntax(try func(sqltext.Syntax) error) error {
	err := try(sqltext.DuckDB)
	if err != nil && strings.ContainsAny(s.text, "[`") && try(sqltext.SQLite) == nil {
		return nil
	}
	return err
}

// withSyntax is a dialect that reads tokens as another does.
type withSyntax struct {
	ValueDialect
	syntax sqltext.Syntax
}

func (w withSyntax) Syntax() sqltext.Syntax { return w.syntax }

// String returns the SQL as DuckDB would run it where its tables are.
func (s SQL) String() string {
	text, err := Offline(DuckDBValues{}).render(s)
	if err != nil {
		return "-- " + err.Error()
	}
	return text
}

// HasText reports whether the SQL has more than white space and comments, and any mistake made in building it.
func HasText(s SQL) (bool, error) { return len(s.split(sqltext.DuckDB)) > 0, s.err }

// Table returns the table that the SQL is, if it is no more than a reference
// to one or a name. A name gives a table with no ConnID.
func (s SQL) Table() (dag.Table, bool) { return AsTable(s, sqltext.DuckDB) }

// AsTable is SQL.Table for a known database.
func AsTable(s SQL, syntax sqltext.Syntax) (dag.Table, bool) {
	parts := s.split(syntax)
	if len(parts) != 1 {
		return dag.Table{}, false
	}
	only := parts[0]
	text := only.String()
	if only.text == sqltext.Hole {
		switch value := only.values[0].Value.(type) {
		case dag.Table:
			return value, true
		case string:
			text = value
		}
	}
	tokens := syntax.Significant(text)
	name, end := tokens.NameAt(0)
	if name == nil || end < len(tokens) {
		return dag.Table{}, false
	}
	if strings.ContainsAny(text, "[`") {
		text = name.String()
	}
	return dag.Table{Name: text}, true
}

// Query returns the SQL as a query that can stand within another, with no
// semicolon or comment after it. A table becomes a query for all its rows. It
// fails unless the SQL is one query or table.
func (s SQL) Query() (query SQL, err error) {
	err = s.inSomeSyntax(func(syntax sqltext.Syntax) (err error) {
		query, err = AsQuery(s, syntax)
		return err
	})
	return query, err
}

// AsQuery is SQL.Query for a known database.
func AsQuery(s SQL, syntax sqltext.Syntax) (SQL, error) {
	parts := s.split(syntax)
	switch {
	case s.err != nil:
		return SQL{}, s.err
	case len(parts) == 0:
		return SQL{}, errors.New("the query is empty")
	case len(parts) > 1:
		return SQL{}, &Error{line: parts[1].line, cause: fmt.Errorf(
			"expected one query, but found %d statements; run the others in a sql task", len(parts))}
	}
	query := parts[0].SQL
	parsed := sqlparse.ParseTokens(syntax, syntax.Significant(query.text))
	table, isTable := AsTable(s, syntax)
	switch {
	case isTable:
		query = Format("SELECT * FROM {}", table)
	case query.text == sqltext.Hole:
		if _, isText := query.values[0].Value.(string); isText {
			return SQL{}, errors.New("the query is only a text value; add | safe to run it as SQL, or | ident if it names a table")
		}
		query = Format("SELECT * FROM {}", query)
	case parsed.Tokens[0].Is("DESCRIBE", "SHOW", "SUMMARIZE"):
		query = Format("SELECT * FROM ({})", query)
	case parsed.IsCommand():
		return SQL{}, &Error{line: parts[0].line, cause: fmt.Errorf(
			"expected a query, such as SELECT; run %s in a sql task", parsed.Verb)}
	}
	// Blank lines keep the query where it was, for the sake of errors.
	query.text = strings.Repeat("\n", parts[0].line-1) + query.text
	return query, nil
}

// A part is one statement of some SQL, and the line that it starts on.
type part struct {
	SQL
	line int
}

func (s SQL) split(syntax sqltext.Syntax) []part {
	var parts []part
	passed, counted := 0, 0
	for _, statement := range syntax.Split(s.text) {
		passed += strings.Count(s.text[counted:statement.Offset], sqltext.Hole)
		counted = statement.Offset
		values := s.values[passed:][:strings.Count(statement.Text, sqltext.Hole)]
		parts = append(parts, part{SQL{text: statement.Text, values: values}, statement.Line})
	}
	return parts
}
