package tabular

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/connectors/workbook"
	"github.com/pintail-data/pintail/internal/connectors/workbook/workbooktest"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

func (b *bench) workbook(name string, book workbooktest.Book) []string {
	return []string{b.file(name, string(book.Bytes()))}
}

func TestSheets(t *testing.T) {
	const plain = "id BIGINT, name VARCHAR / 1|a / 2|b"
	b := newBench(t)
	for _, c := range []struct{ name, grid, merged, options, want string }{
		{"types", "n|x|ok|d|at|t|long / 1|1.5|TRUE|2~46037|3~46037.5|4~0.5|5~1.5 / 2.0|2|FALSE|2~46038|3~46038|4~0|5~0.5", "", "",
			"n BIGINT, x DOUBLE, ok BOOLEAN, d DATE, at TIMESTAMP, t TIME, long INTERVAL / " +
				"1|1.5|true|2026-01-15|2026-01-15 12:00:00|12:00:00|36:00:00 / 2|2.0|false|2026-01-16|2026-01-16 00:00:00|00:00:00|12:00:00"},
		{"codes", `a|b|c|d / 1~"12"|"02134"|6~2134|1~" x" / 1~"1.10"|"12345"|6~12345|" y "`, "", "",
			"a VARCHAR, b VARCHAR, c VARCHAR, d VARCHAR / 12|02134|02134| x / 1.10|12345|12345|y"},
		{"typed as text", `a|b|c / "1,5"|15.01.2026|1 / "2"|16.01.2026|1~"2" / NA||N/A`, "", "",
			"a DOUBLE, b DATE, c BIGINT / 1.5|2026-01-15|1 / 2.0|2026-01-16|2 / ∅|∅|∅"},
		{"ambiguous text", "d / 03/04/2026", "", "", "!ambiguous"},
		{"real points beside commas", `a|b|c / 1.234|"1,5"|1.234 / 2.345|"2,25"|"1,5"`, "", "", "a DOUBLE, b DOUBLE, c VARCHAR / 1.234|1.5|1.234 / 2.345|2.25|1,5"},
		{"real points with commas given", `a / 1.234 / "1,5"`, "", `{"decimal_separator": ","}`, "a DOUBLE / 1.234 / 1.5"},
		{"blank first data row", "id|name / 1| / 2|b", "", "", "id BIGINT, name VARCHAR / 1|∅ / 2|b"},
		{"blank rows and columns", "id||name / | / 1||a / | / 2||b", "", "", plain},
		{"away from A1", "Report / | / ||id|name / ||1|a / ||2|b", "A1:D1", "", plain},
		{"units, a repeated header and totals", "k|v / |kg / a|1 / b|2 / k|v / c|3 / Total|6", "", "", "k VARCHAR, v BIGINT / a|1 / b|2 / c|3"},
		{"a total that is data", "k|v / Total|1 / b|2 / 1~Sum|3", "", "", "k VARCHAR, v BIGINT / Total|1 / b|2 / Sum|3"},
		{"real numbers are not versions", "version / 1.5 / 2.5", "", "", "version DOUBLE / 1.5 / 2.5"},
		{"title and metadata", "Report / By|Ann / | / a|b|c|d / 1|2|3|4", "", "", "a BIGINT, b BIGINT, c BIGINT, d BIGINT / 1|2|3|4"},
		{"title close above", "Report / id|name / 1|a / 2|b", "A1:B1", "", plain},
		{"unnamed and repeated", "a|A| / 1|2|3", "", "", "a BIGINT, A_1 BIGINT, column2 BIGINT / 1|2|3"},
		{"no header", "1|a / 2|b", "", "", "column0 BIGINT, column1 VARCHAR / 1|a / 2|b"},
		{"header only", "a|b", "", "", "a VARCHAR, b VARCHAR"},
		{"empty", "", "", "", "!nothing to load"},
		{"merged down", "k|v / a|1 / |2 / |3", "A2:A3", "", "k VARCHAR, v BIGINT / a|1 / a|2 / ∅|3"},
		{"merged, not filled", "k|v / a|1 / |2", "A2:A3", `{"fill_merged": false}`, "k VARCHAR, v BIGINT / a|1 / ∅|2"},
		{"two-row header", "id|Q1| / |in|out / 1|2|3", "A1:A2 B1:C1", "", "id BIGINT, Q1 in BIGINT, Q1 out BIGINT / 1|2|3"},
		{"range", "x|x|x / x|id|name|x / x|1|a / x|2|b / x|x|x", "", `{"range": "$B$2:C4"}`, plain},
		{"bad range", "a", "", `{"range": "C4:B2"}`, "!a range of cells"},
		{"skip", "x|y / id|name / 1|a / 2|b", "", `{"skip": 1}`, plain},
		{"one row of names and years", "k|2025|2026 / a|1|2", "", "", "k VARCHAR, 2025 BIGINT, 2026 BIGINT / a|1|2"},
		{"title over text", "People / | / first|last / Ann|Lee", "", "", "first VARCHAR, last VARCHAR / Ann|Lee"},
		{"one column with a gap", "name / Ann / | / Bo", "", "", "name VARCHAR / Ann / Bo"},
		{"a note beside the table", "id|name / 1|a|||see me / 2|b", "", "", "id BIGINT, name VARCHAR, column2 VARCHAR / 1|a|see me / 2|b|∅"},
		{"notes beside a table of text", "k|v / a|b||x|y / c|d / e|f", "", "", "k VARCHAR, v VARCHAR, column2 VARCHAR, column3 VARCHAR / a|b|x|y / c|d|∅|∅ / e|f|∅|∅"},
		{"names", "x|a", "", `{"header": false, "names": ["k", "v"]}`, "k VARCHAR, v VARCHAR / x|a"},
		{"formulas", `a|b / <c><f>1+1</f><v>2</v></c>|<c t="str"><f>""</f><v></v></c> / <c t="e"><v>#N/A</v></c>|x`, "", "", "a BIGINT, b VARCHAR / 2|∅ / ∅|x"},
		{"no cached value", "a / 1 / <c><f>1+1</f><v/></c>", "", "", "!cell A3 has a formula that was saved with no value"},
		{"error", `a|b / 1|<c t="e"><v>#DIV/0!</v></c>`, "", "", "!cell B2 has the error #DIV/0!"},
		{"errors ignored", `a / 1 / <c t="e"><v>#REF!</v></c> / <c><f>1</f></c>`, "", `{"ignore_errors": true}`, "a BIGINT / 1 / ∅ / ∅"},
		{"far corner", `a / 1|<c r="XFD2"><v>2</v></c>`, "", "", "a BIGINT, column1 BIGINT / 1|2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b.TB = t
			book := workbooktest.Book{Sheets: []string{"a:" + c.grid}}
			for area := range strings.FieldsSeq(c.merged) {
				book.After += `<mergeCell ref="` + area + `"/>`
			}
			book.After = "<mergeCells>" + book.After + "</mergeCells>"
			b.expect(Source{Paths: b.workbook("a.xlsx", book), Options: jsonObject(c.options)}, c.want)
		})
	}
}

