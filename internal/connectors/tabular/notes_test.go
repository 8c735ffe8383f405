package tabular

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/connectors/workbook/workbooktest"
)

func TestNotesBelowATable(t *testing.T) {
	const (
		named, names = "k,n,s\nx,1,a\ny,2,b\n", "k VARCHAR, n BIGINT, s VARCHAR / x|1|a / y|2|b"
		keyed, keys  = "n,s\n1,a\n2,b\n", "n BIGINT, s VARCHAR / 1|a / 2|b"
	)
	runCases(t, "a.csv", []readCase{
		{name: "after a gap", content: named + "\n\n\"Open deals\"\n\"Example, inc.\"\n2026-04-03\n", want: names},
		{name: "padded by a spreadsheet", content: named + ",,\nFigures are rounded to tens,,\nConfidential,,\n", want: names},
		{name: "marked and close", content: named + "Source: Example Office,,\nSecond edition,,\n", want: names},
		{name: "with separators", content: named + "\nFigures are rounded up, provisional, subject to change, and ours\n", want: names},
		{name: "marked, with a separator", content: named + "Source: Example Office, 2026\n", want: names},
		{name: "labels and values", content: keyed + "\nGenerated,2026-04-03\nRows,2\n", want: keys},
		{name: "a count of rows", content: keyed + "(2 rows)\n", want: keys},
		{name: "prose below numbers", content: keyed + "All figures are provisional,\n", want: keys},
		{name: "below totals", content: named + "Total,3,\n\nSource: us\n", want: names},
		{name: "with a title too", content: "Deals\n\n" + named + "\nOne\nTwo\nThree\nFor internal use only\n", want: names},
		{name: "one column", content: "n\n1\n2\n\nSource: us\n", want: "n BIGINT / 1 / 2"},
		{name: "no rows", content: "k,n,s\n\nNo records were found\n", want: "k VARCHAR, n VARCHAR, s VARCHAR"},
		{name: "below a sparse row", content: named + "z,,\n\nAll figures are provisional\n", want: names + " / z|∅|∅"},
		{name: "close below a sparse row", content: named + "z,,\nSource: us,,\nSecond edition,,\n", want: names + " / z|∅|∅"},
		{name: "below an earlier sparse row", content: "k,n,s\nz,,\nx,1,a\n,,\nAll of the figures are provisional,,\n", want: "k VARCHAR, n BIGINT, s VARCHAR / z|∅|∅ / x|1|a"},
		{name: "close sentences", content: named + "Figures may not add up,,\nAsk the office for more.,,\n", want: names},
		{name: "below a rule", content: named + "__________\n© Example Office\nEdition 2\n", want: names},
		{name: "in Japanese", content: named + "（注）数値は速報値である。,,\n資料：統計局,,\n", want: names},
		{name: "kept", content: named + "\nSource: us\n", options: `{"notes": true}`, want: names + " / Source: us|∅|∅"},

		{name: "in doubt", content: named + "\nConfidential,,\n", want: "!line 5 is unlike the rows above it"},
		{name: "a close phrase", content: named + "(1) Provisional figures for the year,,\n", want: "!line 4 is unlike the rows above it"},
		{name: "a sentence that may lack its value", content: "k,n\nGood,1\nIt was not so good.,\n", want: "!line 3 is unlike the rows above it"},
		{name: "a balance", content: "d,s,n\n2026-01-02,a,1\n\nClosing balance,,1\n", want: "!line 4 is unlike the rows above it"},
		{name: "doubt settled", content: named + "\nConfidential,,\n", options: `{"notes": false}`, want: names},
		{name: "another table", content: named + "\nregion,sum,by\nnorth,3,c\n", want: "!line 5 is the header of another table"},
		{name: "another table left out", content: keyed + "\nyear,sum\n2026,3\n", options: `{"notes": false}`, want: keys},

		{name: "a sparse last row", content: named + "The Lord of the Rings,,\n", want: names + " / The Lord of the Rings|∅|∅"},
		{name: "a title like a mark", content: named + "Copyright Law in Brief,,\n", want: names + " / Copyright Law in Brief|∅|∅"},
		{name: "a sentence among sentences", content: "k,n\nIt was all very good.,1\nIt was not so good.,\n", want: "k VARCHAR, n BIGINT / It was all very good.|1 / It was not so good.|∅"},
		{name: "sentences that await their values", content: "k,n\nGood,\nIt was not so good.,\n", want: "k VARCHAR, n VARCHAR / Good|∅ / It was not so good.|∅"},
		{name: "a short last row", content: named + "z\n", want: names + " / z|∅|∅"},
		{name: "a code below numbers", content: keyed + "A3,\n", want: "n VARCHAR, s VARCHAR / 1|a / 2|b / A3|∅"},
		{name: "data after a gap", content: named + "\nz,NA,c\n", want: names + " / z|∅|c"},
		{name: "words after a gap", content: keyed + "\n3,\n", want: keys + " / 3|∅"},
		{name: "a note among the rows", content: named + "\nNote: see below\nz,3,c\n", want: names + " / Note: see below|∅|∅ / z|3|c"},
		{name: "double spacing", content: "k,n\n\nx,1\n\ny,2\n\nOne more long title,\n", want: "k VARCHAR, n BIGINT / x|1 / y|2 / One more long title|∅"},
		{name: "a line break is no gap", content: "k,n,s\nx,1,\"a\n\nb\"\nz,,\n", want: "k VARCHAR, n BIGINT, s VARCHAR / x|1|a\n\nb / z|∅|∅"},
		{name: "a column of sentences", content: "k\nthis is one sentence\n\nand this is another\n", want: "k VARCHAR / this is one sentence / and this is another"},
	})
}

