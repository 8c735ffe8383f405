package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
)

// Describe runs the query only if it has to measure a numeric with no precision.
func (c *conn) Describe(ctx context.Context, query string, args []any) ([]dag.Column, error) {
	fields, err := c.describe(ctx, query, args)
	if err != nil {
		return nil, err
	}
	var aliases, measures []string
	var open []*field
	for i := range fields {
		alias := "c" + strconv.Itoa(i)
		if aliases = append(aliases, alias); fields[i].item != anyDecimal {
			continue
		}
		open = append(open, &fields[i])
		for _, measure := range []string{"length(ltrim(trunc(%s)::text, '-0'))", "scale(%s)"} {
			if fields[i].delimiter != 0 {
				measure = "(SELECT max(" + fmt.Sprintf(measure, "item") + ") FROM unnest(%s) item)"
			}
			measures = append(measures, "max("+fmt.Sprintf(measure, alias)+")")
		}
	}
	if len(open) == 0 {
		return columnsOf(fields), nil
	}
	rows, err := c.fetch(ctx, fmt.Sprintf("SELECT %s FROM (%s) q (%s)", strings.Join(measures, ", "), query, strings.Join(aliases, ", ")), args...)
	if err != nil {
		return nil, err
	}
	for i, field := range open {
		field.item = digits{int(wholeNumber(rows[0][2*i])), int(wholeNumber(rows[0][2*i+1]))}.kind()
	}
	return columnsOf(fields), nil
}

// Unload reads a plain result, which streams as COPY's does, but can have arguments.
func (c *conn) Unload(ctx context.Context, query string, args []any, columns []dag.Column, send func(*database.Batch) error) error {
	fields, err := c.describe(ctx, query, args)
	if err != nil {
		return err
	}
	if len(fields) != len(columns) {
		return errors.New("the query's columns changed as it was read; run the task again")
	}
	adders := make([]adder, len(fields))
	for i, field := range fields {
		adders[i] = field.adder(columns[i].Type)
	}
	out := db.NewSender(columns, send)
	_, err = c.stream(ctx, query, args, func(row [][]byte) error {
		for i, text := range row {
			if text == nil {
				out.Batch.Vectors[i].AddNull()
			} else if err := adders[i](&out.Batch.Vectors[i], text); err != nil {
				return fmt.Errorf("column %q: %w", columns[i].Name, err)
			}
		}
		return out.EndRow()
	})
	if err != nil {
		return err
	}
	return out.Finish()
}

// An adder adds a value to a vector, given the server's text for it.
type adder func(to *database.Vector, text []byte) error

func (t valueType) adder(kind string) adder {
	switch form := database.FormOf(kind); {
	case form == database.AsBool:
		return addBool
	case form == database.AsInt:
		return addInt
	case form == database.AsFloat:
		return addFloat
	case form == database.AsBlob:
		return addBlob
	case t.delimiter != 0:
		return t.listAdder(strings.TrimSuffix(kind, "[]"))
	case kind == "VARCHAR" || kind == "JSON":
		return addText
	}
	spell := t.speller(kind)
	// A moment, or a numeric of the column's own size, needs no work if it ends in a digit.
	isPlain := isMoment(kind) || isDecimal(kind) && kind == t.item && !t.isMoney
	return func(to *database.Vector, text []byte) error {
		if isPlain && text[len(text)-1] <= '9' {
			return addText(to, text)
		}
		spelt, err := spell(string(text))
		to.AddString(spelt)
		return err
	}
}

func addBool(to *database.Vector, text []byte) error {
	var flag int64
	if text[0] == 't' {
		flag = 1
	}
	to.AddInt(flag)
	return nil
}

func addInt(to *database.Vector, text []byte) error {
	number, err := strconv.ParseInt(string(text), 10, 64)
	to.AddInt(number)
	return err
}

func addFloat(to *database.Vector, text []byte) error {
	number, err := strconv.ParseFloat(string(text), 64)
	to.AddFloat(number)
	return err
}

func addBlob(to *database.Vector, text []byte) error {
	data, err := unhex(string(text))
	to.AddBytes(data)
	return err
}

func addText(to *database.Vector, text []byte) error {
	to.AddBytes(text)
	return nil
}

// speller returns a function that respells values, and refuses a numeric that
// does not fit the type.
func (t valueType) speller(kind string) func(text string) (string, error) {
	precision, scale, isSized := decimalSize(kind)
	return func(text string) (string, error) {
		if text = t.respell(text); !isSized {
			return text, nil
		}
		var has digits
		if has.cover(text); !isFinite(text) || has.whole > precision-scale || has.fraction > scale {
			return "", fmt.Errorf("%s cannot hold the value %s; cast the column to double precision or text", kind, text)
		}
		return text, nil
	}
}

// listAdder turns arrays into JSON.
func (t valueType) listAdder(item string) adder {
	spell := t.speller(item)
	decode := func(text string) (any, error) {
		if database.FormOf(item) != database.AsText || item == "JSON" {
			return t.decodeItem(text)
		}
		return spell(text)
	}
	return func(to *database.Vector, text []byte) error {
		if text[0] != '{' || text[1] == '{' {
			return errors.New("an array has several dimensions or does not start at 1, unlike a list; convert the column with to_json or cast it to text")
		}
		list, err := parseArray(string(text), t.delimiter, decode)
		to.AddBytes(dag.AppendJSON(nil, list))
		return err
	}
}
