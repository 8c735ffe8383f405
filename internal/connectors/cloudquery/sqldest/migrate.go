package sqldest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
)

// A storedColumn is a column of a table that exists.
type storedColumn struct {
	definition
	// These name the column's constraints, in PostgreSQL.
	keyConstraint, uniqueConstraint string
}

func (d *destination) migrate(ctx context.Context, name string, wanted columns, force bool) error {
	if name == "" {
		return fmt.Errorf("the source sent a schema with no %s", plugin.TableNameKey)
	} else if len(wanted) == 0 {
		return nil
	}
	var refusal error
	err := d.transact(ctx, []string{name}, func(db *db.Conn) error {
		stored, err := d.engine.storedColumns(ctx, db, name)
		if err != nil {
			return err
		}
		if len(stored) == 0 {
			return db.Exec(ctx, d.engine.create(name, wanted))
		}
		var statements []string
		if statements, refusal = d.engine.alter(name, stored, wanted); refusal != nil && !force {
			return fmt.Errorf("%w; change the table yourself, or set migrate_mode: forced, which drops it and its rows", refusal)
		} else if refusal != nil {
			statements = []string{"DROP TABLE " + sqltext.QuoteName(name), d.engine.create(name, wanted)}
		}
		return execAll(ctx, db, statements)
	})
	if err == nil && refusal != nil && d.log != nil {
		_, err = fmt.Fprintf(d.log, "table %s was dropped and made again, as %v\n", name, refusal)
	}
	return err
}

func (e engine) create(name string, all columns) string {
	parts, key := make([]string, len(all)), all.key()
	for i, c := range all {
		// DuckDB's index of random IDs would cost more than all the rest of a sync.
		// The key keeps rows apart, and CloudQuery takes the table as it is.
		isSpared := e == duckDB && c.name == plugin.IDColumn && len(key) > 0
		if parts[i] = sqltext.QuoteName(c.name) + " " + c.native; c.isUnique && !isSpared {
			parts[i] += " UNIQUE"
		}
		if c.isNotNull {
			parts[i] += " NOT NULL"
		}
	}
	if len(key) > 0 {
		constraint := "PRIMARY KEY (" + key.names() + ")"
		if e == sqlite {
			constraint = "CONSTRAINT " + sqltext.QuoteName(name+"_cqpk") + " " + constraint
		}
		parts = append(parts, constraint)
	}
	return "CREATE TABLE " + sqltext.QuoteName(name) + " (" + strings.Join(parts, ", ") + ")"
}

// storedColumns returns nothing for a table that does not exist.
func (e engine) storedColumns(ctx context.Context, db *db.Conn, name string) ([]storedColumn, error) {
	if found, err := db.HasTable(ctx, sqltext.Name{name}); !found {
		return nil, err
	}
	// Each gives a name, a type, and text unless the column is nullable, no key, or not unique.
	query := `SELECT name, lower(type), iif("notnull", 'y', NULL), iif(pk, 'y', NULL), NULL FROM pragma_table_info(` + sqltext.Quote(name) + ")"
	switch e {
	case duckDB:
		query = `SELECT column_name, column_type, nullif("null", 'YES'), nullif("key", 'UNI'), nullif("key", 'PRI') FROM (DESCRIBE SELECT * FROM ` + sqltext.QuoteName(name) + ")"
	case postgres:
		const constraint = "(SELECT min(conname::text) FROM pg_constraint WHERE conrelid = attrelid AND "
		query = "SELECT attname::text, format_type(atttypid, atttypmod), nullif(attnotnull, false)::text, " +
			constraint + "contype = 'p' AND attnum = ANY (conkey)), " + constraint + "contype = 'u' AND conkey = ARRAY[attnum]) " +
			"FROM pg_attribute WHERE attrelid = to_regclass(" + sqltext.Quote(sqltext.QuoteName(name)) + ") AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
	case sqlite:
	}
	rows, err := db.Fetch(ctx, query)
	stored := make([]storedColumn, len(rows))
	for i, row := range rows {
		text := func(at int) string { value, _ := row[at].(string); return value }
		stored[i] = storedColumn{
			definition{name: text(0), native: text(1), isNotNull: text(2) != "", isKey: text(3) != "", isUnique: text(4) != ""}, text(3), text(4),
		}
	}
	return stored, err
}

// alter returns the statements that bring a table up to date and lose nothing,
// or else the reason why there are none.
func (e engine) alter(name string, stored []storedColumn, wanted columns) ([]string, error) {
	var changes []string
	if e == postgres {
		changes = moveKeyToID(stored, wanted)
	}
	for _, c := range wanted {
		at := slices.IndexFunc(stored, func(s storedColumn) bool {
			return s.name == c.name || e != postgres && strings.EqualFold(s.name, c.name)
		})
		if at < 0 {
			if c.isKey || c.isNotNull {
				return nil, fmt.Errorf("the new column %s is %s", c.name, c.definition)
			}
			changes = append(changes, "ADD COLUMN "+sqltext.QuoteName(c.name)+" "+c.native)
			continue
		}
		old := stored[at]
		stored = slices.Delete(stored, at, at+1)
		if !e.canHold(old.definition, c) {
			return nil, fmt.Errorf("column %s changes from %s to %s", c.name, old.definition, c.definition)
		}
		if old.isUnique && !c.isUnique {
			// A constraint with another name is the user's own.
			if e != postgres || !strings.HasSuffix(old.uniqueConstraint, "_key") {
				return nil, errors.New("column " + c.name + " is no longer unique")
			}
			changes = append(changes, "DROP CONSTRAINT "+sqltext.QuoteName(old.uniqueConstraint))
		}
	}
	for _, old := range stored {
		if old.isKey || old.isNotNull {
			return nil, fmt.Errorf("column %s, which is %s, is gone from the source", old.name, old.definition)
		}
	}
	for i, change := range changes {
		changes[i] = "ALTER TABLE " + sqltext.QuoteName(name) + " " + change
	}
	return changes, nil
}

func (e engine) canHold(old definition, c column) bool {
	sameType := old.native == c.native || e == sqlite && old.native == "blob" && c.kind == "BLOB"
	return sameType && old.isKey == c.isKey && old.isNotNull == c.isNotNull
}

// moveKeyToID returns the changes that pk_mode: cq-id-only calls for, and makes
// them in stored.
func moveKeyToID(stored []storedColumn, wanted columns) (changes []string) {
	key := wanted.key()
	id := slices.IndexFunc(stored, func(s storedColumn) bool { return s.name == plugin.IDColumn })
	oldKey := slices.IndexFunc(stored, func(s storedColumn) bool { return s.isKey })
	if len(key) != 1 || key[0].name != plugin.IDColumn || id < 0 || oldKey < 0 || stored[id].isKey {
		return nil
	}
	changes = []string{"DROP CONSTRAINT " + sqltext.QuoteName(stored[oldKey].keyConstraint), "ADD PRIMARY KEY (" + key.names() + ")"}
	for i, old := range stored {
		if old.isKey && !slices.ContainsFunc(wanted, func(c column) bool { return c.name == old.name && c.isNotNull }) {
			changes, stored[i].isNotNull = append(changes, "ALTER COLUMN "+sqltext.QuoteName(old.name)+" DROP NOT NULL"), false
		}
		stored[i].isKey = i == id
	}
	stored[id].isNotNull = true
	return changes
}

// String describes the column for a message.
func (d definition) String() string {
	text := strings.ToLower(d.native)
	if d.isNotNull {
		text += " not null"
	}
	if d.isKey {
		text += " in the primary key"
	}
	return text
}
