package tabular

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
)

func (b *bench) around(sql string) QueryAround {
	return func(ctx context.Context, before, after string) (*dag.Rows, error) {
		return b.query(ctx, before+sql+after)
	}
}

func (b *bench) export(target Target, sql string) string {
	b.Helper()
	target.Path = filepath.Join(b.dir, target.Path)
	target.Files, target.Scratch = b.files, filepath.Join(b.dir, ".scratch")
	if _, err := Export(b.Context(), target, b.around(sql)); err != nil {
		b.Fatal(err)
	}
	return target.Path
}

func TestExportThenLoad(t *testing.T) {
	b := newBench(t)
	b.must(`CREATE TABLE source AS SELECT id::BIGINT AS id, "a, b", x::DOUBLE AS x, day::DATE AS day, moment::TIMESTAMPTZ AS moment, ok FROM (VALUES
		(9007199254740993, '', 0.1, '2026-01-02', '2026-01-02 03:04:05.678Z', true),
		(2, NULL, 1e300, NULL, NULL, NULL),
		(3, e' "q",\n ', 'nan'::DOUBLE, '0999-01-01', NULL, false),
		(4, ' NA', 1/3, NULL, NULL, NULL)) v(id, "a, b", x, day, moment, ok)`)
	for _, name := range []string{"a.csv", "new/a.tsv.gz", "a.csv.zst", "a.json", "a.ndjson.gz", "a.parquet"} {
		t.Run(name, func(t *testing.T) {
			b.TB = t
			b.expect(Source{Paths: []string{b.export(Target{Path: name}, "FROM source")}}, b.show("source"))
		})
	}
}

func TestAnyTextSurvivesCSV(t *testing.T) {
	b := newBench(t)
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab1 ,;|\t\"'\\#\r\né")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(text, 1, 4).Draw(t, "rows")
		b.must("CREATE OR REPLACE TABLE source AS SELECT 7::BIGINT AS id, unnest([" + joinEach(rows, quote) + "]) AS v")
		err := b.load(Source{Paths: []string{b.export(Target{Path: "a.csv"}, "FROM source")}, Columns: jsonObject(`{"v": "VARCHAR"}`)})
		if err != nil || b.show("t") != b.show("source") {
			t.Fatalf("got %q, %v", b.show("t"), err)
		}
	})
}

func TestExportedText(t *testing.T) {
	b := newBench(t)
	const sql = `SELECT 1.50 AS n, 'x y' AS a, '' AS b, NULL AS c, DATE '2026-01-02' AS d`
	for _, c := range []struct{ name, options, want string }{
		{"a.csv", "", "n,a,b,c,d\n1.50,x y,\"\",,2026-01-02\n"},
		{"a.csv", `{"delim": ";", "header": false, "nullstr": "-", "dateformat": "%d.%m.%Y"}`, "1.50;x y;;-;02.01.2026\n"},
		{"a.csv", `{"force_quote": "a", "header": false}`, "1.50,\"x y\",\"\",,2026-01-02\n"},
		{"a.ndjson", "", `{"n":1.5,"a":"x y","b":"","c":null,"d":"2026-01-02"}` + "\n"},
	} {
		got, _ := os.ReadFile(b.export(Target{Path: c.name, Options: jsonObject(c.options)}, sql))
		if string(got) != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestLongNumbersStayExact(t *testing.T) {
	b := newBench(t)
	const sql = "SELECT 12345678901234567890123::HUGEINT AS h, 1234567890.123456789::DECIMAL(38,9) AS d"
	for _, name := range []string{"a.parquet", "a.csv", "a.json"} {
		b.expect(Source{Paths: []string{b.export(Target{Path: name}, sql)}, Columns: jsonObject(`{"h": "HUGEINT"}`)},
			"h HUGEINT, d DECIMAL(38,9) / 12345678901234567890123|1234567890.123456789")
	}
	b.expect(Source{Paths: []string{filepath.Join(b.dir, "a.parquet")}, Columns: jsonObject(`{"d": "BIGINT"}`)}, "!cannot hold exactly")
}

func TestFailedExportKeepsTheOldFile(t *testing.T) {
	b := newBench(t)
	path := b.file("a.csv", "old")
	_, err := Export(t.Context(), Target{Path: path}, b.around("SELECT if(i < 9000, i, error('late')) FROM range(9001) t(i)"))
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(b.dir)
	if !strings.Contains(fmt.Sprint(err), "late") || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, content, entries)
	}
}

func TestPartitions(t *testing.T) {
	for _, format := range []string{"parquet", "csv", "json", "ndjson"} {
		t.Run(format, func(t *testing.T) {
			b := newBench(t)
			target := Target{Path: "out", Format: format, PartitionBy: []string{"K"}}
			b.export(target, "SELECT v::BIGINT AS v, k FROM (VALUES (1, 'a/b c'), (2, 'x'), (3, NULL)) t(v, k)")
			b.file("out/k=x/stale."+format, "v\n9\n")
			path := b.export(target, "SELECT 4::BIGINT AS v, 'x' AS k")
			b.export(target, "SELECT 4::BIGINT AS v, 'x' AS k LIMIT 0")
			if err := b.load(Source{Paths: []string{path}}); err != nil {
				t.Fatal(err)
			}
			if got := b.show("(FROM t ORDER BY v)"); got != "v BIGINT, k VARCHAR / 1|a/b c / 3|∅ / 4|x" {
				t.Errorf("got %s", got)
			}
		})
	}
}
