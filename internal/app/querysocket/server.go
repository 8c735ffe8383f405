package querysocket

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	// patience is how long a process that has done its work goes on sending rows.
	patience    = 30 * time.Second
	rowsInBatch = 256
)

var (
	errHandedBack = errors.New("the query is handed back")
	errStopping   = errors.New("cancelled, because the Pintail that was answering has ended; try again")
)

// Serve answers queries until stop is called. That waits for those that write,
// unless ctx has ended. If there can be no socket, queries open their files by themselves.
func Serve(ctx context.Context, w *workspace.Workspace) (stop func()) {
	folder := folderOf(w)
	_ = os.Mkdir(folder, 0o700) // Only the home's owner may ask. Without it, listening fails.
	removeDead(ctx, folder)
	path := filepath.Join(folder, fmt.Sprintf("%d-%s", os.Getpid(), rand.Text()[:6]))
	listener, err := withAddress(path, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	if err != nil {
		return func() {}
	}
	listener.SetUnlinkOnClose(false)
	s := &server{workspace: w, local: service.NewLocal(w), stopping: make(chan struct{}), interrupted: ctx.Done()}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				_ = listener.Close() // So that nobody waits to be accepted.
				return
			}
			serving.Go(func() { s.serve(context.WithoutCancel(ctx), conn) })
		}
	})
	return func() {
		_, _ = os.Remove(path), listener.Close() // The next process removes what is left.
		close(s.stopping)
		serving.Wait()
	}
}

// removeDead removes the sockets of processes that were killed.
func removeDead(ctx context.Context, folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if conn, err := dial(ctx, path); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path)
		}
	}
}

type server struct {
	workspace   *workspace.Workspace
	local       *service.Local
	stopping    chan struct{}
	interrupted <-chan struct{}
}

func (s *server) serve(ctx context.Context, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	out := &sender{conn: conn}
	var asked request
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	if msgpack.NewDecoder(conn).Decode(&asked) != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if setting, ok := settingOf(ctx, s.workspace, asked.ConnID, asked.SQL); !ok || setting != asked.Setting {
		_ = out.send(reply{Declined: true})
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel(nil) // The client has gone.
	}()
	go func() {
		if cause := s.awaitEnd(ctx, sqlparse.Parse(sqltext.DuckDB, asked.SQL).StoresNothing(), out); cause != nil {
			cancel(cause)
			_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
		}
	}()
	body := wire.QueryBody{ConnID: asked.ConnID, SQL: asked.SQL, Limit: asked.Limit}
	end, err := s.local.Query(db.WithReader(ctx, asked.Reader), body, func(message string) { _ = out.send(reply{Waiting: &message}) }, out)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch { // If the client has gone, there is nobody to tell.
	case errors.Is(err, errHandedBack) && !out.begun.Load():
		_ = out.send(reply{Declined: true})
	case errors.Is(err, errHandedBack):
		_ = out.send(reply{Error: new(errStopping.Error())})
	case out.flush() != nil:
	case err != nil:
		_ = out.send(reply{Error: new(err.Error()), Invalid: model.IsInvalid(err)})
	default:
		_ = out.send(reply{End: &end})
	}
}

// awaitEnd returns why a query has to end, or nil if it does so first.
func (s *server) awaitEnd(ctx context.Context, onlyReads bool, out *sender) error {
	select {
	case <-ctx.Done():
		return nil
	case <-s.stopping:
	}
	var late <-chan time.Time
	if onlyReads {
		if !out.begun.Load() {
			return errHandedBack
		}
		late = time.After(patience)
	}
	select {
	case <-ctx.Done():
		return nil
	case <-late:
	case <-s.interrupted:
	}
	return errStopping
}

// A sender sends rows in batches.
type sender struct {
	batch dag.Rows
	// begun says that the client may have printed something.
	begun atomic.Bool

	// mu guards conn, since a driver may notify from another goroutine.
	mu   sync.Mutex
	conn net.Conn
}

func (s *sender) Columns(columns []dag.Column) error {
	s.batch.Columns = columns
	return nil
}

func (s *sender) Row(values []any) error {
	packed := make([]any, len(values))
	for i, cell := range values {
		packed[i] = pack(cell)
	}
	if s.batch.Values = append(s.batch.Values, packed); len(s.batch.Values) < rowsInBatch {
		return nil
	}
	return s.flush()
}

func (s *sender) flush() error {
	if len(s.batch.Columns) == 0 {
		return nil
	}
	s.begun.Store(true)
	err := s.send(reply{Columns: s.batch.Columns, Rows: s.batch.Values})
	s.batch.Values = s.batch.Values[:0]
	return err
}

func (s *sender) send(message reply) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return write(s.conn, message)
}
