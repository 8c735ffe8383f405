package workbook

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/workbook/workbooktest"
)

// texts returns the cells of a file's default sheet.
func texts(file []byte, scratch string) (found []string, err error) {
	book, err := Open(bytes.NewReader(file), int64(len(file)), scratch)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	sheet, _ := book.Sheet("")
	if _, err := sheet.Merged(); err != nil {
		return nil, err
	}
	err = sheet.Rows(Area{1, 1, maxRows, maxColumns}, func(row Row) error {
		for _, cell := range row.Cells {
			found = append(found, cell.Text)
		}
		return nil
	})
	return found, err
}

func oneSheet(grid string) workbooktest.Book { return workbooktest.Book{Sheets: []string{"a:" + grid}} }

func TestCells(t *testing.T) {
	for grid, want := range map[string]string{
		"1.0|1E3|-0|0.1000000000000000055|1E+20|1E-7|12345678901234567":                     "1|1000|0|0.1|1e+20|0.0000001|12345678901234567",
		"2~46037|2~46037.5|3~46037|3~46037.99999999999":                                     "2026-01-15|2026-01-15 12:00:00|2026-01-15 00:00:00|2026-01-16 00:00:00",
		"2~1|2~59|2~60|2~61|2~-1|2~2958465|2~1E9":                                           "1900-01-01|1900-02-28|1900-02-29|1900-03-01|1899-12-29|9999-12-31|1000000000",
		"4~0.75|4~1|5~1.5|5~-0.25|6~2134|7~3":                                               "18:00:00|24:00:00|36:00:00|-06:00:00|02134|3",
		`<c t="s"><v>1</v></c>|<c t="s"><v>0</v></c>`:                                       "rich text|a<b\né\r_x0041_😀",
		`<c t="d" s="2"><v>2026-01-15T00:00:00</v></c>`:                                     "2026-01-15",
		`<x:c note='>' t = 'str'><x:f>A1</x:f><!-- <v> --><x:v>a<![CDATA[<&]]></x:v></x:c>`: "a<&",
	} {
		book := oneSheet(grid)
		book.Shared = "<si><t>a&lt;b\r\n&#xE9;_x000D__x005F_x0041__xD83D__xDE00_</t></si>" +
			"<si><r><rPr><b/></rPr><t>rich</t></r> <r><t> text</t></r><rPh><t>guide</t></rPh></si>"
		if got, err := texts(book.Bytes(), ""); strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, %v", grid, got, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for code, want := range map[string]style{
		"General": {}, "0.00E+00": {}, `0 "days"`: {}, `[$SEK] #,##0`: {}, `0.0\h`: {}, "0.00%": {}, "[Red]General": {},
		"mmm": {date: true}, `[$-F800]dddd\,\ mmmm\ dd`: {date: true}, "DD.MM.YYYY;@": {date: true},
		"mm:ss.0": {clock: true}, "h:mm AM/PM": {clock: true}, "[h]:mm:ss": {clock: true, elapsed: true}, "000": {digits: 3},
	} {
		if got := styleOf(code); got != want {
			t.Errorf("%s: got %+v", code, got)
		}
	}
}

func TestSharedStringsPastMemory(t *testing.T) {
	book, scratch := oneSheet(`<c t="s"><v>0</v></c>|<c t="s"><v>8</v></c>|<c t="s"><v>9</v></c>`), t.TempDir()
	book.Shared = "<si><t>first</t></si>" + strings.Repeat("<si><t>"+strings.Repeat("x", 1<<20)+"</t></si>", 8) + "<si><t>last</t></si>"
	got, err := texts(book.Bytes(), scratch)
	left, _ := os.ReadDir(scratch)
	if err != nil || got[0] != "first" || got[1] != strings.Repeat("x", 1<<20) || got[2] != "last" || len(left) > 0 {
		t.Errorf("got %.9q, %v, and left %v", got, err, left)
	}
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 40, CompressedSize64: 1 << 39})
	_ = archive.Close()
	repeated := oneSheet(strings.Repeat(`<c t="s"><v>0</v></c>`, 400))
	repeated.Shared = "<si><t>" + strings.Repeat("x", 1<<20) + "</t></si>"
	for want, file := range map[string][]byte{
		"not an .xlsx":      []byte("a,b\n"),
		"cut short":         oneSheet("a").Bytes()[:200],
		".xls, .xlsb":       []byte("\xD0\xCF\x11\xE0 Workbook"),
		"encrypted":         []byte("\xD0\xCF\x11\xE0" + strings.Join(strings.Split("EncryptedPackage", ""), "\x00")),
		"would unpack from": bomb.Bytes(),
		"would unpack to":   repeated.Bytes(),
		"outside the sheet": oneSheet(`<c r="ZZZZZZZZZZZZZZZ1"><v>1</v></c>`).Bytes(),
		"a row outside":     oneSheet(`<c/></row><row r="99999999999">`).Bytes(),
		"no text number":    oneSheet(`<c t="s"><v>7</v></c>`).Bytes(),
		"is not a number":   oneSheet(`<c><v>x</v></c>`).Bytes(),
		"longer than":       oneSheet(strings.Repeat("x", maxTextBytes)).Bytes(),
		"XML is cut short":  oneSheet(`<c><v>1<!--`).Bytes(),
	} {
		if _, err := texts(file, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnyTextSurvives(t *testing.T) {
	bits := rapid.SampledFrom([]string{"_", "_x", "_x0041", "000D", "\r", "\n", "\x00", "\x07", "&", "&amp;", "<", `"`, " ", "=", "😀", "\uFFFE"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(bits, 0, 8).Draw(t, "bits"), "")
		var file bytes.Buffer
		w := NewWriter(&file)
		_, _ = w.AddSheet("a", func(s *SheetWriter) error {
			_ = s.Columns([]dag.Column{{Name: "v", Type: "VARCHAR"}})
			return s.Row([]any{text})
		})
		_ = w.Close()
		if got, err := texts(file.Bytes(), ""); err != nil || got[1] != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestASheetHasALastRow(t *testing.T) {
	written := 0
	_, err := NewWriter(io.Discard).AddSheet("a", func(s *SheetWriter) error {
		err := s.Columns([]dag.Column{{Name: "v"}})
		for ; err == nil; written++ {
			err = s.Row([]any{nil})
		}
		return err
	})
	if written != maxRows || !strings.Contains(err.Error(), "holds 1048575 rows") {
		t.Errorf("got %v after %d rows", err, written)
	}
}

func TestSheetNames(t *testing.T) {
	for _, names := range [][]string{{""}, {"a/b"}, {"'a"}, {"history"}, {"a", "A"}, {"a\n"}, {strings.Repeat("😀", 16)}} {
		if CheckNames(names) == nil {
			t.Errorf("%q were allowed", names)
		}
	}
	if err := CheckNames([]string{"R&D <2026>", "it's"}); err != nil {
		t.Error(err)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(`<c r="B1" t="inlineStr"><is><t>a&amp;<![CDATA[b]]></t></is></c>|2~46037|<c><f/><v/></c>`)
	f.Fuzz(func(t *testing.T, grid string) {
		if got, err := texts(oneSheet(grid).Bytes(), ""); err == nil && len(got) > len(grid) {
			t.Errorf("got %d cells from %d bytes", len(got), len(grid))
		}
	})
}
