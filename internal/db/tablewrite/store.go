package tablewrite

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
)

// storeAndVerify is all that a write does in its transaction.
func (j *job) storeAndVerify(ctx context.Context, from db.Input) (err error) {
	if err := j.CheckWatch(ctx, j.table); err != nil {
		return err
	}
	j.changes = schemaChanges{} // An attempt before this one may have found some.
	var info database.TableInfo
	if j.keepsRows || j.lasts {
		if info, err = j.Stat(ctx, j.table); err != nil {
			return err
		}
	}
	if j.result.Rows, err = j.store(ctx, from, info); err != nil {
		return err
	}
	isMade := j.lasts && (!j.keepsRows || !info.Exists)
	if provisional := j.result.Rows == 0 && (isMade || info.Provisional); provisional != info.Provisional || provisional && isMade {
		if err := j.SetProvisional(ctx, j.table, provisional); err != nil {
			return err
		}
	}
	if j.write.Verify == nil {
		return nil
	}
	return j.Inspect(ctx, j.table, j.write.Verify)
}

// store does the write unless it has been done, and counts the table's rows.
func (j *job) store(ctx context.Context, from db.Input, info database.TableInfo) (_ int64, err error) {
	isFirst := true
	if j.result.Marked {
		isFirst, err = j.Mark(ctx, j.write.By, j.table)
	}
	switch {
	case err != nil:
		return 0, err
	case !info.Exists:
		return j.create(ctx, from)
	case !j.keepsRows:
		return j.replace(ctx, from)
	case isFirst:
		if err := j.writeExisting(ctx, from, info); err != nil {
			return 0, err
		}
	case j.write.Log != nil:
		fmt.Fprintln(j.write.Log, "An earlier try had committed this write, so it is not repeated")
	}
	return j.Count(ctx, j.table.String())
}

// create makes the table afresh, from rows that must still keep to the mode's key or condition.
func (j *job) create(ctx context.Context, from db.Input) (int64, error) {
	rows, err := j.Fill(ctx, j.table, from)
	if err != nil || len(j.write.Key) == 0 && j.where == "" {
		return rows, err
	}
	stored, err := j.Columns(ctx, j.table)
	if err != nil {
		return 0, err
	}
	stored, omits := withoutOmitted(stored)
	if omits {
		if err := j.Exec(ctx, "ALTER TABLE "+j.table.String()+" DROP COLUMN "+sqltext.QuoteName(OmittedColumn)); err != nil {
			return 0, err
		}
	}
	key, err := j.validateRows(ctx, j.table.String(), db.PlainColumns(stored))
	if key != nil {
		j.result.Inserted = rows
	}
	return rows, err
}

// replace fills a table that exists afresh, and notes how its columns change.
func (j *job) replace(ctx context.Context, from db.Input) (int64, error) {
	before, err := j.Columns(ctx, j.table)
	if err != nil {
		return 0, err
	}
	rows, err := j.Fill(ctx, j.table, from)
	if err != nil {
		return 0, err
	}
	after, err := j.Columns(ctx, j.table)
	if err != nil {
		return 0, err
	}
	j.changes = compareColumns(db.PlainColumns(before), db.PlainColumns(after))
	return rows, j.allowChanges()
}
