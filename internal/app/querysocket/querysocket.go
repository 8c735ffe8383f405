// Package querysocket has `pintail query` answered by a Pintail that runs tasks
// in the same home. One process at a time can have a DuckDB file, so a query
// that opened it by itself would wait for tasks, and hold them up.
//
// Each such process listens on a socket in the home. A client sends one request
// in MessagePack, and gets replies until one says how the query ended.
package querysocket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/store"
)

// protocol changes whenever a release would misread another's messages.
const protocol = 1

type request struct {
	// Setting must be the same on both sides, or the query would not mean the same there.
	Setting     string
	ConnID, SQL string
	Limit       *int
	Reader      string
}

// A reply has one of its fields, but for Columns and Invalid.
type reply struct {
	Waiting *string
	// Rows are the next few, as pack leaves them, and come with Columns.
	Columns []dag.Column
	Rows    [][]any
	End     *wire.RowsEnd
	// Declined says that the query has had no effect, and is to be run elsewhere.
	Declined bool
	Error    *string
	Invalid  bool
}

// pack readies a cell for MessagePack, which keeps the types of plain values. A
// decimal becomes bytes, and anything else a list that holds its exact JSON.
func pack(cell any) any {
	switch cell := cell.(type) {
	case nil, bool, int64, float64, string:
		return cell
	case dag.Decimal:
		return []byte(cell)
	}
	text, _ := store.ExactRows{Rows: dag.Rows{Columns: make([]dag.Column, 1), Values: [][]any{{cell}}}}.MarshalJSON() // It never fails.
	return []any{text}
}

// unpack undoes pack for each cell of a row.
func unpack(row []any) error {
	for i, cell := range row {
		switch cell := cell.(type) {
		case []byte:
			row[i] = dag.Decimal(cell)
		case []any:
			var exact store.ExactRows
			text, _ := cell[0].([]byte)
			if err := exact.UnmarshalJSON(text); err != nil {
				return err
			}
			row[i] = exact.Values[0][0]
		}
	}
	return nil
}

// settingOf sums up what a query's meaning depends on. Its connection must be a DuckDB one.
func settingOf(ctx context.Context, w *workspace.Workspace, connID, sql string) (setting string, ok bool) {
	conn, err := w.Connections.Get(ctx, cmp.Or(connID, db.DefaultConnID))
	if err != nil || !strings.HasPrefix(conn.Type, "duckdb") {
		return "", false
	}
	var credentials []string
	if strings.Contains(sql, "://") {
		credentials = slices.DeleteFunc(w.Env.Environ(), func(entry string) bool {
			prefix, _, _ := strings.Cut(entry, "_")
			return !strings.HasPrefix(entry, "AIRFLOW_CONN_") && !slices.Contains([]string{"AWS", "AZURE", "GOOGLE"}, prefix)
		})
		slices.Sort(credentials)
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %q %q", protocol, w.Dir, conn.JSON(), credentials))), true
}

func folderOf(w *workspace.Workspace) string { return filepath.Join(w.Home, "sockets") }

// withAddress gives use an address for a socket's path, of which the system takes only about 100 bytes.
func withAddress[T any](path string, use func(address string) (T, error)) (T, error) {
	const longest = 100
	if len(path) <= longest {
		return use(path)
	}
	here, _ := os.Getwd() // Without it there is no relative path.
	if relative, err := filepath.Rel(here, path); err == nil && len(relative) <= longest {
		return use(relative)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return use(path)
	}
	defer func() { _ = folder.Close() }()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(path)))
}

func write(to io.Writer, message any) error {
	data, err := msgpack.Marshal(message)
	if err == nil {
		_, err = to.Write(data)
	}
	return err
}
