package remote

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/apache/arrow-go/v18/arrow"
	discovery "github.com/cloudquery/plugin-pb-go/pb/discovery/v1"
	pb "github.com/cloudquery/plugin-pb-go/pb/plugin/v3"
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
	stopServer := serve(listener, destinationServer{destination: destination})
	return socket.address(), func() error {
		stopServer()
		return socket.remove()
	}, nil
}

// ServeSource offers a source as a plugin of the grpc registry, until stop.
func ServeSource(source plugin.Source, listener net.Listener) (stop func()) {
	return serve(listener, sourceServer{source: source})
}

func serve(listener net.Listener, service pb.PluginServer) (stop func()) {
	server := grpc.NewServer(grpc.WaitForHandlers(true), grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxSendMsgSize(maxMessageBytes))
	discovery.RegisterDiscoveryServer(server, discoveryServer{})
	pb.RegisterPluginServer(server, service)
	go func() { _ = server.Serve(listener) }() // Callers see its failure as their own.
	return server.Stop
}

type discoveryServer struct {
	discovery.UnimplementedDiscoveryServer
}

func (discoveryServer) GetVersions(context.Context, *discovery.GetVersions_Request) (*discovery.GetVersions_Response, error) {
	return &discovery.GetVersions_Response{Versions: []int32{protocolVersion}}, nil
}

// baseServer ignores Init and Close, as the owner of what is served opens and closes it.
type baseServer struct{ pb.UnimplementedPluginServer }

func (baseServer) Init(context.Context, *pb.Init_Request) (*pb.Init_Response, error) {
	return &pb.Init_Response{}, nil
}

func (baseServer) Close(context.Context, *pb.Close_Request) (*pb.Close_Response, error) {
	return &pb.Close_Response{}, nil
}

type destinationServer struct {
	baseServer
	destination plugin.Destination
}

func (s destinationServer) Write(stream pb.Plugin_WriteServer) error {
	ctx, fail := context.WithCancelCause(stream.Context())
	defer fail(nil)
	err := s.destination.Write(ctx, func(yield func(plugin.Message) bool) {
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
	return stream.SendAndClose(&pb.Write_Response{})
}

// yieldRequests returns io.EOF when the stream ends or yield wants no more.
func yieldRequests(stream pb.Plugin_WriteServer, yield func(plugin.Message) bool) error {
	var d decoder
	emit := func(message plugin.Message) error {
		if !yield(message) {
			return io.EOF
		}
		return nil
	}
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		if err := d.write(request, emit); err != nil {
			return err
		}
	}
}

func (s destinationServer) Read(request *pb.Read_Request, stream pb.Plugin_ReadServer) error {
	table, err := new(decoder).schema(request.Table)
	if err != nil {
		return err
	}
	return s.destination.Read(stream.Context(), table, func(record arrow.RecordBatch) error {
		encoded, err := pb.RecordToBytes(record)
		if err != nil {
			return err
		}
		return stream.Send(&pb.Read_Response{Record: encoded})
	})
}

type sourceServer struct {
	baseServer
	source plugin.Source
}

func (s sourceServer) Sync(encoded *pb.Sync_Request, stream pb.Plugin_SyncServer) error {
	request := plugin.SyncRequest{
		Tables: encoded.Tables, SkipTables: encoded.SkipTables,
		SkipDependentTables: encoded.SkipDependentTables, DeterministicCQID: encoded.DeterministicCqId,
		StateTable: encoded.Backend.GetTableName(), StateAddress: encoded.Backend.GetConnection(),
	}
	return s.source.Sync(stream.Context(), request, func(message plugin.Message) error {
		response, err := encodeSync(message)
		if err != nil {
			return err
		}
		return stream.Send(response)
	})
}
