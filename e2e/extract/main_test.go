// Package extract_test tests getting data in and out: extract, OAuth 2, mail, and the example that uses them all.
package extract_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/mysql/mysqltest"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

func TestMain(m *testing.M) { harness.Main(m) }

// An app is a database that a test changes, and that the connection app may only read.
type app struct {
	t     *testing.T
	admin *sql.DB
	uri   string
}

func (a app) exec(statement string, args ...any) {
	a.t.Helper()
	if _, err := a.admin.ExecContext(a.t.Context(), fmt.Sprintf(statement, args...)); err != nil {
		a.t.Fatal(err)
	}
}

func (a app) project(files ...string) *harness.Project {
	p := harness.NewProject(a.t, files...)
	p.Env = []string{"AIRFLOW_CONN_APP=" + a.uri}
	return p
}

func open(t *testing.T, driver, address, uri string) app {
	admin, err := sql.Open(driver, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = admin.Close() })
	return app{t, admin, uri}
}

func postgresApp(t *testing.T) app {
	var server struct{ Port int }
	if err := json.Unmarshal([]byte(postgrestest.Start(t)), &server); err != nil {
		t.Fatal(err)
	}
	const uri = "postgres://%s:%s@127.0.0.1:%d/postgres"
	a := open(t, "pgx", fmt.Sprintf(uri, postgrestest.Login, postgrestest.Password, server.Port), fmt.Sprintf(uri, "reader", "only-reads", server.Port))
	a.exec(`CREATE ROLE reader LOGIN PASSWORD 'only-reads'; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
		REVOKE TEMPORARY ON DATABASE postgres FROM public; ALTER ROLE reader SET default_transaction_read_only = on;
		ALTER ROLE reader SET timezone = 'Asia/Tokyo'`)
	return a
}

func mariaDBApp(t *testing.T) app {
	server := mysqltest.Start(t, "--log-bin=changes", "--default-time-zone=+09:00")
	return app{t, server.Admin, server.URI()}
}

func sqliteApp(t *testing.T) app {
	file := t.TempDir() + "/app.sqlite"
	return open(t, "sqlite3", file+"?_journal_mode=WAL&_sync=0", fmt.Sprintf(`{"conn_type": "sqlite", "host": %q}`, file))
}

// once runs a test beside others, and only in the first pass.
func once(t *testing.T) {
	harness.SQLiteOnly(t, "the store has no part in it")
	t.Parallel()
}
