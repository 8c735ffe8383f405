package postgres_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/postgres"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

func TestValues(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	connect(t, server).run("CREATE TYPE mood AS ENUM ('ok', 'so so'); CREATE DOMAIN price AS numeric(5,2)")
	for name, test := range map[string]func(*testing.T, *client){
		"results": testResults, "bulk": testBulk, "any text": testAnyText, "conversions": testConversions,
	} {
		t.Run(name, func(t *testing.T) { test(t, connect(t, server)) })
	}
}

func testResults(t *testing.T, c *client) {
	c.run("SET TIME ZONE 'Asia/Kolkata'")
	for expression, want := range map[string]string{
		"1.50::numeric(9,2)":                     "DECIMAL(9,2) 1.50",
		"1 / 3.0":                                "DECIMAL(38,20) 0.33333333333333333333",
		"'NaN'::numeric":                         `DECIMAL(38,0) "NaN"`,
		"'-1234.5'::money":                       "DECIMAL(19,2) -1234.50",
		"2::price":                               "DECIMAL(5,2) 2.00",
		"0.1::real":                              "FLOAT 0.1",
		"timestamptz '2024-02-29 01:02:03.5+00'": `TIMESTAMP WITH TIME ZONE "2024-02-29T01:02:03.5Z"`,
		"timestamptz '1800-03-01 00:00+00'":      `TIMESTAMP WITH TIME ZONE "1800-03-01T00:00:00Z"`,
		"timestamp '-infinity'":                  `TIMESTAMP "-infinity"`,
		"date '0044-03-15 BC'":                   `DATE "-0043-03-15"`,
		"time '03:04:05.06'":                     `TIME "03:04:05.06"`,
		"interval '14 months -2 days 3 hours'":   `INTERVAL "1 year 2 months -2 days 03:00:00"`,
		`'{"b": 1, "a": [null]}'::json`:          `JSON {"b":1,"a":[null]}`,
		`'\x4100ff'::bytea`:                      `BLOB "A\\x00\\xFF"`,
		`ARRAY['a"b', NULL, 'NULL', '', '{,}']`:  `VARCHAR[] ["a\"b",null,"NULL","","{,}"]`,
		"'[0:1][1:1]={{1},{2}}'::int[]":          "INTEGER[] [[1],[2]]",
		"ARRAY['so so'::mood]":                   `VARCHAR[] ["so so"]`,
		"ARRAY[1::price]":                        "DECIMAL(5,2)[] [1.00]",
		"'{}'::uuid[]":                           "UUID[] []",
		"int4range(1, 3)":                        `VARCHAR "[1,3)"`,
	} {
		rows := c.rows("SELECT " + expression)
		if got := fmt.Sprintf("%s %s", rows.Columns[0].Type, dag.AppendJSON(nil, rows.Values[0][0])); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func testBulk(t *testing.T, c *client) {
	for kind, values := range map[string][]string{
		"VARCHAR":       {"", `\N`, "\\.", "a\tb\r\n1"},
		"BLOB":          {"", "\x00\\\xff"},
		"DECIMAL(38,2)": {"-999999999999999999999999999999999999.99"},
		"DATE":          {"0044-03-15 (BC)", "infinity", "12345-01-02"},
		"TIMESTAMP":     {"0044-03-15 (BC) 01:02:03.5"},
		"INTERVAL":      {"1 year 2 months -3 days 04:05:06"},
		"JSON":          {`{"b": 1,  "a": 1e2}`},
		"VARCHAR[]":     {`["a\\\"",null,"NULL",""]`, "[]"},
		"DOUBLE[]":      {`[1.5,"NaN",null]`},
		"BLOB[]":        {`["a\\x00\\x5C1"]`},
	} {
		c.must(c.load("bulk", dag.Column{Name: "v", Type: kind}, values...))
		if gotKind, got, err := c.unload("TABLE bulk"); err != nil || gotKind != kind || !slices.Equal(got, values) {
			t.Errorf("%s %q came back as %s %q, %v", kind, values, gotKind, got, err)
		}
	}
	if kind, got, _ := c.unload("VALUES (1.5), (-100.125)"); kind != "DECIMAL(38,3)" || got[1] != "-100.125" {
		t.Errorf("got %s %q", kind, got)
	}
	for _, value := range []string{"'NaN'::numeric", "'{{1}}'::int[]"} {
		_, _, err := c.unload("SELECT " + value + " AS odd")
		wantError(t, err, `column "odd"`)
	}
	wantError(t, c.load("bulk", dag.Column{Name: "odd", Type: "VARCHAR"}, "a\x00"), `column "odd"`, "NUL")
	wantError(t, c.load("bulk", dag.Column{Name: "odd", Type: "TIMESTAMP_NS"}, "2026-01-02 03:04:05.0000001"), `column "odd"`, "round")
	wantError(t, c.load("bulk", dag.Column{Name: "odd", Type: "DATE"}, "5000-01-01 (BC)"), "column odd")
}

func testAnyText(t *testing.T, c *client) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("\\\"{},.N \t\r\n\x017é'")))
	rapid.Check(t, func(t *rapid.T) {
		list := string(dag.AppendJSON(nil, []any{text.Draw(t, "first"), text.Draw(t, "second")}))

		c.must(c.load("texts", dag.Column{Name: "v", Type: "VARCHAR[]"}, list))
		if _, got, err := c.unload("TABLE texts"); err != nil || got[0] != list {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func testConversions(t *testing.T, c *client) {
	for _, test := range []struct {
		value, native string
		// want is empty if the value does not fit.
		want string
	}{
		{"5::bigint", "smallint", "5"}, {"40000", "smallint", ""}, {"2.00", "integer", "2"}, {"2.5", "integer", ""},
		{"0.1::float8", "numeric(5,2)", "0.10"}, {"0.125::float8", "price", ""}, {"1000", "price", ""}, {"'NaN'::float8", "bigint", ""},
		{"9007199254740993", "float8", ""}, {"0.1", "float8", "0.1"}, {"1e300::float8", "real", ""}, {"0.123", "numeric(50,2)", ""},
		{"text '12'", "integer", "12"}, {"text '007'", "integer", ""}, {"text 'x'", "numeric", ""}, {"1", "boolean", "true"}, {"true", "bigint", "1"},
		{"text 'abc'", "varchar(3)", "abc"}, {"text 'abcd'", "varchar(3)", ""}, {"text 'ok'", "mood", "ok"}, {"text 'bad'", "mood", ""},
		{"text '2026-01-02T00:00:00Z'", "date", "2026-01-02"}, {"text 'today'", "date", ""}, {"text '2026-02-30'", "date", ""},
		{"timestamp '2026-01-02 03:00'", "date", ""}, {"timestamp '2026-01-02 03:00:00.5'", "timestamp(0)", ""},
		{`json '{"a":1}'`, "jsonb", `{"a": 1}`}, {"text '{'", "jsonb", ""}, {"ARRAY[1]", "bigint[]", "{1}"}, {"ARRAY[1.5]", "integer[]", ""},
	} {
		c.run(fmt.Sprintf("DROP TABLE IF EXISTS pair; CREATE TEMP TABLE pair AS SELECT %s AS a; ALTER TABLE pair ADD b %s", test.value, test.native))
		columns, err := c.Columns(t.Context(), sqltext.Name{"pair"})
		c.must(err)
		converted, intact := postgres.NewDriver().Dialect().Convert("a", columns[0].Type, columns[1])
		got := ""
		for _, row := range c.rows(strings.TrimSuffix("SELECT ("+converted+")::text FROM pair WHERE "+intact, "WHERE ")).Values {
			got = row[0].(string)
		}
		if got != test.want {
			t.Errorf("%s into %s: got %q, want %q", test.value, test.native, got, test.want)
		}
	}
}
