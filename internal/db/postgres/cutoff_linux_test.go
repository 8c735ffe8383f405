package postgres

import (
	"errors"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// cutOff has a connection's socket drop every packet that reaches it, as a partition would.
func cutOff(c *conn) error {
	socket, err := c.server.Conn().(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	controlErr := socket.Control(func(fd uintptr) {
		err = errors.Join(unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_KEEPALIVE, 0), unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll))
	})
	return errors.Join(err, controlErr)
}

func TestAWriterThatIsCutOffLosesItsLock(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := connection.Parse("pg", postgrestest.Start(t))
	must(err)
	source, err := NewDriver().Resolve(server, nil)
	must(err)
	connect := func() *conn {
		c, err := source.Connect(t.Context(), database.Access{})
		must(err)
		t.Cleanup(func() { _ = c.(*conn).server.Conn().Close() })
		return c.(*conn)
	}
	reader := connect()
	// The server is left in the middle of a COPY, and with an answer that nobody acknowledges.
	for table, statement := range map[string]string{"copying": "COPY copying FROM STDIN", "answered": "SELECT pg_sleep(1)"} {
		must(reader.script(t.Context(), "CREATE TABLE "+table+" AS SELECT 1 AS id"))
		writer := connect()
		must(writer.Begin(t.Context(), sqltext.Name{table}))
		must(writer.Reset(t.Context(), sqltext.Name{table}, []dag.Column{{Name: "id", Type: "INTEGER"}}))
		writer.server.Frontend().Send(&pgproto3.Query{String: statement})
		must(writer.server.Frontend().Flush())
		if table == "copying" {
			_, err := writer.server.ReceiveMessage(t.Context())
			must(err)
		}
		must(cutOff(writer))
	}
	// Without the limits, TCP would take a quarter of an hour for one and two hours for the other.
	must(reader.script(t.Context(), "SET lock_timeout = '2min'"))
	if rows, err := reader.fetch(t.Context(), "SELECT FROM copying, answered"); len(rows) != 1 {
		t.Errorf("got %d rows: %v", len(rows), err)
	}
}
