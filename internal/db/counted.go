package db

import (
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A RowCounter is a Source that can tell of a query's rows while it runs.
type RowCounter interface {
	// CountRows returns a condition that is true of every row, and tells listener
	// of them until stop is called. It is empty if this database cannot.
	CountRows(listener func(rows int)) (condition string, stop func())
}

// Counted returns a query whose rows are told to listener as they come, if the database can, until stop is called.
func (s *Session) Counted(query sqlbuild.SQL, listener func(rows int)) (_ sqlbuild.SQL, stop func()) {
	if counter, counts := s.source.(RowCounter); counts {
		if condition, stop := counter.CountRows(listener); condition != "" {
			return sqlbuild.Format("SELECT * FROM ({}) AS counted WHERE {}", query, sqlbuild.Text(condition)), stop
		}
	}
	return query, func() {}
}
