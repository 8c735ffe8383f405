package duckdb

import (
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
)

func (s *source) File() (database.File, bool) {
	c := s.config
	return database.File{Name: c.name, Path: c.path, Queue: c.queue, ReadOnly: c.readOnly}, c.isFile
}

func (*source) Attached(statement sqltext.Tokens) (files []database.File) {
	for i, token := range statement {
		if token.Is("TYPE") && statement.At(0).Is("ATTACH") && !isFileType(statement.At(i+1).Unquoted()) {
			return nil
		}
	}
	for _, name := range namesOpenedBy(statement) {
		// What has another prefix, or keywords, is some server's address.
		if name = strings.TrimPrefix(name, "sqlite:"); strings.ContainsAny(name, ":=*") {
			continue
		}
		if path, err := db.RealPath(name); err == nil {
			files = append(files, database.File{Name: name, Path: path, ReadOnly: !attachesToWrite(statement)})
		}
	}
	return files
}

func isFileType(kind string) bool {
	return strings.EqualFold(kind, "duckdb") || strings.EqualFold(kind, "sqlite")
}

func attachesToWrite(statement sqltext.Tokens) bool {
	return statement.At(0).Is("ATTACH") && !statement.Has("READ_ONLY")
}
