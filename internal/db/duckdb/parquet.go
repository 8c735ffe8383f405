package duckdb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// columnsKey is where an exported file's metadata has its true column types.
const columnsKey = "pintail_columns"

func (c *conn) Export(ctx context.Context, query string, args []any, file string) error {
	columns, err := c.Describe(ctx, query, args)
	if err != nil {
		return err
	}
	metadata, err := json.Marshal(columns)
	if err != nil {
		return err
	}
	return c.Run(ctx, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, KV_METADATA {%s: encode(%s)})",
		castColumns(columns, storable), query, sqltext.Quote(file), columnsKey, sqltext.Quote(string(metadata))), args, nil)
}

func (c *conn) Import(ctx context.Context, table sqltext.Name, file string) error {
	pattern := sqltext.Quote(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(file))
	metadata, err := c.value(ctx, fmt.Sprintf("SELECT decode(value) FROM parquet_kv_metadata(%s) WHERE key = '%s'", pattern, columnsKey))
	if err != nil {
		return err
	}
	var columns []dag.Column
	if err := json.Unmarshal(fmt.Append(nil, metadata), &columns); err != nil || len(columns) == 0 {
		return fmt.Errorf("%s is not a table that Pintail kept", file)
	}
	return c.exec(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s AS SELECT %s FROM read_parquet(%s, hive_partitioning = false)",
		table, castColumns(columns, func(kind sqltext.Type) sqltext.Type { return kind }), pattern))
}

func castColumns(columns []dag.Column, change func(sqltext.Type) sqltext.Type) string {
	casts := make([]string, len(columns))
	for i, column := range columns {
		casts[i] = fmt.Sprintf("CAST(%s AS %s) AS %[1]s", sqltext.QuoteName(column.Name), change(sqltext.ParseType(column.Type)))
	}
	return strings.Join(casts, ", ")
}

// storable returns a type with text in place of what Parquet would round or refuse.
func storable(kind sqltext.Type) sqltext.Type {
	switch kind.Name {
	case "HUGEINT", "UHUGEINT", "BIGNUM", "BIT", "INTERVAL", "TIME WITH TIME ZONE", "TIME_NS", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS":
		return sqltext.Type{Name: "VARCHAR"}
	}
	kind.Members, kind.Size = slices.Clone(kind.Members), ""
	for i, member := range kind.Members {
		kind.Members[i].Type = storable(member.Type)
	}
	return kind
}
