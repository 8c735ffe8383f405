package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// The kinds of relation that can be replaced, as pg_class has them.
const plainTable, partitionedTable = "r", "p"

func schemaOf(table sqltext.Name) string {
	if len(table) < 2 {
		return ""
	}
	return table[len(table)-2]
}

// kindOf returns a relation's relkind, or nothing if it does not exist.
func (c *conn) kindOf(ctx context.Context, table sqltext.Name) (string, error) {
	if _, err := bind(table.String(), nil); err != nil { // to_regclass would cut a long name.
		return "", err
	}
	rows, err := c.fetch(ctx, "SELECT relkind FROM pg_class WHERE oid = to_regclass($1)", table.String())
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], err
}

func (c *conn) HasTable(ctx context.Context, table sqltext.Name) (bool, error) {
	kind, err := c.kindOf(ctx, table)
	return kind != "", err
}

// MakeSchema looks first, as even IF NOT EXISTS needs the right to make schemas.
func (c *conn) MakeSchema(ctx context.Context, table sqltext.Name) error {
	schema := schemaOf(table)
	if schema == "" || schema == temporarySchema {
		return nil
	}
	rows, err := c.fetch(ctx, "SELECT FROM pg_namespace WHERE nspname = $1::text", schema)
	if err != nil || len(rows) > 0 {
		return err
	}
	err = c.script(ctx, "CREATE SCHEMA "+sqltext.QuoteName(schema))
	if code := codeOf(err); code == uniqueViolation || code == duplicateSchema {
		return nil // Another session has just made it.
	}
	return err
}

// Columns gives a domain's base type as its native one, since that is what
// decides whether a value would be rounded or cut.
func (c *conn) Columns(ctx context.Context, table sqltext.Name) ([]database.StoredColumn, error) {
	rows, err := c.fetch(ctx, `WITH RECURSIVE typed (attnum, attname, type, modifier) AS (
			SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
			UNION ALL SELECT attnum, attname, typbasetype, typtypmod FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd')
		SELECT attname, type, modifier, format_type(type, modifier) FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd' ORDER BY attnum`, table.String())
	columns := make([]database.StoredColumn, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		var found valueType
		found, err = c.typeOf(ctx, uint32(wholeNumber(rows[i][1])), int32(wholeNumber(rows[i][2])))
		columns[i] = database.StoredColumn{Column: dag.Column{Name: rows[i][0], Type: found.kind()}, Native: rows[i][3]}
	}
	return columns, err
}

// storedName returns the name that a column has among some, or would be given.
func storedName(name string, among []database.StoredColumn) string {
	if slices.ContainsFunc(among, func(column database.StoredColumn) bool { return column.Name == name }) {
		return name
	}
	return fold(name)
}

func (c *conn) Reset(ctx context.Context, table sqltext.Name, columns []dag.Column) error {
	kind, old, err := c.inspect(ctx, table)
	if err != nil {
		return err
	}
	wanted, definitions := make([]database.StoredColumn, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		wanted[i].Name, wanted[i].Native = storedName(column.Name, old), dialect{}.NativeType(column.Type)
		definitions[i] = define(wanted[i])
	}
	if kind != "" {
		return c.reshape(ctx, table, kind, old, wanted)
	}
	if err := c.script(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", table, strings.Join(definitions, ", "))); err != nil {
		return err
	}
	if schemaOf(table) != temporarySchema {
		c.emptied = table.String()
	}
	return nil
}

func define(column database.StoredColumn) string {
	return sqltext.QuoteName(column.Name) + " " + column.Native
}

// inspect returns the kind and columns of a table that is about to be replaced.
func (c *conn) inspect(ctx context.Context, table sqltext.Name) (string, []database.StoredColumn, error) {
	c.emptied = ""
	kind, err := c.kindOf(ctx, table)
	switch {
	case err != nil:
		return "", nil, err
	case kind == "":
		return "", nil, c.checkNoNamesake(ctx, table)
	case kind != plainTable && kind != partitionedTable:
		return "", nil, fmt.Errorf("%s exists, and is not a table; drop it, or choose another name", table)
	}
	columns, err := c.Columns(ctx, table)
	return kind, columns, err
}

// checkNoNamesake keeps a write meant for "Orders" from making orders beside it.
func (c *conn) checkNoNamesake(ctx context.Context, table sqltext.Name) error {
	rows, err := c.fetch(ctx, `SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND nspname = coalesce(nullif($1, ''), current_schema()) AND lower(relname) = $2`, schemaOf(table), table.Last())
	if len(rows) > 0 {
		return fmt.Errorf("table %s exists, but a plain name means %s on PostgreSQL; rename the table, or write it with sql", rows[0][0], table.Last())
	}
	return err
}

func (c *conn) Replace(ctx context.Context, table sqltext.Name, query string, args []any) (int64, error) {
	kind, old, err := c.inspect(ctx, table)
	if err != nil {
		return 0, err
	} else if kind == "" {
		return c.createAs(ctx, table, query, args)
	}
	staged := dialect{}.Temporary("_pintail_replacement")
	if _, err := c.createAs(ctx, staged, query, args); err != nil {
		return 0, err
	}
	wanted, err := c.Columns(ctx, staged)
	if err != nil {
		return 0, err
	}
	count, err := c.moveRows(ctx, staged, table, func() error { return c.reshape(ctx, table, kind, old, wanted) })
	if err != nil {
		return 0, err
	}
	return count, c.script(ctx, "DROP TABLE "+staged.String())
}

func (c *conn) createAs(ctx context.Context, table sqltext.Name, query string, args []any) (int64, error) {
	fields, err := c.describe(ctx, query, args)
	if err != nil {
		return 0, err
	}
	var names []string
	for _, column := range columnsOf(fields) {
		names = append(names, sqltext.QuoteName(column.Name))
	}
	return c.exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s) AS %s", table, strings.Join(names, ", "), query), args...)
}

// moveRows goes by way of a file, because only COPY can write frozen rows.
func (c *conn) moveRows(ctx context.Context, from, to sqltext.Name, empty func() error) (int64, error) {
	spool, err := os.CreateTemp("", "pintail-rows-")
	if err != nil {
		return 0, err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return 0, err
	}
	buffered := bufio.NewWriterSize(spool, 1<<16)
	_, err = c.server.CopyTo(ctx, buffered, "COPY "+from.String()+" TO STDOUT")
	if err := errors.Join(explain(ctx, err, ""), buffered.Flush()); err != nil {
		return 0, err
	}
	if err := empty(); err != nil {
		return 0, err
	}
	return c.copyIn(ctx, to, "", "text", func(to io.Writer) error {
		_, err := io.Copy(to, io.NewSectionReader(spool, 0, 1<<62))
		return err
	})
}
