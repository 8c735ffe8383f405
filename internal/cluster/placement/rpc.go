package placement

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/cluster/rpc"
	"github.com/pintail-data/pintail/internal/db"
)

// The kinds of RPC request.
const (
	previewRPC = "table.preview"
	countRPC   = "table.count"
	existsRPC  = "table.exists"
	discardRPC = "table.discard"
	exportRPC  = "table.export"
	catalogRPC = "database.catalog"
	testRPC    = "database.test"
	readerRPC  = "database.read"
	queryRPC   = "database.question"
)

// inRPC marks the context of an RPC request, which is never passed on.
type inRPC struct{}

func isInRPC(ctx context.Context) bool { return ctx.Value(inRPC{}) != nil }

// RPCHandlers are what a worker does with its files for other processes.
func (p *Placement) RPCHandlers() rpc.Handlers {
	databases, masker, handlers := p.Executor.Databases, p.Executor.Masker, rpc.Handlers{}
	add := func(kind string, do func(context.Context, rpcRequest, *reply) error) {
		handlers[kind] = rpc.Handle(func(ctx context.Context, request rpcRequest) (answer reply, err error) {
			err = do(context.WithValue(ctx, inRPC{}, true), request, &answer)
			// This machine may have secrets that the caller does not know to hide.
			_ = p.Executor.Connections.MaskAll(ctx) // What cannot be read cannot leak.
			answer.Secrets = masker.InValue(&answer.Rows.Rows)
			return answer, masker.Error(err)
		})
	}
	add(previewRPC, func(ctx context.Context, e rpcRequest, answer *reply) error {
		rows, err := databases.Preview(ctx, e.Table, e.Limit)
		if err != nil {
			return err
		}
		return db.Replay(rows, &rowBuffer{rows: &answer.Rows.Rows})
	})
	add(countRPC, func(ctx context.Context, e rpcRequest, answer *reply) (err error) {
		answer.Count, err = databases.Count(ctx, e.Table)
		return err
	})
	add(existsRPC, func(ctx context.Context, e rpcRequest, answer *reply) (err error) {
		answer.Found, err = databases.Exists(ctx, e.Table)
		return err
	})
	add(catalogRPC, func(ctx context.Context, e rpcRequest, answer *reply) (err error) {
		answer.Tables, answer.More, err = databases.Catalog(ctx, e.ConnID, e.Limit)
		return err
	})
	add(testRPC, func(ctx context.Context, e rpcRequest, _ *reply) error {
		conn, err := connection.Parse(e.ConnID, e.Connection)
		if err != nil {
			return err
		}
		if strings.HasPrefix(e.File, inHome) { // The connection has the path of the caller's home.
			conn.Extra = cmp.Or(conn.Extra, &dag.Object{}).Set("database", p.localPath(e.File))
		}
		return databases.Test(ctx, conn)
	})
	add(queryRPC, func(ctx context.Context, e rpcRequest, answer *reply) error {
		return databases.Query(ctx, e.Question, &rowBuffer{rows: &answer.Rows.Rows, question: e.Question})
	})
	add(readerRPC, func(ctx context.Context, e rpcRequest, answer *reply) error {
		return databases.QueryAsReader(ctx, e.Question, &rowBuffer{rows: &answer.Rows.Rows, question: e.Question})
	})
	add(discardRPC, p.discard)
	add(exportRPC, p.export)
	return handlers
}

// discard goes on after its caller has stopped waiting, as the file may be busy for long.
func (p *Placement) discard(ctx context.Context, e rpcRequest, _ *reply) error {
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Hour)
		defer cancel()
		done <- p.Executor.Databases.Discard(ctx, e.RunKey, e.Tables)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Placement) export(ctx context.Context, e rpcRequest, _ *reply) error {
	folder := filepath.Join(p.Executor.Home, "scratch", "export-"+e.Transit)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }() // Retention removes what is left behind.
	draft := filepath.Join(folder, "rows.parquet")
	if err := p.Executor.Databases.Export(ctx, e.Table, draft); err != nil {
		return err
	}
	return p.copy(ctx, dag.Path{URL: draft}, p.transit(e))
}

// maxReplyBytes bounds the rows that go back through the store.
const maxReplyBytes = 32 << 20

// A rowBuffer keeps as many rows as the caller has a use for.
type rowBuffer struct {
	rows     *dag.Rows
	question db.QueryRequest
	bytes    int
}

func (k *rowBuffer) Columns(columns []dag.Column) error {
	k.rows.Columns = columns
	return nil
}

func (k *rowBuffer) Row(values []any) error {
	if k.question.Rows > 0 && len(k.rows.Values) == k.question.Rows {
		if k.question.MustFinish {
			return nil
		}
		return db.ErrEnoughRows
	}
	if k.bytes += len(dag.AppendJSON(nil, values)); k.bytes > maxReplyBytes {
		return fmt.Errorf("the rows are over the limit of %d MiB for a file on another machine; ask for fewer, or COPY them to a bucket", maxReplyBytes>>20)
	}
	k.rows.Values = append(k.rows.Values, values)
	return nil
}
