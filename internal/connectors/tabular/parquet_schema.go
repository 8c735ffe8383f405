package tabular

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pintail-data/pintail/dag"
)

// A parquetSet is Parquet files that have one schema and one layout.
type parquetSet struct {
	files          []file
	columns        []parquetColumn
	partitionTypes map[string]string
}

type parquetColumn struct {
	dag.Column
	// value is SQL for the column's exact value.
	value string
}

// A footer is what a Parquet file says of itself.
type footer struct {
	Path string
	// Elements has the schema's tree in JSON, with each parent before its children.
	Elements string
	// The rest is metadata that writers add.
	Arrow, Pandas, PartitionTypes string
	BySpark                       bool
}

// An element is one node of a Parquet schema.
type element struct {
	Name, Type, Logical, Read string
	Children, Precision       int
	// leaf numbers the elements that hold values.
	leaf int
}

const footersSQL = `SELECT file_name AS path, * FROM (
	SELECT file_name, to_json(list({name: name, type: type, logical: logical_type, read: duckdb_type, repetition: repetition_type,
		converted: converted_type, children: num_children, "precision": "precision"} ORDER BY column_id))::VARCHAR AS elements
	FROM parquet_schema(%s) GROUP BY ALL
) LEFT JOIN (
	SELECT file_name, max(try(decode(value))) FILTER (key = 'ARROW:schema') AS arrow,
		max(try(decode(value))) FILTER (key = 'pandas' AND contains(try(decode(value)), 'timedelta64')) AS pandas,
		max(try(decode(value))) FILTER (key = %s) AS partitionTypes,
		bool_or(prefix(key::VARCHAR, 'org.apache.spark.')) AS bySpark
	FROM parquet_kv_metadata(%[1]s) GROUP BY ALL
) USING (file_name)`

// eachRow decodes a query's rows one by one. They pass through a file, as there may be more than a Query returns.
func eachRow[T any](ctx context.Context, r *reader, sql string, use func(T)) error {
	rows, err := r.createCopy(file{}, "rows.ndjson")
	if err != nil {
		return err
	}
	defer rows.Close()
	if _, err := r.query(ctx, "COPY ("+sql+") TO "+quote(rows.Name())+" (FORMAT json, USE_TMP_FILE false)"); err != nil {
		return err
	}
	written, err := os.Open(rows.Name())
	if err != nil {
		return err
	}
	defer written.Close()
	for decoder := json.NewDecoder(written); decoder.More(); {
		var row T
		if err := decoder.Decode(&row); err != nil {
			return err
		}
		use(row)
	}
	return nil
}

