package tablewrite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// merge adds the staged rows whose key is new, updates the others unless the mode is Ignore, and counts both.
func (j *job) merge(ctx context.Context, rows stagedRows, key []string) (err error) {
	if rows.omits {
		if err := j.mapDefaults(ctx, rows.mappings, key); err != nil {
			return err
		}
	}
	set := ""
	if j.mode == database.Merge {
		set = rows.assignments(key)
	}
	if j.Syntax() == sqltext.SQLite {
		j.result.Inserted, err = j.mergeBySteps(ctx, rows, key, set)
	} else {
		j.result.Inserted, err = j.mergeAtOnce(ctx, rows, key, set)
	}
	if j.mode == database.Merge {
		j.result.Updated = rows.count - j.result.Inserted
	}
	return err
}

// assignments returns what is set in a row whose key is known, if anything.
func (r stagedRows) assignments(key []string) string {
	var set []string
	for i, mapping := range r.mappings {
		if slices.Contains(key, mapping.Name) {
			continue
		}
		name := sqltext.QuoteName(mapping.Name)
		value := "new_rows." + name
		if r.omits {
			value = ifOmitted("new_rows."+OmittedColumn, i, "old_rows."+name, value)
		}
		set = append(set, name+" = "+value)
	}
	return strings.Join(set, ", ")
}

func sameKey(key []string) string { return forNames(key, "old_rows.%s = new_rows.%[1]s", " AND ") }

func (j *job) mergeAtOnce(ctx context.Context, rows stagedRows, key []string, set string) (inserted int64, err error) {
	text := fmt.Sprintf("MERGE INTO %s AS old_rows USING %s AS new_rows ON %s", j.table, rows.query(), sameKey(key))
	if set != "" {
		text += " WHEN MATCHED THEN UPDATE SET " + set
	}
	names := rows.names()
	text += fmt.Sprintf(" WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)", forNames(names, "%s", ", "), forNames(names, "new_rows.%s", ", "))
	if j.Syntax() == sqltext.DuckDB {
		return j.growth(ctx, text) // It counts a table much faster than it joins one.
	}
	if err := j.Exec(ctx, "ANALYZE "+rows.table.String()); err != nil {
		return 0, err
	}
	known, err := j.Count(ctx, fmt.Sprintf("%s AS new_rows WHERE EXISTS (SELECT 1 FROM %s AS old_rows WHERE %s)", rows.query(), j.table, sameKey(key)))
	if err != nil {
		return 0, err
	}
	return rows.count - known, j.Exec(ctx, text)
}

// growth runs a statement, and returns how many rows the table gains.
func (j *job) growth(ctx context.Context, statement string) (int64, error) {
	before, err := j.Count(ctx, j.table.String())
	if err == nil {
		err = j.Exec(ctx, statement)
	}
	if err != nil {
		return 0, err
	}
	after, err := j.Count(ctx, j.table.String())
	return after - before, err
}

// mergeBySteps is for SQLite, which has no MERGE. It indexes the new rows, so
// that a table with no index is scanned and never sorted.
func (j *job) mergeBySteps(ctx context.Context, rows stagedRows, key []string, set string) (inserted int64, err error) {
	values := make([]string, len(key))
	for i, name := range key {
		values[i] = rows.mappings[slices.Index(rows.names(), name)].value
	}
	oldKey, newKey := forNames(key, "%s", ", "), strings.Join(values, ", ")
	var statements []string
	if set != "" {
		statements = []string{
			fmt.Sprintf("CREATE INDEX %s ON %s (%s)", j.Temporary("_pintail_key"), sqltext.QuoteName(rows.table.Last()), newKey),
			"ANALYZE " + rows.table.String(),
			fmt.Sprintf("UPDATE %s AS old_rows SET %s FROM %s AS new_rows WHERE %s", j.table, set, rows.query(), sameKey(key)),
		}
	}
	dropKnown := fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s WHERE (%[3]s) IN (SELECT %[2]s FROM %[1]s))", rows.table, newKey, oldKey, j.table)
	for _, statement := range append(statements, dropKnown, rows.insertInto(j.table)) {
		if err := j.Exec(ctx, statement); err != nil {
			return 0, err
		}
	}
	return j.Count(ctx, rows.table.String())
}
