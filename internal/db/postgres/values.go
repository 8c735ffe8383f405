package postgres

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
)

// A result passes rows to a sink. While a numeric's precision is open, it holds
// back more rows than a task's result can have, to find one.
type result struct {
	fields []field
	sink   database.RowSink
	// open has the digits so far of each field that has no precision.
	open      map[int]*digits
	held      [][]any
	heldBytes int
	started   bool
}

func newResult(fields []field, sink database.RowSink) *result {
	r := &result{fields: fields, sink: sink, open: map[int]*digits{}}
	for i, field := range fields {
		if field.item == anyDecimal {
			r.open[i] = &digits{}
		}
	}
	return r
}

func (r *result) add(texts [][]byte) (err error) {
	row := make([]any, len(texts))
	for i, text := range texts {
		if r.heldBytes += len(text) + 1; text == nil {
			continue
		}
		if row[i], err = r.fields[i].decode(string(text)); err != nil {
			return fmt.Errorf("column %q: %w", r.fields[i].name, err)
		}
	}
	if r.started {
		return r.sink.Row(row)
	}
	for i, seen := range r.open {
		for _, number := range model.Leaves[dag.Decimal](row[i]) {
			seen.cover(string(number))
		}
	}
	if r.held = append(r.held, row); len(r.open) == 0 || r.heldBytes > 2*model.MaxResultBytes {
		return r.flush()
	}
	return nil
}

func (r *result) flush() error {
	if r.started {
		return nil
	}
	r.started = true
	columns := columnsOf(r.fields)
	for i, seen := range r.open {
		columns[i].Type = strings.Replace(columns[i].Type, anyDecimal, seen.kind(), 1)
	}
	err := r.sink.Columns(columns)
	for i := 0; err == nil && i < len(r.held); i++ {
		err = r.sink.Row(r.held[i])
	}
	r.held = nil
	return err
}

// decode turns the server's text into a value.
func (t valueType) decode(text string) (any, error) {
	if t.delimiter != 0 {
		return parseArray(text, t.delimiter, t.decodeItem)
	}
	return t.decodeItem(text)
}

func (t valueType) decodeItem(text string) (any, error) {
	switch t.item {
	case "BOOLEAN":
		return text == "t", nil
	case "SMALLINT", "INTEGER", "BIGINT":
		return strconv.ParseInt(text, 10, 64)
	case "FLOAT", "DOUBLE":
		return strconv.ParseFloat(text, 64)
	case "BLOB":
		return decodeBlob(text)
	case "JSON":
		return dag.ParseJSON([]byte(text))
	case "DATE", "TIMESTAMP", timestampTZ:
		return decodeMoment(text)
	}
	text = t.respell(text)
	switch {
	case !isDecimal(t.item):
		return text, nil
	case isFinite(text):
		return dag.Decimal(text), nil
	}
	return strconv.ParseFloat(text, 64)
}

func isFinite(numeric string) bool {
	return numeric != "NaN" && !strings.HasSuffix(numeric, "Infinity")
}

// respell turns the server's text into DuckDB's for the same value.
func (t valueType) respell(text string) string {
	switch {
	case t.isMoney:
		_, scale, _ := decimalSize(t.item)
		return respellMoney(text, scale)
	case t.item == "INTERVAL":
		return strings.ReplaceAll(strings.Replace(text, " mon", " month", 1), "+", "")
	case strings.HasSuffix(text, " BC") && isMoment(t.item):
		date, clock, _ := strings.Cut(strings.TrimSuffix(text, " BC"), " ")
		return strings.TrimSpace(date + " (BC) " + clock)
	}
	return text
}

func isMoment(kind string) bool {
	return kind == "DATE" || strings.HasPrefix(kind, "TIMESTAMP") && !strings.HasSuffix(kind, "]")
}

// respellMoney reads an amount in any locale, where it always has scale decimals.
func respellMoney(text string, scale int) string {
	number := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
	point := max(len(number)-scale, 0)
	number = strings.TrimSuffix(number[:point]+"."+number[point:], ".")
	if strings.ContainsAny(text, "-(") {
		return "-" + number
	}
	return number
}

func unhex(text string) ([]byte, error) {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex {
		return nil, errors.New("bytea_output has been changed; leave it as hex")
	}
	return hex.DecodeString(digits)
}

func decodeBlob(text string) (any, error) {
	data, err := unhex(text)
	return sqlbuild.BlobText(string(data)), err
}

// decodeMoment writes a date as it is, and a timestamp as RFC 3339 in UTC.
func decodeMoment(text string) (any, error) {
	if strings.HasSuffix(text, "infinity") {
		return text, nil
	}
	text, isBC := strings.CutSuffix(text, " BC")
	yearText, rest, _ := strings.Cut(text, "-")
	year := int(wholeNumber(yearText))
	if isBC {
		year = 1 - year
	}
	// Go reads only years of four digits, so a leap year stands in.
	const longest = "2006-01-02 15:04:05-07:00:00"
	_, clock, isTimestamp := strings.Cut(rest, " ")
	layout := longest[:len(time.DateOnly)]
	if zone := strings.IndexAny(clock, "+-"); zone >= 0 {
		layout = longest[:min(len(time.DateTime)+len(clock)-zone, len(longest))]
	} else if isTimestamp {
		layout = time.DateTime
	}
	moment, err := time.Parse(layout, "2000-"+rest)
	if err != nil {
		return nil, errors.New("datestyle has been changed; leave it as ISO")
	}
	_, offset := moment.Zone()
	moment = moment.In(time.FixedZone("", offset)).AddDate(year-2000, 0, 0).UTC()
	if isTimestamp {
		return moment.Format(time.RFC3339Nano), nil
	}
	return moment.Format(time.DateOnly), nil
}

// parseArray reads an array as the server prints it, as a list for each dimension.
func parseArray(text string, delimiter byte, decode func(item string) (any, error)) (any, error) {
	stack := [][]any{nil}
	add := func(value any) { stack[len(stack)-1] = append(stack[len(stack)-1], value) }
	for at := max(strings.IndexByte(text, '{'), 0); at < len(text); at++ { // Bounds may come first.
		switch {
		case text[at] == '{':
			stack = append(stack, []any{})
		case text[at] == '}' && len(stack) > 1:
			list := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			add(list)
		case text[at] != delimiter:
			item, length := cutItem(text[at:], delimiter)
			var value any
			if text[at:at+length] != "NULL" {
				var err error
				if value, err = decode(item); err != nil {
					return nil, err
				}
			}
			add(value)
			at += max(length, 1) - 1
		}
	}
	if len(stack) != 1 || len(stack[0]) != 1 {
		return nil, errors.New("the server sent a malformed array")
	}
	return stack[0][0], nil
}

// cutItem returns the item that text starts with, and how long it is there.
func cutItem(text string, delimiter byte) (item string, length int) {
	if text[0] != '"' {
		for length < len(text) && text[length] != delimiter && text[length] != '}' {
			length++
		}
		return text[:length], length
	}
	var unquoted []byte
	for length = 1; length < len(text)-1 && text[length] != '"'; length++ {
		if text[length] == '\\' {
			length++
		}
		unquoted = append(unquoted, text[length])
	}
	return string(unquoted), min(length+1, len(text))
}
