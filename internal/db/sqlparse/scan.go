package sqlparse

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// A scanner reads a statement from its tokens. It takes only names that stand
// where nothing but a table can, so it never gives a column or an alias as one.
type scanner struct {
	Statement
	// tokens are the statement's, less any EXPLAIN.
	tokens sqltext.Tokens
	scopes []*scope
}

// A scope is a statement, or what a pair of brackets in it holds.
type scope struct {
	// isQuery is false where FROM names no table, as in extract(year FROM day).
	isQuery, inFrom bool
	// locals are the names that WITH has defined so far.
	locals []string
	// defines is the WITH name that this scope is the body of.
	defines   string
	recursive bool
	// sourceAt is the index at which a table is due.
	sourceAt int
}

func scan(syntax sqltext.Syntax, tokens sqltext.Tokens, before scriptState) Statement {
	s := &scanner{
		Statement: Statement{Tokens: tokens, Verb: verbOf(tokens), syntax: syntax, before: before},
		tokens:    withoutExplain(tokens), scopes: []*scope{{isQuery: true, sourceAt: -1}},
	}
	s.definition()
	if !s.is("GRANT", "REVOKE", "SHOW") {
		for i := range s.tokens {
			s.step(i)
		}
	}
	return s.Statement
}

func withoutExplain(tokens sqltext.Tokens) sqltext.Tokens {
	if !tokens.At(0).Is("EXPLAIN") {
		return tokens
	}
	if tokens = tokens[1:]; tokens.At(0).Is("(") && !startsStatement(tokens.At(1)) {
		tokens = tokens[findOutside(tokens, ")")+1:]
	}
	for tokens.At(0).Is("ANALYZE", "ANALYSE", "VERBOSE", "QUERY", "PLAN") {
		tokens = tokens[1:]
	}
	return tokens
}

func startsStatement(token sqltext.Token) bool {
	return token.Is("SELECT", "WITH", "FROM", "(", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "DESCRIBE", "SUMMARIZE", "INSERT", "UPDATE", "DELETE", "MERGE")
}

// step reads the token at i.
func (s *scanner) step(i int) {
	at, in := s.tokens.At, s.scopes[len(s.scopes)-1]
	token, previous := at(i), at(i-1)
	if i == in.sourceAt {
		s.source(i, in)
	}
	switch {
	case token.IsString():
		s.databaseFile(i)
	case token.Kind != sqltext.Word && token.Kind != sqltext.Symbol, previous.Is(".") && token.Kind == sqltext.Word:
	case token.Is("(", "[", "{"):
		s.open(i, in)
	case token.Is(")", "]", "}") && len(s.scopes) > 1:
		s.scopes = s.scopes[:len(s.scopes)-1]
		if outer := s.scopes[len(s.scopes)-1]; in.defines != "" {
			outer.locals = append(outer.locals, in.defines)
		}
	case !in.isQuery, s.change(i):
	case token.Is("RECURSIVE"):
		in.recursive = true
	case token.Is("FROM") && (previous.Is("DISTINCT") && at(i-2).Is("IS", "NOT") || at(0).Is("COPY") && len(s.scopes) == 1):
	case token.Is("FROM", "JOIN"), token.Is(",") && in.inFrom, token.Is("USING") && s.is("MERGE", "DELETE") && !in.inFrom:
		in.inFrom, in.sourceAt = true, i+1
	case token.Is("TABLE", "PIVOT", "UNPIVOT", "DESCRIBE", "SUMMARIZE") && (i == 0 || previous.Is("(")) && !startsStatement(at(i+1)):
		in.sourceAt = i + 1
	case token.Is("SELECT", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "WINDOW", "QUALIFY", "UNION", "EXCEPT", "INTERSECT", "RETURNING", "SET", "VALUES", "CONFLICT", "FOR"):
		in.inFrom = false
	}
}