func TestChoosingASheet(t *testing.T) {
	b := newBench(t)
	paths := b.workbook("a.xlsm", workbooktest.Book{Sheets: []string{".Old:n / 1", "New:n / 2", "2:n / 3", "More:n / 4", "Names:first|last / Ann|Lee"}})
	for sheet, want := range map[string]string{
		"": "n BIGINT / 2", "old": "n BIGINT / 1", "2": "n BIGINT / 3", "4": "n BIGINT / 4",
		"Names": "first VARCHAR, last VARCHAR / Ann|Lee", "0": `!are ["Old" "New" "2" "More" "Names"]`,
	} {
		b.expect(Source{Paths: paths, Sheet: sheet}, want)
	}
	b.expect(Source{Paths: []string{b.file("a.csv", "a\n")}, Sheet: "1"}, "!sheet is for workbooks")
	b.expect(Source{Paths: []string{b.file("a.xls", "a\n")}}, "!use .xlsx")
}

func TestWorkbookSettings(t *testing.T) {
	b := newBench(t)
	book := workbooktest.Book{Sheets: []string{"a:d / 2~44575 / 2~0"}, Settings: `<workbookPr date1904="1"/>`}
	b.expect(Source{Paths: b.workbook("a.xlsx", book)}, "d DATE / 2026-01-15 / 1904-01-01")
	book = workbooktest.Book{Sheets: []string{"a:n / <c><f>1+1</f><v>0</v></c>"}, Settings: `<calcPr fullCalcOnLoad="1"/>`}
	b.expect(Source{Paths: b.workbook("a.xlsx", book)}, "!saved with no value")
}

