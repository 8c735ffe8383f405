package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

const invalidTableDefinition = "42P16"

// ReplaceView changes a view in place, unless it loses or retypes columns.
func (c *conn) ReplaceView(ctx context.Context, view sqltext.Name, query string) error {
	if err := c.script(ctx, "SAVEPOINT pintail"); err != nil {
		return err
	}
	// Replacing a view would otherwise take away options such as security_barrier.
	options, err := c.fetch(ctx, "SELECT ' WITH (' || array_to_string(reloptions, ', ') || ')' FROM pg_class WHERE oid = to_regclass($1) AND relkind = 'v'", view.String())
	if err != nil {
		return err
	}
	create := "CREATE OR REPLACE VIEW " + view.String() + strings.Join(slices.Concat(options...), "") + " AS " + query
	if _, err := c.exec(ctx, create); codeOf(err) != invalidTableDefinition {
		return err
	}
	if err := c.script(ctx, "ROLLBACK TO pintail"); err != nil {
		return err
	}
	return c.remakeView(ctx, view, create)
}

// remakeView drops a view and runs create. It keeps the view's grants, and the views that read it.
func (c *conn) remakeView(ctx context.Context, view sqltext.Name, create string) error {
	columns, err := c.Columns(ctx, view)
	if err != nil {
		return err
	}
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	readers, err := c.findDependents(ctx, findViews, view, names)
	if err != nil {
		return err
	}
	grants, err := c.fetch(ctx, `SELECT format('GRANT %s ON %s TO %s%s', privilege_type, oid::regclass,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
		FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass`, view.String())
	if err != nil {
		return err
	}
	if err := c.script(ctx, append(removals(readers), "DROP VIEW "+view.String())...); err != nil {
		return fmt.Errorf("replacing view %s: %w", view, err)
	}
	if _, err := c.exec(ctx, create); err != nil {
		return err
	}
	if len(grants) > 0 {
		if err := c.script(ctx, slices.Concat(grants...)...); err != nil {
			return err
		}
	}
	return c.restoreViews(ctx, view, readers)
}
