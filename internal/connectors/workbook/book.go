// Package workbook reads and writes Excel's .xlsx files, a row at a time.
//
// It does not use excelize (v2.11.1), whose row iterator gives no types or
// styles, so that a date looks like a number and TRUE like 1. On 200,000 rows
// that iterator alone takes 0.38 times the CPU of pandas' read_excel, and with
// each cell's style 1.2 times and over 1 GiB. A whole load through this package
// takes 0.11 times and 120 MiB. Writing stays here too, as it shares the
// reader's code for dates, escapes and cell names.
package workbook

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// smallPart is the size up to which a part may be held in memory, and may
	// be compressed by any factor.
	smallPart = 64 << 20
	// maxCompressionRatio is several times what a sheet of repeated values reaches.
	maxCompressionRatio = 200
)

// ErrOldFormat says that a workbook is in a format that is not supported.
var ErrOldFormat = errors.New("the .xls, .xlsb and .ods formats are not supported; use .xlsx")

// A Book is an open workbook.
type Book struct {
	parts  map[string]*zip.File
	size   int64
	sheets []Sheet
	styles []style
	shared sharedStrings
	// from1904 is true if days are counted from that year, and not from 1900.
	from1904 bool
	// uncalculated is true if the writer left the formulas for Excel to work out.
	uncalculated bool
}

// A Sheet is one of a book's grids of cells.
type Sheet struct {
	Name   string
	book   *Book
	part   string
	hidden bool
}

// Open reads all of a workbook but its sheets. Text that is too much for
// memory is kept in the folder scratch until the book is closed.
func Open(file io.ReaderAt, size int64, scratch string) (*Book, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, explainNotZip(file, size)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	b := &Book{parts: map[string]*zip.File{}, size: size, shared: sharedStrings{folder: scratch}}
	for _, part := range archive.File {
		b.parts[partKey(part.Name)] = part
	}
	if err := b.readIndex(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Close removes the book's scratch file.
func (b *Book) Close() error { return b.shared.close() }

func explainNotZip(file io.ReaderAt, size int64) error {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, min(size, smallPart)))
	switch {
	case err != nil:
		return err
	case !bytes.HasPrefix(start, []byte("\xD0\xCF\x11\xE0")):
		return errors.New("this is not an .xlsx workbook, or it is cut short; if it is text, set format: csv")
	case bytes.Contains(start, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00")):
		return errors.New("the workbook is encrypted; save a copy without a password")
	}
	return ErrOldFormat
}

func partKey(name string) string {
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

// A link leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (b *Book) linksFrom(part string) ([]link, error) {
	folder, name := path.Split(part)
	var list struct{ Relationship []link }
	err := b.decode(path.Join(folder, "_rels", name+".rels"), &list)
	for i, l := range list.Relationship {
		if !path.IsAbs(l.Target) {
			list.Relationship[i].Target = path.Join(folder, l.Target)
		}
		list.Relationship[i].Type = path.Base(l.Type)
	}
	return list.Relationship, err
}

func (b *Book) readIndex() error {
	if b.parts["/xl/workbook.bin"] != nil || b.parts["/content.xml"] != nil {
		return ErrOldFormat
	}
	links, err := b.linksFrom("/")
	if err != nil {
		return err
	}
	part := "/xl/workbook.xml"
	if i := slices.IndexFunc(links, func(l link) bool { return l.Type == "officeDocument" }); i >= 0 {
		part = links[i].Target
	}
	if links, err = b.linksFrom(part); err != nil {
		return err
	}
	worksheets := map[string]string{}
	for _, l := range links {
		switch l.Type {
		case "worksheet":
			worksheets[l.ID] = l.Target
		case "styles":
			err = b.readStyles(l.Target)
		case "sharedStrings":
			err = b.scan(l.Target, b.shared.read)
		}
		if err != nil {
			return err
		}
	}
	return b.listSheets(part, worksheets)
}

// listSheets leaves out the tabs that have no cells, such as charts.
func (b *Book) listSheets(part string, worksheets map[string]string) error {
	var index struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.decode(part, &index); err != nil {
		return err
	}
	b.from1904, b.uncalculated = index.Properties.From1904, index.Calculation.OnLoad
	for _, s := range index.Sheets {
		if target, found := worksheets[s.Link]; found {
			b.sheets = append(b.sheets, Sheet{Name: unescape(s.Name), book: b, part: target, hidden: cmp.Or(s.State, "visible") != "visible"})
		}
	}
	if len(b.sheets) == 0 {
		return errors.New("the workbook has no sheet of cells")
	}
	return nil
}

// Sheet finds a sheet by its name, or else by its position from 1. With no
// choice, it is the first that is visible.
func (b *Book) Sheet(choice string) (Sheet, error) {
	if choice == "" {
		return b.sheets[max(slices.IndexFunc(b.sheets, func(s Sheet) bool { return !s.hidden }), 0)], nil
	}
	if i := slices.IndexFunc(b.sheets, func(s Sheet) bool { return strings.EqualFold(s.Name, choice) }); i >= 0 {
		return b.sheets[i], nil
	}
	if position, err := strconv.Atoi(choice); err == nil && position >= 1 && position <= len(b.sheets) {
		return b.sheets[position-1], nil
	}
	return Sheet{}, fmt.Errorf("there is no sheet %q; the sheets, from 1, are %q", choice, b.Names())
}

// Visible returns the sheets that are not hidden, in order.
func (b *Book) Visible() []Sheet {
	return slices.DeleteFunc(slices.Clone(b.sheets), func(s Sheet) bool { return s.hidden })
}

// Names lists the sheets in order.
func (b *Book) Names() []string {
	names := make([]string, len(b.sheets))
	for i, s := range b.sheets {
		names[i] = s.Name
	}
	return names
}

// read calls use with a part's text. The zip reader holds a part to the size that it claims.
func (b *Book) read(name string, limit uint64, use func(io.Reader) error) error {
	part := b.parts[partKey(name)]
	if part == nil {
		return fmt.Errorf("this is not a whole workbook: it lacks %s", name)
	}
	packed := min(part.CompressedSize64, uint64(b.size))
	if part.UncompressedSize64 > max(smallPart, min(limit, packed*maxCompressionRatio)) {
		return fmt.Errorf("%s would unpack from %d bytes to %d MiB, which is past the limit for a workbook", name, packed, part.UncompressedSize64>>20)
	}
	content, err := part.Open()
	if err != nil {
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer content.Close()
	return use(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
}

// decode reads a small part into a struct.
func (b *Book) decode(name string, into any) error {
	return b.read(name, smallPart, func(text io.Reader) error {
		decoder := xml.NewDecoder(text)
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		if err := decoder.Decode(into); err != nil {
			return fmt.Errorf("the workbook is damaged: %s: %w", name, err)
		}
		return nil
	})
}

// scan calls use with a scanner for a part of any size.
func (b *Book) scan(name string, use func(*scanner) error) error {
	return b.read(name, uint64(b.size)*maxCompressionRatio, func(text io.Reader) error { return use(newScanner(text)) })
}
