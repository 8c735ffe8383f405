// Package gateway is the SQL port: it answers PostgreSQL's protocol from DuckDB
// databases, for readers whose queries pass package readgate.
package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/retry"
)

// The limits, which the manual states.
const (
	maxSessions     = 100
	maxUserSessions = 50
	// maxSockets also counts those that have not logged in.
	maxSockets   = 400
	maxLogin     = 10_000
	maxMessage   = 1 << 20
	maxKept      = 32 << 20
	maxNamed     = 1000
	loginTimeout = 10 * time.Second
	idleTimeout  = time.Hour
	// snapshotTimeout is how long a transaction that has the file may be idle.
	snapshotTimeout = time.Minute
	// grace is how long a client has to take the message that cuts it off.
	grace   = 300 * time.Millisecond
	recheck = 400 * time.Millisecond
)

// Databases are what sessions read.
type Databases struct {
	*db.Manager
	// Mask hides the secrets in an error's text.
	Mask func(string) string
}

// A Login is what a client gives to start a session.
type Login struct{ Address, User, Password, Database string }

// A Server accepts clients.
type Server struct {
	Databases Databases
	// TLS, if it is set, is offered to every client, and required of those on other machines.
	TLS *tls.Config
	// Authenticate refuses a login, with an *Error if the client may know why. Otherwise
	// it returns a function that tells whether the login still holds.
	Authenticate func(context.Context, Login) (holds func(context.Context) (bool, error), err error)
	Log          *slog.Logger

	mu      sync.Mutex
	clients map[uint32]*client
	lastPID uint32
}

// A client has logged in.
type client struct {
	user    string
	key     []byte
	handler handler
}

// A handler is a session, here or on the machine that has its file.
type handler interface {
	// handle answers a message. An error ends the session.
	handle(pgproto3.FrontendMessage) error
	// interrupt cancels what is running. Any goroutine may call it.
	interrupt()
	close()
}

// Address resolves where to listen. It refuses an address at which passwords would cross a network in the clear.
func Address(address string, secure *tls.Config) (*net.TCPAddr, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("give HOST:PORT, such as 127.0.0.1:5433: %w", err)
	}
	if secure == nil && !at.IP.IsLoopback() {
		return nil, fmt.Errorf("the SQL port at %s needs the setting tls, as it is not on loopback; set tls, or use 127.0.0.1", address)
	}
	return at, nil
}

// Serve accepts clients until ctx ends, and then cuts them off.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.clients, s.lastPID = map[uint32]*client{}, binary.BigEndian.Uint32(newKey())>>8
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var serving sync.WaitGroup
	defer serving.Wait()
	var sockets atomic.Int32
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case err != nil: // The process may be short of descriptors.
			s.Log.Warn("the SQL port cannot accept a client", "error", err)
			retry.Sleep(ctx, time.Second)
		case sockets.Load() >= maxSockets:
			_ = conn.Close()
		default:
			sockets.Add(1)
			serving.Go(func() {
				defer sockets.Add(-1)
				s.serveSocket(ctx, conn)
			})
		}
	}
}

func newKey() []byte {
	key := make([]byte, 4)
	_, _ = rand.Read(key) // It never fails.
	return key
}

func (s *Server) serveSocket(parent context.Context, raw net.Conn) {
	defer func() { _ = raw.Close() }()
	ctx, end := context.WithCancelCause(context.WithoutCancel(parent))
	defer end(nil)
	defer context.AfterFunc(parent, func() { end(Errorf(shutDown, "the server is stopping")) })()
	defer context.AfterFunc(ctx, func() {
		_ = raw.SetReadDeadline(time.Now())
		_ = raw.SetWriteDeadline(time.Now().Add(grace))
	})()
	w := newWire(raw)
	err := contain(func() error { return s.converse(ctx, end, w) })
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		_ = raw.SetWriteDeadline(time.Now().Add(grace))
		message, _ := responseTo(err, "FATAL", s.Databases.Mask).Encode(nil)
		_, _ = w.conn.Write(message) // The client may have gone.
		drain(ctx, raw)
	}
}

// drain lets a client finish what it is sending. Closing a socket with unread
// data would reset it, and the client would never see why it was cut off.
func drain(ctx context.Context, conn net.Conn) {
	_ = conn.SetReadDeadline(time.Now().Add(loginTimeout))
	if tcp, isTCP := conn.(*net.TCPConn); isTCP && ctx.Err() == nil && tcp.CloseWrite() == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

// contain keeps a fault in one session from ending the process.
func contain(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("a session of the SQL port failed", "panic", fault)
			err = Errorf(internalError, "the session met a fault in Pintail")
		}
	}()
	return work()
}

