package tabular

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

type readCase struct{ name, content, columns, options, want string }

func runCases(t *testing.T, fileName string, cases []readCase) {
	b := newBench(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			b.TB = t
			b.expect(Source{Paths: []string{b.file(fileName, c.content)}, Columns: jsonObject(c.columns), Options: jsonObject(c.options)}, c.want)
		})
	}
}

func TestMessyFilesGiveTheCleanTable(t *testing.T) {
	b := newBench(t)
	const want = "order_id BIGINT, customer VARCHAR, order_date DATE, amount DOUBLE, zip VARCHAR, note VARCHAR" +
		" / 1|Ada Lane|2026-01-15|1250.5|02134|first order / 2|Bo Chen|2026-02-03|19.99|10001|gift wrap" +
		" / 3|Cy Diaz|2026-03-28|7.25|94107|left at door / 4|Di Evans|2026-04-09|300.0|60614|repeat" +
		" / 5|Ed Fox|2026-11-30|42.1|73301|call first"
	paths, _ := filepath.Glob("testdata/messy/*.csv")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			b.TB = t
			b.expect(Source{Paths: []string{path}}, want)
		})
	}
}

func TestDialects(t *testing.T) {
	const plain = "a BIGINT, b VARCHAR / 1|x / 2|y"
	runCases(t, "a.csv", []readCase{
		{name: "pipes", content: "a|b\n1|x\n2|y", want: plain},
		{name: "sep line", content: "sep=:\r\na:b\r\n1:x\r\n2:y\r\n", want: plain},
		{name: "BOM", content: "\ufeffa,b\n1,x\n2,y\n", want: plain},
		{name: "BOM and quotes", content: "\ufeff\"a\",\"b\"\r\n1,x\r\n2,y\r\n", want: plain},
		{name: "BOM and no header", content: "\ufeff\"x,\",1\ny,2\n", want: "column0 VARCHAR, column1 BIGINT / x,|1 / y|2"},
		{name: "UTF-16", content: "\xff\xfea\x00\n\x001\x00", want: "a BIGINT / 1"},
		{name: "CR", content: "a,b\r1,x\r2,y\r", want: plain},
		{name: "all quoted", content: "\"a\";\"b\"\n\"1\";\"x\"\n\"2\";\"y\"\n", want: plain},
		{name: "padded", content: " a , b \n 1 , \"x\" \n\n2,y \n", want: plain},
		{name: "title", content: "Sales, by region\n\na;b\n1;x\n2;y\n", want: plain},
		{name: "metadata", content: "From,Ada\nTo,Bo\na,b,c\n1,x,2\n3,y,4\n5,z,6\n", want: "a BIGINT, b VARCHAR, c BIGINT / 1|x|2 / 3|y|4 / 5|z|6"},
		{name: "remark with a comma", content: "# made by x, y\na,b\n1,x\n2,y\n", want: plain},
		{name: "trailing separator on rows", content: "a,b\n1,x,\n2,y,\n", want: plain},
		{name: "totals", content: "a,b\n1,\"1,5\"\n2,2\nTotal:,\"3,50\"\n\n", want: "a BIGINT, b DOUBLE / 1|1.5 / 2|2.0"},
		{name: "totals below names", content: "a,b\nx,$1\ny,$2\nTOTAL,$3\n", want: "a VARCHAR, b BIGINT / x|1 / y|2"},
		{name: "a firm called Total", content: "a,b\nx,1\ny,2\nTotal,4\n", want: "a VARCHAR, b BIGINT / x|1 / y|2 / Total|4"},
		{name: "Total in the middle", content: "a,b\nx,1\ny,2\nTotal,3\nz,1\n", want: "a VARCHAR, b BIGINT / x|1 / y|2 / Total|3 / z|1"},
		{name: "totals that do not add up", content: "a,b\n1,x\n2,y\nTotal:,2\n", want: `!line 4 starts with "Total:"`},
		{name: "totals left out", content: "a,b\n1,x\nSubtotal,1\n2,y\n", options: `{"footers": false}`, want: plain},
		{name: "repeated header", content: "\ufeffa,b\n1,x\n\ufeffa,b\n2,y\n", want: plain},
		{name: "units", content: "a,b\nkg,\n1,x\n2,y\n", want: plain},
		{name: "a dash for units", content: "a,b\n-,\n1,x\n2,y\n", want: plain},
		{name: "a rule under the header", content: "a,b\n---,---\n1,x\n2,y\n", want: plain},
		{name: "units kept", content: "a\nkg\n1\n2\n", options: `{"units_row": false}`, want: "a VARCHAR / kg / 1 / 2"},
		{name: "units named", content: "a,b\nsacks,kind\n1,x\n2,y\n", options: `{"units_row": true}`, want: plain},
		{name: "a word is no unit", content: "a\nlots\n1\n2\n", want: "a VARCHAR / lots / 1 / 2"},
		{name: "versions by name", content: "version\n3.10\n3.11\n", want: "version VARCHAR / 3.10 / 3.11"},
		{name: "totals kept", content: "a,b\n1,x\nTotal,2\n", options: `{"footers": true}`, want: "a VARCHAR, b VARCHAR / 1|x / Total|2"},
		{name: "code fence", content: "```csv\na,b\n1,x\n2,y\n```\n", want: plain},
		{name: "no header", content: "1,x\n2,y\n", want: "column0 BIGINT, column1 VARCHAR / 1|x / 2|y"},
		{name: "years as names", content: "land,2025\nx,7\n", want: "land VARCHAR, 2025 BIGINT / x|7"},
		{name: "odd names", content: ",a,A,a_1\n0,1,2,3\n", want: "column0 BIGINT, a BIGINT, A_2 BIGINT, a_1 BIGINT / 0|1|2|3"},
		{name: "header only", content: "a,b\n", want: "a VARCHAR, b VARCHAR"},
		{name: "one column", content: "name\nAda\nLane, Bo\nCy\n", want: "name VARCHAR / Ada / Lane, Bo / Cy"},
		{name: "one column with a title", content: "Title\n\na\n1\n", want: "a BIGINT / 1"},
		{name: "cut short in a row", content: "a,b,c\n1,250,x\n2,2", want: "!seems cut short"},
		{name: "short rows to the end", content: "a,b,c\n1,5,x\n2,6\n3,7", want: "a BIGINT, b BIGINT, c VARCHAR / 1|5|x / 2|6|∅ / 3|7|∅"},
		{name: "short row", content: "a,b\n1\n2,y\n", want: "a BIGINT, b VARCHAR / 1|∅ / 2|y"},
		{name: "long row", content: "a,b\n1,x\n2,y,z\n", want: "!line 3 has 3 cells"},
		{name: "long rows", content: "a,b\n1,x,z\n2,y,z\n", want: "!line 2 has 3 cells"},
		{name: "open quote", content: "a,b\n1,x\n2,\"y\n3,z\n", want: "!line 3 opens a quote"},
		{name: "backslashes", content: "a,b\n1,\"x \\\"y\\\", z\"\n", want: `a BIGINT, b VARCHAR / 1|x "y", z`},
		{name: "inches", content: "a,b\n1,5\" nail\n2,\"Big\" Al\n", want: `a BIGINT, b VARCHAR / 1|5" nail / 2|"Big" Al`},
		{name: "quoted spaces and breaks", content: "a,b\n\" x\",\"\"\n\"y\r\nz\",\n", want: "a VARCHAR, b VARCHAR /  x| / y\r\nz|∅"},
		{name: "not UTF-8", content: "a\ncaf\xe9\n", want: "!encoding key"},
		{name: "empty", content: "\n", want: "!is empty"},
		{name: "empty with columns", columns: `{"b": "int", "a": "text"}`, want: "b INTEGER, a VARCHAR"},
		{name: "options", content: "junk,,\n1~x\n2~y\n", options: `{"sep": "~", "skip": 1, "header": false, "names": ["a", "b"]}`, want: plain},
		{name: "unknown option", content: "a\n1\n", options: `{"delimm": ","}`, want: `!did you mean "delim"`},
	})
}