func TestNotesFarBelow(t *testing.T) {
	b := newBench(t)
	rows := "k,n\n" + strings.Repeat("\"x\ny\",1\n", 3000)
	for _, notes := range []string{"", ",\nFor internal use only,\n", "Source: us,\n", "\nGenerated,2026-04-03\n", "\nThe end\n"} {
		var packed bytes.Buffer
		out := gzip.NewWriter(&packed)
		fmt.Fprint(out, rows+notes)
		_ = out.Close()
		for name, content := range map[string]string{"a.csv": rows + notes, "a.csv.gz": packed.String()} {
			b.log.Reset()
			if err := b.load(Source{Paths: []string{b.file(name, content)}}); err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprint(b.must("SELECT count(*), sum(n) FROM t"))
			if got != "[[3000 3000]]" || strings.Contains(b.log.String(), "Left out the notes") != (notes != "") {
				t.Errorf("%q in %s gives %s, and logs %s", notes, name, got, &b.log)
			}
		}
	}
}

func TestHeadersOfPeriods(t *testing.T) {
	const metadata = "Source,Us,\n\nUpdated,2026-03-01,\n\n"
	runCases(t, "a.csv", []readCase{
		{name: "years", content: metadata + "land,code,2021,2022,\nx,X,1.5,2,\ny,Y,,2000,\n", want: "land VARCHAR, code VARCHAR, 2021 DOUBLE, 2022 BIGINT / x|X|1.5|2 / y|Y|∅|2000"},
		{name: "one year", content: metadata + "land,code,name,2021\nx,X,a,7\ny,Y,b,8\n", want: "land VARCHAR, code VARCHAR, name VARCHAR, 2021 BIGINT / x|X|a|7 / y|Y|b|8"},
		{name: "months", content: "Source,Us\nland,2026-01,2026-02,2026-03\nx,1,2,3\ny,4,5,6\n", want: "land VARCHAR, 2026-01 BIGINT, 2026-02 BIGINT, 2026-03 BIGINT / x|1|2|3 / y|4|5|6"},
		{name: "an empty corner", content: metadata + ",2021,2022,2023\nx,1,2,3\ny,4,5,6\n", want: "column0 VARCHAR, 2021 BIGINT, 2022 BIGINT, 2023 BIGINT / x|1|2|3 / y|4|5|6"},
		{name: "ages", content: "Source,Us,,\n,,,\nland,0,5,10\nx,9,8,7\ny,4,5,6\n", want: "land VARCHAR, 0 BIGINT, 5 BIGINT, 10 BIGINT / x|9|8|7 / y|4|5|6"},
		{name: "rising numbers at the top", content: "x,1,2,3\ny,9,8,7\n", want: "column0 VARCHAR, column1 BIGINT, column2 BIGINT, column3 BIGINT / x|1|2|3 / y|9|8|7"},
		{name: "only years", content: "2021,2022\n1,2\n", want: "2021 BIGINT, 2022 BIGINT / 1|2"},
		{name: "years as data", content: "2021,2022\n2019,2020\n", want: "column0 BIGINT, column1 BIGINT / 2021|2022 / 2019|2020"},
		{name: "as wide as its metadata", content: "Source,Us\nUpdated,2026-03-01\n\nland,n\nx,1\ny,2\n", want: "land VARCHAR, n BIGINT / x|1 / y|2"},
		{name: "rows longer than the header", content: "a,b\nx,2020,z\ny,2021,z\n", want: "!line 2 has 3 cells"},
	})
}

