package store

import (
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

// dialect picks this database's side of each {SQLite|PostgreSQL} in a query. With
// no bar, the text is for SQLite alone, whose planner has no statistics and needs
// hints. Values are always bound, so a query has no other braces.
func (s *Store) dialect(query string) string {
	var picked strings.Builder
	for {
		before, rest, found := strings.Cut(query, "{")
		if !found {
			return picked.String() + query
		}
		choice, after, _ := strings.Cut(rest, "}")
		text, postgres, _ := strings.Cut(choice, "|")
		if s.IsClustered() {
			text = postgres
		}
		picked.WriteString(before)
		picked.WriteString(text)
		query = after
	}
}

// validText gives a query's arguments with U+FFFD for each NUL and each run of bytes
// that is not UTF-8, if the database is one that refuses those in text.
func (s *Store) validText(args []any) []any {
	if !s.IsClustered() {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			if text := value.String(); strings.Contains(text, "\x00") || !utf8.ValidString(text) {
				args[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
			}
		}
	}
	return args
}