func TestColumnTypes(t *testing.T) {
	var cases []readCase
	for _, c := range []struct{ values, typ, options, want string }{
		{values: "1 NA -2", want: "BIGINT / 1 / ∅ / -2"},
		{values: "NA NA", want: "VARCHAR / NA / NA"},
		{values: "1 NA", options: `{"nullstr": "?"}`, want: "VARCHAR / 1 / NA"},
		{values: "1 ?", options: `{"nullstr": "?"}`, want: "BIGINT / 1 / ∅"},
		{values: "+4412 +4413", want: "VARCHAR / +4412 / +4413"},
		{values: "1.10 1.2.3", want: "VARCHAR / 1.10 / 1.2.3"},
		{values: "192.168.100.200 10.100.100.100", want: "VARCHAR / 192.168.100.200 / 10.100.100.100"},
		{values: "555_123_456 600_700_800", want: "VARCHAR / 555 123 456 / 600 700 800"},
		{values: "555_123_456", options: `{"thousands": " "}`, want: "BIGINT / 555123456"},
		{values: "555_123_456 1_000", want: "BIGINT / 555123456 / 1000"},
		{values: "1e5 2E3", want: "VARCHAR / 1e5 / 2E3"},
		{values: "1.5e3 1e-05 NaN", want: "DOUBLE / 1500.0 / 1e-05 / nan"},
		{values: "0.30000000000000004 1", want: "DOUBLE / 0.30000000000000004 / 1.0"},
		{values: "9223372036854775808 1", want: "HUGEINT / 9223372036854775808 / 1"},
		{values: "9007199254740993 1.5", want: "DECIMAL(38,9) / 9007199254740993.000000000 / 1.500000000"},
		{values: "1,234 5,678", want: `!set options: {decimal_separator: ".", thousands: ","}`},
		{values: "1,234 5,678", options: `{"thousands": ","}`, want: "BIGINT / 1234 / 5678"},
		{values: "1,234 5,678", options: `{"decimal_separator": ","}`, want: "DOUBLE / 1.234 / 5.678"},
		{values: "1,234 1,234,567", want: "BIGINT / 1234 / 1234567"},
		{values: "1.234 5.678", want: "DOUBLE / 1.234 / 5.678"},
		{values: "1.234,5 7", want: "DOUBLE / 1234.5 / 7.0"},
		{values: "1\u00a0234,5", want: "DOUBLE / 1234.5"},
		{values: "1.10 1.2 1.9", want: "VARCHAR / 1.10 / 1.2 / 1.9"},
		{values: "1.10 1.25 1.90", want: "DOUBLE / 1.1 / 1.25 / 1.9"},
		{values: "−1 (2) 3- 4\u00a0", want: "BIGINT / -1 / -2 / -3 / 4"},
		{values: "$1,234.50 -$2 $-3 ($4) 0", want: "DOUBLE / 1234.5 / -2.0 / -3.0 / -4.0 / 0.0"},
		{values: "1.234,5_€ 2€", want: "DOUBLE / 1234.5 / 2.0"},
		{values: "$1 €2", want: "VARCHAR / $1 / €2"},
		{values: "$12 $1,234", want: `!such as "$1,234"`},
		{values: "$1.25", typ: "DECIMAL(5,2)", want: "DECIMAL(5,2) / 1.25"},
		{values: "12.3% -7_%", want: "DOUBLE / 0.123 / -0.07"},
		{values: "12.5%", typ: "DECIMAL(5,3)", want: "DECIMAL(5,3) / 0.125"},
		{values: "5% 5", want: "VARCHAR / 5% / 5"},
		{values: "555-1234 (555)_1234", want: "VARCHAR / 555-1234 / (555) 1234"},
		{values: "15.01.26", want: "DATE / 2026-01-15"},
		{values: "15-01-26", want: `!dateformat: "%y-%m-%d"`},
		{values: "15-01-99", want: "DATE / 1999-01-15"},
		{values: "TRUE false", want: "BOOLEAN / true / false"},
		{values: "03/04/2026 05/06/2026", want: `!column "v" is ambiguous`},
		{values: "03/04/2026", options: `{"dateformat": "%d/%m/%Y"}`, want: "DATE / 2026-04-03"},
		{values: "03/04/2026 3/14/2026", want: "DATE / 2026-03-04 / 2026-03-14"},
		{values: "13/04/2026_1:05_PM", want: "TIMESTAMP / 2026-04-13 13:05:00"},
		{values: "January_5,_2026 Feb_6,_2026", want: "DATE / 2026-01-05 / 2026-02-06"},
		{values: "2026-01-01 2026-02-30", want: "VARCHAR / 2026-01-01 / 2026-02-30"},
		{values: "2026-01-01 2026-01-02T10:30", want: "TIMESTAMP / 2026-01-01 00:00:00 / 2026-01-02 10:30:00"},
		{values: "2026-01-02T10:30:00+02:00", want: "TIMESTAMP WITH TIME ZONE / 2026-01-02 08:30:00+00"},
		{values: "2026-01-02T10:30:00.123456789", want: "TIMESTAMP_NS / 2026-01-02 10:30:00.123456789"},
		{values: "007 12.0 1e3", typ: "INT", want: "INTEGER / 7 / 12 / 1000"},
		{values: "1 1.5", typ: "INT", want: `!cannot hold exactly the value "1.5"`},
		{values: "1.25 1.255", typ: "DECIMAL(5,2)", want: `!cannot hold exactly the value "1.255"`},
		{values: "1,25 0", typ: "DECIMAL(5,2)", want: "DECIMAL(5,2) / 1.25 / 0.00"},
		{values: "2026-01-02T10:30:00", typ: "DATE", want: "!cannot hold exactly"},
		{values: "03/04/2026", typ: "text", want: "VARCHAR / 03/04/2026"},
		{values: "yes no", typ: "bool", want: "BOOLEAN / true / false"},
		{values: "1", typ: "INT) FROM x --", want: "!columns: the type of v"},
	} {
		content := "k\tv\nk\t" + strings.NewReplacer(" ", "\nk\t", "_", " ").Replace(c.values) + "\n"
		read := readCase{name: c.values, content: content, options: c.options, want: c.want}
		if c.typ != "" {
			read.columns = fmt.Sprintf(`{"v": %q}`, c.typ)
		}
		if c.want[0] != '!' {
			read.want = "k VARCHAR, v " + strings.ReplaceAll(c.want, " / ", " / k|")
		}
		cases = append(cases, read)
	}
	runCases(t, "a.tsv", append(cases,
		readCase{name: "points among commas", content: "a;b\n1.234;1,5\n", want: `!column "a" is ambiguous`},
		readCase{name: "missing column", content: "amount\n1\n", columns: `{"amuont": "INT"}`, want: `!"amuont", which the source lacks`}))
}

