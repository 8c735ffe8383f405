package duckdb

import (
	"context"
	"fmt"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// texts keeps a result's values as text, with NULL as empty text.
type texts struct{ rows [][]string }

func (*texts) Columns([]dag.Column) error { return nil }

func (t *texts) Row(values []any) error {
	row := make([]string, len(values))
	for i, value := range values {
		if value != nil {
			row[i] = fmt.Sprint(value)
		}
	}
	t.rows = append(t.rows, row)
	return nil
}

// lookUp selects from what a catalog function, such as duckdb_indexes(), has on one table.
func (c *conn) lookUp(ctx context.Context, table sqltext.Name, selected, from string) ([][]string, error) {
	within := [...]string{
		"database_name = current_database() AND schema_name = current_schema()",
		"(database_name = current_database() AND lower(schema_name) = lower($1) OR lower(database_name) = lower($1) AND schema_name = 'main')",
		"lower(database_name) = lower($1) AND lower(schema_name) = lower($2)",
	}
	if len(table) > len(within) {
		return nil, nil
	}
	args := make([]any, len(table))
	for i, part := range table {
		args[i] = part
	}
	var found texts
	err := c.run(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s AND lower(table_name) = lower($%d)", selected, from, within[len(table)-1], len(table)), args, &found)
	return found.rows, err
}

// probe says whether a table exists, in a time that does not depend on how many
// there are. It is not sure of a view, nor where the hints do not serve.
func (c *conn) probe(ctx context.Context, table sqltext.Name) (exists, sure bool) {
	var current texts
	if len(table) > 3 || !c.usesHints() || c.link.run(ctx, "SELECT current_database(), current_schema()", nil, &current) != nil {
		return false, false
	}
	candidates := []sqltext.Name{append(current.rows[0][:3-len(table):3-len(table)], table...)}
	if len(table) == 2 {
		candidates = append(candidates, sqltext.Name{table[0], "main", table[1]})
	}
	for _, name := range candidates {
		var description api.TableDescription
		state := api.TableDescriptionCreateExt(c.handle, name[0], name[1], name[2], &description)
		message := api.TableDescriptionError(description)
		api.TableDescriptionDestroy(&description)
		if state != api.StateError {
			return true, true
		} else if !strings.HasPrefix(message, "No table with that schema+name") {
			return false, false
		}
	}
	return false, true
}

func (c *conn) HasTable(ctx context.Context, table sqltext.Name) (bool, error) {
	if exists, sure := c.probe(ctx, table); sure {
		return exists, nil
	}
	found, err := c.lookUp(ctx, table, "1", "duckdb_tables()")
	if err == nil && found == nil {
		found, err = c.lookUp(ctx, table, "1", "duckdb_views() AS views(database_name, database_oid, schema_name, schema_oid, table_name)")
	}
	return found != nil, err
}

func (c *conn) Stat(ctx context.Context, table sqltext.Name) (database.TableInfo, error) {
	if exists, sure := c.probe(ctx, table); sure && (!exists || !c.mayBeProvisional(ctx, table)) {
		return database.TableInfo{Exists: exists}, nil
	}
	found, err := c.lookUp(ctx, table, "comment", "duckdb_tables()")
	return database.TableInfo{Exists: found != nil, Provisional: found != nil && found[0][0] == database.ProvisionalNote}, err
}

func (c *conn) SetProvisional(ctx context.Context, table sqltext.Name, provisional bool) error {
	found, err := c.lookUp(ctx, table, "comment", "duckdb_tables()")
	if err != nil || found == nil || found[0][0] != "" && found[0][0] != database.ProvisionalNote {
		return err
	}
	note := "NULL"
	if provisional {
		note = sqltext.Quote(database.ProvisionalNote)
	}
	return c.Run(ctx, "COMMENT ON TABLE "+table.String()+" IS "+note, nil, nil)
}
