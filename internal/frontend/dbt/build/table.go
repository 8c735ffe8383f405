package build

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// staged is the temporary table that holds a node's new rows.
const staged = "pintail_staged"

func (j *job) stage() ([]dag.Column, error) {
	if _, err := j.around("create or replace temporary table "+staged+" as ", ""); err != nil {
		return nil, err
	}
	return j.x.Describe("from " + staged)
}

func (j *job) view() error {
	if _, err := j.checkContract(); err != nil {
		return err
	}
	_, err := j.around("create or replace view "+j.this.String()+" as ", "")
	return err
}

func (j *job) table() error {
	declared, err := j.checkContract()
	switch {
	case err != nil:
	case declared == nil:
		err = j.noteRows(j.around("create or replace table "+j.this.String()+" as ", ""))
	default:
		if err = j.createDeclared(); err == nil {
			err = j.noteRows(j.around("insert into "+j.this.String()+" by name ", ""))
		}
	}
	if err != nil {
		return err
	}
	for i, index := range manifest.Items(j.node.Config["indexes"]) {
		kind := map[bool]string{true: "unique index", false: "index"}[manifest.Flag(manifest.Get(index, "unique"))]
		name := sqltext.QuoteName(fmt.Sprintf("%s_%d_%s", j.node.Alias, i, compile.MD5(j.Writer.RunKey + j.result.Started.String())[:8]))
		if err := j.exec("create %s %s on %s (%s)", kind, name, j.this, strings.Join(manifest.Texts(manifest.Get(index, "columns")), ", ")); err != nil {
			return err
		}
	}
	return nil
}

func dataType(column manifest.Column) string {
	return compile.NativeType(manifest.Text(manifest.Get(column.Properties, "data_type")))
}

// checkContract compares the query's columns with the declared ones, and returns those. With no contract it gives nil.
func (j *job) checkContract() ([]dag.Column, error) {
	if !manifest.Flag(manifest.Get(j.node.Config["contract"], "enforced")) {
		return nil, nil
	}
	var nulls, faults []string
	for _, column := range j.node.Columns {
		if dataType(column) == "" {
			return nil, fmt.Errorf("the contract gives the column %s no data_type", column.Name)
		}
		nulls = append(nulls, sqlbuild.Cast("null", dataType(column))+" as "+sqltext.QuoteName(column.Name))
	}
	if nulls == nil {
		return nil, fmt.Errorf("the contract of %s has no columns", j.node.Name)
	}
	declared, err := j.x.Describe("select " + strings.Join(nulls, ", "))
	if err != nil {
		return nil, err
	}
	rows, err := j.around("describe ", "")
	if err != nil {
		return nil, err
	}
	var actual []dag.Column
	for _, row := range rows.Values {
		column := dag.Column{Name: fmt.Sprint(row[0]), Type: fmt.Sprint(row[1])}
		actual = append(actual, column)
		if i := sqlbuild.FindColumn(declared, column.Name); i < 0 {
			faults = append(faults, column.Name+" is not in the contract")
		} else if wanted := declared[i].Type; wanted != column.Type && (!strings.HasPrefix(wanted, "DECIMAL") || !strings.HasPrefix(column.Type, "DECIMAL")) {
			faults = append(faults, fmt.Sprintf("%s is %s, not %s", column.Name, column.Type, wanted))
		}
	}
	for _, column := range compile.Lacking(declared, actual) {
		faults = append(faults, column.Name+" is missing")
	}
	if faults != nil {
		return nil, fmt.Errorf("the model breaks its contract: %s", strings.Join(faults, "; "))
	}
	return declared, nil
}

// createDeclared makes the empty table of a contract, with its constraints.
func (j *job) createDeclared() (err error) {
	var parts []string
	constraints := func(of *jinja.Dict) (clauses []string) {
		for _, constraint := range manifest.Items(manifest.Get(of, "constraints")) {
			clause, clauseErr := j.constraint(constraint)
			clauses, err = append(clauses, clause), cmp.Or(err, clauseErr)
		}
		return clauses
	}
	for _, column := range j.node.Columns {
		parts = append(parts, strings.Join(append([]string{sqltext.QuoteName(column.Name), dataType(column)}, constraints(column.Properties)...), " "))
	}
	if parts = append(parts, constraints(j.node.Properties)...); err != nil {
		return err
	}
	return j.exec("create or replace table %s (%s)", j.this, strings.Join(parts, ", "))
}

func (j *job) constraint(constraint any) (string, error) {
	text := func(key string) string { return strings.Join(manifest.Texts(manifest.Get(constraint, key)), ", ") }
	columns, expression := text("columns"), text("expression")
	if columns != "" {
		columns = " (" + columns + ")"
	}
	switch kind := text("type"); kind {
	case "not_null", "unique", "primary_key":
		return strings.ReplaceAll(kind, "_", " ") + columns + " " + expression, nil
	case "check":
		return "check (" + expression + ")", nil
	case "custom":
		return expression, nil
	case "foreign_key":
		return "", fmt.Errorf("a foreign_key constraint is not supported, since DuckDB could then never rebuild the table that %s refers to; use a relationships test", j.node.Name)
	default:
		return "", fmt.Errorf("there is no constraint of the type %q", kind)
	}
}
