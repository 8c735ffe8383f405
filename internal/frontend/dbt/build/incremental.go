package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
)

// The names by which a project's predicates know the stored rows and the new ones.
const oldRows, newRows = "DBT_INTERNAL_DEST", "DBT_INTERNAL_SOURCE"

func strategyOf(n *manifest.Node) string {
	return cmp.Or(n.Config.Text("incremental_strategy"), "delete+insert")
}

func (j *job) strategy() string { return strategyOf(j.node) }

// OnlyAppends reports whether a second write of a node would add the same rows again.
func OnlyAppends(n *manifest.Node) bool {
	return n.Materialized() == "incremental" && strategyOf(n) != "microbatch" && (strategyOf(n) == "append" || len(n.Config.Texts("unique_key")) == 0)
}

func (j *job) incremental() error {
	if valid := []string{"append", "delete+insert", "merge", "microbatch", "default"}; !slices.Contains(valid, j.strategy()) {
		return fmt.Errorf("the incremental_strategy %q is not supported; use append, delete+insert, merge or microbatch", j.strategy())
	}
	kind, err := j.existing()
	if err != nil {
		return err
	}
	afresh := kind != "table" || j.node.Config.Flag("full_refresh", j.FullRefresh)
	switch {
	case j.strategy() == "microbatch":
		return j.microbatch(afresh)
	case afresh:
		return j.table()
	}
	return j.addRows()
}

func (j *job) addRows() error {
	if _, err := j.checkContract(); err != nil {
		return err
	}
	incoming, err := j.stage()
	if err != nil {
		return err
	}
	columns, err := j.followSchema(incoming)
	if err != nil {
		return err
	}
	names, keys := quotedNames(columns), j.node.Config.Texts("unique_key")
	list := strings.Join(names, ", ")
	insert := fmt.Sprintf("insert into %s (%s) select %[2]s from %s", j.this, list, staged)
	predicates := each(append(j.node.Config.Texts("incremental_predicates"), j.node.Config.Texts("predicates")...), " and (%s)", "")
	_, isOneKey := j.node.Config["unique_key"].(string)
	switch {
	case j.x.Window != nil:
		return j.execAll(fmt.Sprintf("delete from %s where %s%s", j.this, j.x.Window.Condition(j.config("event_time", "")), predicates), insert)
	case OnlyAppends(j.node):
		return j.execAll(insert)
	case j.strategy() == "merge":
		return j.merge(names, each(keys, newRows+".%[1]s = "+oldRows+".%[1]s", " and ")+predicates)
	case isOneKey: // It may be any expression.
		return j.execAll(fmt.Sprintf("delete from %s where (%s) in (select (%[2]s) from %s)%s", j.this, keys[0], staged, predicates), insert)
	}
	same := each(keys, staged+".%[1]s = DBT_INCREMENTAL_TARGET.%[1]s", " and ")
	return j.execAll(fmt.Sprintf("delete from %s as DBT_INCREMENTAL_TARGET using %s where %s%s", j.this, staged, same, predicates), insert)
}

func (j *job) merge(names []string, condition string) error {
	lists := func(key, name string) bool {
		return slices.ContainsFunc(j.node.Config.Texts(key), func(listed string) bool { return strings.EqualFold(strings.Trim(listed, `"`), strings.Trim(name, `"`)) })
	}
	expressions := j.node.Config["merge_update_set_expressions"]
	var assignments []string
	for _, name := range names {
		if own := textAt(expressions, strings.Trim(name, `"`)); own != "" {
			assignments = append(assignments, name+" = "+own)
		} else if lists("merge_update_columns", name) || len(j.node.Config.Texts("merge_update_columns")) == 0 && !lists("merge_exclude_columns", name) {
			assignments = append(assignments, name+" = "+newRows+"."+name)
		}
	}
	only := func(key string) string { return each(j.node.Config.Texts(key), " and (%s)", "") }
	return j.exec("merge into %s as %s using %s as %s on %s when matched%s then update set %s when not matched%s then insert (%s) values (%s)",
		j.this, oldRows, staged, newRows, condition, only("merge_update_condition"), strings.Join(assignments, ", "),
		only("merge_insert_condition"), strings.Join(names, ", "), each(names, newRows+".%s", ", "))
}

