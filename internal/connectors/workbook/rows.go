package workbook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Kind is the type of a cell's value.
type Kind uint8

// The kinds of cell, each with how its text is written.
const (
	Text         Kind = iota
	Literal           // Text that is marked as such, by its format or an apostrophe.
	Number            // -1.5, 1e+20, or 007 if its format adds zeros.
	Boolean           // true or false.
	Moment            // A date, a time of day or both, as in ISO 8601.
	Duration          // 36:00:00.
	Failure           // An error value, such as #DIV/0!.
	Uncalculated      // A formula that was saved with no value.
)

// A Cell is a value in a row.
type Cell struct {
	Column int
	Kind   Kind
	Text   string
}

// A Row has the cells that are not empty, from left to right.
type Row struct {
	Number int
	Cells  []Cell
}

// Rows calls use with each row that has a value in the area. It must copy the
// cells to keep them. The size that a sheet claims for itself plays no part.
func (s Sheet) Rows(area Area, use func(Row) error) error {
	return s.book.scan(s.part, func(tags *scanner) error {
		r := rowReader{Book: s.book, tags: tags}
		for tags.next() {
			if !tags.at("row") {
				continue
			}
			if err := r.readRow(); err != nil {
				return err
			}
			r.row.Cells = slices.DeleteFunc(r.row.Cells, func(c Cell) bool { return c.Column < area.Left || c.Column > area.Right })
			if len(r.row.Cells) == 0 || r.row.Number < area.Top || r.row.Number > area.Bottom {
				continue
			}
			if err := use(r.row); err != nil {
				return err
			}
		}
		return tags.err()
	})
}

// Merged returns the areas in which cells are merged. Only the first cell of each has a value.
func (s Sheet) Merged() (areas []Area, err error) {
	err = s.book.scan(s.part, func(tags *scanner) error {
		for tags.skipTo = []byte("mergeCells"); tags.next(); {
			if !tags.at("mergeCell") {
				continue
			}
			if name := string(tags.attribute("ref")); strings.Contains(name, ":") {
				area, err := ParseArea(name)
				if err != nil {
					return fmt.Errorf("the workbook is damaged: %w", err)
				}
				areas = append(areas, area)
			}
		}
		return tags.err()
	})
	return areas, err
}

type rowReader struct {
	*Book
	tags   *scanner
	row    Row
	column int
	value  []byte
	// textSize counts the bytes of all the cells so far.
	textSize int64
}

func (r *rowReader) readRow() error {
	r.row, r.column = Row{Number: r.row.Number + 1, Cells: r.row.Cells[:0]}, 0
	if number := r.tags.attribute("r"); number != nil {
		r.row.Number, _, _ = parseReference(number)
	}
	if r.row.Number == 0 || r.row.Number > maxRows {
		return fmt.Errorf("the workbook is damaged: it has a row outside 1 to %d", maxRows)
	}
	for depth := r.tags.inside(); r.tags.nextIn(depth); {
		if !r.tags.at("c") {
			continue
		}
		cell, err := r.readCell()
		if err != nil {
			return fmt.Errorf("row %d: %w", r.row.Number, err)
		}
		// Cells can share one long text, and so unpack further than the zip format allows.
		if r.textSize += int64(len(cell.Text)); r.textSize > 4*max(smallPart, r.size*maxCompressionRatio) {
			return fmt.Errorf("its cells would unpack to over %d MiB, which is past the limit for a workbook of its size", r.textSize>>20)
		}
		if cell.Text != "" || cell.Kind == Literal || cell.Kind == Uncalculated {
			r.row.Cells = append(r.row.Cells, cell)
		}
	}
	return nil
}

func (r *rowReader) readCell() (cell Cell, err error) {
	var typ string
	var format style
	column := r.column + 1
	for name, value := range r.tags.eachAttribute {
		switch string(name) {
		case "r":
			_, column, _ = parseReference(value)
		case "t":
			typ = string(value)
		case "s":
			if i, err := strconv.Atoi(string(value)); err == nil && i >= 0 && i < len(r.styles) {
				format = r.styles[i]
			}
		}
	}
	if column <= r.column || column > maxColumns {
		return Cell{}, fmt.Errorf("the workbook is damaged: cell %.20q is out of order, or outside the sheet", r.tags.attribute("r"))
	}
	r.column, cell.Column = column, column

	formula, valued := r.readValue()
	switch {
	case formula && (!valued || len(r.value) == 0 && typ != "str"):
		cell.Kind = Uncalculated
	case formula && r.uncalculated && string(r.value) == "0" && typ != "b": // The stand-in that some writers save.
		cell.Kind = Uncalculated
	case len(r.value) > 0 || valued && typ == "inlineStr":
		cell.Kind, cell.Text, err = r.interpret(typ, format)
	}
	return cell, err
}

func (r *rowReader) readValue() (formula, valued bool) {
	r.value = r.value[:0]
	for depth := r.tags.inside(); r.tags.nextIn(depth); {
		switch {
		case r.tags.at("v"):
			r.value, valued = r.tags.appendContent(r.value[:0]), true
		case r.tags.at("is"):
			r.value, valued = r.tags.appendRuns(r.value[:0]), true
		case r.tags.at("f"):
			formula = true
		}
	}
	return formula, valued
}

func (r *rowReader) interpret(typ string, format style) (kind Kind, text string, err error) {
	if typ != "s" {
		text = string(r.value)
	} else if text, err = r.shared.get(r.value); err != nil {
		return 0, "", err
	}
	switch typ {
	case "", "n":
		return r.number(text, format)
	case "b":
		return Boolean, strconv.FormatBool(text == "1" || strings.EqualFold(text, "true")), nil
	case "e":
		return Failure, text, nil
	case "d":
		if text = strings.TrimSuffix(text, "Z"); !format.clock {
			text = strings.TrimSuffix(strings.TrimSuffix(text, ".000"), "T00:00:00")
		}
		return Moment, text, nil
	}
	if format.text {
		kind = Literal
	}
	return kind, unescape(text), nil
}
