package extract

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// Deletes says what becomes of a row that is gone from the source. By default it is kept.
type Deletes string

// The other choices.
const (
	Delete Deletes = "delete"
	Mark   Deletes = "mark"
)

const deletedAt = "_deleted_at"

// addMarks says of rows that have just been read that they are not deleted.
func (c *tableCopy) addMarks(batch *database.Batch) {
	if c.Deletes != Mark {
		return
	}
	var marks database.Vector
	for range batch.Len() {
		marks.AddNull()
	}
	batch.Vectors = append(batch.Vectors, marks)
}

// applyDeletes brings over every key that the source has, and deletes or marks the copy's other rows.
func (c *tableCopy) applyDeletes(ctx context.Context, conn *db.Conn, table sqltext.Name) error {
	keys := conn.Temporary("_pintail_keys")
	isPresent, err := c.stageKeys(ctx, conn, table, keys)
	if err != nil {
		return err
	}
	gone, rows := "NOT "+isPresent, table.String()+" AS copied"
	statement, verb := "DELETE FROM "+rows+" WHERE "+gone, "deleted"
	if c.Deletes == Mark {
		gone = deletedAt + " IS NULL AND " + gone
		now := conn.Cast(sqltext.Quote(sqlbuild.FormatTime(time.Now().Truncate(time.Microsecond), zoned)), zoned)
		set := "UPDATE " + rows + " SET " + deletedAt + " = "
		statement, verb = set+now+" WHERE "+gone, "marked as deleted"
		// A row may come back with its old cursor.
		if err := conn.Exec(ctx, set+"NULL WHERE "+deletedAt+" IS NOT NULL AND "+isPresent); err != nil {
			return err
		}
	}
	count, err := conn.Count(ctx, rows+" WHERE "+gone)
	if err != nil {
		return err
	}
	if c.Deletes == Delete {
		c.deleted = count
	}
	if count > 0 {
		if err := conn.Exec(ctx, statement); err != nil {
			return err
		}
		fmt.Fprintf(c.request.Log, "Rows of %s: %d %s\n", c.Write.Table, count, verb)
	}
	return conn.Exec(ctx, "DROP TABLE "+keys.String())
}

// stageKeys fills a table with the source's keys, and returns the condition that a row of the copy is among them.
func (c *tableCopy) stageKeys(ctx context.Context, conn *db.Conn, table, keys sqltext.Name) (string, error) {
	values, own, err := c.stage(ctx, conn, table, keys, c.Key)
	if err != nil {
		return "", err
	}
	var equal, selected []string
	for i, value := range values {
		selected = append(selected, fmt.Sprintf("%s AS k%d", value, i))
		equal = append(equal, fmt.Sprintf("present.k%d = copied.%s", i, own[i]))
	}
	switch conn.Syntax() {
	case sqltext.SQLite:
		err = conn.Exec(ctx, fmt.Sprintf("CREATE INDEX %s ON %s (%s)", conn.Temporary("_pintail_present"), sqltext.QuoteName(keys.Last()), strings.Join(values, ", ")))
	case sqltext.PostgreSQL:
		err = conn.Exec(ctx, "ANALYZE "+keys.String())
	default:
	}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM (%s) AS present WHERE %s)", selectFrom(selected, keys.String()), strings.Join(equal, " AND ")), err
}
