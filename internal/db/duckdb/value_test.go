package duckdb_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func TestValuesAreExact(t *testing.T) {
	f := setUp(t)
	for expression, want := range map[string]string{
		"340282366920938463463374607431768211455":      "340282366920938463463374607431768211455",
		"-0.050::DECIMAL(30,3)":                        "-0.050",
		"0.1::FLOAT":                                   "0.1",
		"[DATE '2026-01-02', 'infinity']":              `["2026-01-02","infinity"]`,
		"TIMESTAMP_NS '2026-01-02 03:04:05.123456789'": `"2026-01-02T03:04:05.123456789Z"`,
		"TIMESTAMPTZ '2026-01-02 03:00:00+02'":         `"2026-01-02T01:00:00Z"`,
		"{'z': INTERVAL 36 HOUR, 'a': MAP {1: 'b'}}":   `{"z":"36:00:00","a":{"1":"b"}}`,
		`'{"b":12345678901234567890,"a":1}'::JSON`:     `{"b":12345678901234567890,"a":1}`,
	} {
		f.gives(`[{"v":`+want+`}]`, "a", "SELECT "+expression+" AS v")
	}
}

func TestEveryTypeSurvivesAResultAndATransfer(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", `CREATE TABLE t AS SELECT COLUMNS(lambda c: c NOT IN ('geometry', 'variant', 'large_enum', 'empty_struct', 'tuple', 'timestamp_tz_ns')),
		{'h': [hugeint], 'j': '"x"'::JSON, 'm': MAP {[1]: "interval"}} AS deep FROM test_all_types()`))
	session := f.open(db.Request{ConnID: "a"})
	rows, err := session.Query(t.Context(), sqlbuild.Text("FROM t"))
	if err = errors.Join(err, session.Close()); err != nil {
		t.Fatal(err)
	}
	for i, column := range rows.Columns {
		one := &dag.Rows{Columns: rows.Columns[i : i+1]}
		for _, row := range rows.Values {
			one.Values = append(one.Values, row[i:i+1])
		}
		want := string(dag.AppendJSON(nil, one))
		if got, err := f.execute("a", sqlbuild.Script{SQL: sqlbuild.Format("FROM {}", one)}); got != want {
			t.Errorf("%s came back as %.200s, %.200v", column.Name, got, err)
		}
	}
	table := dag.Table{ConnID: "a", Name: "t"}
	for _, query := range []string{"FROM {}", "SELECT column_name, column_type FROM (DESCRIBE FROM {})"} {
		want, err := f.execute("a", sqlbuild.Script{SQL: sqlbuild.Format(query, table)})
		got, transferErr := f.execute("b", sqlbuild.Script{SQL: sqlbuild.Format(query, table)})
		if err = errors.Join(err, transferErr); err != nil || got != want {
			t.Errorf("%s differs on another connection: %v", query, err)
		}
	}
}

func TestAPathThatExistsIsNoGlob(t *testing.T) {
	f, dir := setUp(t), t.TempDir()
	path := func(name string) dag.Path { return dag.Path{URL: filepath.Join(dir, name)} }
	odd, plain := path("a[1].csv"), path("a1.csv")
	f.ok(os.WriteFile(odd.URL, nil, 0o600))
	f.ok(f.try("a", "COPY (SELECT 1 AS n) TO {}; COPY (SELECT 10 AS n) TO {}", odd, plain))
	for _, c := range []struct {
		from   string
		values []any
		want   string
	}{
		{"{}", []any{odd}, "1"},
		{"read_csv('{}')", []any{odd}, "1"},
		{"read_csv({})", []any{[]any{odd, plain}}, "11"},
		{"read_csv([{}, {}], header = true)", []any{plain, odd}, "11"},
		{"read_csv({})", []any{path("a[0-9].csv")}, "10"},
		{"read_csv({}, filename = true) WHERE filename = {}", []any{path("*.csv"), odd}, "1"},
	} {
		f.gives(`[{"n":`+c.want+`}]`, "a", "SELECT sum(n) AS n FROM "+c.from, c.values...)
	}
}

func TestValuesByPlace(t *testing.T) {
	f := setUp(t)
	objects := []any{new(dag.Object).Set("a", int64(1)), nil, new(dag.Object).Set("b", 0.5).Set("a", "01")}
	for _, c := range []struct {
		query string
		value any
		want  string
	}{
		{"1 -{}", int64(-2), "3"},
		{"DATE '2026-01-05' + INTERVAL {} DAY", int64(-1), `"2026-01-04T00:00:00Z"`},
		{"(SELECT count(*) FROM (FROM range(9) USING SAMPLE {}))", int64(2), "2"},
		{"(SELECT a_{} FROM (SELECT 7 AS a_20))", "20", "7"},
		{"(SELECT {} FROM (SELECT 7 AS \"b c\") t)", dag.Ident("t.b c"), "7"},
		{"'x' NOT IN {}", []any{}, "true"},
		{"'x' NOT IN ({})", []any{}, "true"},
		{"2 IN ({})", []any{int64(1), int64(2)}, "true"},
		{"{}", []any{dag.Path{URL: "it's"}}, `["it's"]`},
		{"(SELECT list(t) FROM {} t)", objects, `[{"a":"1","b":null},{"a":"01","b":0.5}]`},
		{"(SELECT typeof(max(d)) FROM {})", &dag.Rows{Columns: []dag.Column{{Name: "d", Type: "DATE"}}}, `"DATE"`},
		{"DATE {} + 1", dag.Date("2026-01-01"), `"2026-01-02"`},
		{"{}.year()", time.Date(2026, 1, 1, 0, 0, 0, 0, time.FixedZone("", 3600)), "2025"},
		{"DATE '2026-01-05' - {}", 36 * time.Hour, `"2026-01-03T12:00:00Z"`},
		{"{}", "a\x00\\0", `"a\u0000\\0"`},
	} {
		f.gives(`[{"v":`+c.want+`}]`, "a", "SELECT "+c.query+" AS v", c.value)
	}
	f.fails(f.try("a", "SELECT a_{}", "1; DROP"), "joined")
	f.fails(f.try("a", "SELECT '{}'", "\x00"), "NUL")
	f.fails(f.try("a", `SELECT E'\{}'`, "'"), "backslash")
}

func TestTextStaysText(t *testing.T) {
	f := setUp(t)
	bits := rapid.SampledFrom([]string{"'", `"`, `\`, "$$", "$q$", "--", "/*", "*/", ";", "\n", "\r", "?", "$1", "E", " ", "é", "\u00a0"})
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + strings.Join(rapid.SliceOfN(bits, 0, 8).Draw(t, "bits"), "")
		sql := sqlbuild.Format("SELECT [{}, '{}', E'{}', $q${}$q$, E''\n'{}'] /* {} */ AS \"{}\" -- {}",
			text, text, text, text, text, text, text, text)
		want := string(dag.AppendJSON(nil, []any{new(dag.Object).Set(text, []any{text, text, text, text, text})}))
		if got, err := f.execute("a", sqlbuild.Script{SQL: sql}); got != want {
			t.Fatalf("%s gives %s, %v", sql, got, err)
		}
	})
}
