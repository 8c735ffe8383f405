package cloudquery_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
)

func TestPluginThatEndsItsStreamAndDiesDeletesNothing(t *testing.T) {
	f, tables := newFixture(t), []*arrow.Schema{table("t")}
	f.sync("", f.source(f.fill(tables, 1, 2)...), into("sqlite", ""))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	dying := &dyingListener{Listener: listener}
	defer remote.ServeSource(script(func(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
		dying.doomed.Store(true)
		return giving(f.fill(tables, 1)...)(ctx, request, emit)
	}), dying)()
	source := fmt.Sprintf("name: api, registry: grpc, path: %q, tables: [t], destinations: [out]", listener.Addr())
	f.sync("could not close", document("source", source), into("sqlite", deleting))
	f.expect("sqlite", "SELECT count(*) FROM t", "[[2]]")
}

// A dyingListener, once doomed, hangs up for good at the next call.
type dyingListener struct {
	net.Listener
	doomed atomic.Bool
}

func (l *dyingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return dyingConn{conn, l}, err
}

type dyingConn struct {
	net.Conn
	owner *dyingListener
}

func (c dyingConn) Read(data []byte) (int, error) {
	const frameHead, headersFrame = 9, 1 // Of HTTP/2, in which a call starts with headers.
	n, err := c.Conn.Read(data)
	for at := 0; c.owner.doomed.Load() && at+frameHead <= n; at += frameHead + int(data[at+1])<<8 + int(data[at+2]) {
		if data[at+3] == headersFrame {
			return 0, errors.Join(io.EOF, c.owner.Close(), c.Close())
		}
	}
	return n, err
}
