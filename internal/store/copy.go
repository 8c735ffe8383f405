package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// uncopied are the tables that describe a database or its processes, not a project's history.
var uncopied = []string{"pintail_version", "agreements", "members", "attempts", "errands"}

// CopyFrom fills this store, which must be an empty one on PostgreSQL, with all
// of a SQLite store, or with nothing. It calls beforeCommit once nothing else
// can refuse the copy, and returns the number of rows in each table.
func (s *Store) CopyFrom(ctx context.Context, source *Store, beforeCommit func() error) (counts map[string]int64, err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	defer func() { _ = conn.Close() }()
	// The source's write lock keeps it as it is meanwhile.
	err = source.Update(ctx, func(*Tx) error {
		return conn.Raw(func(raw any) error {
			return pgx.BeginFunc(ctx, raw.(*stdlib.Conn).Conn(), func(tx pgx.Tx) error {
				c := copying{source, s, tx}
				if counts, err = c.copyAll(ctx); err != nil {
					return err
				}
				return beforeCommit()
			})
		})
	})
	return counts, s.explain(err)
}

type copying struct {
	source, target *Store
	tx             pgx.Tx
}

func (c copying) copyAll(ctx context.Context) (map[string]int64, error) {
	busy, err := column[string](ctx, c.source, "SELECT dag_id || '/' || run_id FROM runs WHERE owner IS NOT NULL LIMIT 1")
	if len(busy) > 0 {
		return nil, conflictf("the run %s is under way; let it end, or stop it", busy[0])
	}
	// A table is made after those that it refers to.
	tables, listErr := column[string](ctx, c.source, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid")
	if err := errors.Join(err, listErr, c.keepWritersOut(ctx)); err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for _, table := range tables {
		if !slices.Contains(uncopied, table) {
			if counts[table], err = c.copyTable(ctx, table); err != nil {
				return nil, err
			}
		}
	}
	return counts, c.copySequences(ctx)
}

// keepWritersOut takes the lock that every change waits for, and refuses a database that is in use.
func (c copying) keepWritersOut(ctx context.Context) error {
	if _, err := c.tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", c.target.server.id); err != nil {
		return err
	}
	members, err := c.target.Members(ctx)
	if len(members) > 0 {
		return conflictf("a %s on %s is using the PostgreSQL database; stop it", members[0].Role, members[0].Host)
	}
	return err
}

func (c copying) copyTable(ctx context.Context, table string) (int64, error) {
	name := pgx.Identifier{table}.Sanitize()
	var used bool
	if err := c.tx.QueryRow(ctx, "SELECT EXISTS (SELECT 1 FROM "+name+")").Scan(&used); err != nil {
		return 0, err
	} else if used {
		return 0, conflictf("the PostgreSQL database already has records (in its table %s); copy into an empty one", table)
	}
	rows, err := c.source.db.QueryContext(ctx, "SELECT * FROM "+name) //nolint:rowserrcheck // nextRow does.
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err == nil {
		// What the triggers would count is copied too.
		_, err = c.tx.Exec(ctx, "ALTER TABLE "+name+" DISABLE TRIGGER USER")
	}
	if err != nil {
		return 0, err
	}
	count, err := c.tx.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) { return c.nextRow(rows, len(columns)) }))
	if err != nil {
		return 0, fmt.Errorf("copying %s: %w", table, err)
	}
	_, err = c.tx.Exec(ctx, fmt.Sprintf("ALTER TABLE %s ENABLE TRIGGER USER; ANALYZE %[1]s", name))
	return count, err
}

func (c copying) nextRow(rows *sql.Rows, width int) ([]any, error) {
	if !rows.Next() {
		return nil, rows.Err()
	}
	values, places := make([]any, width), make([]any, width)
	for i := range values {
		places[i] = &values[i]
	}
	err := rows.Scan(places...)
	return c.target.validText(values), err
}

// copySequences goes by the last ids given, and not by the rows that are left,
// as a DAG may remember an asset event that has been pruned.
func (c copying) copySequences(ctx context.Context) error {
	last, err := byName[int64](ctx, c.source, "SELECT name, seq FROM sqlite_sequence WHERE seq > 0")
	for table, id := range last {
		if err == nil {
			_, err = c.tx.Exec(ctx, "SELECT setval(pg_get_serial_sequence($1, 'id'), $2)", table, id)
		}
	}
	return err
}
