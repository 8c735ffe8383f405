package parampolicy

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// forkMark stands in SQL where the template forks.
const forkMark = "\x01"

const (
	// fileReaders take a file's name first.
	fileReaders = `(?i)^(read_\w+|parquet_\w+|glob|sniff_csv)$`
	// powerfulFunctions reach files or run code without giving a table.
	powerfulFunctions = `(?i)^(pg_\w*(file|dir)\w*|lo_\w+port|dblink\w*|query_to_\w+|set_config|load_extension|readfile|writefile|getenv)$`
	// dataFunctions give a table from values alone.
	dataFunctions = `(?i)^(range|generate_series|unnest|repeat|values|json\w*|regexp_\w+|string_to_table)$`
)

// A clause is where SQL stands within one pair of brackets.
type clause struct {
	// choice, if set, is what any input here could choose.
	choice string
	// inFrom says that a comma brings another table, and atTable that one is due.
	// DuckDB reads a file for a table that it does not know.
	inFrom, atTable bool
	// atFile says that a file's name is due, and inCall that FROM is no clause.
	atFile, inCall bool
}

// hazardInSQL finds an input that stands where SQL takes a file, a setting or code.
func (t *task) hazardInSQL(segments []jinja.Segment) *hazard {
	var text strings.Builder
	var values []jinja.Segment
	for _, segment := range segments {
		switch {
		case segment.IsValue:
			text.WriteString(sqltext.Hole)
			values = append(values, segment)
		case segment.Fork:
			text.WriteString(forkMark)
		default:
			text.WriteString(strings.ReplaceAll(segment.Text, sqltext.Hole, ""))
		}
	}
	var tokens sqltext.Tokens
	var contents [][]jinja.Segment
	for _, token := range sqltext.Lex(text.String()) {
		content := t.contentOf(token, values)
		values = values[strings.Count(token.Text, sqltext.Hole):]
		if !token.IsBlank() && token.Text != forkMark {
			tokens, contents = append(tokens, token), append(contents, content)
		}
	}
	var open []clause
	for i := range tokens {
		if i == 0 || tokens[i-1].Is(";") {
			open = []clause{{choice: statementChoice(tokens[i:]), atTable: true}}
		}
		if found := t.hazardInToken(open[len(open)-1], tokens[i], contents[i]); found != nil {
			return found
		}
		open = advance(open, tokens, i)
	}
	return nil
}

// contentOf gives the segments of a token, whose values are the first of values.
func (t *task) contentOf(token sqltext.Token, values []jinja.Segment) (content []jinja.Segment) {
	if token.Kind == sqltext.Parameter || token.Is("%", ":", "@") {
		bound := jinja.Segment{IsValue: true}
		for _, s := range t.slotsOf("parameters") {
			for _, segment := range s.Segments {
				bound.Reads = append(bound.Reads, segment.Reads...)
			}
		}
		return []jinja.Segment{bound}
	}
	for i, text := range strings.Split(token.Unquoted(), sqltext.Hole) {
		if i > 0 {
			content = append(content, values[i-1])
		}
		if text, _, forks := strings.Cut(text, forkMark); text != "" || forks {
			content = append(content, jinja.Segment{Text: text}, jinja.Segment{Fork: forks})
		}
	}
	return content
}

func (t *task) hazardInToken(at clause, token sqltext.Token, content []jinja.Segment) *hazard {
	switch {
	case at.atFile:
		return t.hazardInPath(content, false)
	case at.atTable && token.Kind == sqltext.Word && token.Text != sqltext.Hole:
		return nil // Such a value may only be a word.
	case at.atTable:
		isName := len(content) == 1 && content[0].Parts == nil &&
			!slices.ContainsFunc(t.inputsOf(content...), func(in input) bool { return !in.isWord && !in.checked })
		if !isName {
			return t.hazardInPath(content, false)
		}
	case at.choice != "":
		return firstHazard(t.inputsOf(content...), at.choice, isText)
	}
	return nil
}

// statementChoice says what an input could choose in a statement that is not about rows.
func statementChoice(statement sqltext.Tokens) string {
	for statement.At(0).Is("EXPLAIN", "ANALYZE") {
		statement = statement[1:]
	}
	first, head := statement.At(0), statement[:min(len(statement), 5)]
	switch {
	case first.Is("COPY", "ATTACH", "EXPORT", "IMPORT", "VACUUM"):
		return aPlace
	case first.Is("SET", "RESET", "PRAGMA", "USE"), first.Is("CREATE", "ALTER") && head.Has("SECRET", "SERVER", "SYSTEM", "VIRTUAL", "FOREIGN"):
		return aSetting
	case first.Is("INSTALL", "FORCE", "LOAD", "CALL", "DO", "EXECUTE"), first.Is("CREATE") && head.Has("FUNCTION", "PROCEDURE", "MACRO", "EXTENSION"):
		return someCode
	}
	return ""
}

// advance moves past a token.
func advance(open []clause, tokens sqltext.Tokens, i int) []clause {
	token, previous, next := tokens[i], tokens.At(i-1), tokens.At(i+1)
	at := &open[len(open)-1]
	was := *at
	at.atFile = false
	at.atTable = was.atTable && (token.Is(".", "LATERAL", "ONLY") || next.Is(".") || next.Is("(") && token.IsName() && !isKeyword(token))
	switch {
	case token.Is("(", "[", "{"):
		return append(open, opened(was, previous, token))
	case token.Is(")", "]", "}") && len(open) > 1:
		return open[:len(open)-1]
	case was.choice == aPlace && len(open) == 1:
		at.atFile, at.atTable = token.Is("TO", "FROM", "INTO", "ATTACH", "DATABASE"), token.Is("COPY")
	case token.Is("FROM") && !was.inCall && !previous.Is("DISTINCT"), token.Is("JOIN"), token.Is("USING") && !next.Is("(", "SAMPLE"):
		at.inFrom, at.atTable = true, true
	case token.Is("DESCRIBE", "SHOW", "SUMMARIZE", "TABLE", "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER"):
		at.atTable = !was.inFrom
	case token.Is(","):
		at.atTable, at.atFile = was.inFrom, was.choice == aPlace && !was.inCall && !was.inFrom
	case isKeyword(token):
		at.inFrom, at.inCall = false, was.inCall && !token.Is("SELECT")
	}
	return open
}

// isKeyword finds the words that end a list of tables.
func isKeyword(token sqltext.Token) bool {
	return token.Is("SELECT", "WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "LIMIT", "SET", "VALUES", "RETURNING")
}

// opened gives the clause that a bracket starts.
func opened(outer clause, previous, bracket sqltext.Token) clause {
	name := ""
	if previous.IsName() && bracket.Is("(") {
		name = previous.Unquoted()
	}
	switch {
	case previous.Is("COPY"):
		return clause{}
	case outer.atFile && bracket.Is("["):
		return clause{choice: aPlace, atFile: true}
	case outer.choice != "":
		return clause{choice: outer.choice, inCall: true}
	case matches(fileReaders, name):
		return clause{choice: aPlace, atFile: true, inCall: true}
	case outer.atTable && (name == "" || previous.Is("FROM", "JOIN", "LATERAL", "DESCRIBE", "SUMMARIZE", "PIVOT", "UNPIVOT")):
		return clause{inFrom: true, atTable: true}
	case outer.atTable && outer.inFrom && !matches(dataFunctions, name), matches(powerfulFunctions, name):
		return clause{choice: someCode, inCall: true}
	}
	return clause{inCall: previous.Is("EXTRACT", "SUBSTRING", "TRIM", "OVERLAY")}
}