func TestLateCellsOfASheet(t *testing.T) {
	b := newBench(t)
	grid := "a:|n|code" + strings.Repeat(" / |1|2", 5000) + " / late|0.5|x\ny||7"
	if err := b.load(Source{Paths: b.workbook("a.xlsx", workbooktest.Book{Sheets: []string{grid}})}); err != nil {
		t.Fatal(err)
	}
	want := "column0 VARCHAR, n DOUBLE, code VARCHAR, column3 BIGINT / ∅|1.0|2|∅ / late|0.5|x\ny|7"
	if got := b.show("(FROM t OFFSET 4999)"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAFolderOfWorkbooks(t *testing.T) {
	b := newBench(t)
	b.workbook("in/k=1/a.xlsx", workbooktest.Book{Sheets: []string{"a:n|s / 1|x"}})
	b.workbook("in/k=2/b.xlsx", workbooktest.Book{Sheets: []string{"a:S|N / y|2.5"}})
	b.file("in/k=2/~$b.xlsx", "lock")
	b.expect(Source{Paths: []string{filepath.Join(b.dir, "in/*/*.xlsx")}, Columns: jsonObject(`{"n": "DECIMAL(4,2)"}`)},
		"n DECIMAL(4,2), s VARCHAR, k BIGINT / 1.00|x|1 / 2.50|y|2")
}

func (b *bench) exportSheet(path, sql string) error {
	_, err := ExportSheets(b.Context(), Target{Path: path, Files: b.files}, func(_ int, sheet *workbook.SheetWriter) error {
		return b.session.Stream(b.Context(), sqlbuild.Script{SQL: sqlbuild.Text(sql)}, sheet)
	})
	return err
}

func TestWorkbookRoundTrip(t *testing.T) {
	b := newBench(t)
	b.must(`CREATE TABLE source AS SELECT id::BIGINT AS "1", "=s", code, x::DOUBLE AS x, long::DECIMAL(38,9) AS long, day::DATE AS day,
		"at"::TIMESTAMP AS "at", zoned::TIMESTAMPTZ AS zoned, t::TIME AS t, ok FROM (VALUES
		(9007199254740993, '=1+1', '12', 0.1::DOUBLE + 0.2, 1234567890.123456789, '2026-01-02', '2026-01-02 03:04:05.678', '2026-01-02 03:04:05Z', '23:59:59.999', true),
		(-2, '', '1.10', 1e300, 0.000000001, '1900-02-28', '2026-01-02 03:04:05.678901', '1800-01-02 03:04:05Z', '00:00:00', NULL),
		(3, e' a\r\n' || chr(7), 'NA', 'nan'::DOUBLE, NULL, '0999-01-01', '9999-12-31 23:59:59.999', NULL, '01:02:03.000004', false),
		(4, 'NA', NULL, '-inf'::DOUBLE, -1, '1900-03-01', NULL, NULL, NULL, NULL)) v(id, "=s", code, x, long, day, "at", zoned, t, ok)`)
	path := filepath.Join(b.dir, "new/a.xlsx")
	if err := b.exportSheet(path, "FROM source"); err != nil {
		t.Fatal(err)
	}
	err := b.exportSheet(path, "SELECT repeat('x', 32768) AS essay")
	if !strings.Contains(fmt.Sprint(err), `column "essay" has a text of 32768 characters`) {
		t.Errorf("got %v", err)
	}
	b.expect(Source{Paths: []string{path}}, b.show("source"))
}

func TestWorkbooksInABucket(t *testing.T) {
	b := newLakeBench(t)
	for _, name := range []string{"a", "b"} {
		if err := b.exportSheet(lake+name+".xlsx", "SELECT "+quote(name)+" AS v"); err != nil {
			t.Fatal(err)
		}
	}
	if b.exportSheet(lake+"a.xlsx", "SELECT error('late') AS v") == nil {
		t.Error("a failed query was exported")
	}
	b.expect(Source{Paths: []string{lake + "*.xlsx"}, Options: jsonObject(`{"filename": true}`)},
		"v VARCHAR, filename VARCHAR / a|"+lake+"a.xlsx / b|"+lake+"b.xlsx")
}

func TestExcelCSV(t *testing.T) {
	b := newBench(t)
	const sql = `SELECT -1.5 AS "=n", unnest(['=1+1', '-2', '@a', e'\tb', e'\rc', 'a;=b', 'é', NULL]) AS "+s"`
	got, _ := os.ReadFile(b.export(Target{Path: "a.csv", Format: "excel_csv"}, sql))
	want := "\uFEFF'=n,'+s\r\n-1.5," + strings.Join([]string{"'=1+1", "'-2", "'@a", "\"'\tb\"", "\"'\rc\"", `"a;=b"`, "é", ""}, "\r\n-1.5,") + "\r\n"
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
