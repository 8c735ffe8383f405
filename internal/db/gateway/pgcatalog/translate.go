package pgcatalog

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// Translate respells the parts of a query that are about PostgreSQL's catalog, so
// that DuckDB reads them as PostgreSQL would. It is no part of the gate, which sees its result.
func Translate(query, database string) string {
	t := &translator{tokens: sqltext.Significant(query), database: database, edits: map[int]string{}}
	t.isCatalog = slices.ContainsFunc(t.tokens, func(token sqltext.Token) bool {
		return token.Is("pg_catalog", "information_schema") || token.Kind == sqltext.Word && Provides(strings.ToLower(token.Text), false)
	})
	for i := range t.tokens {
		t.names(i)
		t.casts(i)
		if t.isCatalog {
			t.operators(i)
		}
	}
	var out strings.Builder
	copied := 0
	for i, token := range t.tokens {
		if text, isEdited := t.edits[i]; isEdited {
			out.WriteString(query[copied:token.Offset] + text)
			copied = token.Offset + len(token.Text)
		}
	}
	return out.String() + query[copied:]
}

type translator struct {
	tokens    sqltext.Tokens
	database  string
	isCatalog bool
	// edits has the new text of some tokens, by their indexes.
	edits map[int]string
}

// replace puts text in place of the tokens from first to last.
func (t *translator) replace(first, last int, text string) {
	for i := first; i <= last; i++ {
		t.edits[i], text = text, ""
	}
}

// word gives a name in lower case, and nothing for any other token.
func (t *translator) word(i int) string {
	if token := t.tokens.At(i); token.IsName() {
		return strings.ToLower(token.Unquoted())
	}
	return ""
}

func (t *translator) names(i int) {
	at := t.tokens.At
	if _, isEdited := t.edits[i]; isEdited || at(i-1).Is(".") && t.word(i-2) != "pg_catalog" && t.word(i-2) != strings.ToLower(t.database) {
		return
	}
	switch word, qualifies := t.word(i), at(i+1).Is("."); {
	case word == "pg_catalog" && qualifies, word == "information_schema" && t.word(i+2) == "_pg_expandarray":
		t.replace(i, i+1, "")
	case word == "information_schema" && qualifies && Provides("_pg_information_"+t.word(i+2), false):
		name := "_pg_information_" + t.word(i+2)
		if !at(i+3).Is(".") && !t.isAlias(i+3) {
			name += " AS " + sqltext.QuoteName(t.word(i+2))
		}
		t.replace(i, i+2, name)
	case word == strings.ToLower(t.database) && qualifies && at(i+3).Is(".") && !at(i-1).Is("."):
		t.replace(i, i+1, "") // DuckDB knows the database by its file's name.
	case at(i).Is("current_user", "session_user", "current_role") && !at(i+1).Is("(") && !at(i-1).Is("AS"):
		t.edits[i] = `"current_user"()`
	case at(i).Is("current_catalog") && !at(i+1).Is("("):
		t.edits[i] = "current_database()"
	case word == "json_build_object" && at(i+1).Is("("):
		t.edits[i] = "json_object"
	}
}

// isAlias reports whether the token after a table starts its alias.
func (t *translator) isAlias(i int) bool {
	return t.tokens.At(i).IsName() && !t.tokens[i].Is("WHERE", "JOIN", "LEFT", "RIGHT", "FULL", "INNER", "CROSS", "NATURAL", "ON", "USING",
		"GROUP", "ORDER", "HAVING", "LIMIT", "OFFSET", "FETCH", "UNION", "EXCEPT", "INTERSECT", "WINDOW", "QUALIFY", "SELECT")
}

// casts respells casts to the types that only PostgreSQL has.
func (t *translator) casts(i int) {
	at, before := t.tokens.At, i-1
	if at(before).Is(".") && t.word(before-1) == "pg_catalog" {
		before -= 2
	}
	isColons := at(before).Is(":") && at(before-1).Is(":")
	if !isColons && (!at(before).Is("AS") || !at(i+1).Is(")")) {
		return
	}
	switch word := t.word(i); word {
	case "name", "regnamespace", "regproc", "regprocedure", "regrole":
		if isColons || word != "name" {
			t.edits[i] = "VARCHAR"
		}
		if operand := at(before - 2); word == "regproc" && operand.Kind == sqltext.String {
			t.edits[before-2] = strings.Replace(operand.Text, "pg_catalog.", "", 1)
		}
	case "regclass", "regtype":
		if isColons {
			before--
		}
		t.lookUp(before-1, i, word)
	}
}

// lookUp turns a name into its id, or an id into its name. The operand ends at last, and kind is the type's token.
func (t *translator) lookUp(last, kind int, word string) {
	at := t.tokens.At
	t.edits[kind] = "VARCHAR"
	switch operand := at(last); {
	case operand.IsString() || operand.Kind == sqltext.Parameter:
		t.edits[last], t.edits[kind] = "to_"+word+"(CAST("+operand.Text+" AS VARCHAR))", "BIGINT"
	case operand.IsName() && !at(last-1).Is(":", "AS"):
		first := last
		if at(last - 1).Is(".") {
			first -= 2
		}
		name := at(first).Text
		if first < last {
			name += "." + operand.Text
		}
		if word == "regclass" {
			t.replace(max(first, 0), last, "_pg_class_name("+name+")")
		} else {
			t.replace(max(first, 0), last, "format_type("+name+", -1)")
		}
	}
}

// operators respells what means something else in DuckDB, so only in a query of the catalog.
func (t *translator) operators(i int) {
	at := t.tokens.At
	switch token := at(i); {
	case token.Is("OPERATOR") && at(i+1).Is("("):
		if length := slices.IndexFunc(t.tokens[i:], func(next sqltext.Token) bool { return next.Is(")") }); length > 0 {
			t.replace(i, i+1, "")
			t.edits[i+length] = " "
		}
	case token.Is("COLLATE") && t.word(i+1) == "pg_catalog" && at(i+3).IsName():
		t.replace(i, i+3, "")
	case token.Kind == sqltext.String && (at(i-1).Is("~") && !at(i-2).Is("~") || at(i-1).Is(")") && at(i-2).Is("~") && !at(i-3).Is("~")):
		// PostgreSQL looks for a pattern anywhere, and DuckDB matches it with the whole.
		t.edits[i] = sqltext.Quote("(?s).*(?:" + token.Unquoted() + ").*")
	case token.Kind == sqltext.String && at(i-1).Is("=") && token.Text == "'{0}'":
		t.edits[i] = "[0]" // This is how psql asks whether a policy is for everyone.
	}
}
