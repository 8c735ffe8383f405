package tablewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// OmittedColumn may be the last column of a merge's rows. It says which values a row
// omits, and so leaves alone. Its text has a 1 at the place of each such column.
// It is not stored.
const OmittedColumn = "_pintail_omitted"

// MarkOmitted returns objects that all have the same keys, and last the OmittedColumn.
func MarkOmitted(objects []any) []any {
	var keys dag.Object
	for _, object := range objects {
		for key := range object.(*dag.Object).All() {
			keys.Set(key, nil)
		}
	}
	marked := make([]any, len(objects))
	for i, object := range objects {
		whole, marks := new(dag.Object), make([]byte, 0, keys.Len())
		for key := range keys.All() {
			value, found := object.(*dag.Object).Get(key)
			mark := byte('1')
			if found {
				mark = '0'
			}
			whole, marks = whole.Set(key, value), append(marks, mark)
		}
		marked[i] = whole.Set(OmittedColumn, string(marks))
	}
	return marked
}

// withoutOmitted takes away the OmittedColumn, and reports whether there was one.
func withoutOmitted(columns []database.StoredColumn) ([]database.StoredColumn, bool) {
	if last := len(columns) - 1; last > 0 && columns[last].Name == OmittedColumn {
		return columns[:last], true
	}
	return columns, false
}

// ifOmitted returns SQL that chooses by the mark of the column at a place.
func ifOmitted(marks string, place int, then, otherwise string) string {
	return fmt.Sprintf("CASE WHEN substr(%s, %d, 1) = '1' THEN %s ELSE %s END", marks, place+1, then, otherwise)
}

// mapDefaults gives an omitted value its column's default, as if every row had omitted it.
func (j *job) mapDefaults(ctx context.Context, mappings []columnMapping, key []string) error {
	query := `SELECT column_name, "default" FROM (DESCRIBE ` + j.table.String() + ")"
	switch j.Syntax() {
	case sqltext.SQLite:
		query = "SELECT name, dflt_value FROM pragma_table_info(" + sqltext.Quote(j.table.Last()) + ")"
	case sqltext.PostgreSQL:
		query = `SELECT attname::text, pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
			WHERE adrelid = ` + sqltext.Quote(j.table.String()) + "::regclass"
	}
	defaults, err := j.Query(ctx, query)
	if err != nil {
		return err
	}
	for _, row := range defaults.Values {
		at := slices.IndexFunc(mappings, func(f columnMapping) bool { return f.Name == row[0] })
		if value, found := row[1].(string); found && at >= 0 && !slices.Contains(key, mappings[at].Name) {
			mappings[at].value = ifOmitted(OmittedColumn, at, "("+value+")", mappings[at].value)
		}
	}
	return nil
}
