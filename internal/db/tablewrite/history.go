package tablewrite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// The columns that History adds. A version holds from the first, until but not
// at the second, which is NULL while it is the current one.
const (
	ValidFrom = "valid_from"
	ValidTo   = "valid_to"
	// PeriodType is the type of both.
	PeriodType = "TIMESTAMP WITH TIME ZONE"
)

// moment returns the write's time as SQL.
func (j *job) moment() string {
	return j.Cast(sqltext.Quote(sqlbuild.FormatTime(j.write.At.UTC().Truncate(time.Microsecond), PeriodType)), PeriodType)
}

// addPeriod makes each of a table's rows a version that starts at the write's time.
func (j *job) addPeriod(ctx context.Context, table sqltext.Name, columns []dag.Column) error {
	for _, added := range [][2]string{{ValidFrom, j.moment()}, {ValidTo, "NULL"}} {
		if sqlbuild.FindColumn(columns, added[0]) >= 0 {
			return fmt.Errorf("the new rows have a column %s, which if_exists: history adds itself; rename it, or leave it out", added[0])
		}
		if err := j.Exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s DEFAULT %s", table, added[0], j.NativeType(PeriodType), added[1])); err != nil {
			return err
		}
	}
	return nil
}

// claimHistory refuses a run's second write of one history, which would close all that the first had.
func (j *job) claimHistory(ctx context.Context) error {
	by := j.write.By
	isFirst, err := j.Mark(ctx, db.Writer{RunKey: by.RunKey, TaskID: "all of history", Generation: by.Generation}, j.table)
	if err == nil && !isFirst {
		return fmt.Errorf("another task or item of this run has written table %s, and if_exists: history takes all of the current rows at once; join them in one transform", j.result.Name)
	}
	return err
}

// checkHasPeriods refuses a table with rows that are not versions.
func (j *job) checkHasPeriods(ctx context.Context, stored []database.StoredColumn) error {
	if columns := db.PlainColumns(stored); sqlbuild.FindColumn(columns, ValidFrom) >= 0 && sqlbuild.FindColumn(columns, ValidTo) >= 0 {
		return nil
	}
	found, err := j.hasRows(ctx, j.table.String())
	if found {
		return fmt.Errorf("table %s has rows, but not the columns valid_from and valid_to that if_exists: history keeps; drop it, or choose another output_table", j.result.Name)
	}
	return err
}

// A revision has the SQL that compares a history, as old_rows, with the staged rows, as new_rows.
type revision struct {
	*job
	rows stagedRows
	key  []string
	// at is the write's time, and isKept says that an old row is among the new ones.
	at, isKept string
}

// keepHistory makes the staged rows the table's current versions.
func (j *job) keepHistory(ctx context.Context, rows stagedRows, key []string, stored []database.StoredColumn) error {
	r := revision{job: j, rows: rows, key: key, at: j.moment()}
	if at := sqlbuild.FindColumn(db.PlainColumns(stored), ValidFrom); at >= 0 {
		r.at, _ = j.Convert(r.at, PeriodType, stored[at])
	}
	r.isKept = fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS new_rows WHERE %s)", rows.query(), r.sameRow())
	if err := j.indexStaged(ctx, rows, key); err != nil {
		return err
	}
	isPast, err := j.hasRows(ctx, fmt.Sprintf("%s WHERE valid_from > %s OR valid_to > %[2]s", j.table, r.at))
	switch {
	case err != nil:
		return err
	case isPast:
		return r.confirmPast(ctx)
	}
	return r.apply(ctx)
}

func (r revision) sameRow() string {
	conditions := []string{sameKey(r.key)}
	for _, column := range r.rows.mappings {
		if slices.Contains(r.key, column.Name) || strings.EqualFold(column.Name, ValidFrom) || strings.EqualFold(column.Name, ValidTo) {
			continue
		}
		format := "old_rows.%s IS NOT DISTINCT FROM new_rows.%[1]s"
		// PostgreSQL cannot compare json, nor some of the types that reach us as text.
		if r.Syntax() == sqltext.PostgreSQL && (strings.HasPrefix(column.Type, "JSON") || strings.HasPrefix(column.Type, "VARCHAR")) {
			format = "old_rows.%s::text IS NOT DISTINCT FROM new_rows.%[1]s::text"
		}
		conditions = append(conditions, fmt.Sprintf(format, sqltext.QuoteName(column.Name)))
	}
	return strings.Join(conditions, " AND ")
}

// apply first undoes what an earlier write of the same time got wrong, so that no version is left without a duration.
func (r revision) apply(ctx context.Context) (err error) {
	// With no index on the table, SQLite would take quadratic time over NOT EXISTS.
	noCurrent := fmt.Sprintf("(%s) IN (SELECT %[1]s FROM %s WHERE valid_to = %s EXCEPT SELECT %[1]s FROM %[2]s WHERE valid_to IS NULL)",
		forNames(r.key, "%s", ", "), r.table, r.at)
	err = r.execEach(ctx,
		fmt.Sprintf("DELETE FROM %s AS old_rows WHERE valid_from = %s AND NOT %s", r.table, r.at, r.isKept),
		fmt.Sprintf("UPDATE %s AS old_rows SET valid_to = NULL WHERE valid_to = %s AND %s AND %s", r.table, r.at, r.isKept, noCurrent))
	if err != nil {
		return err
	}
	const outdated = "valid_to IS NULL AND NOT "
	if r.result.Updated, err = r.Count(ctx, r.table.String()+" AS old_rows WHERE "+outdated+r.isKept); r.result.Updated > 0 {
		err = r.Exec(ctx, fmt.Sprintf("UPDATE %s AS old_rows SET valid_to = %s WHERE %s", r.table, r.at, outdated+r.isKept))
	}
	if err != nil {
		return err
	}
	names := r.rows.names()
	r.result.Inserted, err = r.growth(ctx, fmt.Sprintf(
		"INSERT INTO %s (%s) SELECT %s FROM %s AS new_rows LEFT JOIN %[1]s AS old_rows ON %[5]s AND old_rows.valid_to IS NULL WHERE old_rows.%s IS NULL",
		r.table, forNames(names, "%s", ", "), forNames(names, "new_rows.%s", ", "), r.rows.query(), sameKey(r.key), sqltext.QuoteName(r.key[0])))
	return err
}

// confirmPast accepts the repeat of an earlier run only if it agrees with the
// history. Anything else would put today's rows among the versions of the past.
func (r revision) confirmPast(ctx context.Context) error {
	then := fmt.Sprintf("%s AS old_rows WHERE valid_from <= %s AND (valid_to IS NULL OR valid_to > %[2]s)", r.table, r.at)
	all, err := r.Count(ctx, then)
	if err != nil {
		return err
	}
	kept, err := r.Count(ctx, then+" AND "+r.isKept)
	if err == nil && (kept != all || all != r.rows.count) {
		return fmt.Errorf("table %s has versions from after %s, this run's logical date, and the new rows are not those that it had then; history only goes forward, so run with a later date, or drop the table and run each date in order",
			r.result.Name, r.write.At.UTC().Format(time.RFC3339))
	}
	return err
}
