package workbook

import (
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
)

const (
	maxCellLength = 32767
	// exactDigits is how many digits Excel shows and keeps.
	exactDigits = 15
	// The columns' widths stand before the rows, so only the first bufferSize bytes of rows can set them.
	bufferSize         = 256 << 10
	minWidth, maxWidth = 8, 60
)

// A SheetWriter takes a query's result: its columns once, and then each row.
type SheetWriter struct {
	book    *Writer
	part    io.Writer
	columns []sheetColumn
	row     int
	pending []byte
	started bool
}

type sheetColumn struct {
	dag.Column
	letters string
	width   int
}

// An entry is a value as a cell stores it.
type entry struct {
	kind         Kind
	text, format string
}

// Columns writes the header.
func (s *SheetWriter) Columns(columns []dag.Column) error {
	if len(columns) > maxColumns {
		return fmt.Errorf("a sheet holds %d columns, and there are %d", maxColumns, len(columns))
	}
	names := make([]any, len(columns))
	for i, c := range columns {
		s.columns, names[i] = append(s.columns, sheetColumn{Column: c, letters: letters(i + 1)}), c.Name
	}
	return s.Row(names)
}

// Row writes the next row.
func (s *SheetWriter) Row(values []any) error {
	if s.row++; s.row > maxRows {
		return fmt.Errorf("a sheet holds %d rows below its header, and there are more; split them over sheets, or export to CSV or Parquet", maxRows-1)
	}
	number := strconv.Itoa(s.row)
	s.add(`<row r="`, number, `">`)
	for i, value := range values {
		if value == nil {
			continue
		}
		if err := s.addCell(&s.columns[i], number, value); err != nil {
			return err
		}
	}
	if s.add("</row>"); len(s.pending) < bufferSize {
		return nil
	}
	return s.flush()
}

func (s *SheetWriter) add(texts ...string) {
	for _, text := range texts {
		s.pending = append(s.pending, text...)
	}
}

func (s *SheetWriter) addCell(c *sheetColumn, row string, value any) error {
	e, style := entry{text: c.Name}, headerStyle
	if s.row > 1 {
		e = entryFor(value, c.Type)
		style = s.book.styleFor(e.format)
	}
	if len(e.text) > maxCellLength && length(e.text) > maxCellLength {
		return fmt.Errorf("column %.60q has a text of %d characters in row %s, and a cell holds %d; shorten it, or export to CSV or Parquet",
			c.Name, length(e.text), row, maxCellLength)
	}
	if e.kind == Moment {
		c.width = max(c.width, len(e.format))
	} else if !s.started {
		c.width = max(c.width, utf8.RuneCountInString(e.text))
	}
	s.add(`<c r="`, c.letters, row, `" s="`, strconv.Itoa(style))
	switch e.kind {
	case Text:
		s.add(`" t="inlineStr"><is><t xml:space="preserve">`)
		s.pending = appendEscaped(s.pending, e.text)
		s.add("</t></is></c>")
	case Boolean:
		s.add(`" t="b"><v>`, e.text, "</v></c>")
	default:
		s.add(`"><v>`, e.text, "</v></c>")
	}
	return nil
}

func (s *SheetWriter) flush() error {
	if !s.started {
		head := []byte(`<worksheet xmlns="` + mainSchema + `"><sheetViews><sheetView workbookViewId="0">` +
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
		for i, c := range s.columns {
			head = fmt.Appendf(head, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(max(c.width, minWidth)+3, maxWidth))
		}
		s.pending, s.started = append(append(head, "</cols><sheetData>"...), s.pending...), true
	}
	_, err := s.part.Write(s.pending)
	s.pending = s.pending[:0]
	return err
}

func (s *SheetWriter) finish() error {
	s.add("</sheetData></worksheet>")
	return s.flush()
}

// entryFor returns the cell for a value of a DuckDB type. Text gets the Text
// format, so that it is not read as anything else. A number or date that a cell
// cannot hold is text without that format, so that it is.
func entryFor(value any, typ string) entry {
	if typ != "JSON" {
		switch value := value.(type) {
		case bool:
			if value {
				return entry{kind: Boolean, text: "1"}
			}
			return entry{kind: Boolean, text: "0"}
		case int64, *big.Int, dag.Decimal:
			return exactEntry(fmt.Sprint(value))
		case float64:
			if math.IsNaN(value) || math.IsInf(value, 0) {
				return entry{text: strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(value))}
			}
			return entry{kind: Number, text: strconv.FormatFloat(value, 'G', -1, 64)}
		case string:
			if typ == "DATE" || strings.HasPrefix(typ, "TIME") {
				return momentEntry(value, typ)
			}
			return entry{text: value, format: "@"}
		}
	}
	return entry{text: string(dag.AppendJSON(nil, value)), format: "@"}
}

func exactEntry(number string) entry {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	const mostPlaces = 18
	if len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "0")) > exactDigits || len(fraction) > mostPlaces {
		return entry{text: number}
	}
	return entry{kind: Number, text: number, format: strings.TrimSuffix("0."+strings.Repeat("0", len(fraction)), ".")}
}

func momentEntry(text, typ string) entry {
	layout, format := time.RFC3339, "yyyy-mm-dd hh:mm:ss"
	switch {
	case typ == "DATE":
		layout, format = time.DateOnly, "yyyy-mm-dd"
	case !strings.HasPrefix(typ, "TIMESTAMP"):
		layout, format = time.TimeOnly, "hh:mm:ss"
	}
	moment, err := time.Parse(layout, text)
	count := moment.UnixMilli() + unixDay*millisecondsPerDay
	if moment.Nanosecond() != 0 {
		format += ".000"
	}
	if strings.HasSuffix(typ, "ZONE") {
		format += ` "UTC"`
	} else {
		text = strings.TrimSuffix(text, "Z")
	}
	if layout == time.TimeOnly {
		count = moment.Sub(moment.Truncate(24 * time.Hour)).Milliseconds()
	}
	tooEarly := layout != time.TimeOnly && count/millisecondsPerDay <= falseLeapDay // Programs disagree about those days.
	if err != nil || tooEarly || moment.Nanosecond()%int(time.Millisecond) != 0 {
		return entry{text: text}
	}
	return entry{kind: Moment, text: strconv.FormatFloat(float64(count)/millisecondsPerDay, 'f', -1, 64), format: format}
}