func TestLateSurprises(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ usual, late, want string }{
		{"1", "1.5", "DOUBLE 1.5"},
		{"1", "007", "VARCHAR 007"},
		{"1", "many", "VARCHAR many"},
		{"1", " 2", "BIGINT 2"},
		{"1", "2\r", "BIGINT 2"},
		{"1", "2,", "BIGINT 2"},
		{"1.5", "1e5", "VARCHAR 1e5"},
		{"1.5", "1_0", "VARCHAR 1_0"},
		{"1.5", "007.5", "VARCHAR 007.5"},
		{"1.5", "1.2.3", "VARCHAR 1.2.3"},
		{"2026-01-01", "2026-02-30", "VARCHAR 2026-02-30"},
		{"", "3", "BIGINT 3"},
		{"x", "y ", "VARCHAR y"},
		{"2026-01-01", "2026-01-01 10:00:00", "TIMESTAMP 2026-01-01 10:00:00"},
		{"03/04/2026", "13/04/2026", "DATE 2026-04-13"},
		{"1", "$2", "BIGINT 2"},
		{"1", "2\nk,v", "BIGINT 2"},
		{"x", "y\nk,v\nlate,z", "VARCHAR y] [VARCHAR z"},
		{"2026-01-01 10:00:00.5", "2026-01-01 10:00:00.5-02", "VARCHAR 2026-01-01 10:00:00.5-02"},
		{"1", "2,3", "line 3002 has 3 cells"},
		{"x", "\"y", "line 3002 opens a quote"},
		{"x", "caf\xe9", "encoding key"},
	} {
		path := b.file("a.csv", "k,v\n"+strings.Repeat("early,"+c.usual+"\n", 3000)+"late,"+c.late+"\n")
		got := fmt.Sprint(b.load(Source{Paths: []string{path}}))
		if got == "<nil>" {
			got = fmt.Sprint(b.must("SELECT typeof(v) || ' ' || v::VARCHAR FROM t WHERE k = 'late'"))
			c.want = "[[" + c.want + "]]"
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q after %q: got %s, want %s", c.late, c.usual, got, c.want)
		}
	}
}

