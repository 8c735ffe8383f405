package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/mysql"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

type mysqlReader struct{ *mysql.Conn }

func (r mysqlReader) texts(ctx context.Context, statement string) ([][]string, error) {
	return r.Texts(ctx, statement)
}

func (r mysqlReader) unload(ctx context.Context, query string, columns []dag.Column, send func(*database.Batch) error) error {
	return r.Unload(ctx, query, columns, send)
}

// startSnapshot returns the place in the binary log that the snapshot shows, if
// the server tells that and logs all its changes. MariaDB does, and MySQL does not.
func (r mysqlReader) startSnapshot(ctx context.Context) (place string, err error) {
	if err := execAll(ctx, r, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"); err != nil {
		return "", err
	}
	status, err := r.Texts(ctx, "SHOW SESSION STATUS WHERE variable_name IN ('binlog_snapshot_file', 'binlog_snapshot_position', 'slave_running')")
	if err != nil || len(status) != 3 || status[0][1] == "" {
		return "", err
	}
	if status[2][1] != "OFF" {
		if logs, err := firstColumn(ctx, r, "SELECT @@log_slave_updates"); err != nil || logs[0] != "1" {
			return "", err
		}
	}
	return status[0][1] + ":" + status[1][1], nil
}

type mysqlSource struct {
	mysqlReader
	connect func(context.Context) (*mysql.Conn, error)
	// others are idle connections whose snapshots are the same as this one's.
	others chan mysqlReader
}

func openMySQL(ctx context.Context, connect func(context.Context) (*mysql.Conn, error)) (source, error) {
	conn, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	return &mysqlSource{mysqlReader{conn}, connect, make(chan mysqlReader, mostReaders)}, nil
}

func (*mysqlSource) catalog() string {
	return `SELECT table_schema, table_name, coalesce(table_schema = database(), 0), table_type NOT IN ('BASE TABLE', 'SYSTEM VERSIONED')
		FROM information_schema.tables WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1, 2`
}

func (*mysqlSource) keyQuery(table sqltext.Name) string {
	return "SELECT column_name FROM information_schema.statistics WHERE index_name = 'PRIMARY' AND " + mysql.Naming(table) + " ORDER BY seq_in_index"
}

// begin cannot share a snapshot, nor stop writers while others are taken. So it
// takes more at once, and keeps them if nothing was committed in between.
func (s *mysqlSource) begin(ctx context.Context) error {
	place, err := s.startSnapshot(ctx)
	for i := 1; i < readers() && place != "" && s.addReader(ctx, place); i++ {
		continue
	}
	return err
}

func (s *mysqlSource) addReader(ctx context.Context, place string) bool {
	conn, err := s.connect(ctx)
	if err != nil {
		return false
	}
	other := mysqlReader{conn}
	if seen, err := other.startSnapshot(ctx); err != nil || seen != place || other.Exec(ctx, "SET lock_wait_timeout = 1") != nil {
		_ = other.Close() // It has only read.
		return false
	}
	s.others <- other
	return true
}

// split shares out the values of the primary key's first column, if those are whole numbers.
func (s *mysqlSource) split(ctx context.Context, table sqltext.Name) ([]string, error) {
	if len(s.others) == 0 {
		return nil, nil
	}
	const rowsInPiece = 100_000
	key, keyErr := firstColumn(ctx, s, s.keyQuery(table))
	columns, columnsErr := s.Columns(ctx, table)
	sizes, err := firstColumn(ctx, s, "SELECT table_rows FROM information_schema.tables WHERE engine = 'InnoDB' AND "+mysql.Naming(table))
	if err = errors.Join(keyErr, columnsErr, err); err != nil || len(sizes) == 0 || len(key) == 0 || !slices.ContainsFunc(columns, func(c mysql.Column) bool {
		return c.Name == key[0] && (database.FormOf(c.Type) == database.AsInt || c.Type == "UBIGINT")
	}) {
		return nil, err
	}
	column := sqltext.QuoteName(key[0])
	ends, err := s.Texts(ctx, fmt.Sprintf("SELECT min(%s), max(%[1]s) FROM %s", column, table))
	if err != nil {
		return nil, err
	}
	// Any numbers will do, since the first and last pieces are open-ended.
	least, _ := strconv.ParseInt(ends[0][0], 10, 64)
	greatest, _ := strconv.ParseInt(ends[0][1], 10, 64)
	rows, _ := strconv.ParseInt(sizes[0], 10, 64)
	return ranges(column, least, greatest, rows/rowsInPiece, func(n int64) string { return strconv.FormatInt(n, 10) }), nil
}

func (s *mysqlSource) join(context.Context) (reader, func(), error) {
	select {
	case other := <-s.others:
		return other, func() { s.others <- other }, nil
	default:
		return nil, nil, errors.New("no other connection has the snapshot")
	}
}

func (s *mysqlSource) columnNames(ctx context.Context, table sqltext.Name) (names []string, err error) {
	columns, err := s.Columns(ctx, table)
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names, err
}

func (s *mysqlSource) describe(ctx context.Context, table sqltext.Name, names []string, _ string) (columns []dag.Column, expressions []string, err error) {
	all, err := s.Columns(ctx, table)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		at := slices.IndexFunc(all, func(column mysql.Column) bool { return column.Name == name })
		if at < 0 {
			return nil, nil, fmt.Errorf("column %q was dropped as the table was read; run the task again", name)
		}
		columns, expressions = append(columns, all[at].Column), append(expressions, all[at].Expression)
	}
	return columns, expressions, nil
}

func (*mysqlSource) since(column string, moment time.Time) string {
	return column + " >= " + sqltext.Quote(sqlbuild.FormatTime(moment.UTC(), "TIMESTAMP"))
}

func (s *mysqlSource) Close() error {
	err := s.mysqlReader.Close()
	for len(s.others) > 0 {
		err = errors.Join(err, (<-s.others).Close())
	}
	return err
}
