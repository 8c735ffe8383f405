package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// baseCatalog is the name under which an environment's database has the main one attached.
const baseCatalog = "main_environment"

// Overlay has a query that names a missing table read that of another file.
func (s *source) Overlay(path string) {
	if s.config.isFile {
		s.config.base = path
	}
}

// attachBase attaches a file to be read, and puts each of its schemas on the
// search path, after the database's own schema of that name.
func (i *instance) attachBase(ctx context.Context, path string, readOnly bool) error {
	if err := i.control.exec(ctx, "ATTACH "+sqltext.Quote(path)+" AS "+baseCatalog+" (READ_ONLY)"); err != nil {
		return err
	}
	var schemas texts
	err := i.control.run(ctx, `SELECT current_database(), schema_name,
			lower(schema_name) IN (SELECT lower(schema_name) FROM duckdb_schemas() WHERE database_name = current_database())
		FROM duckdb_schemas() WHERE database_name = $1 AND NOT starts_with(schema_name, '_pintail')
		ORDER BY schema_name <> 'main', schema_name`, []any{baseCatalog}, &schemas)
	if err != nil {
		return err
	}
	var entries []string
	for _, row := range schemas.rows {
		own, exists := sqltext.Name(row[:2]).String(), row[2] == "true"
		if !exists && !readOnly {
			if err := i.control.exec(ctx, "CREATE SCHEMA "+own); err != nil {
				return err
			}
		}
		if exists || !readOnly {
			entries = append(entries, own)
		}
		entries = append(entries, sqltext.Name{baseCatalog, row[1]}.String())
	}
	i.sessionSettings = append(i.sessionSettings, "SET search_path = "+sqltext.Quote(strings.Join(entries, ",")))
	return nil
}

// inBase gives the name that a table has in the attached file, or nil if it is not inherited.
func (c *conn) inBase(ctx context.Context, table sqltext.Name) (sqltext.Name, error) {
	if c.source.config.base == "" || len(table) > 2 || strings.HasPrefix(table[0], "_pintail") {
		return nil, nil
	}
	inherited := slices.Concat(sqltext.Name{baseCatalog, "main"}[:3-len(table)], table)
	own := []sqltext.Name{table}
	if len(table) == 1 {
		own = append(own, dialect{}.Temporary(table[0]))
	}
	for _, name := range own {
		if found, err := c.HasTable(ctx, name); found || err != nil {
			return nil, err
		}
	}
	if found, err := c.HasTable(ctx, inherited); !found {
		return nil, err
	}
	return inherited, nil
}

// Inherits reports whether a name stands for a table or view of the attached file.
func (c *conn) Inherits(ctx context.Context, table sqltext.Name) (bool, error) {
	inherited, err := c.inBase(ctx, table)
	return inherited != nil, err
}

// CopyUp copies an inherited table, with its constraints unless they lean on other objects.
func (c *conn) CopyUp(ctx context.Context, table sqltext.Name) error {
	inherited, err := c.inBase(ctx, table)
	if inherited == nil {
		return err
	}
	found, err := c.lookUp(ctx, inherited, "sql", "duckdb_tables()")
	if err != nil {
		return err
	}
	statement := fmt.Sprintf("CREATE TABLE %s AS FROM %s", table, inherited)
	if found != nil {
		tokens := sqltext.Significant(found[0][0])
		opening := slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Is("(") })
		if opening >= 0 && !tokens.Has("nextval", "REFERENCES", "GENERATED") {
			definitions := strings.TrimSuffix(found[0][0][tokens[opening].Offset:], ";")
			statement = fmt.Sprintf("CREATE TABLE %s %s; INSERT INTO %[1]s FROM %[3]s", table, definitions, inherited)
		}
	}
	c.notify(fmt.Sprintf("copying table %s from the main environment", strings.Join(table, ".")))
	if err := c.Run(ctx, statement, nil, nil); err != nil {
		return err
	}
	return c.copyFileRecord(ctx, table)
}

// copyFileRecord copies the record of which files a table holds, so that none is loaded twice.
func (c *conn) copyFileRecord(ctx context.Context, table sqltext.Name) error {
	record := sqltext.Name{baseCatalog, "_pintail", "files"}
	if found, err := c.HasTable(ctx, record); !found {
		return err
	}
	name := sqltext.Quote(strings.TrimPrefix(strings.ToLower(strings.Join(table, ".")), "main."))
	return c.Run(ctx, fmt.Sprintf(`CREATE SCHEMA IF NOT EXISTS _pintail; CREATE TABLE IF NOT EXISTS %[1]s AS FROM %[2]s LIMIT 0;
		DELETE FROM %[1]s WHERE table_name = %[3]s; INSERT INTO %[1]s FROM %[2]s WHERE table_name = %[3]s`, record[1:], record, name), nil, nil)
}
