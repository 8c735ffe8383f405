package sqlite

import (
	"context"
	"database/sql/driver"
	"strings"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// A survey finds a column's type from its values.
type survey struct {
	declared kind
	// misfit says that some value is not of the declared kind.
	misfit                         bool
	integer, wide, real, text, raw bool
}

func (s *survey) see(value any) {
	switch value := value.(type) {
	case nil:
		return
	case int64:
		s.integer, s.wide = true, s.wide || !isExactFloat(value)
	case float64:
		s.real = true
	case string:
		s.text, s.raw = true, s.raw || !utf8.ValidString(value)
	default:
		s.raw = true
	}
	s.misfit = s.misfit || !s.declared.fits(value)
}

// kind returns the declared kind if every value fits it, and else the narrowest
// that holds them all.
func (s *survey) kind() kind {
	switch {
	case !s.misfit && s.declared.family != untyped:
		return s.declared
	case s.raw:
		return parseKind("BLOB")
	case s.text || s.real && s.wide || !s.real && !s.integer:
		return parseKind("VARCHAR")
	case s.real:
		return parseKind("DOUBLE")
	}
	return parseKind("BIGINT")
}

// naturalKind returns the kind of a value by itself.
func naturalKind(value any) kind {
	var alone survey
	alone.see(value)
	return alone.kind()
}

// surveys has a survey for each column of a result.
type surveys []survey

func (l *link) surveysOf(ctx context.Context, result *cursor) (surveys, error) {
	all := make(surveys, len(result.declared))
	for i, lower := range result.declared {
		declared, err := l.restoreCase(ctx, lower)
		if err != nil {
			return nil, err
		}
		all[i].declared = declaredKind(declared)
	}
	return all, nil
}

// restoreCase undoes go-sqlite3's lowering of a declared type. Only the names
// of a struct's fields depend on it.
func (l *link) restoreCase(ctx context.Context, lower string) (string, error) {
	if !isNested(lower) {
		return strings.ToUpper(lower), nil
	}
	known, err := l.fetch(ctx, `SELECT c.type FROM pragma_table_list t, pragma_table_info(t.name, t.schema) c
		WHERE t.type = 'table' AND (c.type LIKE '%(%' OR c.type LIKE '%]')`)
	found := ""
	for _, row := range known {
		if declared := row[0].(string); strings.ToLower(declared) == lower {
			if found != "" && found != declared {
				return "TEXT JSON", nil // Either might miss the keys of the other.
			}
			found = declared
		}
	}
	return found, err
}

func (all surveys) see(row []driver.Value) error {
	for i, value := range row {
		all[i].see(value)
	}
	return nil
}

func (all surveys) columns(names []string) []dag.Column {
	columns := make([]dag.Column, len(all))
	for i := range all {
		columns[i] = dag.Column{Name: names[i], Type: all[i].kind().name}
	}
	database.MakeDistinct(columns)
	return columns
}

func kindsOf(columns []dag.Column) []kind {
	kinds := make([]kind, len(columns))
	for i, column := range columns {
		kinds[i] = parseKind(column.Type)
	}
	return kinds
}
