package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// markerSchema is for the markers of a login that can make a table nowhere else.
const markerSchema = "_pintail"

var (
	//go:embed markers.sql
	findMarkers string
	//go:embed grants.sql
	findMissingGrants string
)

func (c *conn) MarkerTables(ctx context.Context) (usable []sqltext.Name, toMake sqltext.Name, err error) {
	name := dialect{}.Markers().Last()
	rows, err := c.fetch(ctx, findMarkers, name, markerSchema)
	for _, row := range rows {
		if row[2] == "t" && err == nil {
			usable, err = append(usable, row[:2]), c.allowUpdates(ctx, row[:2])
		}
	}
	switch {
	case err != nil || usable != nil:
		return usable, nil, err
	case len(rows) > 0:
		return nil, rows[0][:2], nil
	}
	return nil, sqltext.Name{markerSchema, name}, nil
}

func (c *conn) MissingGrants(ctx context.Context, table sqltext.Name, mode database.Mode) (grants []string, err error) {
	// Every write counts the table's rows, which takes SELECT.
	privileges := "{SELECT,INSERT" + map[database.Mode]string{database.Replace: ",TRUNCATE", database.Merge: ",UPDATE", database.ReplaceWhere: ",DELETE", database.History: ",UPDATE,DELETE"}[mode] + "}"
	rows, err := c.fetch(ctx, findMissingGrants, schemaOf(table), table.Last(), privileges)
	if grants = slices.Concat(rows...); err != nil || mode == database.Replace {
		return grants, err
	}
	if rows, err = c.fetch(ctx, findMarkers, dialect{}.Markers().Last(), markerSchema); err != nil || len(rows) > 0 {
		return grants, err
	}
	rows, err = c.fetch(ctx, `SELECT format('CREATE SCHEMA IF NOT EXISTS %I; GRANT USAGE, CREATE ON SCHEMA %1$I TO %I', $1::text, current_user)`, markerSchema)
	return append(grants, slices.Concat(rows...)...), err
}

// allowUpdates gives a replica identity to a published table of the login's that
// has none. Until then PostgreSQL refuses every UPDATE and DELETE on it.
func (c *conn) allowUpdates(ctx context.Context, table sqltext.Name) error {
	rows, err := c.fetch(ctx, `SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE c.oid = to_regclass($1) AND relkind = 'r' AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
			AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
			AND EXISTS (SELECT FROM pg_publication JOIN pg_publication_tables USING (pubname)
				WHERE (pubupdate OR pubdelete) AND schemaname = nspname AND tablename = relname)`, table.String())
	if len(rows) == 0 {
		return err
	}
	return c.script(ctx, "ALTER TABLE "+table.String()+" REPLICA IDENTITY FULL")
}

// refusesCopy reports whether rows can reach a table only by INSERT, as under row-level security or through a view.
func (c *conn) refusesCopy(ctx context.Context, table sqltext.Name) (bool, error) {
	if schemaOf(table) == temporarySchema {
		return false, nil
	}
	rows, err := c.fetch(ctx, "SELECT FROM pg_class WHERE oid = $1::regclass AND (relkind = 'v' OR row_security_active(oid))", table.String())
	return len(rows) > 0, err
}

// insertStaged has fill load a temporary table like another, and inserts a list of its columns, or all.
func (c *conn) insertStaged(ctx context.Context, table sqltext.Name, columns string, fill func(staged sqltext.Name) error) (int64, error) {
	stored, err := c.Columns(ctx, table)
	if err != nil {
		return 0, err
	}
	var names, definitions []string
	for _, column := range stored {
		names, definitions = append(names, sqltext.QuoteName(column.Name)), append(definitions, define(column))
	}
	staged := dialect{}.Temporary("_pintail_copied")
	if err := c.script(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", staged, strings.Join(definitions, ", "))); err != nil {
		return 0, err
	}
	if err := fill(staged); err != nil {
		return 0, err
	}
	count, err := c.exec(ctx, fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %s", table, cmp.Or(columns, strings.Join(names, ", ")), staged))
	if err != nil {
		return 0, err
	}
	return count, c.script(ctx, "DROP TABLE "+staged.String())
}
