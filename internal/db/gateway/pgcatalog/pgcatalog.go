// Package pgcatalog gives a reader's session as much of PostgreSQL's catalog as
// tools need to list tables, columns, types, keys and comments.
//
// DuckDB has a pg_catalog of its own, but its type ids are not PostgreSQL's, and it
// shows other databases, settings and the text of views. So this one is made of
// temporary views and macros, which come first on the search path.
package pgcatalog

import (
	"cmp"
	_ "embed" // For the definitions.
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/gateway/pgvalue"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

var (
	//go:embed catalog.sql
	catalogSQL string
	// emptyTables has a line for each view that never has rows: its name, and its columns, which are text by default.
	//
	//go:embed empty.txt
	emptyTables string
)

// A definition is what follows CREATE TEMP, and the names of the earlier ones that it uses.
type definition struct {
	text       string
	isFunction bool
	uses       []string
}

var definitions = sync.OnceValue(func() map[string]definition {
	all := map[string]definition{}
	text := regexp.MustCompile(`\{readable \w+\}`).ReplaceAllStringFunc(catalogSQL, func(mark string) string {
		return readgate.Readable(mark[len("{readable ") : len(mark)-1])
	})
	for _, statement := range sqltext.DuckDB.Split(withTypes(text) + emptyViews()) {
		tokens := sqltext.Significant(statement.Text)
		made := definition{text: statement.Text, isFunction: tokens[0].Is("MACRO")}
		for i, token := range tokens {
			if _, isDefined := all[token.Text]; isDefined && !tokens.At(i-1).Is(".") {
				made.uses = append(made.uses, token.Text)
			}
		}
		all[tokens[1].Text] = made
	}
	return all
})

func withTypes(text string) string {
	var types, mappings []string
	mapped := map[string]bool{}
	for _, s := range pgvalue.Scalars {
		types = append(types,
			fmt.Sprintf("(%d, '%s', '%s', '%s', %d, 0, %d)", s.OID, s.Name, s.SQLName, s.Category, s.Size, s.ArrayOID),
			fmt.Sprintf("(%d, '_%s', '%s[]', 'A', -1, %d, 0)", s.ArrayOID, s.Name, s.SQLName, s.OID))
		for _, name := range s.From {
			if !mapped[name] {
				mapped[name], mappings = true, append(mappings, fmt.Sprintf("('%s', %d, %d)", name, s.OID, s.ArrayOID))
			}
		}
	}
	return strings.NewReplacer("{types}", strings.Join(types, ", "), "{duckdb types}", strings.Join(mappings, ", ")).Replace(text)
}

func emptyViews() string {
	var views strings.Builder
	for line := range strings.Lines(emptyTables) {
		words := strings.Fields(line)
		for i, column := range words[1:] {
			name, kind, _ := strings.Cut(column, ":")
			words[1+i] = "CAST(NULL AS " + cmp.Or(kind, "TEXT") + ") AS " + name
		}
		fmt.Fprintf(&views, "VIEW %s AS SELECT %s WHERE false;\n", words[0], strings.Join(words[1:], ", "))
	}
	return views.String()
}

// Provides reports whether the catalog has a view or a function.
func Provides(name string, isFunction bool) bool {
	found, isDefined := definitions()[name]
	return isDefined && found.isFunction == isFunction
}

// A Session is what the catalog says of whoever reads it.
type Session struct {
	Database, User, Version string
	PID                     uint32
	// Settings have lower-case names.
	Settings map[string]string
}

// Statements make the named views and functions, and those that they use. Made
// has the names of those that the connection has, and gains the new ones.
func (s Session) Statements(names []string, made map[string]bool) (statements []string) {
	var cases, rows []string
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		name, value := sqltext.Quote(name), sqltext.Quote(s.Settings[name])
		cases, rows = append(cases, "WHEN "+name+" THEN "+value), append(rows, "("+name+", "+value+")")
	}
	filler := strings.NewReplacer("{database}", sqltext.Quote(s.Database), "{user}", sqltext.Quote(s.User),
		"{version}", sqltext.Quote(s.Version), "{pid}", fmt.Sprint(s.PID),
		"{settings}", strings.Join(cases, " "), "{setting rows}", strings.Join(rows, ", "))
	var add func(names []string)
	add = func(names []string) {
		for _, name := range names {
			if !made[name] {
				made[name] = true
				add(definitions()[name].uses)
				statements = append(statements, "CREATE OR REPLACE TEMP "+filler.Replace(definitions()[name].text))
			}
		}
	}
	add(names)
	return statements
}
