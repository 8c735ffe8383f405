package duckdb

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

func (s *source) File() (database.File, bool) {
	c := s.config
	return database.File{Name: c.name, Path: c.path, Queue: c.queue, ReadOnly: c.readOnly}, c.isFile
}

// Attached leaves out what has another type, a prefix or keywords, as that is some server's address.
func (*source) Attached(statement sqltext.Tokens) (files []database.File) {
	for _, opened := range sqlparse.ParseTokens(sqltext.DuckDB, statement).Opens {
		opened.Path = strings.TrimPrefix(opened.Path, "sqlite:")
		file, isLocal := localFile(opened)
		if isLocal && slices.Contains([]string{"", "duckdb", "sqlite"}, opened.Type) && !strings.ContainsAny(file.Name, ":=*") {
			files = append(files, file)
		}
	}
	return files
}

// filesOpenedBy returns all that may be a database file in a statement.
func filesOpenedBy(statement sqltext.Tokens) (files []database.File) {
	for _, opened := range sqlparse.ParseTokens(sqltext.DuckDB, statement).Opens {
		if file, isLocal := localFile(opened); isLocal {
			files = append(files, file)
		}
	}
	return files
}

// mayMake returns the files that DuckDB would make if they were missing. It
// leaves out those of SQLite, for which an empty file is a database.
func (s *source) mayMake(statements []sqltext.Tokens) (paths []string) {
	if s.config.isFile && !s.config.readOnly {
		paths = append(paths, s.config.path)
	}
	for _, statement := range statements {
		for _, opened := range sqlparse.ParseTokens(sqltext.DuckDB, statement).Opens {
			if file, isLocal := localFile(opened); isLocal && opened.Attached && !opened.ReadOnly && cmp.Or(opened.Type, "duckdb") == "duckdb" {
				paths = append(paths, file.Path)
			}
		}
	}
	return paths
}

func localFile(opened sqlparse.Database) (database.File, bool) {
	name := strings.TrimPrefix(opened.Path, "duckdb:")
	if isMemory(name) || isMotherDuck(name) || strings.Contains(name, "://") {
		return database.File{}, false
	}
	path, err := db.RealPath(name)
	return database.File{Name: name, Path: path, ReadOnly: opened.ReadOnly}, err == nil
}
