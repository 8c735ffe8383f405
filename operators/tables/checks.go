package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// warn is the severity of a check that does not fail its task.
const warn = "warn"

// Checks are what a table must satisfy.
type Checks struct {
	Columns map[string]ColumnChecks `key:"columns" doc:"Checks for each column, by name."`
	Rules   map[string]Rule         `key:"rules" doc:"Conditions in SQL, by name."`
	Scope
}

// A Scope narrows checks to some of a table's rows, and says how much they matter.
type Scope struct {
	Severity        string        `key:"severity" enum:"error,warn" doc:"With warn, a failure is reported and the task goes on. By default as around it, or error."`
	Where           *database.SQL `key:"where" doc:"A condition for the rows to check."`
	PartitionClause *database.SQL `key:"partition_clause" doc:"Airflow's name for where."`
}

// A Rule is a condition on each row, or on aggregates of them all.
type Rule struct {
	Statement database.SQL `key:"check_statement" short:"true" required:"true" doc:"A condition, such as count(*) > 0 or paid <= price."`
	Scope
}

// ColumnChecks are what one column must satisfy. Only not_null and null_check
// look at NULLs.
type ColumnChecks struct {
	Description   string        `key:"description" doc:"What the column holds. It is stored as the column's comment."`
	NotNull       bool          `key:"not_null" doc:"No value is NULL."`
	Unique        bool          `key:"unique" doc:"No value is repeated."`
	Accepted      []any         `key:"accepted" doc:"Every value is one of these."`
	References    *Reference    `key:"references" doc:"Every value is in this column of another table, as table.column."`
	Fresh         time.Duration `key:"fresh" doc:"The latest value is a time no longer ago than this."`
	Min           *Bounds       `key:"min" doc:"The least value allowed, or bounds on the least value."`
	Max           *Bounds       `key:"max" doc:"The greatest value allowed, or bounds on the greatest value."`
	NullCheck     *Bounds       `key:"null_check" doc:"Bounds on the number of NULLs."`
	DistinctCheck *Bounds       `key:"distinct_check" doc:"Bounds on the number of distinct values."`
	UniqueCheck   *Bounds       `key:"unique_check" doc:"Bounds on the number of values that repeat another."`
	Scope
}

// Bounds are conditions on one figure.
type Bounds struct {
	Limit       any     `key:"limit" short:"true" doc:"The bound that the check's name implies."`
	EqualTo     any     `key:"equal_to" doc:"The figure is this."`
	GreaterThan any     `key:"greater_than" doc:"The figure is more than this."`
	GeqTo       any     `key:"geq_to" doc:"The figure is at least this."`
	LessThan    any     `key:"less_than" doc:"The figure is less than this."`
	LeqTo       any     `key:"leq_to" doc:"The figure is at most this."`
	Tolerance   float64 `key:"tolerance" doc:"A fraction by which each bound is eased."`
	Scope
}

// Validate refuses checks that could not fail.
func (c *Checks) Validate() error {
	if c == nil {
		return nil
	}
	count := len(c.Rules)
	for name, column := range c.Columns {
		tests, err := column.tests(name, name, nil)
		if err != nil {
			return fmt.Errorf("checks of column %s: %w", name, err)
		}
		if count += len(tests); column.Description != "" {
			count++
		}
	}
	if count == 0 {
		return errors.New("checks has nothing to check; add columns or rules")
	}
	return nil
}

// verifier returns what a write calls before it commits.
func (c *Checks) verifier(log io.Writer) func(context.Context, db.Inspector) error {
	if c == nil {
		return nil
	}
	return func(ctx context.Context, table db.Inspector) error {
		outcomes, err := c.run(ctx, table, log)
		if warnings := model.WarningsOf(outcomes); warnings != nil {
			return tablewrite.Warning(strings.Join(warnings, "\n"))
		}
		return err
	}
}

// comments returns the descriptions of a task's table and of its columns.
func (c *Checks) comments(task *operator.Task) tablewrite.Comments {
	comments := tablewrite.Comments{Table: task.Description}
	if c == nil {
		return comments
	}
	comments.Columns = map[string]string{}
	for name, column := range c.Columns {
		if column.Description != "" {
			comments.Columns[name] = column.Description
		}
	}
	return comments
}

// run gives each check's outcome, and an error that shows all that failed.
func (c *Checks) run(ctx context.Context, table db.Inspector, log io.Writer) ([]any, error) {
	tests, err := c.tests(ctx, table)
	if err != nil {
		return nil, err
	}
	findings, err := measure(ctx, table, tests)
	if err != nil {
		return nil, withoutLine(err)
	}
	var outcomes []any
	failed := &checksError{total: len(tests)}
	for i, test := range tests {
		found := findings[i]
		outcome := new(dag.Object).Set("check", test.name).Set("passed", found.passed).Set("value", found.value)
		outcomes = append(outcomes, outcome)
		switch {
		case found.passed:
			fmt.Fprintf(log, "Passed %s\n", test.name)
		case cmp.Or(test.severity, c.Severity) == warn:
			warning := test.explain(ctx, table, found)
			outcome.Set("warning", warning.line(ctx))
			fmt.Fprintf(log, "Warning: %s\n", warning.appendTo(nil))
		default:
			failed.failures = append(failed.failures, test.explain(ctx, table, found))
		}
	}
	if len(failed.failures) > 0 {
		return nil, failed
	}
	return outcomes, nil
}

// tests lists the checks in order of name, columns first.
func (c *Checks) tests(ctx context.Context, table db.Inspector) ([]test, error) {
	columns, err := table.Columns(ctx)
	if err != nil {
		return nil, err
	}
	var all []test
	for _, name := range slices.Sorted(maps.Keys(c.Columns)) {
		column, err := findColumn(columns, name)
		if err != nil {
			return nil, err
		}
		tests, err := c.Columns[name].tests(name, column, c.conditions())
		if err != nil {
			return nil, err
		}
		all = append(all, tests...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rules)) {
		rule := c.Rules[name]
		test, err := ruleTest(ctx, table, name, rule.Statement, slices.Concat(c.conditions(), rule.conditions()))
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", name, withoutLine(err))
		}
		test.severity = rule.Severity
		all = append(all, test)
	}
	return all, nil
}

func findColumn(columns []dag.Column, name string) (string, error) {
	var names []string
	found := ""
	for _, column := range columns {
		if names = append(names, column.Name); column.Name == name || strings.EqualFold(column.Name, name) && found == "" {
			found = column.Name
		}
	}
	if found == "" {
		return "", fmt.Errorf("checks names the column %q, which the table lacks%s", name, suggest.Hint(name, names))
	}
	return found, nil
}

func (s Scope) conditions() (conditions []database.SQL) {
	for _, condition := range []*database.SQL{s.Where, s.PartitionClause} {
		if condition != nil {
			conditions = append(conditions, enclose(*condition))
		}
	}
	return conditions
}

// enclose makes the user's condition one term, even if it ends in a comment.
func enclose(condition database.SQL) database.SQL { return sqlbuild.Format("({}\n)", condition) }
