package db

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// writeExisting changes a table that exists. Rows that cannot go straight in are staged
// first, so that a query runs once, and sees the table as it was.
func (j *writeJob) writeExisting(ctx context.Context, from input, info database.TableInfo) error {
	if j.write.IfExists == database.Fail {
		return fmt.Errorf("table %s already exists, and if_exists is fail; drop it, or choose replace or append", j.result.Name)
	}
	layout, err := j.currentLayout(ctx, info)
	if err != nil {
		return err
	}
	if j.write.IfExists == database.Append {
		if done, err := j.appendDirectly(ctx, from, layout.columns); done || err != nil {
			return err
		}
	}
	rows := stagedRows{table: j.dialect.Temporary("_pintail_staged")}
	if rows.count, err = j.fill(ctx, rows.table, from); err != nil {
		return err
	}
	incoming, err := j.conn.Columns(ctx, rows.table)
	if err != nil {
		return err
	}
	incoming, rows.omits = withoutOmitted(incoming)
	if rows.mappings, err = j.evolveSchema(ctx, rows.table, incoming, layout); err != nil {
		return err
	}
	if err := j.apply(ctx, rows, layout.columns); err != nil {
		return err
	}
	return j.exec(ctx, "DROP TABLE "+rows.table.String())
}

// appendDirectly adds rows to the table, if they are sure to fit it as it is.
func (j *writeJob) appendDirectly(ctx context.Context, from input, stored []database.StoredColumn) (done bool, err error) {
	columns := slices.Clone(from.columns)
	if from.rows == nil {
		if columns, err = j.conn.Describe(ctx, from.query.Text, from.query.Args); err != nil {
			return false, from.query.Locate(err)
		}
	}
	names, existing := make([]string, len(columns)), plainColumns(stored)
	for i, column := range columns {
		at := sqlbuild.FindColumn(existing, column.Name)
		// SQLite's column with no type may be about to get one.
		if at < 0 || stored[at].Native == "" {
			return false, nil
		}
		columns[i].Name, names[i] = stored[at].Name, sqltext.QuoteName(stored[at].Name)
		if converted, intact := j.dialect.Convert(names[i], column.Type, stored[at]); converted != names[i] || intact != "" {
			return false, nil
		}
	}
	j.changes.missing = namesNotIn(existing, columns)
	if err := j.allowChanges(); err != nil {
		return false, err
	}
	if from.rows != nil {
		_, err = j.conn.Load(ctx, j.table, columns, from.rows)
		return true, err
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM (", j.table, strings.Join(names, ", "))
	return true, j.run(ctx, from.query.Within(insert, ") AS new_rows"), nil)
}

// apply brings the staged rows into the table, as the mode says.
func (j *writeJob) apply(ctx context.Context, rows stagedRows, stored []database.StoredColumn) error {
	columns := make([]dag.Column, len(rows.mappings))
	for i, mapping := range rows.mappings {
		columns[i] = mapping.Column
	}
	// A condition may name a column that the new rows lack.
	whole := stagedRows{table: rows.table, mappings: slices.Clone(rows.mappings)}
	for _, column := range stored {
		if j.where != "" && sqlbuild.FindColumn(columns, column.Name) < 0 {
			whole.mappings = append(whole.mappings, columnMapping{column.Column, j.dialect.Cast("NULL", column.Type)})
		}
	}
	key, err := j.validateRows(ctx, whole.query()+" AS "+sqltext.QuoteName(j.table.Last()), columns)
	switch {
	case err != nil:
		return err
	case key != nil:
		return j.merge(ctx, rows, key)
	case j.where != "":
		if err := j.exec(ctx, "DELETE FROM "+j.table.String()+" WHERE "+j.where); err != nil {
			return err
		}
	}
	return j.exec(ctx, rows.insertInto(j.table))
}

// stagedRows are new rows in a temporary table, and how they feed the table's columns.
type stagedRows struct {
	table    sqltext.Name
	count    int64
	mappings []columnMapping
	// omits says that the rows have an OmittedColumn.
	omits bool
}

// query returns the rows, with the table's names and types, in parentheses.
func (r stagedRows) query() string {
	selected := make([]string, len(r.mappings))
	for i, mapping := range r.mappings {
		selected[i] = mapping.value + " AS " + sqltext.QuoteName(mapping.Name)
	}
	if r.omits {
		selected = append(selected, OmittedColumn)
	}
	return "(SELECT " + strings.Join(selected, ", ") + " FROM " + r.table.String() + ")"
}

func (r stagedRows) names() []string {
	names := make([]string, len(r.mappings))
	for i, mapping := range r.mappings {
		names[i] = mapping.Name
	}
	return names
}

func (r stagedRows) insertInto(table sqltext.Name) string {
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s AS new_rows", table, forNames(r.names(), "%s", ", "), r.query())
}

// forNames fills a format with each name in quotes, and joins the results.
func forNames(names []string, format, separator string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = fmt.Sprintf(format, sqltext.QuoteName(name))
	}
	return strings.Join(texts, separator)
}

// validateRows refuses new rows that are unfit for the mode. It returns the key, spelt
// as the columns are.
func (j *writeJob) validateRows(ctx context.Context, rows string, columns []dag.Column) (key []string, err error) {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	for _, name := range j.write.Key {
		at := sqlbuild.FindColumn(columns, name)
		if at < 0 {
			return nil, fmt.Errorf("the new rows have no column %q, which key names%s", name, suggest.Hint(name, names))
		}
		if !slices.Contains(key, names[at]) {
			key = append(key, names[at])
		}
	}
	if j.where != "" {
		row, err := j.example(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT TRUE", forNames(names, "%s", ", "), rows, j.where))
		if row != "" {
			err = fmt.Errorf("a new row is outside where, so the next run would not replace it: %s; filter the rows, or widen where", row)
		}
		return nil, err
	}
	if key == nil {
		return nil, nil
	}
	return key, j.validateKey(ctx, rows, key)
}

func (j *writeJob) validateKey(ctx context.Context, rows string, key []string) error {
	list := forNames(key, "%s", ", ")
	row, err := j.example(ctx, fmt.Sprintf("SELECT * FROM %s WHERE %s", rows, forNames(key, "%s IS NULL", " OR ")))
	if row != "" {
		return fmt.Errorf("a new row has NULL in its key (%s): %s; filter such rows out, or choose another key", strings.Join(key, ", "), row)
	} else if err != nil {
		return err
	}
	row, err = j.example(ctx, fmt.Sprintf("SELECT %s FROM %s GROUP BY %[1]s HAVING count(*) > 1", list, rows))
	if row != "" {
		return fmt.Errorf("the key %s is repeated in the new rows; remove the duplicates, or add a column to key", row)
	}
	return err
}

// example returns a query's first row for a message, or nothing if it has none.
// It shows no part of a value, since part of a secret would not be masked.
func (s *Session) example(ctx context.Context, query string) (string, error) {
	const longestValue = 200
	rows, err := s.fetch(ctx, query+" LIMIT 1")
	if err != nil || len(rows.Values) == 0 {
		return "", err
	}
	fields := make([]string, len(rows.Columns))
	for i, value := range rows.Values[0] {
		text := "NULL"
		if value != nil {
			text = sqlbuild.PlainText(value)
		}
		if len(text) > longestValue {
			text = "…"
		}
		fields[i] = rows.Columns[i].Name + " = " + text
	}
	return "(" + strings.Join(fields, ", ") + ")", nil
}
