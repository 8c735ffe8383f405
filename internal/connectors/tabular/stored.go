package tabular

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

// A Destination is the table that the rows are for, which may exist.
type Destination struct {
	Mode database.Mode
	// LacksStructs is true if it stores objects as JSON.
	LacksStructs bool
	// TypeFor is database.Layout's. If it is nil, the files alone decide the types.
	TypeFor func(ctx context.Context, column dag.Column, blanks []string) (string, error)
}

// storedType returns the type that the destination has for a column, or tablewrite.NoType.
func (r *reader) storedType(ctx context.Context, name, guess string) (string, error) {
	if r.Into.TypeFor == nil || r.declaredType(name) != "" {
		return tablewrite.NoType, nil
	}
	return r.Into.TypeFor(ctx, dag.Column{Name: name, Type: guess}, nullMarkers(r.options))
}

// applyStoredTypes reads each column's text as the destination's type. A
// replace does so only for columns with no values.
func (t *table) applyStoredTypes(ctx context.Context) error {
	for _, c := range t.columns {
		replaces := t.Into.Mode == database.Replace
		if c.native != "" || replaces && c.guess() != tablewrite.NoType {
			continue
		}
		stored, err := t.storedType(ctx, c.name, c.guess())
		switch {
		case err != nil:
			return err
		case stored == tablewrite.NoType:
		case replaces:
			if family := familyOf(stored); family == number || family == temporal || family == "BOOLEAN" {
				c.typeIfEmpty = stored
			}
		// A column that is text by declaration, such as a workbook's text cells, is left for the table to convert.
		case c.best() != nil || c.counterexample != "":
			c.applyStoredType(stored, t.options)
		}
	}
	return nil
}

// guess returns the type that the samples suggest.
func (c *column) guess() string {
	switch best := c.best(); {
	case best == nil:
		return "VARCHAR"
	case best.typ == "VARCHAR":
		return tablewrite.NoType
	default:
		return best.typ
	}
}

// applyStoredType keeps the formats that a stored type holds, or can be widened to hold.
func (c *column) applyStoredType(stored string, given options) {
	family := familyOf(stored)
	var more []valueFormat
	switch {
	case stored == "DOUBLE" || stored == "FLOAT":
		more = []valueFormat{notation{decimal: "."}.valueFormat("DOUBLE", `-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,3})?`)}
	case family == temporal:
		more = []valueFormat{compactDates()}
	case stored == "BOOLEAN" || stored == "UUID" || stored == "INTERVAL":
		more = declared(stored, given)
	case family != number && stored != "TIME":
		c.candidates, c.counterexample, c.keptAsText = nil, "", true
		return
	}
	c.stored = stored
	c.candidates = slices.DeleteFunc(c.candidates, func(s *valueFormat) bool {
		// A narrower type would only have to be converted again.
		return familyOf(s.typ) != family || stored == "DOUBLE" && strings.HasSuffix(s.typ, "INT") || stored == "TIMESTAMP" && s.typ == "DATE"
	})
	for _, s := range compileFormats(more) {
		if !slices.ContainsFunc(c.samples, func(text string) bool { return !s.matches(text) && !slices.Contains(c.markers, text) }) {
			c.candidates = append(c.candidates, s)
		}
	}
}

// The families of types among which a column may widen.
const number, temporal = "numbers", "dates"

func familyOf(typ string) string {
	switch {
	case isNumeric(typ):
		return number
	case typ == "DATE" || strings.HasPrefix(typ, "TIMESTAMP") && !strings.HasSuffix(typ, "]"):
		return temporal
	}
	return typ
}

// typeViolation says that a column has a value which its declared or stored type cannot hold.
func (c *column) typeViolation() error {
	switch {
	case slices.Contains(c.formulaErrors, c.counterexample):
		return fmt.Errorf("%s%s%s", c.formulaErrorPrefix(), c.counterexample, c.formulaErrorSuffix())
	case c.declared != "":
		return fmt.Errorf("column %q is %s in columns, which cannot hold exactly the value %q; "+
			"choose another type, or say how it is written in options", c.name, c.declared, excerpt.Of(c.counterexample, 60))
	}
	return fmt.Errorf("column %q is %s in the table, which cannot hold exactly the value %q; "+
		"mend the value, say how it is written in options, or change the column's type", c.name, c.stored, excerpt.Of(c.counterexample, 60))
}

