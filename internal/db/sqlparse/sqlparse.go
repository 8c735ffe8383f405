// Package sqlparse says what SQL statements read, write and open. Locks, assets,
// lineage and placement all ask it, so that they agree.
//
// What a query reads comes from DuckDB's own parser. That parser gives a syntax
// tree for queries alone, so writes, opened databases, other dialects and SQL
// that does not parse are read from tokens. Only Reads starts DuckDB.
//
// The SQL may hold a sqltext.Hole where a template is not yet rendered.
package sqlparse

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// A Ref is a table or a file that a statement names.
type Ref struct {
	// Name is a table's dotted name in lower case, or a file's path.
	Name string
	// Table is the table's name as it is written, and nil for a file.
	Table sqltext.Name
	// Temporary says that the script made the table with CREATE TEMP.
	Temporary bool
	// Uncertain says that the name has a hole in it, or that it has no schema
	// and the script has changed the default one.
	Uncertain bool
}

// IsFile reports whether the reference is to a file.
func (r Ref) IsFile() bool { return r.Table == nil }

// IsAsset reports whether the name means the same thing outside its script.
func (r Ref) IsAsset() bool { return !r.Temporary && !r.Uncertain }

// A Write is what a statement does to one table or file.
type Write struct {
	Ref
	Kind Kind
}

// A Kind is a sort of write.
type Kind int

// The kinds of write.
const (
	Append Kind = iota // It adds rows, again each time that it runs.
	Update             // It changes rows in any other way.
	Delete             // It removes the rows that meet a condition.
	Empty              // It removes all rows.
	Create             // It makes the table afresh.
	Drop               // It removes the table.
	Export             // It writes a file.
	Alter              // It changes only the table's definition.
)

// A Database is one that a statement opens beside its connection's own.
type Database struct {
	// Path is as it is written. It may be a server's address, with a password.
	Path string
	// Type is ATTACH's TYPE option in lower case, if it has one.
	Type string
	// Attached says that it stays open after the statement.
	Attached bool
	ReadOnly bool
}

// A Statement is one statement, and what it does.
type Statement struct {
	// The text and its position are set only by Parse.
	sqltext.Statement
	Tokens sqltext.Tokens
	// Verb is the keyword that says what the statement does, in upper case, such
	// as INSERT in WITH … INSERT. It is empty if that is not known.
	Verb   string
	Writes []Write
	Opens  []Database

	syntax sqltext.Syntax
	before scriptState
	// scanned is what the statement reads, going by its tokens.
	scanned []Ref
}

// scriptState is what earlier statements have done to the meaning of names.
type scriptState struct {
	temporary     []string
	schemaChanged bool
}

func (s scriptState) table(name sqltext.Name) Ref {
	dotted := strings.ToLower(strings.Join(name, "."))
	return Ref{
		Name: dotted, Table: name, Temporary: slices.Contains(s.temporary, dotted),
		Uncertain: strings.Contains(dotted, sqltext.Hole) || s.schemaChanged && len(name) == 1,
	}
}

func file(path string) Ref { return Ref{Name: path, Uncertain: strings.Contains(path, sqltext.Hole)} }

// after returns the state that a statement leaves.
func (s scriptState) after(statement Statement) scriptState {
	s.schemaChanged = s.schemaChanged || statement.Verb == "USE" || statement.Verb == "SET" && statement.Tokens.Has("search_path", "schema")
	for _, write := range statement.Writes {
		if write.Temporary && write.Kind == Drop {
			s.temporary = slices.DeleteFunc(slices.Clone(s.temporary), func(name string) bool { return name == write.Name })
		} else if write.Temporary && !slices.Contains(s.temporary, write.Name) {
			s.temporary = append(slices.Clip(s.temporary), write.Name)
		}
	}
	return s
}

// A Script is statements that run in order on one connection.
type Script []Statement

// Parse reads a script. It never fails: SQL that is not valid gives whatever
// can be made out. A table's name alone is taken as a query for its rows.
func Parse(syntax sqltext.Syntax, text string) Script {
	var script Script
	var state scriptState
	for _, part := range syntax.Split(text) {
		statement := scan(syntax, syntax.Significant(part.Text), state)
		statement.Statement = part
		if name, end := statement.Tokens.NameAt(0); end == len(statement.Tokens) && name != nil &&
			part.Text == strings.TrimSpace(text) && !statement.is("BEGIN", "COMMIT", "CHECKPOINT", "VACUUM", "ANALYZE") {
			statement.scanned = []Ref{state.table(name)}
		}
		script, state = append(script, statement), state.after(statement)
	}
	return script
}

// ParseTokens reads one statement by itself.
func ParseTokens(syntax sqltext.Syntax, tokens sqltext.Tokens) Statement {
	return scan(syntax, tokens, scriptState{})
}

// IsLoneQuery reports whether text is one statement that only reads, on any database.
func IsLoneQuery(text string) bool {
	return !slices.ContainsFunc([]sqltext.Syntax{sqltext.DuckDB, sqltext.SQLite}, func(syntax sqltext.Syntax) bool {
		script := Parse(syntax, text)
		return len(script) != 1 || !script[0].IsQuery()
	})
}

// Reads lists the tables and files that the statement reads, in order, and once
// each. It leaves out WITH names and the system's catalog. The first call in a
// process takes some milliseconds, to start DuckDB.
func (s Statement) Reads() []Ref {
	reads, parsed := s.readsFromTree()
	if !parsed {
		reads = s.scanned
	}
	return slices.DeleteFunc(distinct(reads), func(ref Ref) bool {
		return !ref.IsFile() && (strings.HasPrefix(ref.Name, "information_schema.") || strings.HasPrefix(ref.Name, "pg_catalog."))
	})
}

// Reads lists what any statement reads, as [Statement.Reads] does.
func (s Script) Reads() (reads []Ref) {
	for _, statement := range s {
		reads = append(reads, statement.Reads()...)
	}
	return distinct(reads)
}

// ReadsBack reports whether a statement after the one at index reads a table or file.
func (s Script) ReadsBack(index int, written Ref) bool {
	return slices.ContainsFunc(s[index+1:].Reads(), func(read Ref) bool { return read.key() == written.key() })
}

// ChangedTables lists the lasting tables that the script makes, or whose rows it changes.
func (s Script) ChangedTables() (names []string) {
	for _, statement := range s {
		for _, write := range statement.Writes {
			if !write.IsFile() && write.IsAsset() && write.Kind != Drop && write.Kind != Alter && !slices.Contains(names, write.Name) {
				names = append(names, write.Name)
			}
		}
	}
	return names
}

type refKey struct {
	name                         string
	isFile, temporary, uncertain bool
}

func (r Ref) key() refKey { return refKey{r.Name, r.IsFile(), r.Temporary, r.Uncertain} }

func distinct(refs []Ref) (unique []Ref) {
	seen := map[refKey]bool{}
	for _, ref := range refs {
		if !seen[ref.key()] {
			unique, seen[ref.key()] = append(unique, ref), true
		}
	}
	return unique
}
