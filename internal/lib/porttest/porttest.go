// Package porttest finds ports for the servers that tests start as programs.
package porttest

import (
	"errors"
	"io"
	"net"
	"time"
)

// Reserve gives a free port on loopback. It leaves a connection to it in TIME_WAIT,
// so for a minute a server can take the port by its number, and nobody gets it by chance.
func Reserve() (port int, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer stopListening(listener)
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return 0, err
	}
	defer func() { _ = client.Close() }()
	server, err := listener.Accept()
	if err != nil {
		return 0, err
	}
	// The end that closes first is the one that waits.
	closed := server.Close()
	_, err = io.Copy(io.Discard, client)
	return listener.Addr().(*net.TCPAddr).Port, errors.Join(closed, err)
}

// stopListening also waits for any child that is starting, which has the socket until it execs.
func stopListening(listener net.Listener) {
	_ = listener.Close()
	for {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			return
		}
		_ = conn.Close()
		time.Sleep(time.Millisecond)
	}
}