// checkStillTyped keeps a replace from making text of a column of numbers or
// dates, unless most of its values have become something else.
func (t *table) checkStillTyped(ctx context.Context) error {
	for _, c := range t.columns {
		if t.Into.Mode != database.Replace || c.native != "" || c.best() != nil || c.counterexample == "" {
			continue
		}
		stored, err := t.storedType(ctx, c.name, "VARCHAR")
		if err != nil {
			return err
		}
		usual := t.commonestFormat(c, familyOf(stored))
		if usual == nil {
			continue
		}
		rows, err := t.query(ctx, fmt.Sprintf("SELECT count(*), count(*) FILTER (NOT fits), min(text) FILTER (NOT fits) FROM (SELECT %s AS text, %s AS fits FROM %s WHERE NOT %s)",
			c.shortText(), usual.fits(ident(c.name)), t.from(), c.isNull()))
		if err != nil {
			return err
		}
		all, _ := rows.Values[0][0].(int64)
		mismatches, _ := rows.Values[0][1].(int64)
		example, _ := rows.Values[0][2].(string)
		switch {
		case mismatches == 0 || 2*mismatches > all:
		case c.needsNormalizing(example):
			return errIrregular
		case !slices.Contains(c.formulaErrors, example): // That has an error of its own.
			return fmt.Errorf("column %q is %s in the table, and would become text for the sake of %d of its %d values, such as %q; "+
				"mend them, make them NULL with options: {nullstr: […]}, or ask for text with columns: {%[1]q: VARCHAR}",
				c.name, stored, mismatches, all, excerpt.Of(example, 60))
		}
	}
	return nil
}

// checkNotNumbers keeps a replace from making text of a column of numbers that only look like codes.
func (t *table) checkNotNumbers(ctx context.Context, c *column) error {
	stored, err := t.storedType(ctx, c.name, "VARCHAR")
	if err != nil || familyOf(stored) != number {
		return err
	}
	return fmt.Errorf("column %q is %s in the table, but values such as %q look like versions, phone numbers or addresses; "+
		"choose with columns: {%[1]q: %[2]s} or columns: {%[1]q: VARCHAR}", c.name, stored, c.example)
}

// commonestFormat returns the format of numbers or of dates that most of a column's samples are in.
func (t *table) commonestFormat(c *column, family string) (usual *valueFormat) {
	if family != number && family != temporal {
		return nil
	}
	valueFormats := slices.DeleteFunc(slices.Clone(t.valueFormats(anyText)), func(s *valueFormat) bool {
		return familyOf(s.typ) != family || s.typ == "DATE" || strings.HasSuffix(s.typ, "INT") // Wider ones take their text too.
	})
	most := -1
	for _, s := range valueFormats {
		count := 0
		for _, text := range c.samples {
			if s.matches(text) {
				count++
			}
		}
		if count > most {
			usual, most = s, count
		}
	}
	return usual
}

// readAs returns the type to read JSON values as, given what the destination has for them.
func (s *shape) readAs(stored sqltext.Type) string {
	switch {
	case stored.Name == "VARCHAR" || stored.Name == "JSON":
		return stored.Name
	case stored.Name == sqltext.Struct && s.only(objects) && len(s.fields) == 0:
		return stored.String()
	case stored.Name == sqltext.Struct && s.isStruct():
		return "STRUCT(" + joinEach(s.fields, func(f *shape) string {
			var known sqltext.Type
			if at := slices.IndexFunc(stored.Members, func(m sqltext.Member) bool { return strings.EqualFold(m.Name, f.name) }); at >= 0 {
				known = stored.Members[at].Type
			}
			return ident(f.name) + " " + f.readAs(known)
		}) + ")"
	case stored.Name == sqltext.List && s.only(lists):
		return s.items.readAs(stored.Members[0].Type) + "[]"
	}
	return s.typ()
}

// storedShape returns what the destination has for some JSON values, unless the rows replace it.
func (r *reader) storedShape(ctx context.Context, name string, s *shape) (sqltext.Type, error) {
	stored, err := tablewrite.NoType, error(nil)
	if r.Into.Mode != database.Replace {
		stored, err = r.storedType(ctx, name, s.typ())
	}
	if r.Into.LacksStructs && stored != "VARCHAR" && r.declaredType(name) == "" && strings.HasPrefix(s.typ(), sqltext.Struct) {
		stored = "JSON" // As a struct, an object would gain the keys of the others in its batch.
	}
	return sqltext.ParseType(stored), err
}
