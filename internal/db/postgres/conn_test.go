package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

func TestResolve(t *testing.T) {
	const base = "postgres://ann:s3cret%20'x@127.0.0.1:5433/shop"
	for _, test := range []struct{ query, key, value, want string }{
		{"", "", "", "postgres://ann@127.0.0.1:5433/shop"},
		{"?iam=false&cursor=dictcursor&keepalives_idle=30", "", "", "postgres://ann@127.0.0.1:5433/shop"},
		{"", "database", "a b", "postgres://ann@127.0.0.1:5433/a%20b"},
		{"", "options", "-c search_path=x", "/shop?options=-c+search_path%3Dx"},
		{"", "database", "postgres://ann@127.0.0.1:5433/b?search_path=x", "5433/b?search_path=x"},
		{"", "database", "postgres://ann@127.0.0.2:5433/b", "another server"},
		{"", "host", "127.0.0.2", `unsupported key "host" in hook_params`},
		{"?iam=true", "", "", "iam in extra is not supported"},
		{"?sslmod=require", "", "", "sslmode"},
		{"?sslmode=never", "", "", "sslmode is invalid"},
		{"?keepalives=x", "", "", "keepalives must be a whole number"},
	} {
		hookParams := &dag.Object{}
		if test.key != "" {
			hookParams.Set(test.key, test.value)
		}
		source, err := resolve(t, base+test.query, hookParams)
		got := fmt.Sprint(err)
		if err == nil {
			got = source.Location()
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, "s3cret") {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestConnections(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	for name, test := range map[string]func(*testing.T, string){
		"sign-on": testSignOn, "errors": testErrors, "conflicts": testConflicts, "cancel": testCancel, "lost client": testLostClient, "lock": testLock,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func testSignOn(t *testing.T, server string) {
	socket := connect(t, server).rows("SHOW unix_socket_directories").Values[0][0].(string)
	connect(t, strings.Replace(server, "127.0.0.1", socket, 1)).expect(
		"SELECT inet_server_addr() AS a, current_setting('timezone') AS z", `[{"a":null,"z":"UTC"}]`)

	source, _ := resolve(t, strings.Replace(server, postgrestest.Password, "wrong-word", 1), nil)
	_, err := source.Connect(t.Context(), database.Access{})
	if wantError(t, err, "password authentication failed"); strings.Contains(fmt.Sprint(err), "wrong-word") {
		t.Error("the error has the password")
	}
	source, _ = resolve(t, server, new(dag.Object).Set("database", "absent"))
	if _, err = source.Connect(t.Context(), database.Access{Inspect: true}); !errors.Is(err, database.ErrNoDatabase) {
		t.Errorf("got %v for a missing database", err)
	}
}

func testErrors(t *testing.T, server string) {
	c := connect(t, server)
	run := func(statement string, args ...any) error { return c.Run(t.Context(), statement, args, nil) }
	err := run("SELECT 'éééééééééééé',\n2,\nrelnam\nFROM pg_class")
	wantError(t, err, `"relnam" does not exist`, "Hint: ")
	if line := err.(interface{ Line() int }).Line(); line != 3 {
		t.Errorf("got line %d", line)
	}
	c.run("CREATE TEMP TABLE k (a int PRIMARY KEY)")
	wantError(t, run("INSERT INTO k VALUES (1), (1)"), "Detail: Key (a)=(1)")
	wantError(t, run("SELECT 1 AS "+strings.Repeat("é", 32)), "ééé", "63 bytes")
	wantError(t, run("SELECT $1", "a\x00b"), "parameter 1", "NUL")
	wantError(t, run("COPY k FROM STDIN"), "use load")
	c.expect("SELECT $1 IS NULL OR DATE '2026-01-02' = $1 AS a, substr($3, $2) AS b, $4 AS c", `[{"a":true,"b":"bc","c":""}]`, "2026-01-02", int64(2), "abc", "")
}

func testConflicts(t *testing.T, server string) {
	a, b := connect(t, server), connect(t, server)
	a.run("CREATE TABLE counter AS SELECT 1 AS n; BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM counter")
	b.run("UPDATE counter SET n = 2")
	if err := a.Run(t.Context(), "UPDATE counter SET n = 3", nil, nil); !errors.Is(err, database.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

const sleepAloud = "DO 'BEGIN RAISE NOTICE ''asleep''; PERFORM pg_sleep(3600); END'"

func testCancel(t *testing.T, server string) {
	c := connect(t, server)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-c.notes
		cancel()
	}()
	if err := c.Run(ctx, sleepAloud, nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	c.expect("SELECT count(*) AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'", `[{"n":0}]`)

	err := c.Unload(t.Context(), "SELECT generate_series(1, 1e12::bigint)", nil, []dag.Column{{Name: "n", Type: "BIGINT"}},
		func(*database.Batch) error { return io.ErrShortWrite })
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v from an endless result", err)
	}
	c.expect("SELECT 1 AS n", `[{"n":1}]`)
}

// testLostClient closes a client's socket with no goodbye, as kill -9 does.
func testLostClient(t *testing.T, server string) {
	next := connect(t, server)
	conn, err := connection.Parse("pg", server)
	next.must(err)
	upstream, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", conn.Port))
	next.must(err)
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	next.must(err)
	go func() {
		if client, err := relay.Accept(); errors.Join(err, relay.Close()) == nil {
			defer client.Close()
			go func() { _, _ = io.Copy(upstream, client) }()
			_, _ = io.Copy(client, upstream)
		}
	}()
	lost := connect(t, fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", conn.Login, conn.Password, relay.Addr(), conn.Schema))
	lost.must(lost.Begin(t.Context(), sqltext.Name{"held"}))
	go func() {
		<-lost.notes
		_ = upstream.Close()
	}()
	if lost.Run(t.Context(), sleepAloud, nil, nil) == nil {
		t.Error("the query outlived its socket")
	}
	next.must(next.replace("held", "SELECT 1 AS n"))
}

func testLock(t *testing.T, server string) {
	a, b := connect(t, server), connect(t, server)
	a.must(a.Begin(t.Context(), sqltext.Name{"public", "new"}))
	begun := make(chan error)
	go func() { begun <- b.Begin(t.Context(), sqltext.Name{"new"}) }()
	if note := <-b.notes; !strings.Contains(note, "table new") {
		t.Errorf("got %q", note)
	}
	a.run("CREATE TABLE new AS SELECT 1 AS n; COMMIT")
	b.must(<-begun)
	b.expect("TABLE new", `[{"n":1}]`)
}
