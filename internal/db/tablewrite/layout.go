package tablewrite

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqltype"
)

// ErrLayoutChanged says that another writer changed a table's types after a
// Layout gave them. Nothing was written, and the rows must be read again.
var ErrLayoutChanged = errors.New("the table's columns changed while the new rows were read")

// NoType is the type of a column, or of a part of one, that has had no values.
const NoType = "NULL"

// A Layout knows the types of the table that a write is for, so that text can
// be read as those types. It looks at the table when it is first asked.
type Layout struct {
	session *db.Session
	// conn is open only while the layout is being asked.
	conn  conn
	table sqltext.Name
	mode  database.Mode

	isRead  bool
	columns []database.StoredColumn
	// mayRetype is false for a table with no rows, whose types someone declared, and for one whose types are fixed.
	mayRetype bool
	// blanks are, by column, the texts that the source reads as NULL.
	blanks map[string][]string
	// empty are the values that were found to be none.
	empty []valueSet
}

// LayoutOf returns the layout of a write's table, or nil if no table that exists
// decides its types. The write must be given it, to make sure that it still holds.
func LayoutOf(ctx context.Context, session *db.Session, write Write) (*Layout, error) {
	j, err := newJob(ctx, session, write)
	if err != nil || !j.lasts || write.IfExists == database.Fail || j.write.Afresh {
		return nil, err
	}
	return &Layout{session: session, table: j.table, mode: j.mode, blanks: map[string][]string{}}, nil
}

// TypeFor returns the type that the table has for a column of new rows, given
// the type that those rows alone suggest. It has NoType wherever the table does
// not decide. Stored text that is nothing but blanks counts as no values.
func (l *Layout) TypeFor(ctx context.Context, column dag.Column, blanks []string) (kind string, err error) {
	kind = NoType
	err = l.session.Use(ctx, func(open *db.Conn) error {
		l.conn = conn{open}
		err := l.read(ctx)
		if at := sqlbuild.FindColumn(db.PlainColumns(l.columns), column.Name); err == nil && at >= 0 {
			l.blanks[l.columns[at].Name] = blanks
			kind, err = l.settledType(ctx, l.values(l.columns[at]), sqltext.ParseType(column.Type))
		}
		return l.conn.explainDenial(ctx, err, l.table, l.mode)
	})
	return kind, err
}

func (l *Layout) read(ctx context.Context) error {
	if l.isRead {
		return nil
	}
	info, err := l.conn.Stat(ctx, l.table)
	if err == nil && info.Exists {
		err = l.readColumns(ctx, info)
	}
	l.isRead = err == nil
	return err
}

func (l *Layout) readColumns(ctx context.Context, info database.TableInfo) (err error) {
	if l.columns, err = l.conn.Columns(ctx, l.table); err != nil || l.mode == database.Replace || info.HasFixedTypes {
		return err
	}
	if l.mayRetype = info.Provisional; !l.mayRetype {
		l.mayRetype, err = l.conn.hasRows(ctx, l.table.String())
	}
	return err
}

func (l *Layout) values(column database.StoredColumn) valueSet {
	values := columnValues(l.table, column)
	values.blanks = l.blanks[column.Name]
	return values
}

// settledType returns the type of some stored values, with NoType where there are none yet.
func (l *Layout) settledType(ctx context.Context, stored valueSet, incoming sqltext.Type) (string, error) {
	if sqltype.IsNumber(stored.Type) && stored.Native != "" {
		return stored.Type, nil // Even with no values, since a file of text would have left it as text.
	}
	kind := sqltext.ParseType(stored.Type)
	if !sqltype.SameShape(kind, incoming) {
		if isUntyped, err := l.isUntyped(ctx, stored, incoming.String()); isUntyped || err != nil {
			return NoType, err
		}
		return stored.Type, nil
	}
	for i, member := range kind.Members {
		if other, found := sqltype.FindMember(incoming, member.Name); found {
			settled, err := l.settledType(ctx, l.conn.memberValues(stored, member), other.Type)
			if err != nil {
				return "", err
			}
			kind.Members[i].Type = sqltext.ParseType(settled)
		}
	}
	return kind.String(), nil
}

// isUntyped reports whether a column has its type only for want of values, and
// so gives way to the incoming one. Files leave such a column as text, DuckDB's
// NULL as an integer, pandas as a float, and SQLite with no type at all.
func (l *Layout) isUntyped(ctx context.Context, stored valueSet, incoming string) (bool, error) {
	isDefault := stored.Type == "VARCHAR" && incoming != "VARCHAR" ||
		(stored.Type == "INTEGER" || stored.Type == "DOUBLE") && !sqltype.IsNumber(incoming) && incoming != NoType
	// A type such as varchar(10), or an enum, was someone's choice.
	isDefault = isDefault && l.mayRetype && stored.Native == l.conn.NativeType(stored.Type)
	if !isDefault && stored.Native != "" {
		return false, nil
	}
	if l.isKnownEmpty(stored) {
		return true, nil
	}
	found, err := l.conn.hasValues(ctx, stored)
	if found || err != nil {
		return false, err
	}
	l.empty = append(l.empty, stored)
	return true, nil
}

func (l *Layout) isKnownEmpty(values valueSet) bool {
	return slices.ContainsFunc(l.empty, func(empty valueSet) bool { return empty.from == values.from && empty.expression == values.expression })
}

// currentLayout reads the table under the write's lock, and checks that the rows were typed for it.
func (j *job) currentLayout(ctx context.Context, info database.TableInfo) (*Layout, error) {
	now, earlier := &Layout{conn: j.conn, table: j.table, mode: j.mode}, j.write.Layout
	if err := now.readColumns(ctx, info); err != nil || earlier == nil || !earlier.isRead {
		return now, err
	}
	if !slices.Equal(now.columns, earlier.columns) {
		return nil, ErrLayoutChanged
	}
	for _, values := range earlier.empty {
		if found, err := j.hasValues(ctx, values); found || err != nil {
			return nil, cmp.Or(err, ErrLayoutChanged)
		}
	}
	now.blanks, now.empty = earlier.blanks, slices.Clone(earlier.empty)
	return now, nil
}
