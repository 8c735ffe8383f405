package interpreter

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/operator"
)

// Turns gives one task's processes their turns at DuckDB files.
// program/pintail_turns.py is the other side.
type Turns struct {
	// Folder is for pintail_turns.install. It has the socket, and the module for subprocesses.
	Folder string

	task    *operator.Task
	stop    context.CancelFunc
	serving sync.WaitGroup

	mu   sync.Mutex
	held []*question
}

// A question is the one line that a process sends on a connection. It asks which
// files some SQL opens, whether a connection is built in, or else for a turn at
// a path, which lasts as long as the connection.
type question struct {
	SQL, ConnID string
	Path        string
	ReadOnly    bool
	// Processes are the one that asks, and those that are likely to be waiting for it.
	Processes []int
	// Handed is the file of the task's conn_id, which it has throughout.
	Handed string
}

type answer struct {
	// Files has true for each that is only read.
	Files   map[string]bool `json:"files"`
	BuiltIn bool            `json:"builtIn"`
	Error   string          `json:"error"`
}

// ServeTurns answers until Close, which ends any turns that are left.
func ServeTurns(ctx context.Context, task *operator.Task) (*Turns, error) {
	const longestFolder = 60 // A socket's whole path may have about 100 bytes.
	parent := os.TempDir()
	if len(parent) > longestFolder || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "pintail-")
	if err != nil {
		return nil, err
	}
	source, _ := program.ReadFile("program/pintail_turns.py") // It is embedded.
	var listener net.Listener
	if err = os.WriteFile(filepath.Join(folder, "sitecustomize.py"), source, 0o600); err == nil {
		listener, err = new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(folder, "turns"))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	// A task that is being stopped has its files until its processes are gone.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	t := &Turns{Folder: folder, task: task, stop: func() { cancel(); _ = listener.Close() }}
	t.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			t.serving.Go(func() { t.serve(ctx, conn) })
		}
	})
	return t, nil
}

// Close ends the task's turns.
func (t *Turns) Close() {
	t.stop()
	t.serving.Wait()
	_ = os.RemoveAll(t.Folder) // It is among the system's temporary files.
}

func (t *Turns) serve(ctx context.Context, conn net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	reply := func(a answer) { _ = json.NewEncoder(conn).Encode(a) } // The process may have died.
	asked := new(question)
	if json.NewDecoder(conn).Decode(asked) != nil {
		return
	}
	if asked.Path == "" {
		reply(answer{Files: filesOpenedBy(asked.SQL), BuiltIn: asked.ConnID != "" && t.isBuiltIn(ctx, asked.ConnID)})
		return
	}
	open, closed := context.WithCancel(ctx)
	defer closed()
	t.serving.Go(func() {
		_, _ = io.Copy(io.Discard, conn)
		closed()
	})
	turn := db.Turn{Path: asked.Path, ReadOnly: asked.ReadOnly, Borrower: "task " + t.task.TaskID, Holds: t.holds(asked), Notify: t.task.Notify}
	end, err := taskenv.Of(t.task).Databases.TakeTurn(open, turn)
	if err != nil {
		reply(answer{Error: err.Error()})
		return
	}
	defer end()
	t.mu.Lock()
	t.held = append(t.held, asked)
	t.mu.Unlock()
	reply(answer{})
	<-open.Done()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.held = slices.DeleteFunc(t.held, func(q *question) bool { return q == asked })
}

// holds returns the files that cannot be closed until a question is answered.
func (t *Turns) holds(asked *question) (paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, held := range t.held {
		if len(held.Processes) > 0 && slices.Contains(asked.Processes, held.Processes[0]) {
			paths = append(paths, held.Path)
		}
	}
	if asked.Handed != "" {
		paths = append(paths, asked.Handed)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (t *Turns) isBuiltIn(ctx context.Context, connID string) bool {
	entries, _ := t.task.Connections.List(ctx, connection.Connections) // The task meets any error when it asks for the connection.
	return slices.ContainsFunc(entries, func(entry connection.Entry) bool { return entry.Key == connID && entry.Source == "built-in" })
}

func filesOpenedBy(sql string) map[string]bool {
	files := map[string]bool{}
	for _, statement := range sqlparse.Parse(sqltext.DuckDB, sql) {
		for _, opened := range statement.Opens {
			if opened.Type == "" || opened.Type == "duckdb" {
				readOnly, seen := files[opened.Path]
				files[opened.Path] = opened.ReadOnly && (readOnly || !seen)
			}
		}
	}
	return files
}
