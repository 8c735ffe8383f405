package workbook

import (
	"fmt"
	"strconv"
	"strings"
)

// The size of a sheet.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
)

// An Area is a rectangle of cells. Rows and columns count from 1.
type Area struct{ Top, Left, Bottom, Right int }

// ParseArea reads a range such as B3:F90, B:F or 3:90. One with no end, such
// as B3, runs to the edges of the sheet, and an empty one is all of it.
func ParseArea(text string) (Area, error) {
	from, to, _ := strings.Cut(strings.ToUpper(strings.ReplaceAll(text, "$", "")), ":")
	top, left, fromValid := parseReference([]byte(from))
	bottom, right, toValid := parseReference([]byte(to))
	if bottom == 0 {
		bottom = maxRows
	}
	if right == 0 {
		right = maxColumns
	}
	if !fromValid || !toValid || top > bottom || left > right {
		return Area{}, fmt.Errorf("%.40q is not a range of cells, such as B3:F90, B:F or B3", text)
	}
	return Area{max(top, 1), max(left, 1), bottom, right}, nil
}

// parseReference reads a cell's name. A part that it lacks is 0.
func parseReference(name []byte) (row, column int, valid bool) {
	for _, char := range name {
		switch {
		case char >= 'A' && char <= 'Z' && row == 0:
			column = column*26 + int(char-'A') + 1
		case char >= '1' && char <= '9', char == '0' && row > 0:
			row = row*10 + int(char-'0')
		default:
			return 0, 0, false
		}
		if row > maxRows || column > maxColumns {
			return 0, 0, false
		}
	}
	return row, column, true
}

// Reference returns a cell's name, such as B3.
func Reference(row, column int) string { return letters(column) + strconv.Itoa(row) }

func letters(column int) string {
	if column == 0 {
		return ""
	}
	return letters((column-1)/26) + string(rune('A'+(column-1)%26))
}
