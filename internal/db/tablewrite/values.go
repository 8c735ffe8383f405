package tablewrite

import (
	"context"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqltype"
)

// A valueSet is the values of a column, or of a field or the items within one.
// Its name is their path, such as user.tags[].
type valueSet struct {
	database.StoredColumn
	// The values are those of the SQL expression in the rows of from.
	expression, from string
	// blanks are texts that count as no value.
	blanks []string
}

func columnValues(table sqltext.Name, column database.StoredColumn) valueSet {
	return valueSet{StoredColumn: column, expression: sqltext.QuoteName(column.Name), from: table.String()}
}

// typed returns a column of a type, as this database would make it.
func (c conn) typed(name, kind string) database.StoredColumn {
	return database.StoredColumn{Column: dag.Column{Name: name, Type: kind}, Native: c.NativeType(kind)}
}

// memberValues returns the values of a struct's field, or of a list's items, which have no name.
func (c conn) memberValues(outer valueSet, member sqltext.Member) valueSet {
	const inner = `"value"`
	isItem, isSQLite := member.Name == "", c.Syntax() == sqltext.SQLite
	rows := fmt.Sprintf("(SELECT %s AS whole FROM %s) AS outer_rows", outer.expression, outer.from)
	var query string
	switch {
	case isSQLite && isItem:
		query = fmt.Sprintf("SELECT %s FROM %s, json_each(whole)", inner, rows)
	case isSQLite:
		query = fmt.Sprintf("SELECT %s FROM %s, json_each(whole) WHERE key = %s", inner, rows, sqltext.Quote(member.Name))
	case isItem:
		query = fmt.Sprintf("SELECT unnest(whole) AS %s FROM %s", inner, rows)
	default:
		query = fmt.Sprintf("SELECT %s AS %s FROM %s", sqltype.FieldOf("whole", member.Name), inner, rows)
	}
	path := outer.Name + "." + member.Name
	if isItem {
		path = outer.Name + "[]"
	}
	return valueSet{StoredColumn: c.typed(path, member.Type.String()), expression: inner, from: "(" + query + ") AS inner_rows"}
}

func (c conn) hasValues(ctx context.Context, values valueSet) (bool, error) {
	condition := values.expression + " IS NOT NULL"
	if values.Type == "VARCHAR" && values.blanks != nil {
		quoted := make([]string, len(values.blanks))
		for i, blank := range values.blanks {
			quoted[i] = sqltext.Quote(blank)
		}
		condition = values.expression + " NOT IN (" + strings.Join(quoted, ", ") + ")"
	}
	return c.hasRows(ctx, values.from+" WHERE "+condition)
}

// inexactValue shows one of the values that a column would change, or nothing if it holds them all.
func (c conn) inexactValue(ctx context.Context, values valueSet, to database.StoredColumn) (string, error) {
	_, intact := c.Convert(values.expression, values.Type, to)
	if intact == "" {
		return "", nil
	}
	return c.example(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL AND (%[3]s) IS NOT TRUE", values.expression, values.from, intact))
}
