package tabular

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParquetThatDuckDBMisreads(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ name, columns, want string }{
		{"wide_decimal", "", `!column "line" holds decimals of 40 digits`},
		{"durations", "", "s INTERVAL, ms INTERVAL, us INTERVAL, ns INTERVAL / 25:00:00|00:01:30|00:00:00.09|00:00:00.00009 / " +
			"∅|∅|∅|∅ / -00:16:40|-00:00:01|-00:00:00.001|-00:00:00.000001"},
		{"fine_duration", "", "!columns: {took: BIGINT}"},
		{"fine_duration", `{"took": "BIGINT"}`, "took BIGINT / 1500"},
		{"nested_duration", "", `!column "laps" has durations inside it`},
		{"nested_duration", `{"laps": "BIGINT[]"}`, "laps BIGINT[] / [5]"},
		{"zoned", "", "tags BIGINT[], seen TIMESTAMP WITH TIME ZONE / [1]|2026-01-01 12:00:00.000001+00 / [2]|∅"},
		{"zoned_nanos", "", `!column "seen" has times with nanoseconds`},
		{"zoned*", "", `!column "seen" has times with nanoseconds`},
		{"nested_nanos", "", `!column "visits" has times with nanoseconds`},
		{"int96", "", "seen TIMESTAMP / 2026-01-01 12:00:00.123456 / ∅"},
		{"int96_nanos", "", `!column "seen" has times with nanoseconds`},
	} {
		b.expect(Source{Paths: []string{"testdata/parquet/" + c.name + ".parquet"}, Columns: jsonObject(c.columns)}, c.want)
	}
}

func TestParquetFilesOfDifferentTypes(t *testing.T) {
	const refused = `!column "v" has different types in the files`
	b := newBench(t)
	for _, c := range []struct{ first, second, columns, want string }{
		{"1::DECIMAL(5,0)", "1.55", "", "DECIMAL(7,2) / 1.00 / 1.55"},
		{"1::DECIMAL(38,0)", "1.55::DECIMAL(38,9)", "", "DECIMAL(38,9) / 1.000000000 / 1.550000000"},
		{"repeat('9', 38)::DECIMAL(38,0)", "1.5", "", refused},
		{"16777217", "1.5::FLOAT", "", "DOUBLE / 16777217.0 / 1.5"},
		{"9007199254740993", "1.5::DOUBLE", "", refused},
		{"9007199254740993", "1.5::DOUBLE", `{"v": "VARCHAR"}`, "VARCHAR / 9007199254740993 / 1.5"},
		{"{'a': [1::DECIMAL(5,0)]}", "{'a': [1.55], 'b': 'x'}", "", "STRUCT(a DECIMAL(7,2)[], b VARCHAR) / {'a': [1.00], 'b': NULL} / {'a': [1.55], 'b': x}"},
		{"DATE '2026-01-02'", "TIMESTAMP_NS '2026-01-02 00:00:00.000000001'", "", "TIMESTAMP_NS / 2026-01-02 00:00:00 / 2026-01-02 00:00:00.000000001"},
		{"TIMESTAMP '2026-01-02'", "TIMESTAMPTZ '2026-01-02'", "", refused},
		{"NULL::INTEGER", "DATE '2026-01-02'", "", "DATE / ∅ / 2026-01-02"},
		{"1", "DATE '2026-01-02'", "", refused},
		{"1", "'007'", "", "VARCHAR / 1 / 007"},
	} {
		b.export(Target{Path: "d/a.parquet"}, "SELECT "+c.first+" AS v")
		b.export(Target{Path: "d/b.parquet"}, "SELECT "+c.second+" AS V")
		if c.want != refused {
			c.want = "v " + c.want
		}
		b.expect(Source{Paths: []string{filepath.Join(b.dir, "d")}, Columns: jsonObject(c.columns)}, c.want)
	}
}