func TestJSON(t *testing.T) {
	const plain = "a BIGINT, b VARCHAR / 1|7 / 2|∅"
	runCases(t, "a.json", []readCase{
		{name: "array", content: `[{"a": 1, "b": "7"}, {"a": 2}]`, want: plain},
		{name: "lines with a BOM", content: "\ufeff{\"a\": 1, \"b\": \"7\"}\r\n\r\n{\"a\": 2}", want: plain},
		{name: "one object", content: "{\n \"a\": [1],\n \"b\": {\"c\": \"03-04-2026\"}\n}", want: "a BIGINT[], b STRUCT(c VARCHAR) / [1]|{'c': 03-04-2026}"},
		{name: "mixed", content: `[{"a": 1, "b": 1}, {"a": "x", "b": 2.5}]`, want: "a VARCHAR, b DOUBLE / 1|1.0 / x|2.5"},
		{name: "exponents", content: `[{"a": 1e300}, {"a": 1e-7}]`, want: "a DOUBLE / 1e+300 / 1e-07"},
		{name: "big integer", content: `{"a": 123456789012345678901234567890}`, want: "a HUGEINT / 123456789012345678901234567890"},
		{name: "full doubles", content: `{"a": 0.30000000000000004} {"a": 1.50000000000000000000}`, want: "a DOUBLE / 0.30000000000000004 / 1.5"},
		{name: "long decimal", content: `{"a": 1234567890.123456789}`, want: "a DECIMAL(38,9) / 1234567890.123456789"},
		{name: "dates", content: `{"a": "2026-01-02", "b": "2026-01-02T10:00:00Z"}`, want: "a DATE, b TIMESTAMP WITH TIME ZONE / 2026-01-02|2026-01-02 10:00:00+00"},
		{name: "ambiguous", content: `{"a": "03/04/2026"}`, want: "!ambiguous"},
		{name: "declared", content: `{"a": 1.5}`, columns: `{"a": "INT"}`, want: "!cannot hold exactly"},
		{name: "case", content: `[{"a": 1}, {"A": 2}]`, want: "!differ only in case"},
		{name: "empty key", content: `{"a": 1, "": 2}`, want: "!key is empty"},
		{name: "wrapped", content: `{"data": [{"a": 1, "b": "7"}, {"a": 2}]}`, want: plain},
		{name: "wrapped and empty", content: `{"data": []}`, want: "!is empty"},
		{name: "wrapper kept", content: `{"d": [{"a": 1}]}`, options: `{"records": ""}`, want: "d STRUCT(a BIGINT)[] / [{'a': 1}]"},
		{name: "pages", content: `{"n": [1], "d": {"i": [{"a": 1, "b": "7"}]}} {"d": {"i": [{"a": 2}]}}`, options: `{"records": "d.i"}`, want: plain},
		{name: "no such records", content: `{"d": []}`, options: `{"records": "e"}`, want: `!no key "e"`},
		{name: "flattened", content: `[{"a": {"b": {"c": 1}, "l": [{"x": 1.5}], "d": "13\/01\/2026"}}, {}]`, options: `{"flatten": true}`,
			want: "a_b_c BIGINT, a_l STRUCT(x DOUBLE)[], a_d DATE / 1|[{'x': 1.5}]|2026-01-13 / ∅|∅|∅"},
		{name: "flattened and declared", content: `{"a": {"b": "1.5"}}`, options: `{"flatten": "."}`, columns: `{"a.b": "DOUBLE"}`, want: "a.b DOUBLE / 1.5"},
		{name: "clash", content: `{"a": {"b": 1}, "A_b": 2}`, options: `{"flatten": true}`, want: `!two columns the name "A_b"`},
		{name: "nested numbers", content: `{"a": [1, 1.5], "b": [9007199254740993, 1.5], "c": [1234567890.123456789]}`,
			want: "a DOUBLE[], b VARCHAR[], c VARCHAR[] / [1.0, 1.5]|[9007199254740993, 1.5]|[1234567890.123456789]"},
		{name: "object or number", content: `{"a": {"b": 1}} {"a": 2}`, want: `a JSON / {"b":1} / 2`},
		{name: "bad lines left out", content: "{\"a\": 1, \"b\": \"7\"}\n{\"a\n{\"a\": 2}", options: `{"ignore_errors": true}`, want: plain},
		{name: "malformed", content: "{\"a\": 1}\n{a: 2}", want: "!line 2: malformed JSON"},
		{name: "too deep", content: `{"a":` + strings.Repeat("[", 300), want: "!deeper than the limit"},
		{name: "not objects", content: `[1, 2]`, want: "!not objects"},
		{name: "no records", content: "[ ]\n", want: "!is empty"},
		{name: "cut short", content: `[{"a": 1}, {"a"`, want: "!a.json"},
		{name: "not UTF-8", content: "{\"a\": \"caf\xe9\"}", want: "!encoding key"},
	})

	b := newBench(t)
	path := b.file("late.ndjson", strings.Repeat("{\"a\": 1}\n", 30000)+`{"a": 1.5, "b": true}`)
	if err := b.load(Source{Paths: []string{path}}); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(b.must("SELECT sum(a), count(b) FROM t")); got != "[[30001.5 1]]" {
		t.Errorf("got %s", got)
	}
}

