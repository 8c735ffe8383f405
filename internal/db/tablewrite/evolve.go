package tablewrite

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A columnMapping is a column of the table, and the SQL for its values in the staged rows.
type columnMapping struct {
	dag.Column
	value string
}

// A retyping is a new type for a column, and SQL for its values in that type.
type retyping struct{ column, native, using string }

// evolveSchema makes the table able to hold the staged rows, by adding and widening columns.
func (j *job) evolveSchema(ctx context.Context, staged sqltext.Name, incoming []database.StoredColumn, layout *Layout) ([]columnMapping, error) {
	added, retypings, err := j.planColumns(ctx, staged, incoming, layout)
	if err == nil {
		err = j.allowChanges()
	}
	if err != nil {
		return nil, err
	}
	for _, change := range retypings {
		if err := j.Retype(ctx, j.table, change.column, change.native, change.using); err != nil {
			return nil, fmt.Errorf("column %s must become %s to hold the new rows: %w", sqltext.QuoteName(change.column), change.native, err)
		}
	}
	stored := layout.columns
	if retypings != nil {
		if stored, err = j.Columns(ctx, j.table); err != nil {
			return nil, err
		}
	}
	for _, column := range added {
		if err := j.Exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", j.table, sqltext.QuoteName(column.Name), column.Native)); err != nil {
			return nil, err
		}
	}
	mappings, existing := make([]columnMapping, len(incoming)), db.PlainColumns(stored)
	for i, column := range incoming {
		mappings[i] = columnMapping{column.Column, sqltext.QuoteName(column.Name)}
		if at := sqlbuild.FindColumn(existing, column.Name); at >= 0 {
			mappings[i].Column = existing[at]
			mappings[i].value, _ = j.Convert(mappings[i].value, column.Type, stored[at])
		}
	}
	return mappings, nil
}

// planColumns finds how the table must change, and notes it. It changes nothing.
func (j *job) planColumns(ctx context.Context, staged sqltext.Name, incoming []database.StoredColumn, layout *Layout) (added []database.StoredColumn, retypings []retyping, err error) {
	existing := db.PlainColumns(layout.columns)
	for _, column := range incoming {
		at := sqlbuild.FindColumn(existing, column.Name)
		if at < 0 {
			added, j.changes.added = append(added, column), append(j.changes.added, column.Name)
			continue
		}
		old := layout.values(layout.columns[at])
		wanted, err := j.commonType(ctx, layout, old, columnValues(staged, column))
		if err != nil {
			return nil, nil, err
		}
		if wanted.Native != old.Native {
			using, _ := j.Convert(sqltext.QuoteName(old.Name), old.Type, wanted)
			if layout.isKnownEmpty(old) {
				using = j.Cast("NULL", wanted.Type)
			}
			retypings = append(retypings, retyping{old.Name, wanted.Native, using})
		}
	}
	j.changes.missing = append(j.changes.missing, namesNotIn(existing, db.PlainColumns(incoming))...)
	return added, retypings, nil
}

// namesNotIn returns the names of the columns that others lack.
func namesNotIn(columns, others []dag.Column) (names []string) {
	for _, column := range columns {
		if sqlbuild.FindColumn(others, column.Name) < 0 {
			names = append(names, column.Name)
		}
	}
	return names
}