func TestPartitionValuesComeBackOrAreRefused(t *testing.T) {
	b := newBench(t)
	texts := []string{"", " ", "a", "a/b", "..", "a=b", "%41", "é?*", "_a", "NA", "None", "-", "1", "01", "1.0", "1.5", "1.50", "1,5", "$5", "１", "NULL", "null", hiveNull}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2 * len(texts) {
		values := []string{texts[i%len(texts)], texts[random.IntN(len(texts))]}
		target := Target{Path: filepath.Join(b.dir, fmt.Sprint(i)), Format: []string{"parquet", "csv", "ndjson"}[i%3], PartitionBy: []string{"my/key é"}}
		b.must(`CREATE OR REPLACE TABLE source AS SELECT generate_subscripts(l, 1) AS id, unnest(l) AS "my/key é" FROM (SELECT [NULL, ` + joinEach(values, quote) + "] AS l)")
		err := b.exportTo(target, "FROM source")
		if wanted := strings.Contains(strings.ToUpper(fmt.Sprint(values)), "NULL") || strings.Contains(fmt.Sprint(values), hiveNull); wanted || err != nil {
			if !wanted || !errorContains(err, `column "my/key é" has the text`) {
				t.Fatalf("the export gave %v", err)
			}
			continue
		}
		if err := b.load(Source{Paths: []string{target.Path}}); err != nil {
			t.Fatal(err)
		}
		const asText = `(SELECT id::BIGINT AS id, "my/key é"::VARCHAR AS k FROM %s ORDER BY id)`
		got, want := b.show(fmt.Sprintf(asText, "t")), b.show(fmt.Sprintf(asText, "source"))
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestParquetPartitionsKeepTheirTypes(t *testing.T) {
	b := newBench(t)
	b.must("CREATE TABLE source AS SELECT 7 AS n, '12' AS code, 1.50 AS price, DATE '2026-01-02' AS day, TIMESTAMPTZ '2026-01-02 03:04:05.6Z' AS seen, NULL::SMALLINT AS none")
	target := Target{Path: "out", PartitionBy: []string{"code", "price", "day", "seen", "none"}, Options: jsonObject(`{"kv_metadata": {"by": "us"}}`)}
	b.expect(Source{Paths: []string{b.export(target, "FROM source")}}, b.show("source"))
}

func TestAFilesOwnColumnWinsOverItsFolder(t *testing.T) {
	b := newBench(t)
	for _, format := range []string{"parquet", "csv", "json"} {
		for _, k := range []string{"1", "2"} {
			b.export(Target{Path: format + "/day=2026-01-02/k=0/k=" + k + "/a." + format}, "SELECT TIMESTAMP '2026-01-02 03:04:05' AS day, 'x' AS file_index")
		}
		b.expect(Source{Paths: []string{filepath.Join(b.dir, format)}},
			"day TIMESTAMP, file_index VARCHAR, k BIGINT / 2026-01-02 03:04:05|x|1 / 2026-01-02 03:04:05|x|2")
	}
}

func TestTableFormatsAndUnfinishedFiles(t *testing.T) {
	b := newLakeBench(t)
	content, _ := os.ReadFile(b.export(Target{Path: "one.parquet"}, "SELECT 1 AS n"))
	for _, name := range []string{
		"delta/k=1/a.parquet", "delta/_delta_log/0.json", "ice/data/k=1/a.parquet", "ice/metadata/v1.metadata.json",
		"hudi/2026/01/a.parquet", "hudi/.hoodie/hoodie.properties",
		"plain/data/a.parquet", "plain/data/_SUCCESS", "plain/_temporary/0/a.parquet", "plain/metadata/about.txt",
	} {
		b.file(name, string(content))
		b.upload(name, string(content))
	}
	for _, root := range []string{b.dir + "/", lake} {
		for pattern, want := range map[string]string{
			"delta": "!Delta Lake", "delta/**/*.parquet": "!Delta Lake", "delta/k=1": "!Delta Lake", "de*": "!Delta Lake",
			"ice": "!Iceberg", "ice/data": "!Iceberg", "ice/data/*/*.parquet": "!Iceberg", "hudi": "!Hudi", "hudi/2026/01/*.parquet": "!Hudi",
			"delta/k=1/a.parquet": "n INTEGER, k BIGINT / 1|1",
			"plain":               "", "plain/**/*.parquet": "", "plain/*": "", "plain/data/*": "", "plain/_temporary/*/*": "", "plain/_t*": "",
		} {
			if want == "" {
				want = "n INTEGER / 1"
			}
			t.Run(pattern, func(t *testing.T) {
				b.TB = t
				b.expect(Source{Paths: []string{root + pattern}}, want)
			})
		}
	}
}
