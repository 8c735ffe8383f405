package sqldest

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
)

func (d *destination) deleteStale(ctx context.Context, message plugin.DeleteStale) error {
	began := message.SyncTime.UTC().Truncate(time.Microsecond).Format(microsecondLayout)
	return d.transact(ctx, []string{message.Table}, func(db *db.Conn) error {
		stored, limit := plugin.SyncTimeColumn, db.Cast(sqltext.Quote(began), "TIMESTAMP")
		if d.engine == sqlite {
			// datetime reads any format and zone, but drops the fraction that tells quick syncs apart.
			const exactly = "(datetime(%s), CAST('0' || substr(%[1]s, 20) AS REAL))"
			stored, limit = fmt.Sprintf(exactly, stored), fmt.Sprintf(exactly, sqltext.Quote(began))
		}
		return db.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s = %s AND %s < %s", sqltext.QuoteName(message.Table),
			plugin.SourceNameColumn, db.Placeholder(1, message.SourceName), stored, limit), message.SourceName)
	})
}

func (d *destination) deleteRecord(ctx context.Context, message plugin.DeleteRecord) error {
	tables := []string{message.Table}
	for _, relation := range message.Relations {
		tables = append(tables, relation.Table)
	}
	return d.transact(ctx, tables, func(db *db.Conn) error {
		condition, args, err := d.engine.condition(db, message)
		if err != nil {
			return err
		}
		return deleteWithChildren(ctx, db, message.Table, condition, args, message.Relations)
	})
}

// deleteWithChildren deletes children first, while their parents can be found.
func deleteWithChildren(ctx context.Context, db *db.Conn, table, condition string, args []any, relations []plugin.Relation) error {
	if found, err := db.HasTable(ctx, sqltext.Name{table}); !found {
		return err // The sync may skip the table.
	}
	rows := sqltext.QuoteName(table) + " WHERE " + condition
	ofThese := fmt.Sprintf("%s IN (SELECT %s FROM %s)", plugin.ParentIDColumn, sqltext.Name{table, plugin.IDColumn}, rows)
	isChild := func(relation plugin.Relation) bool { return relation.Parent == table }
	others := slices.DeleteFunc(slices.Clone(relations), isChild)
	for _, relation := range relations {
		if isChild(relation) {
			if err := deleteWithChildren(ctx, db, relation.Table, ofThese, args, others); err != nil {
				return err
			}
		}
	}
	return db.Exec(ctx, "DELETE FROM "+rows, args...)
}

func (e engine) condition(dialect database.Dialect, message plugin.DeleteRecord) (condition string, args []any, err error) {
	groups := []string{"1 = 1"}
	for _, group := range message.Where {
		tests, separator := []string{"1 = 1"}, " AND "
		if group.Any {
			tests, separator = []string{"1 = 0"}, " OR "
		}
		for _, predicate := range group.Predicates {
			if predicate.Value == nil || predicate.Value.NumCols() == 0 || predicate.Value.NumRows() == 0 {
				return "", nil, fmt.Errorf("the source asked to delete rows by %s, but gave no value", predicate.Column)
			}
			c := e.column(predicate.Value.Schema().Field(0))
			vector := database.Vector{Form: database.FormOf(c.kind)}
			c.append(&vector, predicate.Value.Column(0), 0, 1)
			args = append(args, firstValue(&vector))
			value := dialect.Placeholder(len(args), args[len(args)-1])
			if vector.Form == database.AsBlob || strings.HasSuffix(c.kind, "[]") {
				value = dialect.Cast(value, c.kind)
			}
			tests = append(tests, sqltext.Name{message.Table, predicate.Column}.String()+" = "+value)
		}
		groups = append(groups, "("+strings.Join(tests, separator)+")")
	}
	return strings.Join(groups, " AND "), args, nil
}

// firstValue returns a vector's first value as the argument of a statement.
func firstValue(vector *database.Vector) any {
	if vector.Nulls[0] {
		return nil
	}
	switch vector.Form {
	case database.AsBool:
		return vector.Ints[0] != 0
	case database.AsInt:
		return vector.Ints[0]
	case database.AsFloat:
		return vector.Floats[0]
	case database.AsBlob:
		return hex.EncodeToString(vector.Bytes(0))
	default:
		return string(vector.Bytes(0))
	}
}
