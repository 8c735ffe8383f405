package remote

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	pb "github.com/cloudquery/plugin-pb-go/pb/plugin/v3"
	"google.golang.org/grpc"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

// Sync gives emit the plugin's messages, and then a TableError for each table
// of which only its log tells a failure. To be sure of having the whole log, it
// closes a local plugin, which can therefore sync only once.
func (c *Client) Sync(ctx context.Context, request plugin.SyncRequest, emit func(plugin.Message) error) error {
	encoded := &pb.Sync_Request{
		Tables: request.Tables, SkipTables: request.SkipTables, WithErrorMessages: true,
		SkipDependentTables: request.SkipDependentTables, DeterministicCqId: request.DeterministicCQID,
	}
	if request.StateTable != "" {
		encoded.Backend = &pb.Sync_BackendOptions{TableName: request.StateTable, Connection: request.StateAddress}
	}
	var d decoder
	synced, failed := map[string]bool{}, map[string]bool{}
	note := func(message plugin.Message) error {
		switch m := message.(type) {
		case plugin.MigrateTable:
			synced[plugin.TableName(m.Schema)] = true
		case plugin.TableError:
			failed[m.Table] = true
		}
		return emit(message)
	}
	err := receive(ctx, c, c.rpc().Sync, encoded, func(response *pb.Sync_Response) error { return d.sync(response, note) })
	if err != nil || c.program == nil {
		return err
	}
	if err := c.finish(ctx); err != nil {
		return err
	}
	for _, failure := range c.program.output.failures() {
		c.failed.Store(true)
		if !synced[failure.Table] {
			failure.Table = "" // It may be a table of the system that the plugin reads.
		}
		if !failed[failure.Table] {
			if err := note(failure); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read gives emit a table's rows.
func (c *Client) Read(ctx context.Context, table *arrow.Schema, emit func(arrow.RecordBatch) error) error {
	schema, err := pb.SchemaToBytes(table)
	if err != nil {
		return err
	}
	var d decoder
	return receive(ctx, c, c.rpc().Read, &pb.Read_Request{Table: schema}, func(response *pb.Read_Response) error {
		return d.records(response.Record, emit)
	})
}

// receive makes a call that is answered by a stream.
func receive[Request, Response any](ctx context.Context, c *Client,
	call func(context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Response], error),
	request Request, handle func(*Response) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := call(ctx, request)
	for err == nil {
		var response *Response
		if response, err = stream.Recv(); err == nil {
			if err := handle(response); err != nil {
				c.failed.Store(true)
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return c.explain(ctx, err)
}

// Write sends messages, and waits for the plugin to have stored them.
func (c *Client) Write(ctx context.Context, messages iter.Seq[plugin.Message]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.rpc().Write(ctx)
	if err != nil {
		return c.explain(ctx, err)
	}
	for message := range messages {
		request, err := encodeWrite(message)
		if err == nil && request.GetDelete() != nil {
			err = c.loggedError() // Rows that were not written would look stale.
		}
		if err != nil {
			return err
		}
		if err := stream.Send(request); errors.Is(err, io.EOF) {
			return c.explain(ctx, earlyEnd(stream))
		} else if err != nil {
			return c.explain(ctx, err)
		}
	}
	// A failed sync must not look to the plugin like a complete one.
	if err = ctx.Err(); err == nil {
		_, err = stream.CloseAndRecv()
	}
	if err != nil {
		return c.explain(ctx, err)
	}
	return nil
}

// earlyEnd says why a plugin ended a stream that had more to send.
func earlyEnd(stream grpc.ClientStream) error {
	if err := stream.RecvMsg(&pb.Write_Response{}); err != nil {
		return err
	}
	return errors.New("the plugin stopped reading before the end of the sync")
}
