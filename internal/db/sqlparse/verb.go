package sqlparse

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// verbOf finds the verb behind any brackets and WITH clause.
func verbOf(tokens sqltext.Tokens) string {
	for tokens.At(0).Is("(") {
		tokens = tokens[1:]
	}
	verb := tokens.At(0)
	if verb.Is("WITH") {
		verb = tokens.At(indexOutside(tokens, func(i int) bool {
			return tokens[i].Is("SELECT", "FROM") || tokens.At(i-1).Is(")") && tokens[i].Is("INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE")
		}))
		if verb.Kind != sqltext.Word {
			return "SELECT" // The query is in brackets, or is VALUES, TABLE or PIVOT.
		}
	}
	if verb.Kind != sqltext.Word || strings.Contains(verb.Text, sqltext.Hole) {
		return ""
	}
	return strings.ToUpper(verb.Text)
}

// indexOutside returns the first index that matches and is outside all brackets, or -1.
func indexOutside(tokens sqltext.Tokens, matches func(i int) bool) int {
	depth := 0
	for i, token := range tokens {
		if token.Is(")", "]", "}") {
			depth--
		}
		if depth == 0 && matches(i) {
			return i
		}
		if token.Is("(", "[", "{") {
			depth++
		}
	}
	return -1
}

// findOutside is indexOutside for keywords or symbols.
func findOutside(tokens sqltext.Tokens, texts ...string) int {
	return indexOutside(tokens, func(i int) bool { return tokens[i].Is(texts...) })
}

func (s Statement) is(verbs ...string) bool { return slices.Contains(verbs, s.Verb) }

func (s Statement) hasQueryVerb() bool {
	return s.is("SELECT", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "PIVOT_WIDER", "PIVOT_LONGER", "DESCRIBE", "DESC", "SHOW", "SUMMARIZE")
}

// IsQuery reports whether the statement gives rows and names nothing to change.
func (s Statement) IsQuery() bool { return s.hasQueryVerb() && len(s.Writes) == 0 }

// IsCommand reports whether the statement is known not to be a query that can stand within another.
func (s Statement) IsCommand() bool {
	return s.is("ALTER", "ATTACH", "CALL", "COPY", "CREATE", "DELETE", "DROP", "EXECUTE", "INSERT", "MERGE", "PRAGMA", "SET", "TRUNCATE", "UPDATE")
}

// GivesOnlyStatus reports whether the result is a status, such as a count, and not rows of the statement's own.
func (s Statement) GivesOnlyStatus() bool {
	return !s.hasQueryVerb() && !s.is("", "EXPLAIN", "CALL", "PRAGMA", "EXECUTE", "FETCH") &&
		findOutside(s.Tokens, "RETURNING") < 0 && (!s.is("COPY") || !s.Tokens.Has("RETURN_FILES", "RETURN_STATS"))
}

// BeginsTransaction reports whether the statement is BEGIN, in any spelling.
func (s Statement) BeginsTransaction() bool { return s.is("BEGIN", "START") }

// EndsTransaction reports whether the statement commits or rolls back a whole transaction.
func (s Statement) EndsTransaction() bool {
	return s.is("COMMIT", "END", "ROLLBACK", "ABORT") && !s.Tokens.Has("TO") // TO names a savepoint.
}

// NeedsNoTransaction reports whether the statement has to run between transactions.
func (s Statement) NeedsNoTransaction() bool {
	second := s.Tokens.At(1)
	switch {
	case s.syntax == sqltext.SQLite && s.is("ATTACH"),
		s.syntax == sqltext.SQLite && s.is("PRAGMA") && s.Tokens.Has("foreign_keys", "journal_mode", "synchronous", "wal_checkpoint"),
		s.syntax == sqltext.PostgreSQL && s.is("CREATE", "DROP", "REINDEX") && (second.Is("DATABASE", "TABLESPACE") || s.Tokens.Has("CONCURRENTLY")),
		s.syntax == sqltext.PostgreSQL && s.is("ALTER") && second.Is("SYSTEM"):
		return true
	}
	return s.is("CHECKPOINT", "VACUUM", "DETACH") || s.is("FORCE", "CALL", "PRAGMA") && second.Is("CHECKPOINT", "FORCE_CHECKPOINT")
}

// IsSetup reports whether the statement only readies the connection, and stores nothing.
func (s Statement) IsSetup() bool {
	return s.BeginsTransaction() || s.is("ATTACH", "INSTALL", "LOAD", "RESET", "SET", "USE")
}

// StoresNothing reports whether the statement leaves every database as it was.
func (s Statement) StoresNothing() bool {
	if len(s.Writes) > 0 {
		return !slices.ContainsFunc(s.Writes, func(write Write) bool { return !write.Temporary })
	}
	return s.hasQueryVerb() || s.IsSetup() || s.EndsTransaction() || s.is("EXPLAIN")
}

// StoresNothing reports whether the script leaves every database as it was.
func (s Script) StoresNothing() bool {
	return !slices.ContainsFunc(s, func(statement Statement) bool { return !statement.StoresNothing() })
}
