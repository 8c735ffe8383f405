package gateway

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAwayFromLoopbackNeedsTLS(t *testing.T) {
	for address, isLoopback := range map[string]bool{
		"127.0.0.1:5433": true, "[::1]:5433": true, ":5433": false, "0.0.0.0:5433": false, "[::]:5433": false, "192.0.2.1:5433": false,
	} {
		if _, err := Address(address, nil); (err == nil) != isLoopback {
			t.Errorf("%s without TLS gave %v", address, err)
		}
		if _, err := Address(address, new(tls.Config)); err != nil {
			t.Errorf("%s with TLS gave %v", address, err)
		}
	}
}

// A farListener's clients seem to be on another machine.
type farListener struct{ net.Listener }

func (l farListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return farConn{conn}, err
}

type farConn struct{ net.Conn }

func (farConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestAFarClientMustUseTLS(t *testing.T) {
	t.Parallel()
	web := httptest.NewTLSServer(nil) // It has a certificate.
	web.Close()
	p := newPort(t, func(p *port) {
		p.TLS, p.listener = &tls.Config{Certificates: web.TLS.Certificates}, farListener{p.listener}
	})
	if _, err := p.dial("ann", "disable"); !strings.Contains(fmt.Sprint(err), "must use TLS") {
		t.Errorf("in the clear: %v", err)
	}
	conn, err := p.dial("ann", "require")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, conn, "SELECT count(*) FROM t", "10000|SELECT 1")
}

func TestSessionsAreCounted(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	for _, step := range []struct {
		user  string
		taken int
	}{{"ann", maxUserSessions}, {"bob", maxSessions - maxUserSessions}, {"cat", 0}} {
		for range step.taken {
			if _, err := p.dial(step.user, "disable"); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := p.dial(step.user, "disable"); !strings.Contains(fmt.Sprint(err), TooManyLogins) {
			t.Errorf("one more of %s gave %v", step.user, err)
		}
	}
}

func TestASilentClientIsCutOff(t *testing.T) {
	t.Parallel()
	conn, err := net.Dial("tcp", newPort(t).listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if said, err := io.ReadAll(conn); !strings.Contains(string(said), idleTooLong) {
		t.Errorf("got %q, %v", said, err)
	}
}

func TestASessionsLimits(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	expect(t, p.connect(),
		"SET statement_timeout = 50; SELECT max(range) FROM range(1000000000000)", state(cancelled),
		"RESET ALL; BEGIN; DECLARE big CURSOR FOR SELECT repeat('x', 1000) FROM range(40000); SELECT 1 FROM t LIMIT 1", "1|SELECT 1",
		"FETCH big", state(overLimit), "ROLLBACK; SELECT 1", "1|SELECT 1")
	for _, test := range []struct{ padding, kept int }{{0, maxNamed}, {maxMessage - 100, maxKept / maxMessage}} {
		conn := p.connect().PgConn()
		for i := range test.kept + 1 {
			_, err := conn.Prepare(t.Context(), fmt.Sprint("s", i), "SET application_name = '"+strings.Repeat("x", test.padding)+"'", nil)
			if isRefused := strings.Contains(fmt.Sprint(err), overLimit); isRefused != (i == test.kept) {
				t.Fatalf("statement %d of %d gave %v", i, test.kept, err)
			}
		}
	}
	// The second is more than a socket's buffers hold.
	for _, size := range []int{maxMessage, 16 * maxMessage} {
		expect(t, p.connect(), "SELECT '"+strings.Repeat("x", size)+"'", state(overLimit))
	}
}

func TestATaskCancelsTheSessionsInItsWay(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	resting, open, stalled := p.connect(), p.connect(), p.connect()
	expect(t, resting, "SELECT count(*) FROM t", "10000|SELECT 1")
	expect(t, open, "BEGIN; DECLARE c CURSOR FOR FROM t; FETCH c", "0|FETCH 1")
	// This one takes its first row, and no more.
	rows := stalled.PgConn().ExecParams(t.Context(), "SELECT repeat('x', 100) FROM t, range(1000000)", nil, nil, nil, nil)
	if !rows.NextRow() {
		t.Fatal(rows.Close())
	}
	if log := p.task("ATTACH '" + t.TempDir() + "/other.duckdb'"); !strings.Contains(log, "cancelled ann on the SQL port") {
		t.Errorf("the task's log has %q", log)
	}
	if _, err := rows.Close(); err == nil {
		t.Error("rows that were cut short seemed whole")
	}
	expect(t, open, "FETCH c", "try again "+state(cancelled), "ROLLBACK; SELECT count(*) FROM t", "10000|SELECT 1")
	expect(t, resting, "SELECT count(*) FROM t", "10000|SELECT 1")
}
