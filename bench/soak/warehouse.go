package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// warehouse has the DAGs feed and shop, whose tables keep their size however often they run.
//
//go:embed testdata
var warehouse embed.FS

// deliver puts a file where feed looks for new ones, in the place of an earlier one.
func (s *server) deliver(_ context.Context, turn int) error {
	const files = 10
	text := "id,turn\n"
	for id := range 100 {
		text += fmt.Sprintf("%d,%d\n", id, turn)
	}
	drop := filepath.Join(s.project, "drop")
	return errors.Join(os.MkdirAll(drop, 0o755), s.write("arriving", text),
		os.Rename(filepath.Join(s.project, "arriving"), filepath.Join(drop, fmt.Sprint(turn%files, ".csv"))))
}

// read has a session on the SQL port. Every other one hangs up with no goodbye.
func (s *server) read(ctx context.Context, turn int) error {
	scripts := []string{
		fmt.Sprintf("SELECT range + %d FROM range(5000)", turn),
		"SELECT * FROM information_schema.columns",
		"BEGIN; DECLARE c CURSOR FOR SELECT * FROM range(100000); FETCH 10 FROM c",
		"BEGIN; SELECT count(*) FROM latest; SELECT * FROM stamped",
		"SELECT * FROM read_csv('orders.csv')",
	}
	conn, err := pgconn.Connect(ctx, fmt.Sprintf("postgres://admin:%s@%s/duckdb_default", s.password, s.sqlAddress))
	if err == nil {
		s.sessions.Add(1)
		_, err = conn.Exec(ctx, scripts[turn%len(scripts)]).ReadAll()
		if turn%2 == 0 {
			_ = conn.Conn().Close()
		}
		_ = conn.Close(ctx)
	}
	// The last script is refused, and at first there are no tables.
	if _, answered := errors.AsType[*pgconn.PgError](err); answered && (turn < 30 || turn%len(scripts) == len(scripts)-1) {
		return nil
	}
	return err
}

// checkWarehouse fails unless feed and shop have been succeeding.
func (s *server) checkWarehouse() (err error) {
	for _, id := range []string{"feed", "shop"} {
		text, callErr := s.call(context.Background(), "GET /api/v2/dags/"+id+"/dagRuns/~/taskInstances", "")
		if !strings.Contains(string(text), `"success"`) || strings.Contains(string(text), `"failed"`) {
			err = errors.Join(err, callErr, fmt.Errorf("the tasks of %s have not all succeeded", id))
		}
	}
	return err
}
