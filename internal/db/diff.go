package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// A Difference is how one version of a table differs from another. Rows are
// compared in the columns that both have.
type Difference struct {
	Added, Removed, Changed      int64
	AddedColumns, RemovedColumns []dag.Column
	Retyped                      []RetypedColumn
	// Sample has some of the rows that differ, with - or + in a first column.
	Sample *dag.Rows
}

// A RetypedColumn has its new type, and the one that it had.
type RetypedColumn struct {
	dag.Column
	Was string
}

// Diff compares a table in two databases. If one lacks it, all of it is added or removed.
func Diff(ctx context.Context, before, after *Session, table string, key []string) (_ *Difference, err error) {
	duck, err := after.manager.openMemory(after.request)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, duck.Close()) }()
	older, err := duck.bringVersion(ctx, before, table)
	if err != nil {
		return nil, err
	}
	newer, err := duck.bringVersion(ctx, after, table)
	if err != nil {
		return nil, err
	}
	if older.columns == nil && newer.columns == nil {
		return nil, model.Invalidf("there is no table %s, here or in the main environment", table)
	}
	d := &Difference{}
	shared := d.compareColumns(older.columns, newer.columns)
	return d, duck.Use(ctx, func(c *Conn) (err error) {
		if shared != nil {
			return d.compareRows(ctx, c, older.rows, newer.rows, shared, key)
		}
		if d.Removed, err = c.Count(ctx, older.rows); err == nil {
			d.Added, err = c.Count(ctx, newer.rows)
		}
		return err
	})
}

// A version is a table as one database has it. A missing one has no columns.
type version struct {
	// rows can stand after FROM.
	rows    string
	columns []dag.Column
}

// bringVersion makes another session's table readable here, and lets go of its database.
func (s *Session) bringVersion(ctx context.Context, from *Session, table string) (v version, err error) {
	v.rows, from.readOnly = "(SELECT 1 WHERE false)", true
	name, err := from.StoredName(dag.Table{Name: table})
	if err != nil {
		return v, model.Invalid(err)
	}
	err = from.Use(ctx, func(c *Conn) error {
		found, err := c.CanRead(ctx, name)
		if found {
			v.columns, err = c.Describe(ctx, selectAll(name), nil)
		}
		return err
	})
	if errors.Is(err, database.ErrNoDatabase) {
		return v, nil
	} else if err != nil || v.columns == nil {
		return v, errors.Join(err, from.Pause())
	}
	query, err := s.Bring(ctx, from, sqlbuild.Text(selectAll(name)))
	v.rows = "(" + query.String() + ")"
	return v, errors.Join(err, from.Pause())
}

// compareColumns returns the columns that both versions have.
func (d *Difference) compareColumns(older, newer []dag.Column) (shared []RetypedColumn) {
	for _, column := range newer {
		at := sqlbuild.FindColumn(older, column.Name)
		if at < 0 {
			d.AddedColumns = append(d.AddedColumns, column)
			continue
		}
		both := RetypedColumn{column, older[at].Type}
		if shared = append(shared, both); both.Was != both.Type {
			d.Retyped = append(d.Retyped, both)
		}
	}
	for _, column := range older {
		if sqlbuild.FindColumn(newer, column.Name) < 0 {
			d.RemovedColumns = append(d.RemovedColumns, column)
		}
	}
	return shared
}

// inCommonType selects a column so that its two versions can be compared. Numbers
// and times go by value, and other changes of type by their text.
func (c RetypedColumn) inCommonType() string {
	name := sqltext.QuoteName(c.Name)
	both := func(words ...string) bool {
		is := func(kind string) bool {
			return !strings.ContainsAny(kind, "[\"") && slices.ContainsFunc(words, func(word string) bool {
				return strings.HasPrefix(kind, word) || strings.HasSuffix(kind, word)
			})
		}
		return is(c.Type) && is(c.Was)
	}
	isNumeric := both("BIGINT", "INTEGER", "SMALLINT", "TINYINT", "HUGEINT", "DECIMAL", "DOUBLE", "FLOAT")
	if c.Type == c.Was || isNumeric || both("DATE", "TIMESTAMP") {
		return name
	}
	return name + "::VARCHAR AS " + name
}

func (d *Difference) compareRows(ctx context.Context, c *Conn, older, newer string, shared []RetypedColumn, key []string) (err error) {
	selected := make([]string, len(shared))
	for i, column := range shared {
		selected[i] = column.inCommonType()
	}
	older, newer = "SELECT "+strings.Join(selected, ", ")+" FROM "+older, "SELECT "+strings.Join(selected, ", ")+" FROM "+newer
	keys, err := keyColumns(shared, key)
	if err != nil {
		return err
	}
	err = c.Exec(ctx, fmt.Sprintf("CREATE TEMP TABLE gone AS %s EXCEPT ALL %s; CREATE TEMP TABLE come AS %[2]s EXCEPT ALL %[1]s", older, newer))
	if err == nil && keys != "" {
		err = errors.Join(checkUnique(ctx, c, older, keys, "the main environment"), checkUnique(ctx, c, newer, keys, "this environment"))
		if err == nil {
			d.Changed, err = c.Count(ctx, fmt.Sprintf("(SELECT %s FROM gone INTERSECT SELECT %[1]s FROM come)", keys))
		}
	}
	if err != nil {
		return err
	}
	if d.Removed, err = c.Count(ctx, "gone"); err != nil {
		return err
	}
	if d.Added, err = c.Count(ctx, "come"); err != nil {
		return err
	}
	d.Added, d.Removed = d.Added-d.Changed, d.Removed-d.Changed
	order := "2, 1 DESC"
	if keys != "" {
		order = keys + ", 1 DESC"
	}
	d.Sample, err = c.Query(ctx, `FROM (SELECT '-' AS " ", * FROM gone UNION ALL SELECT '+', * FROM come) ORDER BY `+order+" LIMIT 20")
	return err
}

// keyColumns lists the columns of a key, as SQL.
func keyColumns(shared []RetypedColumn, key []string) (string, error) {
	var names, quoted []string
	for _, column := range shared {
		names = append(names, column.Name)
	}
	for _, name := range key {
		if !slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
			return "", model.Invalidf("the key %q is not a column of both tables%s", name, suggest.Hint(name, names))
		}
		quoted = append(quoted, sqltext.QuoteName(name))
	}
	return strings.Join(quoted, ", "), nil
}

func checkUnique(ctx context.Context, c *Conn, query, keys, where string) error {
	repeated, err := c.Count(ctx, fmt.Sprintf("(SELECT 1 FROM (%s) GROUP BY %s HAVING count(*) > 1)", query, keys))
	if repeated > 0 {
		return model.Invalidf("in %s, %d value(s) of the key %s are in more than one row; add a --key, or give none", where, repeated, keys)
	}
	return err
}
