package tabular

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

var errIrregular = errors.New(irregularMarker)

// A table is the source as DuckDB reads it, before its text is given types.
type table struct {
	*reader
	// parts are queries whose union by name is the table.
	parts   []string
	columns []*column
	byName  map[string]*column
	// semicolons is true if they separate cells, as they do where commas are decimal.
	semicolons     bool
	triedQuickOnly bool
	// omits is true if the parts have database.OmittedColumn.
	omits bool
}

// A content says what a text column may turn out to hold.
type content int

const (
	anyText content = iota
	onlyNumbers
	onlyTimes
)

func (r *reader) newTable() *table { return &table{reader: r, byName: map[string]*column{}} }

func (t *table) addPart(query string) { t.parts = append(t.parts, query) }

func (t *table) from() string { return "(" + strings.Join(t.parts, " UNION ALL BY NAME ") + ")" }

// column returns the named column, and whether it is new.
func (t *table) column(name string) (*column, bool) {
	key := strings.ToLower(name)
	if c := t.byName[key]; c != nil {
		return c, false
	}
	c := &column{name: name, declared: t.declaredType(name)}
	t.columns, t.byName[key] = append(t.columns, c), c
	return c, true
}

func (t *table) nativeColumn(name, typ string) {
	if c, isNew := t.column(name); isNew {
		c.native = typ
	}
}

func (t *table) textColumn(name string, holds content) *column {
	c, isNew := t.column(name)
	if !isNew {
		return c
	}
	c.markers = nullMarkers(t.options)
	if family(t.Format) == formatCSV {
		c.detectFormulaErrors(t.options)
	}
	switch {
	case c.declared != "":
		c.candidates = compileFormats(declared(c.declared, t.options))
	case !option(t.options, "all_varchar", false):
		c.candidates = slices.Clone(t.valueFormats(holds))
	}
	return c
}

// valueFormats returns the candidates for a column of which nothing is known. The
// first matches nothing, so it is the best only while the column has no values.
func (r *reader) valueFormats(holds content) []*valueFormat {
	if r.valueFormatsOf[holds] == nil {
		all := []valueFormat{{typ: "VARCHAR", value: placeholder}}
		if holds != onlyNumbers {
			all = slices.Concat(all, givenTimes(r.options), times(r.options))
		}
		if holds != onlyTimes {
			all = append(append(all, booleans()), numbers(r.options)...)
		}
		r.valueFormatsOf[holds] = compileFormats(all)
	}
	return r.valueFormatsOf[holds]
}

// load writes the table with the types that its samples suggest. If a value
// does not fit them, it takes the types from all the values and writes again.
func (t *table) load(ctx context.Context) error {
	if len(t.parts) == 0 {
		return t.loadNothing(ctx)
	}
	if err := t.checkDeclared(); err != nil {
		return err
	}
	if err := t.applyStoredTypes(ctx); err != nil {
		return err
	}
	if err := t.markOmitted(ctx); err != nil {
		return err
	}
	for _, c := range t.columns {
		if c.likeVersions() || c.likeAddresses(t.options) {
			if err := t.checkNotNumbers(ctx, c); err != nil {
				return err
			}
			t.logf("Column %q: text, as it looks like versions, phone numbers or addresses (the columns key sets a type)", c.name)
			c.candidates, c.counterexample = nil, ""
		}
	}
	if !slices.ContainsFunc(t.columns, t.needsFullScan) {
		if err := t.write(ctx); !errorContains(err, mismatchMarker, "Conversion Error") {
			return err
		}
	}
	if err := t.inferFromAllRows(ctx); err != nil {
		return err
	}
	return t.write(ctx)
}

func (t *table) checkDeclared() error {
	for _, declared := range t.declared {
		if t.byName[strings.ToLower(declared.Name)] == nil {
			var names []string
			for _, c := range t.columns {
				names = append(names, c.name)
			}
			return fmt.Errorf("columns names %q, which the source lacks%s", declared.Name, suggest.Hint(declared.Name, names))
		}
	}
	return nil
}

// needsFullScan reports whether the samples are ambiguous, or fit no format that the column may have.
func (t *table) needsFullScan(c *column) bool {
	if best := c.best(); best != nil {
		return c.alternative(t.commasLikely()) != nil || best.pattern == anything && c.declared == ""
	}
	return c.violatesType()
}

// violatesType is true if no format of the declared or stored type holds all the values.
func (c *column) violatesType() bool {
	return c.best() == nil && c.native == "" && (c.declared != "" && c.declared != "VARCHAR" || c.stored != "")
}