func (s *Server) converse(ctx context.Context, end context.CancelCauseFunc, w *wire) error {
	idle := time.AfterFunc(loginTimeout, func() { end(Errorf(idleTooLong, "the session was idle for too long")) })
	defer idle.Stop()
	start, holds, err := s.logIn(ctx, w)
	if err != nil {
		return err
	}
	c := &client{user: start.User, key: newKey()}
	if start.PID, err = s.admit(c); err != nil {
		return err
	}
	defer s.update(func() { delete(s.clients, start.PID) })
	start.Key = c.key
	h, err := s.open(ctx, end, start, w.conn)
	if err != nil {
		return err
	}
	defer h.close()
	s.update(func() { c.handler = h })
	go func() {
		for retry.Sleep(ctx, recheck) {
			if allowed, err := holds(ctx); !allowed && err == nil { // While the store is down, nothing can be revoked.
				end(Errorf(shutDown, "the login, or its right to read %s, has been revoked", start.Database))
			}
		}
	}()
	for ctx.Err() == nil {
		idle.Reset(idleTimeout)
		message, err := w.receive()
		if _, isLast := message.(*pgproto3.Terminate); isLast || err != nil {
			return err
		}
		if err := h.handle(message); err != nil {
			return err
		}
	}
	return nil
}

// open starts a session where the file is.
func (s *Server) open(ctx context.Context, end context.CancelCauseFunc, start Start, out io.Writer) (handler, error) {
	if err := s.Databases.CheckReadable(ctx, start.Database); err != nil {
		return nil, Errorf(noDatabase, "database %q does not exist: %v", start.Database, err)
	}
	remote, err := s.Databases.Remote(ctx, start.Database)
	if err != nil {
		return nil, err
	}
	if worker, isRemote := remote.(Worker); isRemote {
		return openRelay(ctx, worker, start, out)
	}
	opened, err := newSession(ctx, end, s.Databases, start, out)
	if err != nil {
		return nil, err
	}
	return opened, opened.greet()
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *Server) admit(c *client) (pid uint32, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := 0
	for _, other := range s.clients {
		if other.user == c.user {
			own++
		}
	}
	if len(s.clients) >= maxSessions || own >= maxUserSessions {
		return 0, Errorf(TooManyLogins, "too many sessions: a server takes %d, and %d of one user", maxSessions, maxUserSessions)
	}
	s.lastPID++
	s.clients[s.lastPID] = c
	return s.lastPID, nil
}

func (s *Server) cancel(request *pgproto3.CancelRequest) {
	var target handler
	s.update(func() {
		if c := s.clients[request.ProcessID]; c != nil && subtle.ConstantTimeCompare(c.key, request.SecretKey) == 1 {
			target = c.handler
		}
	})
	if target != nil {
		target.interrupt()
	}
}

// logIn takes a client from its first message to its password. A request to cancel ends in io.EOF.
func (s *Server) logIn(ctx context.Context, w *wire) (start Start, holds func(context.Context) (bool, error), err error) {
	startup, err := s.negotiate(w)
	if err != nil {
		return start, nil, err
	}
	host, _, _ := net.SplitHostPort(w.conn.RemoteAddr().String())
	if !w.isSecure() && !net.ParseIP(host).IsLoopback() {
		return start, nil, Errorf(NotAuthorized, "a client on another machine must use TLS; set sslmode=require or verify-full")
	}
	start = Start{User: startup.Parameters["user"], Database: startup.Parameters["database"], Parameters: startup.Parameters}
	if start.Database == "" {
		start.Database = db.DefaultConnID
	}
	password, err := w.askPassword(startup)
	if err == nil {
		holds, err = s.Authenticate(ctx, Login{host, start.User, password, start.Database})
		if _, isPublic := errors.AsType[*Error](err); err != nil && !isPublic {
			s.Log.Error("the SQL port cannot check a login", "error", s.Databases.Mask(err.Error()))
			err = Errorf(internalError, "the login could not be checked; the server's log says why")
		}
	}
	return start, holds, err
}

func (s *Server) negotiate(w *wire) (*pgproto3.StartupMessage, error) {
	for range 3 { // A client may ask for GSSAPI, and then for TLS.
		message, err := w.receiveStartup()
		if err != nil {
			return nil, err
		}
		switch message := message.(type) {
		case *pgproto3.StartupMessage:
			return message, nil
		case *pgproto3.CancelRequest:
			s.cancel(message)
			return nil, io.EOF
		case *pgproto3.SSLRequest:
			err = w.answerEncryption(s.TLS)
		default:
			err = w.answerEncryption(nil)
		}
		if err != nil {
			return nil, fmt.Errorf("starting TLS: %w", err)
		}
	}
	return nil, Errorf(protocolViolation, "the client never started its session")
}
