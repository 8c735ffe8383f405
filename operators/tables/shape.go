package tables

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
)

// shape gives what the table keys ask of the table.
func (o Output) shape(task *operator.Task) operator.Shape {
	shape := o.Checks.shape()
	shape.Needs = append(shape.Needs, o.Key...)
	if o.Dedupe != "" {
		shape.Needs = append(shape.Needs, o.Dedupe)
	}
	if database.Mode(o.IfExists) == database.History {
		shape.Adds = []dag.Column{{Name: tablewrite.ValidFrom, Type: tablewrite.PeriodType}, {Name: tablewrite.ValidTo, Type: tablewrite.PeriodType}}
	}
	comments := o.Checks.comments(task)
	shape.Descriptions = map[string]string{"": comments.Table}
	maps.Copy(shape.Descriptions, comments.Columns)
	if hasWhere, _ := sqlbuild.HasText(o.Where); hasWhere {
		shape.Conditions = append(shape.Conditions, o.Where)
	}
	return shape
}

// shape gives what the checks ask of the table.
func (c *Checks) shape() (shape operator.Shape) {
	if c == nil {
		return shape
	}
	shape.Needs, shape.Conditions = slices.Sorted(maps.Keys(c.Columns)), c.conditions()
	for _, name := range shape.Needs {
		column := c.Columns[name]
		shape.Conditions = append(shape.Conditions, column.conditions()...)
		if to := column.References; to != nil {
			shape.Conditions = append(shape.Conditions, sqlbuild.Format("EXISTS (SELECT referenced.{} FROM {} AS referenced)", sqlbuild.Column(to.Column), to.Table))
		}
		tests, _ := column.tests(name, name, nil) // Validate reports any error.
		for _, test := range tests {
			shape.Checks = append(shape.Checks, test.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rules)) {
		rule := c.Rules[name]
		shape.Conditions = append(append(shape.Conditions, rule.Statement), rule.conditions()...)
		shape.Checks = append(shape.Checks, name)
	}
	return shape
}

// readingTime is how long describe may spend on reading files through, which settles their types.
const readingTime = 2 * time.Second

// describe reads the files as Run would, in a database of its own, and stores nothing.
func (l *Load) describe(ctx context.Context, task *operator.Task) (columns []dag.Column, exact bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 5*readingTime, errors.New("reading it takes too long"))
	defer cancel()
	aside := *task
	if aside.Scratch, err = os.MkdirTemp("", "pintail-check-"); err != nil {
		return nil, false, err
	}
	defer func() { _ = os.RemoveAll(aside.Scratch) }()
	aside.Log = io.Discard
	session, err := taskenv.Of(task).Databases.Open(ctx, db.Request{
		Connection: &connection.Connection{Type: "duckdb", Host: database.InMemory},
		HookParams: new(dag.Object).Set("temp_directory", aside.Scratch), Scratch: aside.Scratch,
	})
	if err != nil {
		return nil, false, err
	}
	err = readRows(ctx, &aside, session, l.source(), func(ctx context.Context, duck *db.Session, rows database.SQL) error {
		empty, err := duck.Query(ctx, sqlbuild.Format("FROM ({}) LIMIT 0", rows))
		if err != nil {
			return err
		}
		if columns, exact = empty.Columns, true; l.isParquet() {
			return nil
		}
		limited, cancel := context.WithTimeout(ctx, readingTime)
		defer cancel()
		if _, err = duck.Query(limited, sqlbuild.Format("SELECT max(hash(COLUMNS(*))) FROM ({})", rows)); limited.Err() != nil {
			exact, err = false, nil
		}
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return columns, exact, errors.Join(err, session.Close())
}

// isParquet tells files that declare their types.
func (l *Load) isParquet() bool {
	return l.Format == "parquet" || !slices.ContainsFunc(l.Paths, func(path dag.Path) bool { return !strings.HasSuffix(path.URL, ".parquet") })
}
