package extract

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// goBackForLateRows lowers the high-water mark to the first row that the copy
// lacks. Ids commit out of order, and by no number that could be guessed. Counts
// would not tell either, since a deleted row would hide a late one.
func (c *tableCopy) goBackForLateRows(ctx context.Context) error {
	if c.trustsHighWater() {
		return nil
	}
	return c.inDestination(ctx, func(session *db.Session) error {
		table, err := session.StoredName(c.watch.Table)
		if err != nil {
			return err
		}
		return session.Use(ctx, func(conn *db.Conn) error {
			first, err := c.firstMissing(ctx, conn, table)
			if first != nil {
				c.highWater = first
			}
			return err
		})
	})
}

// trustsHighWater reports whether lookback alone finds the late rows, so that the source's keys need not be read.
func (c *tableCopy) trustsHighWater() bool {
	moment, isTime := c.highWaterAsTime()
	ahead := time.Hour
	if !c.hasZone {
		ahead += 14 * time.Hour // It may be a local time.
	}
	switch {
	case !isTime:
		return c.Lookback != ""
	case time.Until(moment) > ahead:
		return false // One row in the future would hide every change before it.
	}
	return c.Lookback != "" || c.Deletes != Delete && c.Deletes != Mark
}

// firstMissing compares the keys and cursors of the source with those of the copy. It
// returns the least cursor that only the source has, or nil if none is behind the mark.
func (c *tableCopy) firstMissing(ctx context.Context, conn *db.Conn, table sqltext.Name) (any, error) {
	names := append([]string{c.Cursor}, slices.DeleteFunc(slices.Clone(c.Key), func(name string) bool { return name == c.Cursor })...)
	keys := conn.Temporary("_pintail_keys")
	values, own, err := c.stage(ctx, conn, table, keys, names)
	if err != nil {
		return nil, err
	}
	values[0] += " AS place"
	rows, err := conn.Fetch(ctx, fmt.Sprintf("SELECT place FROM (%s EXCEPT %s) AS missing WHERE place < (SELECT %s FROM %s WHERE %[3]s IS NOT NULL ORDER BY 1 DESC LIMIT 1) ORDER BY 1 LIMIT 1",
		selectFrom(values, keys.String()), selectFrom(own, table.String()), own[0], table))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows[0][0], nil
}

// stage fills a table with some columns of all the source's rows. It returns SQL
// for their values in the copy's types, and their quoted names in the copy.
func (c *tableCopy) stage(ctx context.Context, conn *db.Conn, table, into sqltext.Name, names []string) (values, own []string, err error) {
	all, err := newScan(ctx, c.source, c.original.name, names, "")
	if err != nil {
		return nil, nil, err
	}
	if _, err := conn.Fill(ctx, into, db.Input{Columns: all.columns, Rows: all.batches(ctx)}); err != nil {
		return nil, nil, err
	}
	staged, err := conn.Columns(ctx, into)
	if err != nil {
		return nil, nil, err
	}
	stored, err := conn.Columns(ctx, table)
	if err != nil {
		return nil, nil, err
	}
	for _, column := range staged {
		at := sqlbuild.FindColumn(db.PlainColumns(stored), column.Name)
		if at < 0 {
			return nil, nil, fmt.Errorf("its copy has no column %q", column.Name)
		}
		value, _ := conn.Convert(sqltext.QuoteName(column.Name), column.Type, stored[at])
		values, own = append(values, value), append(own, sqltext.QuoteName(stored[at].Name))
	}
	return values, own, nil
}
