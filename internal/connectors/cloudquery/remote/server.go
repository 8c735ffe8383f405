package remote

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/apache/arrow-go/v18/arrow"
	"google.golang.org/grpc"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

// Serve offers a destination on a private Unix socket, so that a source plugin
// can keep its cursors there. stop returns once no call is running, and leaves
// the destination open.
func Serve(destination plugin.Destination) (address string, stop func() error, err error) {
	socket, err := newSocket()
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("unix", string(socket))
	if err != nil {
		return "", nil, errors.Join(err, socket.remove())
	}
	served := servedDestination{destination}
	stopServer := serve(listener,
		grpc.StreamDesc{StreamName: "Write", ClientStreams: true, Handler: served.write},
		grpc.StreamDesc{StreamName: "Read", ServerStreams: true, Handler: served.read})
	return socket.address(), func() error {
		stopServer()
		return socket.remove()
	}, nil
}

// ServeSource offers a source as a plugin of the grpc registry, until stop.
func ServeSource(source plugin.Source, listener net.Listener) (stop func()) {
	return serve(listener, grpc.StreamDesc{StreamName: "Sync", ServerStreams: true, Handler: servedSource{source}.sync})
}

func serve(listener net.Listener, streams ...grpc.StreamDesc) (stop func()) {
	server := grpc.NewServer(grpc.ForceServerCodec(codec{}), grpc.WaitForHandlers(true),
		grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxSendMsgSize(maxMessageBytes))
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: discoveryService,
		Methods:     []grpc.MethodDesc{answer("GetVersions", &versionsResponse{[]int64{protocolVersion}})},
	}, nil)
	// What is served was opened by its owner, who also closes it.
	server.RegisterService(&grpc.ServiceDesc{
		ServiceName: pluginService,
		Methods:     []grpc.MethodDesc{answer("Init", &empty{}), answer("Close", &empty{})},
		Streams:     streams,
	}, nil)
	go func() { _ = server.Serve(listener) }() // Callers see its failure as their own.
	return server.Stop
}

// answer is a method whose response never changes.
func answer(name string, response any) grpc.MethodDesc {
	return grpc.MethodDesc{MethodName: name, Handler: func(_ any, _ context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		return response, decode(&empty{})
	}}
}

type servedDestination struct{ plugin.Destination }

func (s servedDestination) write(_ any, stream grpc.ServerStream) error {
	ctx, fail := context.WithCancelCause(stream.Context())
	defer fail(nil)
	err := s.Write(ctx, func(yield func(plugin.Message) bool) {
		if err := yieldRequests(stream, yield); !errors.Is(err, io.EOF) {
			fail(err)
		}
	})
	if err == nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	return stream.SendMsg(&empty{})
}

// yieldRequests returns io.EOF when the stream ends or yield wants no more.
func yieldRequests(stream grpc.ServerStream, yield func(plugin.Message) bool) error {
	var d decoder
	emit := func(message plugin.Message) error {
		if !yield(message) {
			return io.EOF
		}
		return nil
	}
	for {
		var request writeRequest
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		if err := d.write(request, emit); err != nil {
			return err
		}
	}
}

func (s servedDestination) read(_ any, stream grpc.ServerStream) error {
	var request payload
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	table, err := new(decoder).schema(request.Stream)
	if err != nil {
		return err
	}
	return s.Read(stream.Context(), table, func(record arrow.RecordBatch) error {
		encoded, err := encodeArrow(record.Schema(), record)
		if err != nil {
			return err
		}
		return stream.SendMsg(&payload{encoded})
	})
}

type servedSource struct{ plugin.Source }

func (s servedSource) sync(_ any, stream grpc.ServerStream) error {
	var encoded syncRequest
	if err := stream.RecvMsg(&encoded); err != nil {
		return err
	}
	request := plugin.SyncRequest{
		Tables: encoded.Tables, SkipTables: encoded.SkipTables,
		SkipDependentTables: encoded.SkipDependentTables, DeterministicCQID: encoded.DeterministicCQID,
	}
	if encoded.Backend != nil {
		request.StateTable, request.StateAddress = encoded.Backend.Table, encoded.Backend.Address
	}
	return s.Sync(stream.Context(), request, func(message plugin.Message) error {
		response, err := encodeSync(message)
		if err != nil {
			return err
		}
		return stream.SendMsg(response)
	})
}