// open starts the scope of the bracket at i.
func (s *scanner) open(i int, outer *scope) {
	at := s.tokens.At
	inner := &scope{sourceAt: -1, isQuery: at(i).Is("(") && startsStatement(at(i+1)) && !at(i-1).Is("trim", "substring", "overlay", "extract")}
	if i == outer.sourceAt && (!inner.isQuery || at(i+1).Is("(")) { // Tables are joined within the brackets.
		inner.isQuery, inner.inFrom, inner.sourceAt = true, true, i+1
	}
	if inner.defines = s.withName(i); inner.defines != "" && outer.recursive {
		inner.locals = []string{inner.defines}
	}
	s.scopes = append(s.scopes, inner)
}

// withName returns the name that WITH gives to the brackets that open at i, if it does.
func (s *scanner) withName(i int) string {
	at := s.tokens.At
	as := i - 1
	for at(as).Is("MATERIALIZED", "NOT") {
		as--
	}
	if !at(as).Is("AS") {
		return ""
	}
	name := as - 1
	if at(name).Is(")") {
		for name > 0 && !at(name).Is("(") {
			name--
		}
		name--
	}
	if !at(name).IsName() || !at(name-1).Is("WITH", "RECURSIVE", ",") {
		return ""
	}
	return strings.ToLower(at(name).Unquoted())
}

// source reads what follows FROM: a table, a file, or a function that reads files.
func (s *scanner) source(i int, in *scope) {
	at := s.tokens.At
	name, end := s.tokens.NameAt(i)
	switch {
	case at(i).Kind == sqltext.String:
		s.scanned = append(s.scanned, file(at(i).Unquoted()))
	case name == nil, at(i).Is("VALUES"):
	case at(i).Is("LATERAL", "ONLY"):
		in.sourceAt = i + 1
	case at(end).Is(":"): // An alias comes first.
		in.sourceAt = end + 1
	case !at(end).Is("("):
		ref := s.before.table(name)
		if !slices.ContainsFunc(s.scopes, func(in *scope) bool { return slices.Contains(in.locals, ref.Name) }) {
			s.scanned = append(s.scanned, ref)
		}
	case readsFiles(name.Last()):
		inList := at(end + 1).Is("[")
		for next := s.skip(end+1, "["); at(next).Kind == sqltext.String && at(next+1).Is(",", ")", "]"); next += 2 {
			if s.scanned = append(s.scanned, file(at(next).Unquoted())); !inList || !at(next+1).Is(",") {
				break
			}
		}
	}
}

// readsFiles reports whether a table function takes a path, or a list of them, first.
func readsFiles(function string) bool {
	function = strings.ToLower(function)
	return strings.HasPrefix(function, "read_") || function == "parquet_scan"
}

// databaseFile notes the database that the string at i opens, if it does.
func (s *scanner) databaseFile(i int) {
	at, path := s.tokens.At, s.tokens[i].Unquoted()
	switch {
	case s.is("ATTACH") && at(i-1).Is("ATTACH", "DATABASE", "EXISTS", "REPLACE"):
		attached := Database{Path: path, Attached: true}
		for next := i + 1; next < len(s.tokens); next++ {
			if at(next).Is("TYPE") {
				attached.Type = strings.ToLower(at(next + 1).Unquoted())
			}
			attached.ReadOnly = attached.ReadOnly || at(next).Is("READ_ONLY") && !at(next+1).Is("false")
		}
		s.Opens = append(s.Opens, attached)
	case s.syntax != sqltext.DuckDB:
	case at(i - 2).Is("read_duckdb"), i == s.scopes[len(s.scopes)-1].sourceAt && (strings.HasSuffix(path, ".duckdb") || strings.HasSuffix(path, ".db")):
		s.Opens = append(s.Opens, Database{Path: path, ReadOnly: true})
	}
}

// skip returns the first index from i that has none of the keywords.
func (s *scanner) skip(i int, texts ...string) int {
	for s.tokens.At(i).Is(texts...) {
		i++
	}
	return i
}