func TestManyFiles(t *testing.T) {
	b := newBench(t)
	at := func(pattern string) Source { return Source{Paths: []string{filepath.Join(b.dir, pattern)}} }
	b.file("d/day=2026-01-01/zip=02134/a.csv", "a,b\n1,x\n")
	b.file("d/day=2026-01-02/zip=NULL/a[1].csv", "Title\n\nB;a;c\ny;2,5;z\n")
	b.file("d/day=2026-01-02/zip=NULL/empty.csv", "")
	b.file("d/README.md", "Not data.")
	b.expect(at("d"), "a DOUBLE, b VARCHAR, c VARCHAR, day DATE, zip VARCHAR / 1.0|x|∅|2026-01-01|02134 / 2.5|y|z|2026-01-02|∅")

	b.file("odd/a1.csv", "a\n1\n")
	b.expect(Source{Paths: []string{b.file("odd/a[1].csv", "a\n2\n")}}, "a BIGINT / 2")
	b.expect(Source{Paths: []string{b.file("old.txt", "a\ncaf\xe9\n")}, Format: "csv", Encoding: "latin-1"}, "a VARCHAR / café")
	if err := b.load(at("*.none")); !errors.Is(err, ErrNoColumns) {
		t.Errorf("a glob with no match gave %v", err)
	}

	for i := range 200 {
		b.file(fmt.Sprintf("many/n=%d/a.csv", i), "a,b\n1,x\n")
	}
	b.queries = 0
	if err := b.load(at("many/*/*.csv")); err != nil || b.queries != 1 {
		t.Errorf("took %d queries, and gave %v", b.queries, err)
	}
	if got := fmt.Sprint(b.must("SELECT sum(a + n) FROM t")); got != "[[20100]]" {
		t.Errorf("got %s", got)
	}
}

