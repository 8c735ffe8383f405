package sqlparse

import (
	"slices"

	"github.com/pintail-data/pintail/database/sqltext"
)

// definition reads the writes that only a statement's first words can make.
func (s *scanner) definition() {
	at := s.tokens.At
	first := at(0)
	object := s.skip(1, "OR", "REPLACE", "LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "UNLOGGED", "MATERIALIZED", "RECURSIVE", "VIRTUAL", "FOREIGN", "ON")
	switch {
	case first.Is("TRUNCATE"):
		s.writeEach(Empty, s.skip(1, "TABLE"))
	case first.Is("COPY"):
		s.copy()
	case !at(object).Is("TABLE", "VIEW"):
	case first.Is("CREATE") && at(object+1).Is("IF"):
		s.create(Update, object+4, s.tokens[:object])
	case first.Is("CREATE"):
		s.create(Create, object+1, s.tokens[:object])
	case first.Is("DROP"):
		s.writeEach(Drop, s.skip(object+1, "IF", "EXISTS"))
	case first.Is("REFRESH"):
		s.write(Update, s.skip(object+1, "CONCURRENTLY"))
	case first.Is("ALTER", "COMMENT"):
		end := s.write(Alter, s.skip(object+1, "IF", "EXISTS"))
		if len(s.Writes) > 0 && at(end).Is("RENAME") && at(end+1).Is("TO") && at(end+2).IsName() {
			old := s.Writes[0]
			renamed := s.before.table(append(slices.Clone(old.Table[:len(old.Table)-1]), at(end+2).Unquoted()))
			renamed.Temporary = old.Temporary
			s.Writes = append(s.Writes, Write{renamed, Create})
		}
	}
}

// create is write for a new table, which its modifiers may make temporary.
func (s *scanner) create(kind Kind, i int, modifiers sqltext.Tokens) {
	if name, _ := s.tokens.NameAt(i); name != nil {
		created := s.before.table(name)
		created.Temporary = modifiers.Has("TEMP", "TEMPORARY")
		s.Writes = append(s.Writes, Write{created, kind})
	}
}

func (s *scanner) copy() {
	name, _ := s.tokens.NameAt(1)
	direction := findOutside(s.tokens, "FROM", "TO")
	switch target := s.tokens.At(direction + 1); {
	case direction <= 1: // COPY FROM DATABASE names no table.
	case s.tokens[direction].Is("FROM"):
		s.write(Append, 1)
		if target.Kind == sqltext.String {
			s.scanned = append(s.scanned, file(target.Unquoted()))
		}
	default:
		if name != nil {
			s.scanned = append(s.scanned, s.before.table(name))
		}
		if target.Kind == sqltext.String {
			s.Writes = append(s.Writes, Write{file(target.Unquoted()), Export})
		}
	}
}

// change reads the token at i if it starts a write of rows, and reports whether it does.
func (s *scanner) change(i int) bool {
	at := s.tokens.At
	token, previous := at(i), at(i-1)
	switch {
	case token.Is("FROM") && previous.Is("DELETE") && s.clauseHas(i, "WHERE", "USING"):
		s.write(Delete, i+1)
	case token.Is("FROM") && previous.Is("DELETE"):
		s.write(Empty, i+1)
	case token.Is("UPDATE") && (i == 0 || previous.Is("(", ")", "AS")) && s.clauseHas(i, "SET"):
		if at(i + 1).Is("OR") { // SQLite's way to say what a conflict does.
			i += 2
		}
		s.write(Update, i+1)
	case !token.Is("INTO"):
		return false
	case previous.Is("INSERT", "ABORT", "FAIL", "ROLLBACK") && !s.clauseHas(i, "CONFLICT"):
		s.write(Append, i+1)
	case previous.Is("INSERT", "ABORT", "FAIL", "ROLLBACK", "MERGE", "REPLACE", "IGNORE"):
		s.write(Update, i+1)
	case s.is("SELECT"): // PostgreSQL's SELECT … INTO, or DuckDB's UNPIVOT … INTO NAME.
		if name := s.skip(i+1, "TEMP", "TEMPORARY", "UNLOGGED", "TABLE"); !at(name).Is("NAME") || !at(name+2).Is("VALUE", "VALUES") {
			s.create(Create, name, s.tokens[i:name])
		}
	}
	return true
}

// clauseHas reports whether one of the keywords follows i within the same brackets.
func (s *scanner) clauseHas(i int, texts ...string) bool {
	depth := 0
	for _, token := range s.tokens[i:] {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			if depth--; depth < 0 {
				return false
			}
		case depth == 0 && token.Is(texts...):
			return true
		}
	}
	return false
}

// write notes what the statement does to the table that is named at i, and returns the index after the name.
func (s *scanner) write(kind Kind, i int) int {
	name, end := s.tokens.NameAt(s.skip(i, "ONLY"))
	if name != nil {
		s.Writes = append(s.Writes, Write{s.before.table(name), kind})
	}
	return end
}

// writeEach is write for a list of names.
func (s *scanner) writeEach(kind Kind, i int) {
	for end := s.write(kind, i); s.tokens.At(end).Is(","); {
		end = s.write(kind, end+1)
	}
}
