package build

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
)

// A history is how a snapshot keeps versions. Its columns and ids are dbt's, so
// that either program can go on with the other's table.
type history struct {
	keys []string
	// id, updated, from, to and deleted name the columns that the snapshot adds.
	id, updated, from, to, deleted string
	// now, changedAt and open are SQL: the present, when a row changed, and the end of a current version.
	now, changedAt, open string
	onDelete             string
}

func textAt(value any, keys ...string) string { return manifest.Text(manifest.Get(value, keys...)) }

func historyOf(n *manifest.Node) history {
	name := func(usual string) string { return cmp.Or(textAt(n.Config["snapshot_meta_column_names"], usual), usual) }
	h := history{
		keys: n.Config.Texts("unique_key"), id: name("dbt_scd_id"), updated: name("dbt_updated_at"), from: name("dbt_valid_from"), to: name("dbt_valid_to"),
		open: cmp.Or(n.Config.Text("dbt_valid_to_current"), "null"), onDelete: cmp.Or(n.Config.Text("hard_deletes"), "ignore"),
	}
	if n.Config.Flag("invalidate_hard_deletes", false) {
		h.onDelete = "invalidate"
	}
	if h.onDelete == "new_record" {
		h.deleted = name("dbt_is_deleted")
	}
	return h
}

// SnapshotColumns lists the columns that a snapshot adds to its query's.
func SnapshotColumns(n *manifest.Node) []dag.Column {
	h := historyOf(n)
	columns := []dag.Column{{Name: h.id, Type: "VARCHAR"}, {Name: h.updated, Type: "TIMESTAMP"}, {Name: h.from, Type: "TIMESTAMP"}, {Name: h.to, Type: "TIMESTAMP"}}
	if h.deleted != "" {
		columns = append(columns, dag.Column{Name: h.deleted, Type: "VARCHAR"})
	}
	return columns
}

func versionID(parts ...string) string {
	return "md5(" + each(parts, "coalesce(cast(%s as varchar), '')", " || '|' || ") + ")"
}

// version gives the added columns of a new version.
func (h history) version(id, at, isDeleted string) string {
	columns := fmt.Sprintf("%s as %s, %s as %s, %[3]s as %[5]s, coalesce(nullif(%[3]s, %[3]s), %[6]s) as %s", id, h.id, at, h.updated, h.from, h.open, h.to)
	if h.deleted != "" {
		columns += ", '" + isDeleted + "' as " + h.deleted
	}
	return columns
}

func (h history) newVersion() string {
	return h.version(versionID(append(slices.Clone(h.keys), h.changedAt)...), h.changedAt, "False")
}

func (j *job) snapshot() (err error) {
	h, strategy := historyOf(j.node), j.config("strategy", "")
	if h.now, err = j.x.Render("{{ snapshot_get_time() }}"); err != nil {
		return err
	}
	switch h.changedAt = j.config("updated_at", h.now); {
	case len(h.keys) == 0:
		return errors.New("a snapshot needs a unique_key")
	case !slices.Contains([]string{"ignore", "invalidate", "new_record"}, h.onDelete):
		return fmt.Errorf("hard_deletes is ignore, invalidate or new_record, not %q", h.onDelete)
	case strategy == "timestamp" && j.config("updated_at", "") != "", strategy == "check" && len(j.node.Config.Texts("check_cols")) > 0:
	default:
		return errors.New("a snapshot needs the strategy timestamp with updated_at, or check with check_cols")
	}
	switch kind, err := j.existing(); {
	case err != nil:
		return err
	case kind == "view":
		return fmt.Errorf("%s is a view, so it cannot hold a snapshot", j.this)
	case kind == "":
		_, err := j.around(fmt.Sprintf("create table %s as select *, %s from ", j.this, h.newVersion()), "")
		return err
	}
	return j.addVersions(h)
}

func (j *job) addVersions(h history) error {
	incoming, err := j.stage()
	if err != nil {
		return err
	}
	stored, err := j.x.Describe("from " + j.this.String())
	if err != nil {
		return err
	}
	if missing := compile.Lacking(SnapshotColumns(j.node), stored); len(missing) > 0 {
		return fmt.Errorf("%s has no column %s, so it is not this snapshot's table", j.this, missing[0].Name)
	}
	var statements, keys []string
	for _, column := range compile.Lacking(incoming, stored) {
		statements = append(statements, j.addColumn(column))
	}
	var keyColumns string
	for i, key := range h.keys {
		keys, keyColumns = append(keys, fmt.Sprint("pintail_key_", i)), keyColumns+fmt.Sprintf(", %s as pintail_key_%d", key, i)
	}
	same := each(keys, "old.%[1]s = new.%[1]s", " and ")
	if len(keys) > 1 {
		same = each(keys, "old.%[1]s is not distinct from new.%[1]s", " and ")
	}
	changed, isCurrent, isLive := j.changed(h, incoming, stored), fmt.Sprintf("(%s is null or %[1]s = %s)", h.to, h.open), "true"
	if h.deleted != "" {
		isLive = "coalesce(old." + h.deleted + ", 'False') != 'True'"
		changed += " or not " + isLive
	}
	gone := fmt.Sprintf("from pintail_old old anti join pintail_new new on %s where %s", same, isLive)
	ends := fmt.Sprintf("select old.%s as id, new.%s as ended from pintail_old old join pintail_new new on %s where %s", h.id, h.from, same, changed)
	if h.onDelete != "ignore" {
		ends += fmt.Sprintf(" union all select old.%s, %s %s", h.id, h.now, gone)
	}
	statements = append(statements,
		fmt.Sprintf("create or replace temporary table pintail_old as select *%s from %s where %s", keyColumns, j.this, isCurrent),
		fmt.Sprintf("create or replace temporary view pintail_new as select *, %s%s from %s", h.newVersion(), keyColumns, staged),
		fmt.Sprintf("update %s set %s = pintail_ends.ended from (%s) pintail_ends where %s = pintail_ends.id and %s", j.this, h.to, ends, h.id, isCurrent),
		fmt.Sprintf("insert into %s by name select new.* exclude (%s) from pintail_new new left join pintail_old old on %s where old.%s is null or %s",
			j.this, strings.Join(keys, ", "), same, h.id, changed),
	)
	if h.deleted != "" {
		statements = append(statements, fmt.Sprintf("insert into %s by name select %s, %s %s",
			j.this, each(quotedNames(incoming), "old.%s", ", "), h.version(versionID("old."+h.id, h.now), h.now, "True"), gone))
	}
	return j.execAll(statements...)
}

// changed gives the condition under which the row new replaces the row old.
func (j *job) changed(h history, incoming, stored []dag.Column) string {
	if j.config("strategy", "") == "timestamp" {
		return fmt.Sprintf("old.%s < new.%[1]s", h.from)
	}
	checked := incoming
	if j.node.Config["check_cols"] != "all" {
		checked = nil
		for _, name := range j.node.Config.Texts("check_cols") {
			checked = append(checked, dag.Column{Name: strings.Trim(name, `"`)})
		}
	}
	if len(compile.Lacking(checked, stored)) > len(compile.Lacking(checked, incoming)) {
		return "true" // A checked column is new.
	}
	return each(quotedNames(checked), "old.%[1]s is distinct from new.%[1]s", " or ")
}
