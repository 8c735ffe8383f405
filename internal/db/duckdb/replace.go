package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

func isTemporary(table sqltext.Name) bool { return len(table) > 1 && table[0] == "temp" }

func create(table sqltext.Name) string {
	if isTemporary(table) {
		return "CREATE OR REPLACE TEMP TABLE " + table.String()
	}
	return "CREATE OR REPLACE TABLE " + table.String()
}

func (c *conn) Reset(ctx context.Context, table sqltext.Name, columns []dag.Column) error {
	old, err := c.findOldTable(ctx, table)
	if err != nil {
		return err
	}
	return c.reset(ctx, table, old, columns)
}

// reset keeps what was attached to the old table, if any, as far as it applies to the new columns.
func (c *conn) reset(ctx context.Context, table sqltext.Name, old *oldTable, columns []dag.Column) error {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		definitions[i] = sqltext.QuoteName(column.Name) + " " + column.Type
	}
	if old == nil {
		return c.Run(ctx, create(table)+" ("+strings.Join(definitions, ", ")+")", nil, nil)
	}
	for _, definition := range old.definitions {
		for _, clause := range c.applicable(old, old.clauses(definition), columns) {
			if at := slices.IndexFunc(columns, func(column dag.Column) bool { return strings.EqualFold(column.Name, definition.Column) }); at >= 0 {
				definitions[at] += " " + clause.sql
			} else {
				definitions = append(definitions, clause.sql)
			}
		}
	}
	return c.remake(ctx, table, "("+strings.Join(definitions, ", ")+")", c.applicable(old, old.afterwards, columns))
}

// applicable returns the attachments that suit new columns, and tells the user of the rest.
func (c *conn) applicable(old *oldTable, attachments []attachment, columns []dag.Column) (kept []attachment) {
	for _, attached := range attachments {
		if obstacle := old.obstacle(attached, columns); obstacle != "" {
			c.notify(fmt.Sprintf("dropped %s, which does not apply to the new columns: %s", attached.name, obstacle))
		} else {
			kept = append(kept, attached)
		}
	}
	return kept
}

// remake drops the table first, as OR REPLACE would leave its foreign keys noted on other tables.
func (c *conn) remake(ctx context.Context, table sqltext.Name, definitions string, afterwards []attachment) error {
	statements := []string{"DROP TABLE " + table.String(), "CREATE TABLE " + table.String() + " " + definitions}
	for _, attached := range afterwards {
		statements = append(statements, attached.sql)
	}
	for _, statement := range statements {
		if err := c.Run(ctx, statement, nil, nil); err != nil {
			return fmt.Errorf("making table %s again, with its constraints and indexes: %s", table, err.Error()) // Its line is not one of the query's.
		}
	}
	return nil
}

func (c *conn) Replace(ctx context.Context, table sqltext.Name, query string, args []any) (int64, error) {
	old, err := c.findOldTable(ctx, table)
	if err != nil {
		return 0, err
	} else if old == nil {
		return c.createAs(ctx, table, query, args)
	}
	return c.refill(ctx, table, query, args, func(columns []dag.Column) error { return c.reset(ctx, table, old, columns) })
}

func (c *conn) createAs(ctx context.Context, table sqltext.Name, query string, args []any) (int64, error) {
	var count firstValue
	err := c.Run(ctx, create(table)+" AS "+query, args, &count)
	if err == nil && count.value == nil { // DuckDB gives no count for a PIVOT.
		err = c.Run(ctx, "SELECT count(*) FROM "+table.String(), nil, &count)
	}
	rows, _ := count.value.(int64)
	return rows, err
}

// refill keeps a query's rows aside while the table, which it may read, is made again.
func (c *conn) refill(ctx context.Context, table sqltext.Name, query string, args []any, remake func([]dag.Column) error) (int64, error) {
	aside := sqltext.Name{"temp", "main", "_pintail_replacement"}
	count, err := c.createAs(ctx, aside, query, args)
	if err != nil {
		return 0, err
	}
	columns, err := c.Describe(ctx, "FROM "+aside.String(), nil)
	if err == nil {
		err = remake(columns)
	}
	if err == nil {
		err = c.Run(ctx, fmt.Sprintf("INSERT INTO %s BY NAME FROM %s; DROP TABLE %[2]s", table, aside), nil, nil)
	}
	return count, err
}

// Retype makes the table again if anything is attached to it, since ALTER refuses most such tables.
func (c *conn) Retype(ctx context.Context, table sqltext.Name, column, native, using string) error {
	old, err := c.findOldTable(ctx, table)
	if err != nil {
		return err
	} else if old == nil {
		return c.Run(ctx, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %s", table, sqltext.QuoteName(column), native, using), nil, nil)
	}
	statement, selected := old.statement, []string(nil)
	for _, definition := range old.definitions {
		name := sqltext.QuoteName(definition.Column)
		switch {
		case definition.Column == column:
			statement, selected = definition.WithType(statement, native), append(selected, using+" AS "+name)
		case definition.Column != "" && !definition.Clauses.At(0).Is("GENERATED"):
			selected = append(selected, name)
		}
	}
	tokens := sqltext.Significant(statement)
	opening := tokens[slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Is("(") })]
	_, err = c.refill(ctx, table, "SELECT "+strings.Join(selected, ", ")+" FROM "+table.String(), nil, func([]dag.Column) error {
		return c.remake(ctx, table, statement[opening.Offset:], old.afterwards)
	})
	return err
}
