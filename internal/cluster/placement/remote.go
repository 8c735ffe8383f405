package placement

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/cluster/rpc"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/store"
)

// A run waits for briefTimeout at most to hear of its temporary tables, and
// does not ask a silent machine again within silence.
const (
	briefTimeout = 2 * time.Second
	silence      = 5 * time.Second
)

// RemoteDB returns the worker to ask about a file, or nil to use this disk.
func (p *Placement) RemoteDB(ctx context.Context, file database.File) (db.RemoteDB, error) {
	if isInRPC(ctx) {
		return nil, nil
	}
	at, err := p.locate(ctx, file)
	switch works, _ := p.role(); {
	case err != nil || at.isHere():
		return nil, err
	case at.isClaimed():
		return remoteDB{p, at, queueFor(at.claim.Name)}, nil
	case works && p.mayClaim(at.File), at.Queue == "" && exists(file.Path):
		return nil, nil
	}
	// A question must not leave the file with a process that runs no tasks.
	queue := cmp.Or(at.Queue, cluster.DefaultQueue)
	if workers, err := p.workersOn(ctx, queue); len(workers) == 0 {
		return nil, err
	}
	return remoteDB{p, at, queue}, nil
}

// A remoteDB is the workers that answer for a file at an address.
type remoteDB struct {
	*Placement
	at      site
	address string
}

// A silentError says that no worker has answered for a file.
type silentError struct{ remoteDB }

func (e silentError) Error() string {
	if !e.at.isClaimed() {
		return fmt.Sprintf("%s is left to the workers on the queue %q, and none answers", e.at.names[0], e.address)
	}
	return fmt.Sprintf("%s, and no worker there answers; start one, or if the machine is gone, run `pintail databases forget`", e.at)
}

func (silentError) Is(target error) bool { return target == db.ErrUnreachable }

func (h remoteDB) call(ctx context.Context, kind string, request rpcRequest) (reply, error) {
	s, err := h.Store(ctx)
	if err != nil {
		return reply{}, err
	}
	answer, err := rpc.Call[reply](ctx, s, h.address, kind, request)
	if errors.Is(err, rpc.ErrNoResponse) {
		err = silentError{h}
	}
	return answer, err
}

// callBriefly is for what a run can go on without.
func (h remoteDB) callBriefly(ctx context.Context, kind string, request rpcRequest) (reply, error) {
	if last, known := h.silentAt.Load(h.address); known && time.Since(last.(time.Time)) < silence {
		return reply{}, silentError{h}
	}
	limited, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	answer, err := h.call(limited, kind, request)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		h.silentAt.Store(h.address, time.Now())
		err = silentError{h}
	}
	return answer, err
}

func (h remoteDB) Preview(ctx context.Context, table dag.Table, limit int) (*dag.Rows, error) {
	answer, err := h.call(ctx, previewRPC, rpcRequest{Table: table, Limit: limit})
	return answer.rows(), err
}

func (h remoteDB) Count(ctx context.Context, table dag.Table) (int64, error) {
	answer, err := h.call(ctx, countRPC, rpcRequest{Table: table})
	return answer.Count, err
}

func (h remoteDB) Exists(ctx context.Context, table dag.Table) (bool, error) {
	answer, err := h.callBriefly(ctx, existsRPC, rpcRequest{Table: table})
	return answer.Found, err
}

func (h remoteDB) Discard(ctx context.Context, runKey string, tables []dag.Table) error {
	_, err := h.callBriefly(ctx, discardRPC, rpcRequest{RunKey: runKey, Tables: tables})
	return err
}

func (h remoteDB) Catalog(ctx context.Context, connID string, limit int) ([]db.Listed, bool, error) {
	answer, err := h.call(ctx, catalogRPC, rpcRequest{ConnID: connID, Limit: limit})
	return answer.Tables, answer.More, err
}

func (h remoteDB) Test(ctx context.Context, conn connection.Connection) error {
	_, err := h.call(ctx, testRPC, rpcRequest{ConnID: conn.ID, Connection: conn.JSON(), File: h.at.names[0]})
	return err
}

func (h remoteDB) Query(ctx context.Context, question db.QueryRequest, sink database.RowSink) error {
	return h.query(ctx, queryRPC, question, sink)
}

func (h remoteDB) QueryAsReader(ctx context.Context, question db.QueryRequest, sink database.RowSink) error {
	return h.query(ctx, readerRPC, question, sink)
}

func (h remoteDB) query(ctx context.Context, kind string, question db.QueryRequest, sink database.RowSink) error {
	answer, err := h.call(ctx, kind, rpcRequest{Question: question})
	if err == nil {
		err = db.Replay(answer.rows(), sink)
	}
	if errors.Is(err, db.ErrEnoughRows) {
		return nil
	}
	return err
}

func (h remoteDB) Export(ctx context.Context, table dag.Table, file string) error {
	request := rpcRequest{Table: table, Transit: rand.Text()}
	copied := h.transit(request)
	// Retention removes what is left behind.
	defer func() { _ = h.Executor.ScratchTables().Join(request.Transit).Remove(context.WithoutCancel(ctx)) }()
	if _, err := h.call(ctx, exportRPC, request); err != nil {
		return err
	}
	return h.copy(ctx, copied, dag.Path{URL: file})
}

// transit is where an exported table lies on its way. It is named as scratch tables are.
func (p *Placement) transit(request rpcRequest) dag.Path {
	return p.Executor.ScratchTables().Join(request.Transit, "_tmp_transit.parquet").Path
}

func (p *Placement) copy(ctx context.Context, from, to dag.Path) error {
	return shared.Retry(ctx, func() error {
		_, err := p.Executor.Files.Copy(ctx, from, to, nil)
		return err
	})
}

// A request and a reply each have the fields that their kind needs.
type (
	rpcRequest struct {
		Table                                     dag.Table
		Tables                                    []dag.Table
		Question                                  db.QueryRequest
		ConnID, Connection, File, RunKey, Transit string
		Limit                                     int
	}
	reply struct {
		Rows        store.ExactRows
		Tables      []db.Listed
		Found, More bool
		Count       int64
		// Secrets are those in Rows, which the caller may not know.
		Secrets []string
	}
)

func (r reply) rows() *dag.Rows { return secret.Attach(&r.Rows.Rows, r.Secrets).(*dag.Rows) }
