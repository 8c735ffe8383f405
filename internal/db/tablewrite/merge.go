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
	if j.mode == database.Merge && j.write.Dedupe != "" {
		if rows.count, err = j.dropOutdated(ctx, rows, key); err != nil {
			return err
		}
	}
	if rows.omits {
		if err := j.mapDefaults(ctx, rows.mappings, key); err != nil {
			return err
		}
	}
	set := ""
	if j.mode == database.Merge {
		set = rows.assignments(key, "%s = %s")
	}
	rewrites, err := j.mergesByRewriting(ctx, rows, set)
	switch {
	case err != nil:
	case rewrites:
		j.result.Inserted, err = j.mergeByRewriting(ctx, rows, key)
	case j.Syntax() == sqltext.SQLite:
		j.result.Inserted, err = j.mergeBySteps(ctx, rows, key, set)
	default:
		j.result.Inserted, err = j.mergeAtOnce(ctx, rows, key, set)
	}
	if j.mode == database.Merge {
		j.result.Updated = rows.count - j.result.Inserted
	}
	return err
}

// dropOutdated removes the staged rows whose stored row has a greater value in the Dedupe column,
// as if both had come in one write. It returns how many are left.
func (j *job) dropOutdated(ctx context.Context, rows stagedRows, key []string) (int64, error) {
	by, err := spelledAs(rows.columns(), "dedupe", []string{j.write.Dedupe})
	if err != nil {
		return 0, err
	}
	isOutdated := forNames(by, "(old_rows.%s > new_rows.%[1]s OR old_rows.%[1]s IS NOT NULL AND new_rows.%[1]s IS NULL)", "")
	if err := j.indexStaged(ctx, rows, key); err != nil {
		return 0, err
	}
	err = j.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s AS old_rows JOIN %s AS new_rows ON %s WHERE %s)",
		rows.table, rows.values(key), forNames(key, "new_rows.%s", ", "), j.table, rows.query(), sameKey(key), isOutdated))
	if err != nil {
		return 0, err
	}
	return j.Count(ctx, rows.table.String())
}

// assignments returns what is set in a row whose key is known, if anything. The format takes a name and a value.
func (r stagedRows) assignments(key []string, format string) string {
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
		set = append(set, fmt.Sprintf(format, name, value))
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
	if err := j.indexStaged(ctx, rows, key); err != nil {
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

// mergeBySteps is for SQLite, which has no MERGE.
func (j *job) mergeBySteps(ctx context.Context, rows stagedRows, key []string, set string) (inserted int64, err error) {
	if set != "" {
		if err := j.indexStaged(ctx, rows, key); err != nil {
			return 0, err
		}
		if err := j.Exec(ctx, fmt.Sprintf("UPDATE %s AS old_rows SET %s FROM %s AS new_rows WHERE %s", j.table, set, rows.query(), sameKey(key))); err != nil {
			return 0, err
		}
	}
	dropKnown := fmt.Sprintf("DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s WHERE (%[3]s) IN (SELECT %[2]s FROM %[1]s))",
		rows.table, rows.values(key), forNames(key, "%s", ", "), j.table)
	if err := j.execEach(ctx, dropKnown, rows.insertInto(j.table)); err != nil {
		return 0, err
	}
	return j.Count(ctx, rows.table.String())
}

// indexStaged readies the staged rows to be looked up by key. On SQLite that
// takes an index, so that a table with none is scanned and never sorted.
func (j *job) indexStaged(ctx context.Context, rows stagedRows, key []string) error {
	switch analyze := "ANALYZE " + rows.table.String(); j.Syntax() {
	case sqltext.SQLite:
		return j.execEach(ctx, fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s ON %s (%s)", j.Temporary("_pintail_key"), sqltext.QuoteName(rows.table.Last()), rows.values(key)), analyze)
	case sqltext.PostgreSQL:
		return j.Exec(ctx, analyze)
	}
	return nil
}

// values lists the SQL for some of the table's columns in the staged rows.
func (r stagedRows) values(names []string) string {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = r.mappings[slices.Index(r.names(), name)].value
	}
	return strings.Join(values, ", ")
}
