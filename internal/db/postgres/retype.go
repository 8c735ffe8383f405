package postgres

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// Retype makes again the views that read the column, which would forbid the change.
func (c *conn) Retype(ctx context.Context, table sqltext.Name, column, native, using string) error {
	domains, err := c.fetch(ctx, `SELECT atttypid::regtype FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
		WHERE attrelid = $1::regclass AND attname = $2::name AND typtype = 'd'`, table.String(), column)
	if err != nil {
		return err
	} else if len(domains) > 0 {
		return fmt.Errorf("it is of the domain %s, whose rules would be lost; change the domain, or cast the value", domains[0][0])
	}
	views, err := c.findDependents(ctx, findViews, table, []string{column})
	if err != nil {
		return err
	}
	if err := c.script(ctx, removals(views)...); err != nil {
		return err
	}
	if err := c.Run(ctx, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %s", table, sqltext.QuoteName(column), native, using), nil, nil); err != nil {
		return err
	}
	if err := c.restoreViews(ctx, table, views); err != nil {
		return err
	}
	return c.refreshViews(ctx)
}

func (c *conn) Stat(ctx context.Context, table sqltext.Name) (database.TableInfo, error) {
	if _, err := bind(table.String(), nil); err != nil { // to_regclass would cut a long name.
		return database.TableInfo{}, err
	}
	rows, err := c.fetch(ctx, `SELECT obj_description(oid, 'pg_class'), (pg_has_role(relowner, 'USAGE') AND relkind IN ('r', 'p') AND NOT relispartition)::text
		FROM pg_class WHERE oid = to_regclass($1)`, table.String())
	if len(rows) == 0 {
		return database.TableInfo{}, err
	}
	return database.TableInfo{Exists: true, Provisional: rows[0][0] == database.ProvisionalNote, HasFixedTypes: rows[0][1] != "true"}, err
}

// SetProvisional does nothing unless the login owns the table, as no other may comment on it.
func (c *conn) SetProvisional(ctx context.Context, table sqltext.Name, provisional bool) error {
	rows, err := c.fetch(ctx, `SELECT FROM pg_class WHERE oid = $1::regclass AND pg_has_role(relowner, 'USAGE')
		AND coalesce(obj_description(oid, 'pg_class'), $2::text) = $2::text`, table.String(), database.ProvisionalNote)
	if err != nil || len(rows) == 0 {
		return err
	}
	note := "NULL"
	if provisional {
		note = sqltext.Quote(database.ProvisionalNote)
	}
	return c.script(ctx, "COMMENT ON TABLE "+table.String()+" IS "+note)
}