func TestCutGzipFileIsRefused(t *testing.T) {
	var packed bytes.Buffer
	out := gzip.NewWriter(&packed)
	for i := range 100000 {
		fmt.Fprintln(out, "row", i)
	}
	_ = out.Close()
	b := newBench(t)
	if err := b.load(Source{Paths: []string{b.file("a.csv.gz", packed.String()[:packed.Len()/2])}}); err == nil {
		t.Error("half a file loaded")
	}
}

func FuzzLexer(f *testing.F) {
	f.Add(`{"a": [1, {"b": "\"\\"}], "c": null}`)
	f.Add(`{"long": "` + strings.Repeat(`\"`, 70000) + `"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var got, want bytes.Buffer
		out, l := bufio.NewWriter(&got), newLexer(strings.NewReader(text))
		err := errors.Join(l.eachValue(func() { l.copyValue(out) }), out.Flush())
		jsonSchema := newLexer(strings.NewReader(text))
		_ = jsonSchema.eachValue(func() { new(shape).observe(jsonSchema, jsonSchema.token) })
		if json.Compact(&want, []byte(text)) == nil && !jsonSchema.sawLong && jsonSchema.depth < maxDepth && (err != nil || got.String() != want.String()) {
			t.Errorf("got %s and %v, want %s", &got, err, &want)
		}
	})
}

func FuzzDialect(f *testing.F) {
	f.Add("Title\n\na;b\r\n\"x\"\"\";1,5\r")
	f.Add("sep=|\n#\n,a,a\n\"\\\"\",\n")
	f.Fuzz(func(t *testing.T, head string) {
		seen := map[string]bool{}
		for _, name := range detectDialect(head, formatCSV, options{}).names {
			if name = strings.ToLower(name); name == "" || seen[name] {
				t.Errorf("name %q is empty or repeated", name)
			}
			seen[name] = true
		}
	})
}
