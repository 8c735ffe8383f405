package build

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// unitTest runs a model's query on given rows, and compares the result with the expected ones.
func (j *job) unitTest() error {
	x, overrides := j.Context(j.ctx, j.node.Subject), manifest.Get(j.node.Properties, "overrides")
	x.Vars, x.Env = manifest.Dict(manifest.Get(overrides, "vars")), manifest.Dict(manifest.Get(overrides, "env_vars"))
	x.Overrides, x.Inputs = map[string]any{}, map[*manifest.Node]string{}
	x.Overrides["is_incremental"] = returning(false)
	for name, value := range manifest.Dict(manifest.Get(overrides, "macros")).All() {
		x.Overrides[manifest.Text(name)], x.Overrides["dbt."+manifest.Text(name)] = returning(value), returning(value)
	}
	var tables []string
	for i, given := range manifest.Items(manifest.Get(j.node.Properties, "given")) {
		input, query, err := j.given(given)
		if err != nil {
			return fmt.Errorf("the input %s: %w", textAt(given, "input"), err)
		}
		// A view, unlike a common table expression, can be asked for its columns.
		x.Inputs[input] = fmt.Sprint("pintail_given_", i)
		tables = append(tables, fmt.Sprintf("create or replace temporary view %s as %s", x.Inputs[input], query))
		if input == j.node.Subject {
			x.Overrides["this"] = x.Inputs[input]
		}
	}
	err := j.execAll(tables...)
	if err == nil {
		j.sql, err = x.Compile()
	}
	if err != nil {
		return err
	}
	actual, err := j.stage()
	if err != nil {
		return err
	}
	return j.compare(actual)
}

func returning(value any) jinja.Func {
	return jinja.Func{Params: "* **", Run: func(*jinja.Call) any { return manifest.Copy(value) }}
}

// given finds the node that an input stands for, and makes a query of its rows.
func (j *job) given(given any) (input *manifest.Node, query string, err error) {
	input = j.node.Subject
	if call := textAt(given, "input"); call != "this" {
		x := &compile.Context{Manifest: j.Manifest, Node: j.node, Parsing: true}
		if _, err = x.Render("{{ " + call + " }}"); err != nil || len(x.Refs) != 1 {
			return nil, "", cmp.Or(err, fmt.Errorf("expected a call of ref or source, or this"))
		}
		if input = j.Manifest.Resolve(x.Refs[0], j.node.Package); input == nil {
			return nil, "", fmt.Errorf("%s", j.Manifest.Missing(x.Refs[0]))
		}
	}
	if textAt(given, "format") == "sql" {
		return input, textAt(given, "rows"), nil
	}
	x := j.Context(j.ctx, input)
	query = "from " + x.RelationOf(input).String()
	if input.IsEphemeral() {
		sql, err := x.Compile()
		if query = sql.Text; err != nil {
			return nil, "", err
		}
	}
	columns, err := x.Describe(query)
	if err != nil {
		return nil, "", fmt.Errorf("its columns come from its table, so build that first: %w", err)
	}
	query, _, err = fixture(given, columns)
	return input, query, err
}

// fixture makes a query of rows in YAML or CSV, with all the columns. It also gives those that the rows name.
func fixture(given any, columns []dag.Column) (query string, named []dag.Column, err error) {
	rows, err := fixtureRows(given)
	if err != nil {
		return "", nil, err
	}
	var selects []string
	used := map[int]bool{}
	for _, row := range append(rows, nil) {
		values := slices.Repeat([]string{"null"}, len(columns))
		for key, value := range manifest.Dict(row).All() {
			i := sqlbuild.FindColumn(columns, manifest.Text(key))
			if i < 0 {
				return "", nil, fmt.Errorf("there is no column %s", manifest.Text(key))
			}
			if used[i] = true; value != nil {
				values[i] = manifest.Text(value)
			}
			if _, isText := value.(string); isText {
				values[i] = sqltext.Quote(values[i])
			}
		}
		for i, column := range columns {
			values[i] = sqlbuild.Cast(values[i], column.Type) + " as " + sqltext.QuoteName(column.Name)
		}
		selects = append(selects, "select "+strings.Join(values, ", "))
	}
	for _, i := range slices.Sorted(maps.Keys(used)) {
		named = append(named, columns[i])
	}
	// The last row is left out. It gives the columns where there are no others.
	return strings.Join(selects, " union all ") + " where false", named, nil
}

func fixtureRows(given any) (rows []any, err error) {
	if textAt(given, "format") != "csv" {
		return slices.Clone(manifest.Items(manifest.Get(given, "rows"))), nil
	}
	records, err := csv.NewReader(strings.NewReader(textAt(given, "rows"))).ReadAll()
	for _, record := range records[min(len(records), 1):] {
		row := &jinja.Dict{}
		for i, text := range record {
			row.Set(records[0][i], manifest.OrNone(text))
		}
		rows = append(rows, row)
	}
	return rows, err
}

func (j *job) compare(actual []dag.Column) (err error) {
	expect := manifest.Get(j.node.Properties, "expect")
	query, named := textAt(expect, "rows"), []dag.Column(nil)
	if textAt(expect, "format") == "sql" {
		named, err = j.x.Describe(query)
	} else {
		query, named, err = fixture(expect, actual)
	}
	if err != nil {
		return fmt.Errorf("the expected rows: %w", err)
	}
	if named == nil {
		named = actual
	}
	rows, err := j.Conn.Query(j.ctx, fmt.Sprintf(`with got as (select %s from %s), wanted as (select %[1]s from (%[3]s
		)) select 'missing' as "row", * from (from wanted except all from got) union all select 'not expected', * from (from got except all from wanted) limit 20`,
		strings.Join(quotedNames(named), ", "), staged, query))
	if j.result.Status = Pass; err != nil || len(rows.Values) == 0 {
		return err
	}
	message := "the unit test " + j.node.Name + " got other rows than it expects"
	for _, row := range rows.Values {
		object := (&dag.Rows{Columns: rows.Columns[1:], Values: [][]any{row[1:]}}).Objects()[0]
		message += fmt.Sprintf("\n  %s: %s", row[0], dag.AppendJSON(nil, object))
	}
	j.result.Status, j.result.Failures, j.result.Problem = Fail, 1, &model.Problem{At: j.node.At, Message: message}
	return nil
}
