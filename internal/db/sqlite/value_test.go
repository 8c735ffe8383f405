package sqlite_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlite"
)

func TestOtherProgramsValuesAreNotChanged(t *testing.T) {
	for _, test := range []struct{ declared, values, want string }{
		{"DATE", "('2026-01-02'), (NULL)", `DATE ["2026-01-02",null]`},
		{"DATE", "('2026-01-02'), ('soon'), ('')", `VARCHAR ["2026-01-02","soon",""]`},
		{"date", "('2026-01-02 03:04:05')", `VARCHAR ["2026-01-02 03:04:05"]`},
		{"DATE", "('2026-02-30')", `VARCHAR ["2026-02-30"]`},
		{"timestamp", "(1767323045)", `BIGINT [1767323045]`},
		{"DATETIME", "('2026-01-02T03:04:05Z'), ('2026-01-02 03:04')", `TIMESTAMP ["2026-01-02T03:04:05Z","2026-01-02T03:04:00Z"]`},
		{"TIMESTAMP", "('2026-01-02 03:04:05.1234567')", `VARCHAR ["2026-01-02 03:04:05.1234567"]`},
		{"TIMESTAMPTZ", "('2026-01-02 03:04:05+02:00')", `TIMESTAMP WITH TIME ZONE ["2026-01-02T01:04:05Z"]`},
		{"BOOLEAN", "(1), (0)", `BOOLEAN [true,false]`},
		{"BOOLEAN", "(1), (-1)", `BIGINT [1,-1]`},
		{"INTEGER", "(5000000000)", `BIGINT [5000000000]`},
		{"SMALLINT", "(70000)", `BIGINT [70000]`},
		{"DECIMAL(5, 2)", "(1), (-2.5)", `DECIMAL(5,2) [1.00,-2.50]`},
		{"DECIMAL(5,2)", "(1), (1.005)", `DOUBLE [1.0,1.005]`},
		{"VARCHAR(3)", "('long text')", `VARCHAR ["long text"]`},
		{"TEXT", "('a'), (CAST(x'ff' AS TEXT))", `BLOB ["a","\\xFF"]`},
		{"JSON", `('{"b":1,"a":[]}'), ('7')`, `JSON [{"b":1,"a":[]},7]`},
		{"", "(1), (0.5), ('x')", `VARCHAR ["1","0.5","x"]`},
		{"", "(9007199254740993), (0.5)", `VARCHAR ["9007199254740993","0.5"]`},
		{"", "(NULL)", `VARCHAR [null]`},
	} {
		inMemory(t).expect(test.want, "CREATE TABLE t (v "+test.declared+")", "INSERT INTO t VALUES "+test.values, "SELECT v FROM t")
	}
}

func TestLateValueOfALongResultIsKept(t *testing.T) {
	got, err := inMemory(t).try(t.Context(),
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000) SELECT iif(i < 200000, i, 'last') FROM n")
	if err != nil || len(got.Values) != 200000 || got.Values[199999][0] != "last" {
		t.Fatalf("the last value was lost: %v", err)
	}
}

func batchOf(columns []dag.Column, values ...any) *database.Batch {
	batch := database.NewBatch(columns)
	for _, value := range values {
		switch vector := &batch.Vectors[0]; value := value.(type) {
		case nil:
			vector.AddNull()
		case int:
			vector.AddInt(int64(value))
		case float64:
			vector.AddFloat(value)
		case string:
			vector.AddString(value)
		}
	}
	return batch
}

// roundTrip loads a column, and fails unless it comes out as it went in.
func (c client) roundTrip(kind string, values ...any) error {
	ctx, table, columns := c.t.Context(), sqltext.Name{"t"}, []dag.Column{{Name: "v", Type: kind}}
	sent := batchOf(columns, values...)
	if err := c.Reset(ctx, table, columns); err != nil {
		return err
	}
	if _, err := c.Load(ctx, table, columns, func(yield func(*database.Batch, error) bool) { yield(sent, nil) }); err != nil {
		return err
	}
	if _, err := c.Replace(ctx, table, "SELECT * FROM t", nil); err != nil {
		return err
	}
	if described, err := c.Describe(ctx, "SELECT * FROM t", nil); !reflect.DeepEqual(described, columns) {
		return fmt.Errorf("%s came back as %v: %w", kind, described, err)
	}
	return c.Unload(ctx, "SELECT * FROM t", nil, columns, func(got *database.Batch) error {
		if !reflect.DeepEqual(got, sent) {
			return fmt.Errorf("%s %v came back as %v", kind, values, got)
		}
		return nil
	})
}

func TestTypesGoThereAndBack(t *testing.T) {
	c := inMemory(t)
	for kind, values := range map[string][]any{
		"BOOLEAN": {0, 1}, "TINYINT": {-128}, "INTEGER": {7}, "UINTEGER": {math.MaxUint32}, "BIGINT": {math.MinInt64},
		"HUGEINT": {"9223372036854775807"}, "UBIGINT": {"0"}, "FLOAT": {0.1}, "DOUBLE": {0.1, 3.0, 5e-324, math.Inf(-1)},
		"DECIMAL(9,2)": {"3.00", "-0.05"}, "DECIMAL(38,20)": {"1.50000000000000000000"}, "DECIMAL(18,0)": {"999999999999999999"},
		"VARCHAR": {"", "007", "a\x00é"}, "BLOB": {"", "\x00\xff"}, "JSON": {"1.10", `{"b": 1}`}, "BIT": {"0101"},
		"DATE": {"2026-01-02", "infinity"}, "TIME": {"03:04:05.5"}, "TIME WITH TIME ZONE": {"03:04:05+02"},
		"TIMESTAMP": {"2026-01-02 03:04:05.678"}, "TIMESTAMP_NS": {"2026-01-02 03:04:05.123456789"},
		"TIMESTAMP WITH TIME ZONE": {"2026-01-02 03:04:05+00"}, "INTERVAL": {"1 year 2 days"},
		"UUID": {"12345678-1234-1234-1234-123456789012"}, "INTEGER[]": {"[1,null]"},
		`STRUCT(Id INTEGER, "x y" VARCHAR)`: {`{"Id":1,"x y":"z"}`}, "MAP(VARCHAR, DATE)": {"{}"},
	} {
		if err := c.roundTrip(kind, append(values, nil)...); err != nil {
			t.Error(err)
		}
	}
}

