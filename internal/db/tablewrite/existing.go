package tablewrite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// writeExisting changes a table that exists. Rows that cannot go straight in are staged
// first, so that a query runs once, and sees the table as it was.
func (j *job) writeExisting(ctx context.Context, from db.Input, info database.TableInfo) error {
	if j.mode == database.Fail {
		return fmt.Errorf("table %s already exists, and if_exists is fail; drop it, or choose replace or append", j.result.Name)
	}
	layout, err := j.currentLayout(ctx, info)
	if err != nil {
		return err
	}
	if j.mode == database.History {
		if err := j.checkHasPeriods(ctx, layout.columns); err != nil {
			return err
		}
	}
	if j.mode == database.Append && !j.reloadsFiles {
		if done, err := j.appendDirectly(ctx, from, layout.columns); done || err != nil {
			return err
		}
	}
	rows := stagedRows{table: j.Temporary("_pintail_staged")}
	if rows.count, err = j.Fill(ctx, rows.table, from); err != nil {
		return err
	}
	incoming, err := j.Columns(ctx, rows.table)
	if err != nil {
		return err
	}
	incoming, rows.omits = withoutOmitted(incoming)
	if rows.mappings, err = j.evolveSchema(ctx, rows.table, incoming, layout); err != nil {
		return err
	}
	// DuckDB cannot alter a table after deleting from it.
	if err := j.dropReloaded(ctx); err != nil {
		return err
	}
	if err := j.apply(ctx, rows, layout.columns); err != nil {
		return err
	}
	return j.Exec(ctx, "DROP TABLE "+rows.table.String())
}

// appendDirectly adds rows to the table, if they are sure to fit it as it is.
func (j *job) appendDirectly(ctx context.Context, from db.Input, stored []database.StoredColumn) (done bool, err error) {
	columns := slices.Clone(from.Columns)
	if from.Rows == nil {
		if columns, err = j.Describe(ctx, from.Query.Text, from.Query.Args); err != nil {
			return false, from.Query.Locate(err)
		}
	}
	names, existing := make([]string, len(columns)), db.PlainColumns(stored)
	for i, column := range columns {
		at := sqlbuild.FindColumn(existing, column.Name)
		// SQLite's column with no type may be about to get one.
		if at < 0 || stored[at].Native == "" {
			return false, nil
		}
		columns[i].Name, names[i] = stored[at].Name, sqltext.QuoteName(stored[at].Name)
		if converted, intact := j.Convert(names[i], column.Type, stored[at]); converted != names[i] || intact != "" {
			return false, nil
		}
	}
	j.changes.missing = namesNotIn(existing, columns)
	if err := j.allowChanges(); err != nil {
		return false, err
	}
	if from.Rows != nil {
		_, err = j.Load(ctx, j.table, columns, from.Rows)
		return true, err
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM (", j.table, strings.Join(names, ", "))
	return true, j.RunCompiled(ctx, from.Query.Within(insert, ") AS new_rows"), nil)
}

// apply brings the staged rows into the table, as the mode says.
func (j *job) apply(ctx context.Context, rows stagedRows, stored []database.StoredColumn) error {
	columns := rows.columns()
	// A condition may name a column that the new rows lack.
	whole := stagedRows{table: rows.table, mappings: slices.Clone(rows.mappings)}
	for _, column := range stored {
		if j.where != "" && sqlbuild.FindColumn(columns, column.Name) < 0 {
			whole.mappings = append(whole.mappings, columnMapping{column.Column, j.Cast("NULL", column.Type)})
		}
	}
	key, err := j.validateRows(ctx, whole.query()+" AS "+sqltext.QuoteName(j.table.Last()), columns)
	switch {
	case err != nil:
		return err
	case j.mode == database.History:
		return j.keepHistory(ctx, rows, key, stored)
	case key != nil:
		return j.merge(ctx, rows, key)
	case j.where != "":
		if err := j.Exec(ctx, "DELETE FROM "+j.table.String()+" WHERE "+j.where); err != nil {
			return err
		}
	}
	return j.Exec(ctx, rows.insertInto(j.table))
}

// stagedRows are new rows in a temporary table, and how they map to the table's columns.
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

func (r stagedRows) columns() []dag.Column {
	columns := make([]dag.Column, len(r.mappings))
	for i, mapping := range r.mappings {
		columns[i] = mapping.Column
	}
	return columns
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

// validateRows refuses new rows that break the mode's key or condition. It returns the key, spelled
// as the columns are.
func (j *job) validateRows(ctx context.Context, rows string, columns []dag.Column) (key []string, err error) {
	if key, err = spelledAs(columns, "key", j.write.Key); err != nil {
		return nil, err
	}
	if j.where != "" {
		row, err := j.example(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT TRUE", forNames(namesNotIn(columns, nil), "%s", ", "), rows, j.where))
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

func (j *job) validateKey(ctx context.Context, rows string, key []string) error {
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
