package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// An oldTable is a table whose rows are about to be replaced, with all that DROP TABLE would lose.
type oldTable struct {
	// columns have their declared types.
	columns           []dag.Column
	clauses           []clause
	indexes, triggers []object
}

// A clause is a part of CREATE TABLE other than a column's name and type.
type clause struct {
	sql string
	// column is empty for a constraint of the table, and for an option.
	column string
	// isOption is true of STRICT and WITHOUT ROWID.
	isOption, generates bool
}

func (c clause) String() string {
	if c.column == "" {
		return c.sql
	}
	return c.sql + " on column " + sqltext.QuoteName(c.column)
}

// An object is an index or a trigger.
type object struct{ name, sql string }

// findOldTable returns nil if the table is missing, or has nothing but columns.
func (c *conn) findOldTable(ctx context.Context, table sqltext.Name) (*oldTable, error) {
	if len(table) > 1 { // It is a temporary one of our own.
		return nil, nil
	}
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	rows, err := c.fetch(ctx, "SELECT type, name, sql FROM sqlite_schema WHERE tbl_name = ?1 COLLATE NOCASE AND sql IS NOT NULL ORDER BY rowid", table.Last())
	old := &oldTable{}
	for _, row := range rows {
		switch found := (object{row[1].(string), row[2].(string)}); {
		case row[0] == "index":
			old.indexes = append(old.indexes, found)
		case row[0] == "trigger":
			old.triggers = append(old.triggers, found)
		case strings.HasPrefix(found.sql, "CREATE TABLE"):
			old.clauses = clausesOf(found.sql)
		default: // A view or a virtual table.
			return nil, nil
		}
	}
	if len(old.clauses)+len(old.indexes)+len(old.triggers) == 0 {
		return nil, err
	}
	rows, err = c.fetch(ctx, "SELECT name, type FROM pragma_table_xinfo(?1, 'main')", table.Last())
	for _, row := range rows {
		old.columns = append(old.columns, dag.Column{Name: row[0].(string), Type: row[1].(string)})
	}
	return old, err
}

func clausesOf(statement string) (clauses []clause) {
	for _, definition := range sqltext.SQLite.Definitions(statement) {
		for _, tokens := range definition.SplitClauses() {
			kind := tokens[0]
			if kind.Is("CONSTRAINT") {
				kind = tokens.At(2)
			}
			clauses = append(clauses, clause{sql: tokens.In(statement), column: definition.Column, generates: kind.Is("GENERATED", "AS")})
		}
	}
	tokens := sqltext.SQLite.Significant(statement)
	for _, option := range []string{"STRICT", "WITHOUT ROWID"} {
		if tokens[closing(tokens):].Has(strings.Fields(option)[0]) {
			clauses = append(clauses, clause{sql: option, isOption: true})
		}
	}
	return clauses
}

// closing returns the index of the parenthesis that ends the columns of CREATE TABLE.
func closing(tokens sqltext.Tokens) int {
	at := len(tokens) - 1
	for at > 0 && !tokens[at].Is(")") {
		at--
	}
	return at
}

// typeOf returns the declared type that a column had, if any.
func (old *oldTable) typeOf(column string) string {
	if old != nil {
		if at := sqlbuild.FindColumn(old.columns, column); at >= 0 {
			return old.columns[at].Type
		}
	}
	return ""
}

// respell gives columns their old declared types where those hold the same
// values. The very word matters to STRICT, and to an INTEGER PRIMARY KEY.
func (old *oldTable) respell(columns []dag.Column) []dag.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		former := old.typeOf(column.Name)
		before, after := declaredKind(former), declaredKind(column.Type)
		if before == after && affinityOf(former) == affinityOf(column.Type) || strings.EqualFold(former, "INTEGER") && after.family == integers {
			columns[i].Type = former
		}
	}
	return columns
}

