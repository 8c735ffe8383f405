package extract

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
)

type postgresSource struct {
	driverSource
	connect func(context.Context) (*db.Conn, error)
	// snapshot is empty if the server cannot share one.
	snapshot string
}

func (*postgresSource) catalog() string {
	return `SELECT n.nspname::text, t.relname::text, pg_table_is_visible(t.oid)::int, (t.relkind IN ('v', 'f') OR t.relispartition)::int
		FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
		WHERE t.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2`
}

func (*postgresSource) keyQuery(table sqltext.Name) string {
	return fmt.Sprintf(`SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
		WHERE contype = 'p' AND conrelid = %s::regclass ORDER BY array_position(conkey, attnum)`, sqltext.Quote(table.String()))
}

// beginReading starts a transaction that lasts while the destination is busy.
func beginReading(ctx context.Context, on reader) error {
	return execAll(ctx, on, "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", "SET LOCAL idle_in_transaction_session_timeout = 0")
}

func (s *postgresSource) begin(ctx context.Context) error {
	if err := beginReading(ctx, s); err != nil {
		return err
	}
	if exported, err := firstColumn(ctx, s, "SELECT pg_export_snapshot()"); err == nil {
		s.snapshot = exported[0]
		return nil
	}
	// A server that refuses is read on one connection.
	return errors.Join(s.Exec(ctx, "ROLLBACK"), beginReading(ctx, s))
}

// split shares out pages, which needs no key. Before version 14 each piece would scan them all.
func (s *postgresSource) split(ctx context.Context, table sqltext.Name) ([]string, error) {
	if s.snapshot == "" {
		return nil, nil
	}
	sizes, err := firstColumn(ctx, s, fmt.Sprintf(`SELECT coalesce(max(pg_relation_size(oid)), 0) / current_setting('block_size')::int FROM pg_class
		WHERE (oid = %s::regclass OR oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = %[1]s::regclass)) AND relkind IN ('r', 'm')
			AND current_setting('server_version_num')::int >= 140000
			AND has_table_privilege(%[1]s, 'SELECT')`, sqltext.Quote(table.String())))
	if err != nil {
		return nil, err
	}
	const pagesInPiece = 1024
	pages, err := strconv.ParseInt(sizes[0], 10, 64)
	return ranges("ctid", 0, pages, pages/pagesInPiece, func(page int64) string { return fmt.Sprintf("'(%d,0)'", page) }), err
}

func (s *postgresSource) join(ctx context.Context) (reader, func(), error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	other := driverSource{conn}
	err = beginReading(ctx, other)
	if err == nil {
		err = execAll(ctx, other, "SET TRANSACTION SNAPSHOT "+sqltext.Quote(s.snapshot), "SET LOCAL lock_timeout = '1s'")
	}
	if err != nil {
		return nil, nil, errors.Join(err, other.Close())
	}
	return other, func() { _ = other.Close() }, nil // It has only read.
}
