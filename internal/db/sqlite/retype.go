package sqlite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// provisionalComment stands within CREATE TABLE, whose text SQLite keeps.
const provisionalComment = "/* " + database.ProvisionalNote + " */"

const selectFixedTable = "SELECT 1 FROM pragma_table_list(?1) WHERE schema = 'main' AND (type <> 'table' OR strict)"

// definition returns the statement that made a table or view, or nothing if there is none.
func (c *conn) definition(ctx context.Context, table sqltext.Name) (string, error) {
	rows, err := c.fetch(ctx, "SELECT sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ?1 COLLATE NOCASE", table.Last())
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0].(string), err
}

func (c *conn) Stat(ctx context.Context, table sqltext.Name) (database.TableInfo, error) {
	statement, err := c.definition(ctx, table)
	if statement == "" {
		return database.TableInfo{}, err
	}
	fixed, err := c.fetch(ctx, selectFixedTable, table.Last())
	return database.TableInfo{Exists: true, Provisional: strings.Contains(statement, provisionalComment), HasFixedTypes: len(fixed) > 0}, err
}

func (c *conn) SetProvisional(ctx context.Context, table sqltext.Name, provisional bool) error {
	statement, err := c.definition(ctx, table)
	if err != nil || strings.Contains(statement, provisionalComment) == provisional {
		return err
	}
	if provisional {
		tokens := sqltext.SQLite.Significant(statement)
		end := tokens[closing(tokens)].Offset
		return c.redefine(ctx, table, statement[:end]+provisionalComment+statement[end:])
	}
	return c.redefine(ctx, table, strings.Replace(statement, provisionalComment, "", 1))
}

// Retype changes the declared type in place, as SQLite has no ALTER for it.
// Making the table again would set off its foreign keys' actions.
func (c *conn) Retype(ctx context.Context, table sqltext.Name, column, native, using string) error {
	statement, err := c.definition(ctx, table)
	if err != nil {
		return err
	}
	// In these a declared type also decides how values are laid out, or which types are valid.
	fixed, err := c.fetch(ctx, selectFixedTable+" UNION ALL SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2 AND pk AND upper(type) = 'INTEGER'", table.Last(), column)
	if err != nil {
		return err
	}
	definitions := sqltext.SQLite.Definitions(statement)
	at := slices.IndexFunc(definitions, func(d sqltext.Definition) bool { return d.Column == column })
	if len(fixed) > 0 || at < 0 {
		return errors.New("SQLite cannot change the type of an INTEGER PRIMARY KEY, or of a column of a STRICT table, a virtual table or a view; cast the value, or make the table again")
	}
	if err := c.redefine(ctx, table, definitions[at].WithType(statement, native)); err != nil {
		return err
	}
	return c.exec(ctx, fmt.Sprintf("UPDATE %s SET %s = %s WHERE %[2]s IS NOT %[3]s", table, sqltext.QuoteName(column), using))
}

// redefine rewrites a table's CREATE statement, by the steps that SQLite gives
// for a change that leaves the stored rows valid.
func (c *conn) redefine(ctx context.Context, table sqltext.Name, statement string) (err error) {
	version, err := c.fetch(ctx, "PRAGMA schema_version")
	if err != nil {
		return err
	}
	if err := c.exec(ctx, "PRAGMA writable_schema = ON"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.exec(context.WithoutCancel(ctx), "PRAGMA writable_schema = RESET")) }()
	if err := c.exec(ctx, "UPDATE sqlite_schema SET sql = ?1 WHERE type = 'table' AND name = ?2 COLLATE NOCASE", statement, table.Last()); err != nil {
		return err
	}
	return c.exec(ctx, fmt.Sprint("PRAGMA schema_version = ", version[0][0].(int64)+1))
}
