package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// An oldTable is a table that is about to be made again. DuckDB would then
// forget all that was attached to it.
type oldTable struct {
	// statement is its CREATE TABLE.
	statement   string
	definitions []sqltext.Definition
	columns     []database.StoredColumn
	// afterwards are its indexes and comments.
	afterwards []attachment
}

// An attachment is a constraint, a default, an index or a comment.
type attachment struct {
	// name is for people.
	name string
	// sql is a clause of CREATE TABLE, or a statement to follow that.
	sql string
	// uses are the tokens in which it names columns.
	uses sqltext.Tokens
	// typed says that it may not suit columns of other types.
	typed bool
}

// findOldTable returns nil if the table is missing, or has nothing attached.
func (c *conn) findOldTable(ctx context.Context, table sqltext.Name) (*oldTable, error) {
	if isTemporary(table) || c.source.Location() == database.InMemory {
		return nil, nil
	}
	if exists, sure := c.probe(ctx, table); sure && (!exists || !c.mayHaveAttachments(ctx, table)) {
		return nil, nil
	}
	found, err := c.lookUp(ctx, table, "sql, comment, index_count, database_name, schema_name", "duckdb_tables()")
	if found == nil {
		return nil, err
	}
	old := &oldTable{statement: found[0][0], definitions: sqltext.DuckDB.Definitions(found[0][0])}
	if comment := found[0][1]; comment != "" && comment != database.ProvisionalNote {
		old.afterwards = []attachment{{sql: commentOn("TABLE "+table.String(), comment)}}
	}
	comments, err := c.lookUp(ctx, table, "column_name, comment", "(FROM duckdb_columns() WHERE comment IS NOT NULL)")
	if err != nil {
		return nil, err
	}
	for _, row := range comments {
		name := sqltext.QuoteName(row[0])
		old.afterwards = append(old.afterwards, attachment{
			name: "the comment on column " + name, sql: commentOn("COLUMN "+table.String()+"."+name, row[1]), uses: sqltext.Significant(name),
		})
	}
	if found[0][2] != "0" {
		if err := c.findIndexes(ctx, table, sqltext.Name(found[0][3:]), old); err != nil {
			return nil, err
		}
	}
	if old.afterwards == nil && !hasClauses(old.definitions) {
		return nil, nil
	}
	old.columns, err = c.Columns(ctx, table)
	return old, err
}

func commentOn(object, comment string) string {
	return "COMMENT ON " + object + " IS " + sqltext.Quote(comment)
}

func (c *conn) findIndexes(ctx context.Context, table, schema sqltext.Name, old *oldTable) error {
	indexes, err := c.lookUp(ctx, table, "index_name, sql, comment", "duckdb_indexes()")
	for _, row := range indexes {
		// The statement may leave out the table's database.
		text, tokens := row[1], sqltext.Significant(row[1])
		on := slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Is("ON") })
		_, next := tokens.NameAt(on + 1)
		index := attachment{name: "index " + row[0], sql: text[:tokens[on].Offset] + "ON " + table.String() + " " + text[tokens[next].Offset:], uses: tokens[next:]}
		index.typed = index.uses[1:].Has("(") // It is on an expression.
		if row[2] != "" {
			index.sql += commentOn("INDEX "+append(slices.Clip(schema), row[0]).String(), row[2])
		}
		old.afterwards = append(old.afterwards, index)
	}
	return err
}

// clauses returns the constraints and defaults in a definition.
func (old *oldTable) clauses(definition sqltext.Definition) (clauses []attachment) {
	for _, tokens := range definition.SplitClauses() {
		text := tokens.In(old.statement)
		clause := attachment{name: text, sql: text, uses: tokens, typed: !tokens[0].Is("NOT", "PRIMARY", "UNIQUE")}
		if definition.Column != "" {
			name := sqltext.QuoteName(definition.Column)
			clause.name, clause.uses = clause.sql+" on column "+name, sqltext.Significant(name)
		} else if at := slices.IndexFunc(clause.uses, func(token sqltext.Token) bool { return token.Is("REFERENCES") }); at >= 0 {
			clause.uses = clause.uses[:at]
		}
		clauses = append(clauses, clause)
	}
	return clauses
}

// obstacle says why an attachment does not apply to new columns, or nothing if
// it does. To try it and see would abort the transaction.
func (old *oldTable) obstacle(a attachment, columns []dag.Column) string {
	if strings.HasPrefix(a.sql, "GENERATED") {
		return "a replacement stores every column"
	}
	for _, before := range old.columns {
		if !a.mentions(before.Name) {
			continue
		}
		at := slices.IndexFunc(columns, func(column dag.Column) bool { return strings.EqualFold(column.Name, before.Name) })
		if at < 0 {
			return fmt.Sprintf("column %s is gone", sqltext.QuoteName(before.Name))
		}
		if after := columns[at].Type; !a.suits(before.Type, after) {
			return fmt.Sprintf("column %s is %s, and was %s", sqltext.QuoteName(before.Name), after, before.Type)
		}
	}
	return ""
}

func (a attachment) mentions(column string) bool {
	for i, token := range a.uses {
		if token.IsName() && strings.EqualFold(token.Unquoted(), column) && !a.uses.At(i+1).Is("(") {
			return true
		}
	}
	return false
}

// suits reports whether the attachment outlives a change of a column's type.
func (a attachment) suits(before, after string) bool {
	switch {
	case before == after, strings.HasPrefix(a.sql, "COMMENT"), strings.HasPrefix(a.sql, "NOT NULL"):
		return true
	case strings.HasPrefix(a.sql, "FOREIGN"):
		return false
	case a.typed:
		return familyOf(before) == familyOf(after)
	}
	return len(sqltext.ParseType(after).Members) == 0 // No index takes a nested type.
}

// familyOf is the same for types that the same expressions work on.
func familyOf(kind string) string {
	switch {
	case len(sqltext.ParseType(kind).Members) > 0:
	case database.FormOf(kind) == database.AsFloat, strings.HasSuffix(kind, "INT"), strings.HasSuffix(kind, "INTEGER"), strings.HasPrefix(kind, "DECIMAL"):
		return "number"
	case kind == "DATE", strings.HasPrefix(kind, "TIMESTAMP"):
		return "moment"
	}
	return kind
}
