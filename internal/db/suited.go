package db

import (
	"context"

	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// UseFor is Use, with a connection that suits the statements of a script which
// the work may run. If one would affect other sessions, as ATTACH does, the
// work has the database to itself.
func (s *Session) UseFor(ctx context.Context, script string, work func(*Conn) error) error {
	var statements []sqlbuild.Statement
	for _, parsed := range sqlparse.Parse(s.Syntax(), script) {
		statements = append(statements, sqlbuild.Statement{Text: parsed.Text, Parsed: parsed})
	}
	return s.retrying(ctx, statements, func() error { return work(s.conn) })
}
