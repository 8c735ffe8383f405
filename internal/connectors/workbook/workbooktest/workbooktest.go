// Package workbooktest makes workbooks for tests, in any shape that a file may have.
package workbooktest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// styleFormats are the number formats of the styles, from 1.
const styleFormats = `@|yyyy-mm-dd|d/m/yyyy h:mm|h:mm AM/PM|[h]:mm|00000|#,##0.00 "days";[Red]-0`

// A Book is a workbook, as XML.
type Book struct {
	// Sheets each have a name, which a leading dot hides, then a colon, and then what Grid takes.
	Sheets []string
	// Settings stands in the workbook part, Shared among the shared strings,
	// and After at the end of each sheet.
	Settings, Shared, After string
}

// Grid writes rows, which end at " / ", of cells, which end at "|". A cell is
// XML, a number, a boolean or text, and "2~" before it gives it style 2. Text in
// quotes is text whatever it looks like.
func Grid(grid string) string {
	var xml strings.Builder
	for i, row := range strings.Split(grid, " / ") {
		fmt.Fprintf(&xml, `<row r="%d">`, i+1)
		for cell := range strings.SplitSeq(row, "|") {
			style, text, styled := strings.Cut(cell, "~")
			if !styled {
				style, text = "0", cell
			}
			switch _, err := strconv.ParseFloat(text, 64); {
			case text == "":
				xml.WriteString("<c/>")
			case text[0] == '<':
				xml.WriteString(text)
			case err == nil:
				fmt.Fprintf(&xml, `<c s="%s"><v>%s</v></c>`, style, text)
			case text == "TRUE" || text == "FALSE":
				fmt.Fprintf(&xml, `<c t="b"><v>%d</v></c>`, strings.Count(text, "TRUE"))
			default:
				fmt.Fprintf(&xml, `<c s="%s" t="inlineStr"><is><t>%s</t></is></c>`, style, html.EscapeString(strings.Trim(text, `"`)))
			}
		}
		xml.WriteString("</row>")
	}
	return xml.String()
}

// Bytes returns the file. Each sheet claims, wrongly, to have one cell.
func (b Book) Bytes() []byte {
	link := func(id, typ, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="relationships/%s" Target="%s"/>`, id, typ, target)
	}
	parts := map[string]string{"xl/text.xml": "<sst>" + b.Shared + "</sst>"}
	links, sheets := link("t", "sharedStrings", "text.xml")+link("s", "styles", "/xl/styles.xml"), ""
	for i, sheet := range b.Sheets {
		name, grid, _ := strings.Cut(sheet, ":")
		id, state := fmt.Sprint("sheet", i), "visible"
		if hidden, found := strings.CutPrefix(name, "."); found {
			name, state = hidden, "hidden"
		}
		links += link(id, "worksheet", id+".xml")
		sheets += fmt.Sprintf(`<sheet name="%s" state="%s" r:id="%s"/>`, name, state, id)
		parts["xl/"+id+".xml"] = `<?xml version="1.0"?><worksheet><dimension ref="A1"/><sheetData>` + Grid(grid) + "</sheetData>" + b.After + "</worksheet>"
	}
	formats, styles := "", `<xf numFmtId="0"/>`
	for i, code := range strings.Split(styleFormats, "|") {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, 164+i, html.EscapeString(code))
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	parts["xl/styles.xml"] = "<styleSheet><numFmts>" + formats + "</numFmts><cellXfs>" + styles + "</cellXfs></styleSheet>"
	parts["xl/workbook.xml"] = `<workbook xmlns:r="r">` + b.Settings + "<sheets>" + sheets + "</sheets></workbook>"
	parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>"
	parts["_rels/.rels"] = "<Relationships>" + link("w", "officeDocument", "xl/workbook.xml") + "</Relationships>"

	var file bytes.Buffer // Writing to it cannot fail.
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := archive.Create(name)
		_, _ = part.Write([]byte(parts[name]))
	}
	_ = archive.Close()
	return file.Bytes()
}
