package tables

import (
	"context"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/operator"
)

// SQL runs statements. Its result is the last statement's rows.
type SQL struct {
	Statements database.SQL `key:"sql" file:".sql" doc:"Statements, or a .sql file."`
	Database
	Parameters any  `key:"parameters" doc:"Values to bind: a list for ?, $1 or %s, or a map for $name, %(name)s or :name."`
	Autocommit bool `key:"autocommit" doc:"Commit each statement by itself, and not all as one transaction."`
}

// Check parses the SQL.
func (s *SQL) Check(ctx context.Context, task *operator.Task) error {
	return s.checkSyntax(ctx, task, s.Statements)
}

// Effects gives the statements.
func (s *SQL) Effects(*operator.Task) operator.Effects {
	effects := s.Reading()
	effects.Script, effects.Parameters = s.Statements, s.Parameters
	return effects
}

// Run runs the statements.
func (s *SQL) Run(ctx context.Context, task *operator.Task) (any, error) {
	return s.inSession(ctx, task, func(session *db.Session) (any, error) {
		return session.Execute(ctx, sqlbuild.Script{SQL: s.Statements, Parameters: s.Parameters, Autocommit: s.Autocommit})
	})
}
