package tablewrite

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/database/sqltext"
)

// mergesByRewriting reports whether DuckDB has so many values to update that it
// might run out of memory, where it keeps all of a transaction's updates.
func (j *job) mergesByRewriting(ctx context.Context, rows stagedRows, set string) (bool, error) {
	const mostValuesUpdated = 500_000
	if j.Syntax() != sqltext.DuckDB || set == "" || rows.count*int64(len(rows.mappings)) <= mostValuesUpdated {
		return false, nil
	}
	// Rows that a foreign key points to cannot be deleted, nor generated columns inserted.
	mustUpdate, err := j.hasRows(ctx, fmt.Sprintf(`(FROM duckdb_constraints() SELECT 1 WHERE lower(referenced_table) = lower(%s)
		UNION ALL FROM duckdb_tables() SELECT 1 WHERE lower(table_name) = lower(%[1]s) AND contains(sql, 'GENERATED ALWAYS'))`, sqltext.Quote(j.table.Last())))
	return !mustUpdate, err
}

// mergeByRewriting deletes the rows to update and inserts them again, which DuckDB
// can spill to disk. Its joins cannot be relied on to, so keys go a share at a time.
func (j *job) mergeByRewriting(ctx context.Context, rows stagedRows, key []string) (inserted int64, err error) {
	shares, err := j.sharesOf(ctx, rows)
	if err != nil {
		return 0, err
	}
	incoming, updated := rows.query(), j.Temporary("_pintail_updated")
	names := forNames(rows.names(), "%s", ", ")
	for share := range shares {
		if shares > 1 {
			some := j.Temporary("_pintail_share")
			query := fmt.Sprintf("FROM %s WHERE hash(%s) %% %d = %d", rows.query(), forNames(key, "%s", ", "), shares, share)
			if _, err := j.Replace(ctx, some, query, nil); err != nil {
				return 0, err
			}
			incoming = some.String()
		}
		_, err := j.Replace(ctx, updated, fmt.Sprintf("SELECT old_rows.* REPLACE (%s) FROM %s AS old_rows JOIN %s AS new_rows ON %s",
			rows.assignments(key, "%[2]s AS %[1]s"), j.table, incoming, sameKey(key)), nil)
		if err != nil {
			return 0, err
		}
		added, err := j.Fetch(ctx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s AS new_rows ANTI JOIN %s AS old_rows ON %s",
			j.table, names, incoming, updated, sameKey(key)))
		if err != nil {
			return 0, err
		}
		count, _ := added[0][0].(int64)
		inserted += count
		err = j.execEach(ctx, fmt.Sprintf("DELETE FROM %s AS old_rows USING %s AS new_rows WHERE %s", j.table, updated, sameKey(key)),
			fmt.Sprintf("INSERT INTO %s FROM %s", j.table, updated))
		if err != nil {
			return 0, err
		}
	}
	return inserted, j.Exec(ctx, "DROP TABLE "+updated.String())
}

// sharesOf says into how many shares to split rows, for a join on one to take about a third of DuckDB's memory.
func (j *job) sharesOf(ctx context.Context, rows stagedRows) (int64, error) {
	const bytesInRow, bytesInValue = 64, 16
	found, err := j.Fetch(ctx, "SELECT try(parse_formatted_bytes(current_setting('memory_limit'))::BIGINT)")
	if err != nil {
		return 0, err
	}
	limit, _ := found[0][0].(int64)
	if limit <= 0 {
		return 1, nil
	}
	return 1 + 3*rows.count*(bytesInRow+bytesInValue*int64(len(rows.mappings)))/limit, nil
}