func TestFullWidthDigits(t *testing.T) {
	runCases(t, "a.tsv", []readCase{
		{name: "numbers", content: "n\tx\tyen\tshare\n１２\t－１．５\t￥１，２３４，５６７\t２５％\n3\t2\t￥５\t5%\n", want: "n BIGINT, x DOUBLE, yen BIGINT, share DOUBLE / 12|-1.5|1234567|0.25 / 3|2.0|5|0.05"},
		{name: "dates", content: "k\td\nx\t２０２６／０１／１５\ny\t2026/02/01\n", want: "k VARCHAR, d DATE / x|2026-01-15 / y|2026-02-01"},
		{name: "text stays as it is", content: "zip\ts\n０１２３\t第１章\n１２３４\t２\n", want: "zip VARCHAR, s VARCHAR / ０１２３|第１章 / １２３４|２"},
		{name: "declared", content: "k\tn\nx\t１．５０\n", columns: `{"n": "DECIMAL(4,2)"}`, want: "k VARCHAR, n DECIMAL(4,2) / x|1.50"},
	})
}

func TestTextAroundASheetsTable(t *testing.T) {
	const data, table = "Data:k|n / x|1 / y|2", "k VARCHAR, n BIGINT / x|1 / y|2"
	b := newBench(t)
	for _, c := range []struct {
		sheets      []string
		sheet, want string
	}{
		{[]string{data + " / Total|3 / | / Source: Example Office / Second edition"}, "", table},
		{[]string{data + " / z / w|3"}, "", table + " / z|∅ / w|3"},
		{[]string{"a:Source|Us / | / land|code|2021|2022 / x|X|1|2"}, "", "land VARCHAR, code VARCHAR, 2021 BIGINT, 2022 BIGINT / x|X|1|2"},
		{[]string{"a:Source|Us / | / land|0|1|2 / x|9|8|7"}, "", "land VARCHAR, 0 BIGINT, 1 BIGINT, 2 BIGINT / x|9|8|7"},
		{[]string{"One:Plots by region, 2026 / Published on 3 March / About", data}, "", `!as in sheet: "Data"`},
		{[]string{"One:Plots / Author:|Us / Date:|2~46037", data}, "", `!as in sheet: "Data"`},
		{[]string{"Contents:No|Title / 1|Plots", "Notes:None", data}, "", `!as in sheet: "Data"`},
		{[]string{"Sheet1:", data}, "", `!as in sheet: "Data"`},
		{[]string{"Notes:k / x", data}, "Notes", "k VARCHAR / x"},
		{[]string{"People:name / Ann Lee / Bo Chen", data}, "", "name VARCHAR / Ann Lee / Bo Chen"},
		{[]string{"One:Plots by region, 2026 / This sheet has one table / k|n / x|1 / y|2", data}, "", table},
	} {
		b.expect(Source{Paths: b.workbook("a.xlsx", workbooktest.Book{Sheets: c.sheets}), Sheet: c.sheet}, c.want)
	}
}
