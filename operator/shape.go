package operator

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// A Shape tells `pintail check` and lineage about the columns of the table in a
// task's Result. Every field is optional. With neither FromQuery nor Describe,
// what reads the table is left unchecked.
type Shape struct {
	// FromQuery says that the table's rows are those of the first of Queries.
	// A task with no table in its Result sets it to have Needs and Conditions
	// tried on that query.
	FromQuery bool
	// Describe finds the columns in some other way. It must change nothing, and
	// is not called if the task reads a remote file. exact is false if the types are a guess.
	Describe func(ctx context.Context) (columns []dag.Column, exact bool, err error)
	// Adds are columns that the table is sure to have as well.
	Adds []dag.Column

	// Needs names the columns that the task's keys refer to.
	Needs []string
	// Conditions are expressions that the task tries on the table's rows.
	Conditions []database.SQL

	// Checks names the table's checks, for people.
	Checks []string
	// Descriptions has the table's under "", and each column's under its name.
	Descriptions map[string]string
}

// A Brancher is an operator that does nothing but choose which of its children run.
type Brancher interface {
	Branches()
}
