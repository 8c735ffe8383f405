package sqldest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
)

// positionColumn numbers staged rows, so that the last with a key can win.
const positionColumn = "_pintail_position"

// store writes a group in one transaction. Rows go straight into a table that
// began empty, and are upserted from the first time that this fails.
func (d *destination) store(ctx context.Context, group []*part) error {
	names := make([]string, len(group))
	for i, p := range group {
		names[i] = p.name
	}
	for {
		var hopeful []*part // The parts that may be to blame for a failure.
		err := d.transact(ctx, names, func(db *db.Conn) error {
			for i, p := range group {
				hopeful = group[i : i+1]
				if err := d.storePart(ctx, db, p); err != nil {
					return inTable(p.name, err)
				}
			}
			hopeful = group
			return nil
		})
		if err == nil || ctx.Err() != nil || !slices.ContainsFunc(hopeful, (*part).skipsUpsert) {
			return err
		}
		for _, p := range group {
			p.mayConflict, p.isProbed = true, true
		}
	}
}

func (p *part) skipsUpsert() bool { return p.isProbed && !p.mayConflict }

func (d *destination) storePart(ctx context.Context, db *db.Conn, p *part) error {
	name, isKeyed := sqltext.Name{p.name}, len(p.columns.key()) > 0
	if isKeyed && !p.isProbed {
		rows, err := db.Fetch(ctx, "SELECT 1 FROM "+name.String()+" LIMIT 1")
		if err != nil {
			return err
		}
		p.mayConflict, p.isProbed = len(rows) > 0, true
	}
	if isKeyed && p.mayConflict {
		return d.upsert(ctx, db, p)
	}
	_, err := db.Load(ctx, name, p.columns.plain(), func(yield func(*database.Batch, error) bool) {
		for _, batch := range p.batches {
			if !yield(batch, nil) {
				return
			}
		}
	})
	return err
}

func (d *destination) upsert(ctx context.Context, db *db.Conn, p *part) error {
	staged := db.Temporary("_pintail_synced")
	err := db.Exec(ctx, fmt.Sprintf("CREATE TEMP TABLE %s AS SELECT %s, CAST(0 AS BIGINT) AS %s FROM %s LIMIT 0",
		staged.Last(), p.columns.names(), positionColumn, sqltext.QuoteName(p.name)))
	if err != nil {
		return err
	}
	if _, err := db.Load(ctx, staged, append(p.columns.plain(), dag.Column{Name: positionColumn, Type: "BIGINT"}), p.numbered); err != nil {
		return err
	}
	statements, err := d.engine.upsert(ctx, db, p, staged.String())
	if err != nil {
		return err
	}
	return execAll(ctx, db, append(statements, "DROP TABLE "+staged.String()))
}

// numbered yields the batches with each row's position as a last column.
func (p *part) numbered(yield func(*database.Batch, error) bool) {
	position := int64(0)
	for _, batch := range p.batches {
		positions := database.Vector{Form: database.AsInt, Nulls: make([]bool, batch.Len()), Ints: make([]int64, batch.Len())}
		for i := range positions.Ints {
			positions.Ints[i] = position
			position++
		}
		if !yield(&database.Batch{Vectors: append(slices.Clip(batch.Vectors), positions)}, nil) {
			return
		}
	}
}

// upsert returns the statements that bring staged rows into their table.
func (e engine) upsert(ctx context.Context, db *db.Conn, p *part, staged string) ([]string, error) {
	target, names, key := sqltext.QuoteName(p.name), p.columns.names(), p.columns.key().names()
	switch e {
	case sqlite:
		return []string{fmt.Sprintf("INSERT OR REPLACE INTO %s (%s) SELECT %[2]s FROM %s", target, names, staged)}, nil
	case postgres:
		return []string{fmt.Sprintf("INSERT INTO %s (%s) SELECT DISTINCT ON (%s) %[2]s FROM %[4]s ORDER BY %[3]s, %[5]s DESC ON CONFLICT (%[3]s) DO UPDATE SET %[6]s",
			target, names, key, staged, positionColumn, p.columns.each("%s = excluded.%[1]s", ", "))}, nil
	default:
		stored, err := e.storedColumns(ctx, db, p.name)
		return upsertInDuckDB(p, staged, func(c column) bool {
			return slices.ContainsFunc(stored, func(s storedColumn) bool { return s.isUnique && strings.EqualFold(s.name, c.name) })
		}), err
	}
}

// upsertInDuckDB updates no indexed column, which would take a hundred times as
// long. An indexed _cq_id is kept, as with CloudQuery, unless children need the new one.
func upsertInDuckDB(p *part, staged string, isIndexed func(column) bool) []string {
	target, key := sqltext.QuoteName(p.name), p.columns.key()
	sameKey := key.each("old_rows.%s = new_rows.%[1]s", " AND ")
	statements := []string{fmt.Sprintf(
		"DELETE FROM %s AS old_rows USING (SELECT %s, max(%s) AS %[3]s FROM %[1]s GROUP BY ALL HAVING count(*) > 1) AS new_rows WHERE %[4]s AND old_rows.%[3]s < new_rows.%[3]s",
		staged, key.names(), positionColumn, sameKey)}
	renewed := p.columns.only(func(c column) bool { return isIndexed(c) && !c.isKey && (p.isParent || c.name != plugin.IDColumn) })
	if len(renewed) > 0 {
		statements = append(statements, fmt.Sprintf("DELETE FROM %s AS old_rows USING %s AS new_rows WHERE %s AND (%s)",
			target, staged, sameKey, renewed.each("old_rows.%s IS DISTINCT FROM new_rows.%[1]s", " OR ")))
	}
	merge := fmt.Sprintf("MERGE INTO %s AS old_rows USING %s AS new_rows ON %s", target, staged, sameKey)
	if updated := p.columns.only(func(c column) bool { return !c.isKey && !isIndexed(c) }); len(updated) > 0 {
		merge += " WHEN MATCHED THEN UPDATE SET " + updated.each("%s = new_rows.%[1]s", ", ")
	}
	return append(statements, fmt.Sprintf("%s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)", merge, p.columns.names(), p.columns.each("new_rows.%s", ", ")))
}
