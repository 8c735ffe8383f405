package querysocket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
)

var errDeclined = errors.New("declined")

// Query is service.Local's, but has another process of the home answer if one will.
func Query(ctx context.Context, w *workspace.Workspace, query wire.QueryBody, waiting func(string), sink database.RowSink) (wire.RowsEnd, error) {
	reader := fmt.Sprintf("`pintail query` (PID %d)", os.Getpid())
	for _, path := range socketsFor(ctx, w, query) {
		setting, ok := settingOf(ctx, w, query.ConnID, query.SQL)
		if !ok {
			break
		}
		asked := request{Setting: setting, ConnID: query.ConnID, SQL: query.SQL, Limit: query.Limit, Reader: reader}
		if end, err := ask(ctx, path, asked, waiting, sink); !errors.Is(err, errDeclined) {
			return end, err
		}
	}
	return service.NewLocal(w).Query(db.WithReader(ctx, reader), query, waiting, sink)
}

// socketsFor lists the sockets to try. That of the process which has the file comes first.
func socketsFor(ctx context.Context, w *workspace.Workspace, query wire.QueryBody) (paths []string) {
	entries, _ := os.ReadDir(folderOf(w))
	// Such paths, as /dev/stdout, and getenv mean something else in another process.
	if len(entries) == 0 || strings.Contains(query.SQL, "'/dev/") || strings.Contains(strings.ToLower(query.SQL), "getenv") {
		return nil
	}
	file, isFile := w.Databases.FileOf(ctx, db.Request{ConnID: query.ConnID})
	if !isFile || w.Getenv(db.PathVariable) == file.Path { // A file that was handed to us is ours to open.
		return nil
	}
	holder := fmt.Sprintf("%d-", holderOf(file.Path))
	for _, entry := range entries {
		at := len(paths)
		if strings.HasPrefix(entry.Name(), holder) {
			at = 0
		}
		paths = slices.Insert(paths, at, filepath.Join(folderOf(w), entry.Name()))
	}
	return paths
}

// holderOf returns the process that has locked a file, or 0.
func holderOf(path string) int {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	lock := unix.Flock_t{Type: unix.F_WRLCK, Len: 1}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return 0
	}
	return int(lock.Pid)
}

func dial(ctx context.Context, path string) (net.Conn, error) {
	return withAddress(path, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
}

func ask(ctx context.Context, path string, asked request, waiting func(string), sink database.RowSink) (end wire.RowsEnd, _ error) {
	conn, err := dial(ctx, path)
	if err != nil {
		return end, errDeclined
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if write(conn, asked) != nil {
		return end, errDeclined
	}
	for replies, heard, begun := msgpack.NewDecoder(conn), false, false; err == nil; heard = true {
		var got reply
		switch readErr := replies.Decode(&got); {
		case got.Declined, !heard && errors.Is(readErr, unix.ECONNRESET): // It ended before it had read the request.
			return end, errDeclined
		case readErr != nil:
			return end, errors.New("the Pintail that was answering has stopped; if the SQL writes, see whether it did before you run it again")
		case got.Waiting != nil:
			waiting(*got.Waiting)
		case got.Columns != nil:
			if !begun {
				begun, err = true, sink.Columns(got.Columns)
			}
			for i := 0; err == nil && i < len(got.Rows); i++ {
				if err = unpack(got.Rows[i]); err == nil {
					err = sink.Row(got.Rows[i])
				}
			}
		case got.End != nil:
			return *got.End, nil
		case got.Error != nil && got.Invalid:
			return end, model.Invalid(errors.New(*got.Error))
		case got.Error != nil:
			return end, errors.New(*got.Error)
		}
	}
	return end, err
}
