package lineage

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// mentions are the tables and files that some SQL names.
type mentions struct {
	read, written []string
	files         []string
}

// A scope is a statement, or what a pair of brackets in it holds.
type scope struct {
	isQuery, inFrom bool
	// locals are the names that WITH has defined so far.
	locals []string
	// defines is the name that this scope is the body of.
	defines   string
	recursive bool
}

type scanner struct {
	mentions
	effects   []Effect
	statement string
	tokens    sqltext.Tokens
	scopes    []*scope
	temporary []string
	// moved says that a bare name may no longer mean the default schema.
	moved bool
}

// scanSQL finds the names that stand where only a table can. It would rather
// miss a table than give a column, an alias or a WITH name as one.
func scanSQL(script string) mentions { return scan(script).mentions }

func scan(script string) *scanner {
	s := &scanner{}
	for _, statement := range sqltext.DuckDB.Split(script) {
		s.statement = statement.Text
		s.tokens, s.scopes = sqltext.Significant(statement.Text), []*scope{{isQuery: true}}
		first, earlier, tables, files := s.tokens.At(0), len(s.effects), len(s.read), len(s.files)
		if _, end := s.tokens.NameAt(0); end == len(s.tokens) && statement.Text == strings.TrimSpace(script) {
			s.source(0) // check and export take a table's name alone.
		} else if first.Is("USE") || first.Is("SET") && s.tokens.Has("search_path", "schema") {
			s.moved = true
		} else if !first.Is("REVOKE", "SHOW") {
			for i := range s.tokens {
				s.step(i)
			}
		}
		for i, effect := range s.effects[:earlier] {
			if slices.Contains(s.read[tables:], effect.Target) || slices.Contains(s.files[files:], effect.Target) {
				s.effects[i].ReadBack = true
			}
		}
	}
	return s
}

func (s *scanner) step(i int) {
	at, in := s.tokens.At, s.scopes[len(s.scopes)-1]
	token, previous := at(i), at(i-1)
	switch {
	case previous.Is("."):
	case token.Is("(", "[", "{"):
		s.open(i, in)
	case token.Is(")", "]", "}") && len(s.scopes) > 1:
		s.scopes = s.scopes[:len(s.scopes)-1]
		if outer := s.scopes[len(s.scopes)-1]; in.defines != "" {
			outer.locals = append(outer.locals, in.defines)
		}
	case !in.isQuery:
	case token.Is("RECURSIVE"):
		in.recursive = true
	case token.Is("FROM") && previous.Is("DELETE") && s.tokens[i:].Has("WHERE", "USING"):
		s.write(Delete, i+1)
	case token.Is("FROM") && previous.Is("DELETE"):
		s.write(Empty, i+1)
	case token.Is("INTO") && previous.Is("INSERT") && !s.tokens[i:].Has("CONFLICT"), token.Is("COPY") && i == 0 && s.copiesIn():
		s.write(Append, i+1)
	case token.Is("INTO") && previous.Is("INSERT", "MERGE", "REPLACE", "IGNORE"), token.Is("UPDATE") && (i == 0 || previous.Is(")", "(")):
		s.write(Update, i+1)
	case token.Is("TRUNCATE") && i == 0:
		s.writeEach(Empty, i+1)
	case token.Is("TABLE", "VIEW") && at(0).Is("DROP") && i <= 2:
		s.writeEach(Drop, i+1)
	case token.Is("TO") && previous.Is("RENAME") && at(1).Is("TABLE", "VIEW"):
		s.write(Create, i+1)
	case token.Is("TO") && at(0).Is("COPY") && len(s.scopes) == 1 && at(i+1).Kind == sqltext.String:
		s.effects = append(s.effects, Effect{Kind: Export, Target: at(i + 1).Unquoted(), Statement: s.statement})
	case token.Is("TABLE", "VIEW") && at(0).Is("CREATE") && i <= 4:
		s.create(i)
	case token.Is("FROM") && previous.Is("DISTINCT") && at(i-2).Is("IS", "NOT"), token.Is("FROM") && at(0).Is("COPY") && len(s.scopes) == 1:
	case token.Is("FROM", "JOIN"), token.Is(",") && in.inFrom, token.Is("USING") && at(0).Is("MERGE", "DELETE") && !in.inFrom:
		in.inFrom = true
		s.source(i + 1)
	case token.Is("SELECT", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "WINDOW", "QUALIFY", "UNION", "EXCEPT", "INTERSECT", "RETURNING", "SET", "VALUES", "CONFLICT", "FOR"):
		in.inFrom = false
	}
}

