package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A test is one check, as SQL that all three databases take.
type test struct {
	name string
	// severity is empty unless the check or its column has one.
	severity string
	// scope has the conditions for the rows that it looks at.
	scope []database.SQL
	// among, if set, gives one more such condition, from the table's name.
	among func(table database.SQL) database.SQL
	// figure and holds are aggregates: what is measured, and whether that is good.
	figure, holds database.SQL
	// judge, if set, takes the place of holds.
	judge func(figure any) bool
	// says describes a bad figure, found among so many rows.
	says func(figure string, rows any) string
	// offends, if set, picks the rows to show when the test fails.
	offends *database.SQL
	// perRow says that offends may hold a window function, so that it has to be
	// worked out for each row before the figure is.
	perRow bool
}

// A finding is what a test measured, among so many rows.
type finding struct {
	value, rows any
	passed      bool
}

// noRowIs makes a test that counts offending rows.
func noRowIs(name, fault string, offends database.SQL) test {
	count := sqlbuild.Format("count(CASE WHEN {} THEN 1 END)", offends)
	return test{name: name, says: inRows(fault), figure: count, holds: sqlbuild.Format("{} = 0", count), offends: &offends}
}

func inRows(fault string) func(string, any) string {
	return func(count string, rows any) string { return fmt.Sprintf("%s in %s of %d rows", fault, count, rows) }
}

func against(wanted string) func(string, any) string {
	return func(figure string, rows any) string {
		return fmt.Sprintf("found %s in %d rows, but wanted %s", figure, rows, wanted)
	}
}

func (c ColumnChecks) tests(name, columnName string, outer []database.SQL) ([]test, error) {
	column := sqlbuild.Column(columnName)
	of := func(format string) database.SQL {
		return sqlbuild.Format(format, slices.Repeat([]any{column}, strings.Count(format, "{}"))...)
	}
	isNull, repeats := of("{} IS NULL"), of("count({}) - count(DISTINCT {})")
	isRepeated := of("{} IS NOT NULL AND count(*) OVER (PARTITION BY {}) > 1")

	var tests []test
	if c.NotNull {
		tests = append(tests, noRowIs("not_null", "NULL", isNull))
	}
	if c.Unique {
		tests = append(tests, test{name: "unique", says: inRows("an earlier value again"), figure: repeats, holds: sqlbuild.Format("{} = 0", repeats), offends: &isRepeated})
	}
	if c.Accepted != nil {
		accepted := slices.DeleteFunc(slices.Clone(c.Accepted), func(value any) bool { return value == nil })
		tests = append(tests, noRowIs("accepted", "another value", sqlbuild.Format("{} IS NOT NULL AND {} NOT IN {}", column, column, accepted)))
	}
	if c.References != nil {
		tests = append(tests, c.References.test(column))
	}
	if c.Fresh < 0 {
		return nil, errors.New("fresh cannot be negative")
	} else if c.Fresh > 0 {
		tests = append(tests, freshTest(column, c.Fresh))
	}
	for _, measured := range []struct {
		test
		bounds *Bounds
		// beyond compares a value with a lone limit that it breaks.
		beyond string
	}{
		{test{name: "min", figure: of("min({})")}, c.Min, "<"},
		{test{name: "max", figure: of("max({})")}, c.Max, ">"},
		{test{name: "null_check", figure: of("count(*) - count({})"), offends: &isNull}, c.NullCheck, ""},
		{test{name: "distinct_check", figure: of("count(DISTINCT {})")}, c.DistinctCheck, ""},
		{test{name: "unique_check", figure: repeats, offends: &isRepeated}, c.UniqueCheck, ""},
	} {
		if measured.bounds != nil {
			test, err := measured.bounds.apply(measured.test, column, measured.beyond)
			if err != nil {
				return nil, fmt.Errorf("%s %w", measured.name, err)
			}
			tests = append(tests, test)
		}
	}
	for i := range tests {
		tests[i].name = name + "." + tests[i].name
		tests[i].severity = cmp.Or(tests[i].severity, c.Severity)
		tests[i].scope = slices.Concat(outer, c.conditions(), tests[i].scope)
	}
	return tests, nil
}

// freshTest compares times here, since the three databases have no SQL in common for it.
func freshTest(column database.SQL, age time.Duration) test {
	oldest := time.Now().UTC().Add(-age)
	return test{
		name: "fresh", figure: sqlbuild.Format("max({})", column), holds: sqlbuild.Text("true"),
		says: against("a time from " + oldest.Format(time.RFC3339) + " on"),
		judge: func(latest any) bool {
			text, _ := latest.(string)
			for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, time.DateTime + "Z07:00", time.DateTime + "Z07", "2006-01-02T15:04:05"} {
				if moment, err := time.Parse(layout, text); err == nil {
					return !moment.Before(oldest)
				}
			}
			return false
		},
	}
}

