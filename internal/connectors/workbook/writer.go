package workbook

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klauspost/compress/flate"
)

const (
	declaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas     = "http://schemas.openxmlformats.org/"
	mainSchema  = schemas + "spreadsheetml/2006/main"
	linkSchema  = schemas + "officeDocument/2006/relationships"
)

// A Writer streams a workbook, one sheet after another.
type Writer struct {
	archive *zip.Writer
	names   []string
	// formats has the number format of each style after the plain one and the header's.
	formats []string
}

const plainStyle, headerStyle, fixedStyles = 0, 1, 2

// NewWriter starts a workbook, which is whole only after Close.
func NewWriter(out io.Writer) *Writer {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, 3) })
	return &Writer{archive: archive}
}

// CheckNames refuses the names that Excel would not take for a workbook's sheets.
func CheckNames(names []string) error {
	for i, name := range names {
		var fault string
		switch {
		case strings.TrimSpace(name) == "" || length(name) > 31:
			fault = "it must have 1 to 31 characters"
		case strings.ContainsAny(name, `:\/?*[]`) || strings.ContainsFunc(name, unicode.IsControl):
			fault = `it must have none of : \ / ? * [ ], and no control character`
		case strings.Trim(name, "'") != name:
			fault = "it must not start or end with an apostrophe"
		case strings.EqualFold(name, "History"):
			fault = "Excel keeps that name for itself"
		case slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }):
			fault = "another has that name, as Excel ignores case"
		default:
			continue
		}
		return fmt.Errorf("a sheet cannot be called %.60q: %s", name, fault)
	}
	return nil
}

// length counts characters as Excel does.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

// AddSheet has fill give a new sheet its columns and rows, and counts the
// rows. The name must have passed CheckNames.
func (w *Writer) AddSheet(name string, fill func(*SheetWriter) error) (rows int64, err error) {
	w.names = append(w.names, name)
	part, err := w.create("xl/" + sheetPart(len(w.names)))
	if err != nil {
		return 0, err
	}
	sheet := &SheetWriter{book: w, part: part}
	if err := fill(sheet); err != nil {
		return 0, err
	}
	return int64(sheet.row - 1), sheet.finish()
}

func sheetPart(position int) string { return fmt.Sprintf("worksheets/sheet%d.xml", position) }

func (w *Writer) create(name string) (io.Writer, error) {
	const firstDOSDate = 1<<5 | 1 // With a fixed date, the same rows give the same bytes.
	part, err := w.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: firstDOSDate})
	if err == nil {
		_, err = io.WriteString(part, declaration)
	}
	return part, err
}

// styleFor returns the number of the style with a number format.
func (w *Writer) styleFor(format string) int {
	if format == "" {
		return plainStyle
	}
	if !slices.Contains(w.formats, format) {
		w.formats = append(w.formats, format)
	}
	return fixedStyles + slices.Index(w.formats, format)
}

// Close writes the parts that tie the sheets together.
func (w *Writer) Close() error {
	if len(w.names) == 0 {
		return errors.New("a workbook needs a sheet")
	}
	typed := func(part, typ string) string {
		return `<Override PartName="/xl/` + part + `" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.` + typ + `+xml"/>`
	}
	linked := func(id int, typ, target string) string {
		return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, linkSchema, typ, target)
	}
	var types, links, sheets strings.Builder
	for i, name := range w.names {
		types.WriteString(typed(sheetPart(i+1), "worksheet"))
		links.WriteString(linked(i+1, "worksheet", sheetPart(i+1)))
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, appendEscaped(nil, name), i+1)
	}
	const linksStart, linksEnd = `<Relationships xmlns="` + schemas + `package/2006/relationships">`, `</Relationships>`
	for _, part := range []struct{ name, content string }{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			typed("workbook.xml", "sheet.main") + typed("styles.xml", "styles") + types.String() + `</Types>`},
		{"_rels/.rels", linksStart + linked(1, "officeDocument", "xl/workbook.xml") + linksEnd},
		{"xl/_rels/workbook.xml.rels", linksStart + links.String() + linked(len(w.names)+1, "styles", "styles.xml") + linksEnd},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSchema + `" xmlns:r="` + linkSchema + `">` +
			`<bookViews><workbookView/></bookViews><sheets>` + sheets.String() + `</sheets></workbook>`},
		{"xl/styles.xml", w.styleSheet()},
	} {
		out, err := w.create(part.name)
		if err == nil {
			_, err = io.WriteString(out, part.content)
		}
		if err != nil {
			return err
		}
	}
	return w.archive.Close()
}

func (w *Writer) styleSheet() string {
	const firstCustomFormat, textFormatID = 164, 49
	style := func(format, font int) string {
		return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`, format, font)
	}
	formats, styles := "", style(0, 0)+style(textFormatID, 1)
	for i, code := range w.formats {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustomFormat+i, appendEscaped(nil, code))
		styles += style(firstCustomFormat+i, 0)
	}
	if formats != "" {
		formats = fmt.Sprintf(`<numFmts count="%d">%s</numFmts>`, len(w.formats), formats)
	}
	const font = `<sz val="11"/><name val="Calibri"/></font>`
	return `<styleSheet xmlns="` + mainSchema + `">` + formats +
		`<fonts count="2"><font>` + font + `<font><b/>` + font + `</fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s</cellXfs>`, fixedStyles+len(w.formats), styles) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}
