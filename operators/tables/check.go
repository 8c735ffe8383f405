package tables

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/operator"
)

// Check fails unless a table passes its checks.
type Check struct {
	Table database.SQL `key:"check" doc:"A table, or a query."`
	Database
	Checks *Checks `key:"checks" required:"true" doc:"What the table must satisfy."`
}

// Validate refuses checks that could not fail.
func (c *Check) Validate() error {
	if err := c.Checks.Validate(); err != nil || c.Checks == nil || len(c.Checks.shape().Checks) > 0 {
		return err
	}
	return errors.New("checks has only descriptions, and those belong on the task that writes the table")
}

// Run returns each check's outcome.
func (c *Check) Run(ctx context.Context, task *operator.Task) (any, error) {
	return c.source().inSession(ctx, task, func(session *db.Session) (outcomes any, err error) {
		err = session.Inspect(ctx, c.Table, func(ctx context.Context, table db.Inspector) (err error) {
			outcomes, err = c.Checks.run(ctx, table, task.Log)
			return err
		})
		return outcomes, err
	})
}

// Effects gives the rows that are checked.
func (c *Check) Effects(*operator.Task) operator.Effects {
	effects := c.source().Reading(c.Table)
	effects.Shape = c.Checks.shape()
	effects.Shape.FromQuery = true
	return effects
}

// source returns the database, which by default is the table's.
func (c *Check) source() Database {
	where := c.Database
	if table, isTable := c.Table.Table(); isTable && where.ConnID == "" {
		where.ConnID = table.ConnID
	}
	return where
}

// Repeatable is true, since a repeat has the same effect as one run.
func (*Check) Repeatable() bool { return true }