// open starts a scope. Only in a query's does FROM name a table: not in extract(year FROM day).
func (s *scanner) open(i int, outer *scope) {
	at := s.tokens.At
	inner := &scope{isQuery: at(i).Is("(") && (at(i+1).Is("SELECT", "WITH", "FROM", "(", "INSERT", "UPDATE", "DELETE") && !at(i-1).Is("trim", "substring", "overlay", "extract"))}
	s.scopes = append(s.scopes, inner)
	as := i - 1
	for at(as).Is("MATERIALIZED", "NOT") {
		as--
	}
	if !at(as).Is("AS") {
		return
	}
	name := as - 1
	if at(name).Is(")") {
		for name > 0 && !at(name).Is("(") {
			name--
		}
		name--
	}
	if at(name).IsName() && at(name-1).Is("WITH", "RECURSIVE", ",") {
		inner.defines = strings.ToLower(at(name).Unquoted())
		if outer.recursive {
			inner.locals = []string{inner.defines}
		}
	}
}

func (s *scanner) create(i int) {
	kind, target := Create, i+1
	if s.tokens.At(target).Is("IF") {
		kind, target = Update, target+3
	}
	if s.tokens[:i].Has("TEMP", "TEMPORARY") {
		s.table(&s.temporary, target)
	} else {
		s.write(kind, target)
	}
}

// copiesIn reports whether a COPY reads a file into a table.
func (s *scanner) copiesIn() bool {
	name, end := s.tokens.NameAt(1)
	return name != nil && !s.tokens.At(1).Is("FROM") && s.tokens[end:].Has("FROM")
}

// write notes what the statement does to the table that is named at i.
func (s *scanner) write(kind Kind, i int) {
	if s.tokens.At(i).Is("ONLY") {
		i++
	}
	var names []string
	s.table(&names, i)
	for _, name := range names {
		s.effects = append(s.effects, Effect{Kind: kind, Target: name, Statement: s.statement})
		if kind != Drop {
			s.written = append(s.written, name)
		}
	}
}

// writeEach is write for a list of names.
func (s *scanner) writeEach(kind Kind, i int) {
	for s.tokens.At(i).Is("TABLE", "IF", "EXISTS", "ONLY") {
		i++
	}
	for more := true; more; i++ {
		s.write(kind, i)
		_, i = s.tokens.NameAt(i)
		more = s.tokens.At(i).Is(",")
	}
}

// source reads what follows FROM: a table, a file, or a function that reads one.
func (s *scanner) source(i int) {
	at := s.tokens.At
	name, end := s.tokens.NameAt(i)
	switch {
	case at(i).Kind == sqltext.String:
		s.files = append(s.files, at(i).Unquoted())
	case name == nil, at(i).Is("LATERAL", "ONLY", "VALUES", "BEGIN", "COMMIT", "CHECKPOINT", "VACUUM", "ANALYZE"), at(end).Is(":"):
	case !at(end).Is("("):
		s.table(&s.read, i)
	case strings.HasPrefix(strings.ToLower(name.Last()), "read_") && at(end+1).Kind == sqltext.String && at(end+2).Is(",", ")"):
		s.files = append(s.files, at(end+1).Unquoted())
	}
}

func (s *scanner) table(into *[]string, i int) {
	parts, _ := s.tokens.NameAt(i)
	name := strings.ToLower(strings.Join(parts, "."))
	isLocal := func(in *scope) bool { return slices.Contains(in.locals, name) }
	switch {
	case name == "", strings.Contains(name, sqltext.Hole), s.moved && len(parts) == 1:
	case slices.Contains(s.temporary, name), slices.ContainsFunc(s.scopes, isLocal):
	case strings.HasPrefix(name, "information_schema."), strings.HasPrefix(name, "pg_catalog."):
	default:
		*into = append(*into, name)
	}
}
