package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// declarations returns a table's columns with their declared types alone.
func (c *conn) declarations(ctx context.Context, table sqltext.Name) ([]database.StoredColumn, error) {
	var schema any
	if len(table) > 1 {
		schema = table[0]
	}
	rows, err := c.fetch(ctx, "SELECT name, type FROM pragma_table_xinfo(?1, ?2) WHERE hidden <> 1", table.Last(), schema)
	columns := make([]database.StoredColumn, len(rows))
	for i, row := range rows {
		name, declared := row[0].(string), row[1].(string)
		columns[i] = database.StoredColumn{Column: dag.Column{Name: name, Type: declaredKind(declared).name}, Native: typeSQL(declared)}
	}
	return columns, err
}

func (c *conn) HasTable(ctx context.Context, table sqltext.Name) (bool, error) {
	columns, err := c.declarations(ctx, table)
	return len(columns) > 0, err
}

func (*conn) MakeSchema(context.Context, sqltext.Name) error { return nil }

func (c *conn) Columns(ctx context.Context, table sqltext.Name) ([]database.StoredColumn, error) {
	columns, err := c.declarations(ctx, table)
	for i, column := range columns {
		if column.Type != "" {
			continue
		}
		described, err := c.Describe(ctx, "SELECT "+sqltext.QuoteName(column.Name)+" FROM "+table.String(), nil)
		if err != nil {
			return nil, err
		}
		columns[i].Type = described[0].Type
	}
	return columns, err
}

func (c *conn) Reset(ctx context.Context, table sqltext.Name, columns []dag.Column) error {
	declared := slices.Clone(columns)
	for i, column := range columns {
		declared[i].Type = parseKind(column.Type).declaration()
	}
	old, err := c.findOldTable(ctx, table)
	if err != nil {
		return err
	}
	return c.remake(ctx, table, old, declared)
}

// create makes a table whose columns have SQLite's types. Views find a table by
// its name, and so outlive the one that is dropped.
func (c *conn) create(ctx context.Context, table sqltext.Name, declared []dag.Column) error {
	if err := c.Run(ctx, "DROP TABLE IF EXISTS "+table.String(), nil, nil); err != nil {
		return err
	}
	return c.exec(ctx, createTable(table, declared, nil))
}

// Replace first keeps the rows aside, just as they come, since the query may
// read the old table and the values decide the types.
func (c *conn) Replace(ctx context.Context, table sqltext.Name, query string, args []any) (int64, error) {
	columns, err := c.declaredColumns(ctx, query, args)
	if err != nil {
		return 0, err
	}
	aside, bare := dialect{}.Temporary("_pintail_aside"), make([]dag.Column, len(columns))
	for i, column := range columns {
		bare[i].Name = column.Name
	}
	if err := c.create(ctx, aside, bare); err != nil {
		return 0, err
	}
	if err := c.exec(ctx, "INSERT INTO "+aside.String()+" "+query, args...); err != nil {
		return 0, err
	}
	old, err := c.findOldTable(ctx, table)
	if err != nil {
		return 0, err
	}
	for i, column := range columns {
		if columns[i].Type, err = c.declarationFor(ctx, aside, column, old.typeOf(column.Name)); err != nil {
			return 0, err
		}
	}
	if err := c.remake(ctx, table, old, columns); err != nil {
		return 0, err
	}
	if err := c.exec(ctx, "INSERT INTO "+table.String()+" SELECT * FROM "+aside.String()); err != nil {
		return 0, err
	}
	changes, err := c.fetch(ctx, "SELECT changes()")
	if err != nil {
		return 0, err
	}
	return changes[0][0].(int64), c.exec(ctx, "DROP TABLE "+aside.String())
}

// declaredColumns returns a query's columns, with the declared types of those
// that it passes through. It reads no rows.
func (c *conn) declaredColumns(ctx context.Context, query string, args []any) ([]dag.Column, error) {
	result, err := c.start(ctx, "SELECT * FROM ("+query+") LIMIT 0", args)
	if err != nil {
		return nil, err
	}
	result.close()
	columns := make([]dag.Column, len(result.names))
	for i, name := range result.names {
		// A subquery calls its second a column a:1.
		if first, isRepeat := strings.CutSuffix(strings.TrimRight(name, "0123456789"), ":"); isRepeat &&
			slices.ContainsFunc(result.names[:i], func(earlier string) bool { return strings.EqualFold(earlier, first) }) {
			name = first
		}
		columns[i].Name = name
		if columns[i].Type, err = c.restoreCase(ctx, result.declared[i]); err != nil {
			return nil, err
		}
	}
	database.MakeDistinct(columns)
	return columns, nil
}

// declarationFor returns the declared type under which a column's values stay
// as they are: its own, else the one that they share, else none. With no values
// and no type of its own, it has the former one.
func (c *conn) declarationFor(ctx context.Context, table sqltext.Name, column dag.Column, former string) (string, error) {
	const (
		looksNumeric = "typeof(v) = 'text' AND v = CAST(v AS NUMERIC)"
		tooWide      = "typeof(v) = 'integer' AND v NOT BETWEEN -9007199254740992 AND 9007199254740992"
	)
	altered := [...]string{
		noAffinity: "false", numericAffinity: looksNumeric, integerAffinity: looksNumeric,
		textAffinity: "typeof(v) IN ('integer', 'real')", realAffinity: looksNumeric + " OR " + tooWide,
	}
	candidates := []struct{ declared, unless string }{
		{column.Type, altered[affinityOf(column.Type)]},
		{former, "v IS NOT NULL"},
		{"BIGINT", "typeof(v) NOT IN ('integer', 'null')"},
		{"DOUBLE", "typeof(v) IN ('text', 'blob') OR " + tooWide},
		{"VARCHAR", "typeof(v) NOT IN ('text', 'null')"},
		{"BLOB", "typeof(v) NOT IN ('blob', 'null')"},
	}
	if column.Type == "" {
		candidates = candidates[1:]
	}
	for _, candidate := range candidates {
		found, err := c.fetch(ctx, fmt.Sprintf("SELECT 1 FROM (SELECT %s AS v FROM %s) WHERE %s LIMIT 1", sqltext.QuoteName(column.Name), table, candidate.unless))
		if len(found) == 0 {
			return candidate.declared, err
		}
	}
	return "", nil
}