// followSchema changes the table as on_schema_change says, and gives the columns to write.
func (j *job) followSchema(incoming []dag.Column) ([]dag.Column, error) {
	stored, err := j.x.Describe("from " + j.this.String())
	policy := j.config("on_schema_change", "ignore")
	if err != nil || policy == "ignore" {
		return stored, err
	}
	var adds, others, changes []string
	for _, column := range incoming {
		name := sqltext.QuoteName(column.Name)
		if i := sqlbuild.FindColumn(stored, column.Name); i < 0 {
			adds, changes = append(adds, j.addColumn(column)), append(changes, column.Name+" is new")
		} else if stored[i].Type != column.Type {
			others, changes = append(others, fmt.Sprintf("alter table %s alter %s type %s", j.this, name, column.Type)), append(changes, column.Name+" is now "+column.Type)
		}
	}
	for _, column := range compile.Lacking(stored, incoming) {
		others, changes = append(others, fmt.Sprintf("alter table %s drop %s", j.this, sqltext.QuoteName(column.Name))), append(changes, column.Name+" is gone")
	}
	switch {
	case policy == "append_new_columns":
		return incoming, j.execAll(adds...)
	case policy == "sync_all_columns":
		return incoming, j.execAll(append(adds, others...)...)
	case policy != "fail":
		return nil, fmt.Errorf("on_schema_change is ignore, fail, append_new_columns or sync_all_columns, not %q", policy)
	case changes != nil:
		return nil, fmt.Errorf("the columns have changed, and on_schema_change is fail: %s; use --full-refresh", strings.Join(changes, ", "))
	}
	return incoming, nil
}

func (j *job) addColumn(column dag.Column) string {
	return fmt.Sprintf("alter table %s add %s %s", j.this, sqltext.QuoteName(column.Name), column.Type)
}

// microbatch runs the model once for each hour, day, month or year that is due.
func (j *job) microbatch(afresh bool) error {
	size := j.config("batch_size", "")
	begin, hasBegin := compile.ParseTime(j.config("begin", ""))
	lookback, err := strconv.Atoi(j.config("lookback", "1"))
	if !hasBegin || err != nil || j.config("event_time", "") == "" || !slices.Contains([]string{"hour", "day", "month", "year"}, size) {
		return errors.New("a microbatch model needs event_time, a date as begin, and a batch_size of hour, day, month or year")
	}
	end := cmp.Or(j.EventTimeEnd, j.Started)
	start := batchStart(end.Add(-time.Nanosecond), size, -lookback)
	if !j.EventTimeStart.IsZero() {
		start = batchStart(j.EventTimeStart, size, 0)
	} else if afresh {
		start = batchStart(begin, size, 0)
	}
	for first := true; first || start.Before(end); first, start = false, batchStart(start, size, 1) {
		j.x = j.Context(j.ctx, j.node)
		j.x.Window = &compile.Window{Start: start, End: batchStart(start, size, 1)}
		j.x.FullRefresh = j.FullRefresh && first
		write := j.addRows
		if afresh && first {
			write = j.table
		}
		if j.sql, err = j.x.Compile(); err == nil {
			err = write()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// batchStart gives the start of the batch that is some steps after that of t.
func batchStart(t time.Time, size string, steps int) time.Time {
	year, month, day := t.UTC().Date()
	switch size {
	case "hour":
		return time.Date(year, month, day, t.UTC().Hour()+steps, 0, 0, 0, time.UTC)
	case "day":
		return time.Date(year, month, day+steps, 0, 0, 0, 0, time.UTC)
	case "month":
		return time.Date(year, month+time.Month(steps), 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(year+steps, 1, 1, 0, 0, 0, 0, time.UTC)
}