// remake leaves an empty table with these declared columns. It keeps what still
// applies of the old one, which may be nil, and tells the user of the rest.
func (c *conn) remake(ctx context.Context, table sqltext.Name, old *oldTable, columns []dag.Column) error {
	if old == nil {
		return c.create(ctx, table, columns)
	}
	columns = old.respell(columns)
	// What triggers keep in step with the table must lose the old rows too.
	if err := c.exec(ctx, "DELETE FROM "+table.String()); err != nil {
		return fmt.Errorf("emptying table %s: %s", table, err.Error()) // Its line is not one of the query's.
	}
	if slices.Equal(columns, old.columns) && !slices.ContainsFunc(old.clauses, func(c clause) bool { return c.generates }) {
		return nil
	}
	if err := c.exec(ctx, "DROP TABLE "+table.String()); err != nil {
		return err
	}
	if err := c.exec(ctx, createTable(table, columns, c.applicable(table, columns, old.clauses))); err != nil {
		return err
	}
	for _, index := range old.indexes {
		if err := c.try(index.sql); err != nil {
			c.dropped("index "+index.name, err.Error())
		} else if err := c.exec(ctx, index.sql); err != nil {
			return err
		}
	}
	for _, trigger := range old.triggers {
		if err := c.restoreTrigger(ctx, table, columns, trigger); err != nil {
			return fmt.Errorf("making trigger %s again: %s", trigger.name, err.Error())
		}
	}
	return nil
}

// applicable returns the clauses that SQLite accepts with the new columns.
func (c *conn) applicable(table sqltext.Name, columns []dag.Column, clauses []clause) (kept []clause) {
	clauses = slices.DeleteFunc(slices.Clone(clauses), func(old clause) bool {
		switch {
		case old.column != "" && sqlbuild.FindColumn(columns, old.column) < 0:
			c.dropped(old.String(), "the column is gone")
		case old.generates:
			c.dropped(old.String(), "a replacement stores every column")
		default:
			return false
		}
		return true
	})
	if c.try(createTable(table, columns, clauses)) == nil {
		return clauses
	}
	for _, next := range clauses {
		if err := c.try(createTable(table, columns, append(kept, next))); err != nil {
			c.dropped(next.String(), err.Error())
		} else {
			kept = append(kept, next)
		}
	}
	return kept
}

// restoreTrigger makes a trigger, and drops it again if it names a column that
// is gone. SQLite finds that only in a statement that would set it off.
func (c *conn) restoreTrigger(ctx context.Context, table sqltext.Name, columns []dag.Column, trigger object) error {
	if err := c.exec(ctx, trigger.sql); err != nil {
		return err
	}
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = sqltext.QuoteName(column.Name) + " = NULL"
	}
	name := table.String()
	for _, statement := range []string{"INSERT INTO " + name + " DEFAULT VALUES", "UPDATE " + name + " SET " + strings.Join(assignments, ", "), "DELETE FROM " + name} {
		if err := c.parse(statement); err != nil && (strings.HasPrefix(err.Error(), "no such column") || strings.Contains(err.Error(), "has no column named")) {
			c.dropped("trigger "+trigger.name, err.Error())
			return c.exec(ctx, "DROP TRIGGER "+sqltext.QuoteName(trigger.name))
		}
	}
	return nil
}

// try says why SQLite refuses a statement, without running it.
func (c *conn) try(statement string) error {
	if err := c.checkNames(statement); err != nil {
		return err
	}
	return c.parse(statement)
}

func (c *conn) dropped(what, why string) {
	if c.notify != nil {
		c.notify(fmt.Sprintf("dropped %s, which does not apply to the new columns: %s", what, why))
	}
}

func createTable(table sqltext.Name, columns []dag.Column, clauses []clause) string {
	definitions, options := make([]string, len(columns)), []string(nil)
	for i, column := range columns {
		definitions[i] = strings.TrimSpace(sqltext.QuoteName(column.Name) + " " + typeSQL(column.Type))
	}
	for _, clause := range clauses {
		switch {
		case clause.isOption:
			options = append(options, clause.sql)
		case clause.column == "":
			definitions = append(definitions, clause.sql)
		default:
			definitions[sqlbuild.FindColumn(columns, clause.column)] += " " + clause.sql
		}
	}
	return strings.TrimSpace("CREATE TABLE " + table.String() + " (" + strings.Join(definitions, ", ") + ") " + strings.Join(options, ", "))
}