// parquetSets groups files by their own schemas, and finds how to read each column exactly.
func (r *reader) parquetSets(ctx context.Context, files []file) ([]*parquetSet, error) {
	footers, kinds := map[string]*footer{}, map[string]*footer{}
	err := eachRow(ctx, r, fmt.Sprintf(footersSQL, pathsOf(files), quote(partitionTypesKey)), func(f footer) {
		kind := fmt.Sprint(f.Elements, f.PartitionTypes, f.BySpark, f.durations())
		kinds[kind] = cmp.Or(kinds[kind], &f)
		footers[f.Path] = kinds[kind]
	})
	if err != nil {
		return nil, err
	}
	var alike groups[file]
	for _, f := range files {
		if footers[f.path] == nil {
			return nil, fmt.Errorf("DuckDB gave no schema for %s", f.name())
		}
		alike.add(f.layout()+footers[f.path].Path, f)
	}
	sets := make([]*parquetSet, len(alike.all))
	for i, files := range alike.all {
		sets[i] = &parquetSet{files: files}
		if err := r.describeSet(ctx, sets[i], *footers[files[0].path]); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

func (r *reader) describeSet(ctx context.Context, set *parquetSet, f footer) error {
	described, err := describe(ctx, r.query, "FROM "+r.parquetReader(set.files[:1]))
	if err != nil {
		return err
	}
	leaves, err := f.leaves()
	if err != nil {
		return err
	}
	_ = json.Unmarshal([]byte(f.PartitionTypes), &set.partitionTypes) // Most files have none.
	durations := f.durations()
	var rounded []roundedColumn
	for i, c := range described {
		column := parquetColumn{c, ident(c.Name)}
		if i < len(leaves) {
			if err := r.makeExact(&column, leaves[i], durations[i]); err != nil {
				return fmt.Errorf("%s: column %q %w", set.files[0].name(), c.Name, err)
			}
			if slices.ContainsFunc(leaves[i], element.isZonedNanos) || c.Type == "TIMESTAMP" && leaves[i][0].Type == "INT96" && !f.BySpark {
				rounded = append(rounded, roundedColumn{c, leaves[i]})
			}
		}
		set.columns = append(set.columns, column)
	}
	return r.checkNanoseconds(ctx, set.files, rounded)
}

// leaves returns, for each column, the elements that hold its values.
func (f footer) leaves() (columns [][]element, err error) {
	var elements []element
	if err := json.Unmarshal([]byte(f.Elements), &elements); err != nil {
		return nil, err
	}
	pending, leaf := 0, 0
	for _, e := range elements[1:] {
		if pending == 0 {
			columns, pending = append(columns, nil), 1
		}
		if pending += e.Children - 1; e.Children == 0 {
			e.leaf, leaf = leaf, leaf+1
			columns[len(columns)-1] = append(columns[len(columns)-1], e)
		}
	}
	return columns, nil
}

// makeExact corrects how a column is read, or says why DuckDB would misread it.
func (r *reader) makeExact(c *parquetColumn, leaves []element, unit time.Duration) error {
	const mostDigits = 38
	for _, e := range leaves {
		if e.Precision > mostDigits && e.Read == "DOUBLE" {
			return fmt.Errorf("holds decimals of %d digits, and DuckDB misreads those of over %d; "+
				"have it written as text, or as a decimal of at most %[2]d digits", e.Precision, mostDigits)
		}
	}
	switch declared := r.declaredType(c.Name); {
	case unit == 0, declared == c.Type, isNumeric(declared):
		return nil
	case c.Type != "BIGINT" && strings.HasPrefix(c.Type, "TIME"):
		return fmt.Errorf("holds durations that are stored as %s; have the file written by pyarrow, or the column as a number", c.Type)
	case c.Type != "BIGINT":
		return fmt.Errorf("has durations inside it, which would arrive as bare counts of %s; to take those, set columns: {%s: %q}", unit, c.Name, c.Type)
	}
	exact, micros := c.value+" % 1000 = 0", c.value+" // 1000"
	if factor := int64(unit / time.Microsecond); factor > 0 {
		exact = fmt.Sprintf("%s BETWEEN -%d AND %[2]d", c.value, math.MaxInt64/factor)
		micros = fmt.Sprintf("%s * %d", c.value, factor)
	}
	c.Type, c.value = "INTERVAL", fmt.Sprintf("CASE WHEN coalesce(%s, true) THEN to_microseconds(%s) ELSE error(%s) END", exact, micros, quote(fmt.Sprintf(
		"column %q has a duration that an INTERVAL cannot hold exactly; to load it as a count of %s, set columns: {%s: BIGINT}", c.Name, unit, c.Name)))
	return nil
}

// durations returns the unit of each column that holds any, by its place. Parquet has
// no such type, so only the writer's own metadata tells them from plain numbers.
func (f footer) durations() map[int]time.Duration {
	units := map[int]time.Duration{}
	if f.Arrow == "" {
		var pandas struct {
			Columns []struct {
				Type string `json:"numpy_type"`
			}
		}
		_ = json.Unmarshal([]byte(f.Pandas), &pandas) // Most files have none.
		for i, c := range pandas.Columns {
			if strings.HasPrefix(c.Type, "timedelta64") {
				units[i] = time.Microsecond // The unit of fastparquet, which writes no Arrow schema.
			}
		}
		return units
	}
	encoded, _ := base64.StdEncoding.DecodeString(f.Arrow) // Then the reader fails.
	stream, err := ipc.NewReader(bytes.NewReader(encoded), ipc.WithMetadataSizeLimit(int64(len(encoded))))
	if err != nil {
		return units // The Parquet schema is all that there is to go by.
	}
	defer stream.Release()
	for i, field := range stream.Schema().Fields() {
		if unit := durationIn(field.Type); unit > 0 {
			units[i] = unit
		}
	}
	return units
}

func durationIn(typ arrow.DataType) time.Duration {
	switch typ := typ.(type) {
	case *arrow.DurationType:
		return typ.Unit.Multiplier()
	case *arrow.DictionaryType:
		return durationIn(typ.ValueType)
	case arrow.NestedType:
		for _, field := range typ.Fields() {
			if unit := durationIn(field.Type); unit > 0 {
				return unit
			}
		}
	}
	return 0
}
