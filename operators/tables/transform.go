package tables

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/operator"
)

// Transform stores a query's rows in a table, which is its result.
type Transform struct {
	Query database.SQL `key:"transform" file:".sql" doc:"A query, or a .sql file."`
	Output
	Parameters any `key:"parameters" doc:"Values to bind: a list for ?, $1 or %s, or a map for $name, %(name)s or :name."`
}

// Validate checks that there is one query, and the table keys.
func (t *Transform) Validate() error {
	_, err := t.Query.Query()
	return errors.Join(err, t.Output.Validate())
}

// Check parses the SQL.
func (t *Transform) Check(ctx context.Context, task *operator.Task) error {
	return t.checkSyntax(ctx, task, t.Query)
}

// Effects gives the query and the table.
func (t *Transform) Effects(task *operator.Task) operator.Effects {
	effects := t.Output.Effects(task)
	effects.Queries, effects.Parameters, effects.Shape.FromQuery = []database.SQL{t.Query}, t.Parameters, true
	return t.Checks.deterministic(effects)
}

// Run writes the table.
func (t *Transform) Run(ctx context.Context, task *operator.Task) (any, error) {
	return t.inSession(ctx, task, func(session *db.Session) (any, error) {
		return t.write(ctx, task, session, t.Query, t.Parameters)
	})
}

// Repeatable is true, since a repeat has the same effect as one run.
func (*Transform) Repeatable() bool { return true }