// commasLikely reports whether the file gives reason to expect decimal commas.
func (t *table) commasLikely() bool {
	sure := func(wanted order) bool {
		return slices.ContainsFunc(t.columns, func(c *column) bool {
			return c.best() != nil && c.best().order == wanted &&
				!slices.ContainsFunc(c.candidates, func(s *valueFormat) bool { return s.order == -wanted })
		})
	}
	return sure(groupPoint) || t.semicolons && !sure(decimalPoint)
}

// write first tries a wide table with only the quick checks, as DuckDB takes over a
// millisecond to plan each column's whole check.
func (t *table) write(ctx context.Context) error {
	const wide = 200
	if err := t.checkStillTyped(ctx); err != nil {
		return err
	}
	if len(t.columns) >= wide && !t.triedQuickOnly {
		t.triedQuickOnly = true
		if err := t.writeChecked(ctx, true); !errorContains(err, mismatchMarker) {
			return err
		}
	}
	return t.writeChecked(ctx, false)
}

func (t *table) writeChecked(ctx context.Context, quickOnly bool) error {
	selected := joinEach(t.columns, func(c *column) string { return c.value(quickOnly) + " AS " + ident(c.name) })
	// DuckDB shares no work between the branches of a CASE, so casts are made once, below.
	casts, padded := []string{"*"}, []string{"false"}
	for _, c := range t.columns {
		if best := c.best(); best != nil && best.quick != nil {
			casts = append(casts, fmt.Sprintf("TRY_CAST(%s AS %s) AS %s", ident(c.name), best.typ, c.castName()))
		} else if best == nil && c.unnormalized {
			padded = append(padded, fmt.Sprintf("prefix(%s, ' ') OR suffix(%[1]s, ' ')", ident(c.name)))
		}
	}
	if first := t.columns[0]; first.keptAsText && first.unnormalized {
		padded = append(padded, isFooterLabelSQL(ident(first.name))) // In a numeric column, a label would have failed the cast.
	}
	if t.omits {
		selected += ", " + tablewrite.OmittedColumn
	}
	query := fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s WHERE CASE WHEN %s THEN error(%s) ELSE true END)",
		selected, strings.Join(casts, ", "), t.from(), strings.Join(padded, " OR "), quote(irregularMarker))
	if err := t.reader.write(ctx, query); err != nil {
		return err
	}
	for _, c := range t.columns {
		if decision := c.decision(); decision != "" {
			t.logf("Column %q: %s", c.name, decision)
		}
	}
	return nil
}

// A formatCheck asks whether a format holds every value of a column.
type formatCheck struct {
	column      *column
	valueFormat *valueFormat
}

// inferFromAllRows finds each column's best format that holds all of its values. Each
// pass over the source tries the best candidates, and each value that does
// not fit rules out other formats too, so there are few passes.
func (t *table) inferFromAllRows(ctx context.Context) error {
	proven := map[formatCheck]bool{}
	for {
		var checks []formatCheck
		commas := t.commasLikely()
		for _, c := range t.columns {
			if c.violatesType() {
				return c.typeViolation()
			}
			for _, s := range []*valueFormat{c.best(), c.alternative(commas)} {
				if s != nil && !proven[formatCheck{c, s}] {
					checks, proven[formatCheck{c, s}] = append(checks, formatCheck{c, s}), true
				}
			}
		}
		if len(checks) == 0 {
			return t.checkAmbiguity(commas)
		}
		if err := t.runChecks(ctx, checks); err != nil {
			return err
		}
	}
}

func (t *table) runChecks(ctx context.Context, checks []formatCheck) error {
	mismatches := joinEach(checks, func(tr formatCheck) string { return tr.column.firstMismatch(tr.valueFormat) })
	rows, err := t.query(ctx, "SELECT "+mismatches+" FROM "+t.from())
	if err != nil {
		return err
	}
	for i, tr := range checks {
		if text, found := rows.Values[0][i].(string); found {
			if tr.column.needsNormalizing(text) {
				return errIrregular
			}
			tr.column.ruleOut(tr.valueFormat, text)
		}
	}
	return nil
}

func (t *table) checkAmbiguity(commasLikely bool) error {
	for _, c := range t.columns {
		if alternative := c.alternative(commasLikely); alternative != nil {
			return c.ambiguity(alternative)
		}
	}
	return nil
}

// errorContains reports whether err holds any of the phrases. DuckDB's errors
// differ in nothing but their text.
func errorContains(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}