func TestInexactValuesFailByName(t *testing.T) {
	for kind, value := range map[string]any{"DOUBLE": math.NaN(), "HUGEINT": "9223372036854775808", "DECIMAL(38,2)": "12345678901234567.89"} {
		expectError(t, inMemory(t).roundTrip(kind, value), `column "v": SQLite cannot hold`)
	}
}

func TestDecimalsOfFifteenDigitsAreExact(t *testing.T) {
	c := inMemory(t)
	rapid.Check(t, func(r *rapid.T) {
		digits := fmt.Sprintf("%d.%04d", rapid.Int64Range(-1e11+1, 1e11-1).Draw(r, "whole"), rapid.IntRange(0, 9999).Draw(r, "fraction"))
		if err := c.roundTrip("DECIMAL(15,4)", digits); err != nil {
			r.Fatal(err)
		}
	})
}

func TestStoredValuesWorkInSQL(t *testing.T) {
	for _, test := range []struct{ kind, value, query, want string }{
		{"DECIMAL(9,2)", "3.00", "v / 2", "DOUBLE [1.5]"},
		{"TIMESTAMP WITH TIME ZONE", "2026-01-02 03:04:05+00", "v = datetime('2026-01-02T05:04:05+02:00')", "BIGINT [1]"},
		{"INTEGER[]", "[4,5]", "v ->> 1", "BIGINT [5]"},
	} {
		c := inMemory(t)
		if err := c.roundTrip(test.kind, test.value); err != nil {
			t.Fatal(err)
		}
		c.expect(test.want, "SELECT "+test.query+" FROM t")
	}
}

func TestReplaceKeepsTypesValuesAndViews(t *testing.T) {
	c := inMemory(t)
	c.show("CREATE TABLE t (day DATE, code VARCHAR(5), n INT)", "INSERT INTO t VALUES ('2026-01-02', '007', 1)", "CREATE VIEW days AS SELECT day FROM t")
	count, err := c.Replace(t.Context(), sqltext.Name{"t"}, "SELECT day, code, n, n * ?1 AS half, day FROM t UNION ALL SELECT day, code, code, 2, day FROM t", []any{0.5})
	if count != 2 || err != nil {
		t.Fatal(count, err)
	}
	c.expect(`VARCHAR ["day DATE,code VARCHAR(5),n ,half DOUBLE,day_1 DATE"]`, "SELECT group_concat(name || ' ' || type) FROM pragma_table_info('t')")
	c.expect(`VARCHAR ["1","007"]`, "SELECT n FROM t")
	c.expect(`DATE ["2026-01-02"]`, "SELECT DISTINCT day FROM days")
}

func TestConvertLosesNothing(t *testing.T) {
	const refused = `VARCHAR ["refused"]`
	c := inMemory(t)
	for _, test := range []struct{ value, kind, native, want string }{
		{"'7'", "VARCHAR", "INT", "BIGINT [7]"},
		{"'007'", "VARCHAR", "INT", refused},
		{"'7'", "VARCHAR", "STRING", refused},
		{"'abc'", "VARCHAR", "REAL", refused},
		{"2.0", "DOUBLE", "BIGINT", "BIGINT [2]"},
		{"2.5", "DOUBLE", "BIGINT", refused},
		{"300.0", "DOUBLE", "TINYINT", refused},
		{"9007199254740993", "BIGINT", "DOUBLE", refused},
		{"1.005", "DOUBLE", "REAL DECIMAL(9,2)", refused},
		{"1.5", "DECIMAL(9,2)", "TEXT", `VARCHAR ["1.50"]`},
		{"1", "BOOLEAN", "TEXT", `VARCHAR ["true"]`},
		{"'true'", "VARCHAR", "BOOLEAN", "BIGINT [1]"},
		{"'2026-01-02'", "DATE", "TIMESTAMP", `VARCHAR ["2026-01-02 00:00:00"]`},
		{"'2026-01-02 03:00:00'", "TIMESTAMP", "DATE", refused},
		{"x'00'", "BLOB", "TEXT", refused},
	} {
		converted, intact := sqlite.NewDriver().Dialect().Convert(test.value, test.kind, database.StoredColumn{Native: test.native})
		c.expect(test.want, fmt.Sprintf("SELECT iif(%s, %s, 'refused')", intact, converted))
	}
}

func TestLoadReportsConstraints(t *testing.T) {
	c, columns := inMemory(t), []dag.Column{{Name: "v", Type: "BIGINT"}}
	c.show("CREATE TABLE t (v INT UNIQUE)")
	_, err := c.Load(t.Context(), sqltext.Name{"t"}, columns, func(yield func(*database.Batch, error) bool) { yield(batchOf(columns, 1, 1), nil) })
	expectError(t, err, "UNIQUE constraint failed: t.v")
}
