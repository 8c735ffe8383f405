package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

var (
	//go:embed views.sql
	findViews string
	//go:embed attachments.sql
	findAttachments string
)

// reshape empties a table and gives it new columns. It stays the same table, so
// its owner, grants, triggers and policies are never touched.
func (c *conn) reshape(ctx context.Context, table sqltext.Name, kind string, old, wanted []database.StoredColumn) error {
	changed, alterations := planColumns(table, old, wanted)
	views, err := c.findDependents(ctx, findViews, table, changed)
	if err != nil {
		return err
	}
	attachments, err := c.findDependents(ctx, findAttachments, table, changed)
	if err != nil {
		return err
	}
	// Readers lock a view before its table, and the same order avoids a deadlock.
	steps := slices.Concat(removals(views), []string{"TRUNCATE " + table.String()}, removals(attachments), alterations)
	if err := c.script(ctx, steps...); err != nil {
		return fmt.Errorf("replacing table %s: %w", table, err)
	}
	for _, attachment := range attachments {
		if err := c.reattach(ctx, attachment); err != nil {
			return err
		}
	}
	if err := c.restoreViews(ctx, table, views); err != nil {
		return err
	}
	if kind == plainTable && c.server.TxStatus() == 'T' {
		c.emptied = table.String()
	}
	return nil
}

func (c *conn) restoreViews(ctx context.Context, table sqltext.Name, views []dependent) error {
	for _, view := range views {
		if err := c.script(ctx, view.restore); err != nil {
			return fmt.Errorf("%s does not work with the new columns of table %s; change or drop the view first: %w", view.name, table, err)
		}
		if view.refresh != "" {
			c.refreshes = append(c.refreshes, view.refresh)
		}
	}
	return nil
}

// planColumns returns the old columns that are dropped, moved or retyped, and
// the statements that do it. A column can only move by being added again.
func planColumns(table sqltext.Name, old, wanted []database.StoredColumn) (changed, statements []string) {
	alter := "ALTER TABLE " + table.String()
	for _, column := range old {
		name := sqltext.QuoteName(column.Name)
		switch {
		case len(wanted) == 0 || wanted[0].Name != column.Name:
			changed, statements = append(changed, column.Name), append(statements, alter+" DROP "+name)
			continue
		case wanted[0].Native != column.Native:
			changed, statements = append(changed, column.Name), append(statements, fmt.Sprintf("%s ALTER %s TYPE %s USING NULL", alter, name, wanted[0].Native))
		}
		wanted = wanted[1:]
	}
	for _, column := range wanted {
		statements = append(statements, alter+" ADD "+define(column))
	}
	return changed, statements
}

// A dependent is something that must make way while columns change.
type dependent struct{ name, remove, restore, refresh string }

func (c *conn) findDependents(ctx context.Context, query string, table sqltext.Name, columns []string) ([]dependent, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = quoteItem(column)
	}
	rows, err := c.fetch(ctx, query, table.String(), "{"+strings.Join(items, ",")+"}")
	dependents := make([]dependent, len(rows))
	for i, row := range rows {
		row = append(row, "")
		dependents[i] = dependent{row[0], row[1], row[2], row[3]}
	}
	return dependents, err
}

func removals(dependents []dependent) (statements []string) {
	for _, dependent := range slices.Backward(dependents) {
		statements = append(statements, dependent.remove)
	}
	return statements
}

// reattach puts something back, unless the new columns do not allow it.
func (c *conn) reattach(ctx context.Context, attachment dependent) error {
	err := c.script(ctx, "SAVEPOINT pintail", attachment.restore, "RELEASE pintail")
	if code := codeOf(err); code == insufficientPrivilege || !strings.HasPrefix(code, "42") && !strings.HasPrefix(code, "22") {
		return err
	}
	c.notify(fmt.Sprintf("dropped %s, which does not apply to the new columns: %v", attachment.name, err))
	return c.script(ctx, "ROLLBACK TO pintail", "RELEASE pintail")
}

func (c *conn) refreshViews(ctx context.Context) error {
	statements := c.refreshes
	if c.refreshes = nil; len(statements) == 0 {
		return nil
	}
	return c.script(ctx, statements...)
}
