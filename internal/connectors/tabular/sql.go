package tabular

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

var quote, ident = sqltext.Quote, sqltext.QuoteName

// literal writes an option's value as SQL.
func literal(value any) string {
	switch value := value.(type) {
	case string:
		return quote(value)
	case []any:
		return "[" + joinEach(value, literal) + "]"
	case *dag.Object:
		return "{" + joinEach(value.Keys(), func(key string) string {
			item, _ := value.Get(key)
			return quote(key) + ": " + literal(item)
		}) + "}"
	case nil:
		return "NULL"
	case bool, int, int64, float64:
		return fmt.Sprint(value)
	}
	return quote(fmt.Sprint(value))
}

func joinEach[T any](items []T, write func(T) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return strings.Join(written, ", ")
}

// indexFold finds a column's name among others, ignoring case as DuckDB does. It is -1 if the name is missing.
func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// pathList writes paths so that DuckDB does not take them for globs.
func pathList(paths []string) string {
	escape := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")
	return "[" + joinEach(paths, func(path string) string { return quote(escape.Replace(path)) }) + "]"
}

// describe returns the columns of a query without running it.
func describe(ctx context.Context, query Query, sql string) ([]dag.Column, error) {
	rows, err := query(ctx, "DESCRIBE "+sql)
	if err != nil {
		return nil, err
	}
	return describedColumns(rows), nil
}

// readType returns DuckDB's own name for a type. DuckDB reads it from a string, so that it is never run as SQL.
func readType(ctx context.Context, query Query, typ string) (string, error) {
	described, err := describe(ctx, query, "SELECT from_json('0', "+quote(string(dag.AppendJSON(nil, typ)))+")")
	if err != nil {
		return "", err
	}
	return described[0].Type, nil
}

func describedColumns(rows *dag.Rows) []dag.Column {
	columns := make([]dag.Column, len(rows.Values))
	for i, row := range rows.Values {
		columns[i] = dag.Column{Name: fmt.Sprint(row[0]), Type: fmt.Sprint(row[1])}
	}
	return columns
}
