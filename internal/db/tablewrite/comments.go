package tablewrite

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
)

// Comments describe a table and some of its columns. What they leave out keeps the comment that it has.
type Comments struct {
	Table   string
	Columns map[string]string
}

// sqliteComments is the table that stands in for comments, which SQLite lacks. A table's own has no column_name.
const sqliteComments = "_pintail_comments"

// comment stores comments on a TABLE or a VIEW.
func (c conn) comment(ctx context.Context, kind string, table sqltext.Name, comments Comments) error {
	if comments.Table != "" {
		if err := c.setComment(ctx, kind, table, "", comments.Table); err != nil {
			return err
		}
	}
	if len(comments.Columns) == 0 {
		return nil
	}
	columns, err := c.Columns(ctx, table)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(comments.Columns)) {
		stored, err := spelledAs(db.PlainColumns(columns), "a description", []string{name})
		if err == nil {
			err = c.setComment(ctx, kind, table, stored[0], comments.Columns[name])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c conn) setComment(ctx context.Context, kind string, table sqltext.Name, column, text string) error {
	switch {
	case c.Syntax() == sqltext.SQLite:
		err := c.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+sqliteComments+
			" (table_name TEXT COLLATE NOCASE, column_name TEXT COLLATE NOCASE, comment TEXT, PRIMARY KEY (table_name, column_name))")
		if err != nil {
			return err
		}
		return c.Exec(ctx, "INSERT OR REPLACE INTO "+sqliteComments+" VALUES (?1, ?2, ?3)", table.Last(), column, text)
	case column != "":
		kind, table = "COLUMN", append(slices.Clip(table), column)
	}
	return c.Exec(ctx, fmt.Sprintf("COMMENT ON %s %s IS %s", kind, table, sqltext.Quote(text)))
}