// apply has a test hold when its figure is within the bounds.
func (b Bounds) apply(t test, column database.SQL, beyond string) (test, error) {
	if b.Tolerance < 0 {
		return t, errors.New("has a negative tolerance")
	}
	if b.Limit != nil && beyond == "" {
		b.Limit, b.EqualTo = nil, b.Limit
	}
	var conditions []database.SQL
	var wanted []string
	for _, bound := range []struct {
		value any
		sign  string
	}{{b.EqualTo, ">="}, {b.EqualTo, "<="}, {b.GreaterThan, ">"}, {b.GeqTo, ">="}, {b.LessThan, "<"}, {b.LeqTo, "<="}} {
		if bound.value == nil {
			continue
		}
		figure := t.figure
		if isNumber(bound.value) {
			figure = sqlbuild.Format("coalesce({}, 0)", figure) // As in Airflow.
		}
		conditions = append(conditions, sqlbuild.Format("{} "+bound.sign+" {}", figure, b.eased(bound.value, bound.sign)))
		wanted = append(wanted, bound.sign+" "+sqlbuild.Value(bound.value).String())
	}
	switch {
	case b.Limit != nil && len(conditions) == 0:
		ease := map[string]string{"<": ">", ">": "<"}[beyond]
		t = noRowIs(t.name, "a value "+beyond+" "+sqlbuild.Value(b.Limit).String(),
			sqlbuild.Format("{} "+beyond+" {}", column, b.eased(b.Limit, ease)))
	case b.Limit != nil, b.EqualTo != nil && len(conditions) > 2:
		return t, errors.New("takes limit or equal_to only by itself")
	case len(conditions) == 0:
		return t, errors.New("needs a bound, such as equal_to or leq_to")
	default:
		t.holds, t.says = sqlbuild.Join(" AND ", conditions...), against(strings.Join(wanted, " and "))
	}
	t.scope, t.severity = b.conditions(), b.Severity
	return t, nil
}

// eased moves a bound outwards by the tolerance.
func (b Bounds) eased(bound any, sign string) database.SQL {
	if b.Tolerance == 0 {
		return sqlbuild.Value(bound)
	}
	outwards := map[byte]string{'>': "-", '<': "+"}[sign[0]]
	return sqlbuild.Format("({} "+outwards+" abs({}) * {})", bound, bound, b.Tolerance)
}

func isNumber(value any) bool {
	_, err := dag.ParseNumber(string(dag.AppendJSON(nil, value)))
	return err == nil
}

// ruleTest tells the two kinds of rule apart by trying the rule on no rows, of
// which only an aggregate makes one.
func ruleTest(ctx context.Context, table db.Inspector, name string, rule database.SQL, scope []database.SQL) (test, error) {
	condition := enclose(rule)
	probe, err := table.Query(ctx, sqlbuild.Format("SELECT {} FROM {} WHERE 1 = 0", condition, table.Name()))
	if err != nil {
		return test{}, err
	}
	if len(probe.Values) > 0 {
		return test{name: name, scope: scope, figure: condition, holds: condition, says: against(rule.String())}, nil
	}
	offends := sqlbuild.Format("{} IS NOT TRUE", condition)
	t := noRowIs(name, rule.String()+" does not hold", sqlbuild.Text(offendsColumn+" = 1"))
	t.scope, t.offends, t.perRow = scope, &offends, true
	return t, nil
}

const offendsColumn = "_pintail_offends"

// rows gives the rows that a test looks at, and if asked, marks those that offend.
func (t test) rows(table db.Inspector, marked bool) database.SQL {
	rows := table.Name()
	if t.among != nil {
		t.scope = append(slices.Clip(t.scope), t.among(rows))
	}
	if len(t.scope) > 0 {
		rows = sqlbuild.Format("{} WHERE {}", rows, sqlbuild.Join(" AND ", t.scope...))
	}
	if marked {
		rows = sqlbuild.Format("(SELECT *, CASE WHEN {} THEN 1 ELSE 0 END AS "+offendsColumn+" FROM {}) AS marked", *t.offends, rows)
	}
	return rows
}

// measure runs tests, in one scan for all that look at the same rows.
func measure(ctx context.Context, table db.Inspector, tests []test) ([]finding, error) {
	const testsInAScan = 400 // PostgreSQL allows 1,664 columns.
	findings, sharing := make([]finding, len(tests)), map[string][]int{}
	for i, t := range tests {
		rows := t.rows(table, t.perRow).String()
		sharing[rows] = append(sharing[rows], i)
	}
	for _, all := range sharing {
		for indexes := range slices.Chunk(all, testsInAScan) {
			columns := []database.SQL{sqlbuild.Text("count(*)")}
			for _, i := range indexes {
				columns = append(columns, tests[i].figure, sqlbuild.Format("CASE WHEN {} THEN 1 ELSE 0 END", tests[i].holds))
			}
			first := tests[indexes[0]]
			result, err := table.Query(ctx, sqlbuild.Format("SELECT {} FROM {}", sqlbuild.Join(", ", columns...), first.rows(table, first.perRow)))
			if err != nil {
				return nil, err
			}
			for n, i := range indexes {
				row := result.Values[0]
				findings[i] = finding{rows: row[0], value: row[1+2*n], passed: row[2+2*n] == int64(1)}
				if judge := tests[i].judge; judge != nil {
					findings[i].passed = judge(findings[i].value)
				}
			}
		}
	}
	return findings, nil
}
