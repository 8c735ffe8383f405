// Package sqlport_test reads a warehouse through the SQL port, with real clients.
package sqlport_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const password = "a-readers-password"

// A port is a server with a small warehouse, which ann may read.
type port struct {
	*harness.Server
	address string
}

func newPort(t *testing.T) port {
	p := harness.NewProject(t, "private.csv", "word\nhidden\n")
	p.Says(0, "query", harness.ReadText(t, "testdata/setup.sql"))
	return portOf(p.Serve("--sql", "127.0.0.1:0"))
}

func portOf(s *harness.Server) port {
	s.Says(0, "users", "add", "ann", "--password", password, "--read", "duckdb_default")
	return port{s, regexp.MustCompile(`"answering SQL" address=(\S+)`).FindStringSubmatch(s.Process.Stderr.String())[1]}
}

func (p port) url(user, secret string) string {
	return "postgres://" + user + ":" + secret + "@" + p.address + "/duckdb_default"
}

func (p port) connect() *pgx.Conn {
	p.T.Helper()
	conn, err := pgx.Connect(p.T.Context(), p.url("ann", password))
	if err != nil {
		p.T.Fatal(err)
	}
	p.T.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// ask gives a query's rows as text, or its error.
func ask(conn *pgx.Conn, sql string) string {
	results, err := conn.PgConn().Exec(context.Background(), sql).ReadAll()
	if err != nil {
		return err.Error()
	}
	var cells []string
	for _, row := range results[len(results)-1].Rows {
		for _, cell := range row {
			cells = append(cells, string(cell))
		}
	}
	return strings.Join(cells, "|")
}

func expect(t *testing.T, conn *pgx.Conn, sql, want string) {
	t.Helper()
	if got := ask(conn, sql); got != want {
		t.Errorf("%s gave %q, want %q", sql, got, want)
	}
}
