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
	isFirst, refreshes, err := j.mark(ctx)
	if err != nil {
		return err
	}
	isNew := !info.Exists || refreshes
	if isFirst || isNew {
		if from, err = j.prepare(ctx, from, isNew); err != nil {
			return err
		}
	}
	if j.result.Rows, err = j.store(ctx, from, info, isFirst, isNew); err != nil {
		return err
	}
	isMade := j.lasts && (!j.keepsRows || isNew)
	provisional := j.result.Rows == 0 && (isMade || info.Provisional)
	if provisional != info.Provisional || provisional && isMade {
		if err := j.SetProvisional(ctx, j.table, provisional); err != nil {
			return err
		}
	}
	comments := j.write.Comments
	if provisional && j.keepsRows {
		comments.Table = "" // The note that its types are not settled is the table's comment for now.
	}
	return j.describeAndVerify(ctx, "TABLE", comments)
}

// mark records the write. It reports whether this is its first time, and whether
// it is the one that replaces the table for a full refresh.
func (j *job) mark(ctx context.Context) (isFirst, refreshes bool, err error) {
	if !j.result.Marked {
		return true, j.write.Afresh, nil
	}
	by := j.write.By
	if isFirst, err = j.Mark(ctx, by, j.table); isFirst && j.write.Afresh && err == nil {
		refreshes, err = j.Mark(ctx, db.Writer{RunKey: by.RunKey, TaskID: "full refresh", Generation: by.Generation}, j.table)
	}
	if isFirst && j.mode == database.History && err == nil {
		err = j.claimHistory(ctx)
	}
	return isFirst, refreshes, err
}

// store does the write unless it has been done, and counts the table's rows.
func (j *job) store(ctx context.Context, from db.Input, info database.TableInfo, isFirst, isNew bool) (int64, error) {
	switch {
	case isNew:
		return j.create(ctx, from)
	case !j.keepsRows && isFirst:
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
