package tabular

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// readParquet reads files of each schema apart, since DuckDB would cast them all to one without a check.
func (r *reader) readParquet(ctx context.Context, files []file) error {
	sets, err := r.parquetSets(ctx, files)
	if err != nil {
		return err
	}
	columns, err := r.commonColumns(ctx, sets)
	if err != nil {
		return err
	}
	t := r.newTable()
	common := map[string]string{}
	for _, c := range columns {
		common[strings.ToLower(c.Name)] = c.Type
		if declared := r.declaredType(c.Name); declared != "" && c.Type == "VARCHAR" {
			t.textColumn(c.Name, anyText)
		} else {
			t.nativeColumn(c.Name, c.Type)
		}
	}
	if err := t.addRecordedPartitions(ctx, sets); err != nil {
		return err
	}
	for _, set := range sets {
		var own, selected []string
		for _, c := range set.columns {
			own = append(own, c.Name)
			selected = append(selected, r.widened(c, common[strings.ToLower(c.Name)], set.files[0])+" AS "+ident(c.Name))
		}
		selected = append(selected, t.fromPaths(set.files, own)...)
		t.addPart("SELECT " + strings.Join(selected, ", ") + " FROM " + r.parquetReader(set.files))
	}
	return t.load(ctx)
}

func (r *reader) parquetReader(files []file) string {
	return "read_parquet(" + fileList(files) + r.options.arguments("binary_as_string", "file_row_number") + ")"
}

// commonColumns returns the columns of all the files, each with a type for the values of them all.
func (r *reader) commonColumns(ctx context.Context, sets []*parquetSet) (common []dag.Column, err error) {
	var selects []string
	types := map[string][]string{}
	for _, set := range sets {
		common = nil
		selects = append(selects, "SELECT "+joinEach(set.columns, func(c parquetColumn) string {
			key := strings.ToLower(c.Name)
			if common = append(common, c.Column); !slices.Contains(types[key], c.Type) {
				types[key] = append(types[key], c.Type)
			}
			return "NULL::" + c.Type + " AS " + ident(c.Name)
		}))
	}
	if selects = slices.Compact(selects); len(selects) == 1 {
		return common, nil
	}
	if common, err = describe(ctx, r.query, strings.Join(selects, " UNION ALL BY NAME ")); err != nil {
		return nil, err
	}
	for i, c := range common {
		if own := types[strings.ToLower(c.Name)]; len(own) > 1 && c.Type != "VARCHAR" {
			common[i].Type = cmp.Or(r.declaredType(c.Name), widest(c.Type, own))
		}
	}
	return common, nil
}

// widest corrects DuckDB's choice of a common type, which gives up decimal places and precision.
func widest(chosen string, types []string) string {
	if chosen == "FLOAT" {
		return "DOUBLE"
	}
	if !strings.HasPrefix(chosen, "DECIMAL(38,") || !isNumeric(chosen) {
		return chosen
	}
	most := 0
	for _, typ := range types {
		var width, scale int
		_, _ = fmt.Sscanf(typ, "DECIMAL(%d,%d)", &width, &scale) // A whole number has no places.
		most = max(most, scale)
	}
	return fmt.Sprintf("DECIMAL(38,%d)", most)
}

// widened returns SQL for a column in the common type, which raises an error rather than change a value.
func (r *reader) widened(c parquetColumn, common string, in file) string {
	cast := fmt.Sprintf("TRY_CAST(%s AS %s)", c.value, common)
	switch {
	case c.Type == common:
		return c.value
	case common == "VARCHAR":
		return cast
	}
	exact := fmt.Sprintf("TRY_CAST(%s AS %s) IS NOT DISTINCT FROM %s", cast, c.Type, c.value)
	const zoned = "TIMESTAMP WITH TIME ZONE"
	if (c.Type == zoned) != (common == zoned) && r.declaredType(c.Name) == "" {
		exact = c.value + " IS NULL" // The time zone would be a guess.
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s ELSE error(%s || %s::VARCHAR || %s) END", exact, cast,
		quote(fmt.Sprintf("column %q has different types in the files: it is %s in %s, and %s cannot hold exactly the value ", c.Name, c.Type, in.name(), common)),
		c.value, quote(fmt.Sprintf("; choose its type, as in columns: {%s: VARCHAR}", c.Name)))
}

// addRecordedPartitions gives partition columns the types that they were exported with, if all the files agree.
func (t *table) addRecordedPartitions(ctx context.Context, sets []*parquetSet) error {
	keys := sets[0].files[0].keys()
	if !slices.ContainsFunc(keys, func(key string) bool { return sets[0].partitionTypes[key] != "" }) {
		return nil
	}
	for _, key := range keys {
		typ := sets[0].partitionTypes[key]
		if typ == "" || t.declaredType(key) != "" || slices.ContainsFunc(sets, func(s *parquetSet) bool { return s.partitionTypes[key] != typ }) {
			if t.byName[strings.ToLower(key)] == nil {
				t.textColumn(key, anyText) // It keeps its place among the columns.
			}
			continue
		}
		typ, err := readType(ctx, t.query, typ)
		if err != nil {
			return fmt.Errorf("the type that %s records for its partition %q: %w", sets[0].files[0].name(), key, err)
		}
		t.nativeColumn(key, typ)
	}
	return nil
}
