package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// A port is a server of one database with a table t, which lets everyone in.
type port struct {
	testing.TB
	*Server
	listener net.Listener
}

func newDatabases(t testing.TB) Databases {
	home := t.TempDir()
	manager := db.NewManager(connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		`AIRFLOW_CONN_SHOP={"conn_type": "duckdb", "host": "` + home + `/shop.duckdb"}`,
	})), map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: home, Patience: 200 * time.Millisecond})})
	t.Cleanup(func() { _ = manager.Close() })
	create := db.QueryRequest{ConnID: "shop", SQL: "CREATE TABLE t AS SELECT range AS n FROM range(10000)"}
	if err := manager.Query(t.Context(), create, new(db.Collector)); err != nil {
		t.Fatal(err)
	}
	return Databases{manager, func(text string) string { return text }}
}

func newPort(t testing.TB, changes ...func(*port)) *port {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &port{t, &Server{Databases: newDatabases(t), Log: slog.Default()}, listener}
	p.Authenticate = func(context.Context, Login) (func(context.Context) (bool, error), error) {
		return func(context.Context) (bool, error) { return true, nil }, nil
	}
	for _, change := range changes {
		change(p)
	}
	served := make(chan error, 1)
	go func() { served <- p.Serve(t.Context(), p.listener) }()
	t.Cleanup(func() { <-served })
	return p
}

func (p *port) dial(user, sslMode string) (*pgx.Conn, error) {
	conn, err := pgx.Connect(p.Context(), "postgres://"+user+":any@"+p.listener.Addr().String()+"/shop?sslmode="+sslMode)
	if err == nil {
		p.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func (p *port) connect() *pgx.Conn {
	conn, err := p.dial("ann", "disable")
	if err != nil {
		p.Fatal(err)
	}
	return conn
}

// task runs a script as a task would, and returns what its log is told.
func (p *port) task(sql string) string {
	notes := make(chan string, 100)
	request := db.Request{ConnID: "shop", Notify: func(note string) { notes <- note }}
	if err := runTask(p.Context(), p.Databases.Manager, request, sql); err != nil {
		p.Fatal(err)
	}
	var log strings.Builder
	for len(notes) > 0 {
		log.WriteString(<-notes)
	}
	return log.String()
}

// ask gives the rows and the tag of a script's last statement, or its error.
func ask(conn *pgx.Conn, sql string) string {
	results, err := conn.PgConn().Exec(context.Background(), sql).ReadAll()
	if err != nil {
		return err.Error()
	}
	last := results[len(results)-1]
	var cells []string
	for _, row := range last.Rows {
		for _, cell := range row {
			cells = append(cells, string(cell))
		}
	}
	return strings.Join(append(cells, last.CommandTag.String()), "|")
}

// expect runs scripts in order. Each is followed by how its answer must end.
func expect(t testing.TB, conn *pgx.Conn, steps ...string) {
	t.Helper()
	for i := 0; i < len(steps); i += 2 {
		if got := ask(conn, steps[i]); !strings.HasSuffix(got, steps[i+1]) {
			t.Errorf("%.200s gave %.300q, want %q", steps[i], got, steps[i+1])
		}
	}
}

func state(code string) string { return "(SQLSTATE " + code + ")" }

func runTask(ctx context.Context, manager *db.Manager, request db.Request, sql string) error {
	session, err := manager.Open(ctx, request)
	if err != nil {
		return err
	}
	_, err = session.Execute(ctx, sqlbuild.Script{SQL: sqlbuild.Text(sql)})
	return errors.Join(err, session.Close())
}
