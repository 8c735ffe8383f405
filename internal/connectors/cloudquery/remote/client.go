// Package remote speaks version 3 of CloudQuery's plugin protocol: to plugins
// in other processes, and to those that call back to keep their cursors.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	discovery "github.com/cloudquery/plugin-pb-go/pb/discovery/v1"
	pb "github.com/cloudquery/plugin-pb-go/pb/plugin/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/process"
)

const (
	protocolVersion = 3
	maxMessageBytes = 200 << 20

	defaultStartLimit = 15 * time.Second
	closeLimit        = time.Minute
)

// Launch is what Open needs to run a plugin.
type Launch struct {
	Processes *process.Supervisor
	// Log is given a local plugin's output in whole lines, from other goroutines.
	Log          io.Writer
	InvocationID string
	// StartLimit is how long a plugin may take to listen. Zero means 15 seconds.
	StartLimit time.Duration
}

// A Client is a plugin.Source and a plugin.Destination in another process.
// Its errors do not name the plugin.
type Client struct {
	address    string
	connection *grpc.ClientConn
	// program is nil for a plugin that was already running.
	program *program
	// borrowed says that the plugin is not for this client to close.
	borrowed bool
	// failed says that an error has been reported, which Close need not echo.
	failed  atomic.Bool
	closing sync.Once
}

// Open starts a plugin of the local registry, or dials one of the grpc
// registry, and gives it its spec. The plugin runs until Close.
func Open(ctx context.Context, launch Launch, p *spec.Plugin) (_ *Client, err error) {
	launch.StartLimit = cmp.Or(launch.StartLimit, defaultStartLimit)
	c := &Client{address: p.Path}
	switch p.Registry {
	case "grpc":
	case "local":
		if c.program, err = startProgram(ctx, launch, p); err != nil {
			return nil, err
		}
		c.address = c.program.socket.address()
	default:
		return nil, fmt.Errorf("a plugin of the %s registry needs engine: cli", p.Registry)
	}
	if c.connection, err = dial(c.address); err == nil {
		err = c.discover(ctx, launch.StartLimit)
	}
	if err == nil {
		err = c.configure(ctx, launch.InvocationID, p.Spec)
	}
	if err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

// Dial connects to a plugin that someone else has set up and will close, such
// as a state backend. Close only hangs up.
func Dial(ctx context.Context, address string) (*Client, error) {
	connection, err := dial(address)
	if err != nil {
		return nil, err
	}
	c := &Client{address: address, connection: connection, borrowed: true}
	if err := c.discover(ctx, defaultStartLimit); err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

func dial(address string) (*grpc.ClientConn, error) {
	network := "tcp"
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, address = "unix", strings.TrimPrefix(path, "//")
	}
	return grpc.NewClient("passthrough:///localhost",
		grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes), grpc.MaxCallSendMsgSize(maxMessageBytes)))
}

func (c *Client) discover(ctx context.Context, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	response, err := discovery.NewDiscoveryClient(c.connection).GetVersions(limited, &discovery.GetVersions_Request{})
	if err != nil {
		return fmt.Errorf("no CloudQuery plugin answers at %s: %w", c.address, c.explain(ctx, err))
	}
	if !slices.Contains(response.Versions, protocolVersion) {
		return fmt.Errorf("the plugin speaks protocol versions %v, not %d; use another release of it", response.Versions, protocolVersion)
	}
	return nil
}

func (c *Client) configure(ctx context.Context, invocationID string, inner *dag.Object) error {
	request := &pb.Init_Request{Spec: dag.AppendJSON(nil, cmp.Or(inner, &dag.Object{})), InvocationId: invocationID}
	if _, err := c.rpc().Init(ctx, request); err != nil {
		return fmt.Errorf("the plugin could not start with its spec: %w", c.explain(ctx, err))
	}
	return nil
}

func (c *Client) rpc() pb.PluginClient { return pb.NewPluginClient(c.connection) }

// Close tells the plugin to finish, and ends it if Open started it. It fails if
// the plugin logged an error that nothing has reported, since that is all that
// some destinations do about a lost batch. Later calls do nothing.
func (c *Client) Close(ctx context.Context) error {
	if err := c.finish(ctx); err != nil {
		return err
	}
	if c.failed.Load() {
		return nil
	}
	return c.loggedError()
}

// finish returns once all of a local plugin's output has been read.
func (c *Client) finish(ctx context.Context) (err error) {
	c.closing.Do(func() {
		defer c.release()
		if c.borrowed {
			return
		}
		limited, cancel := context.WithTimeout(ctx, closeLimit)
		defer cancel()
		_, closeErr := c.rpc().Close(limited, &pb.Close_Request{})
		if closeErr != nil && status.Code(closeErr) != codes.Unimplemented && !c.failed.Load() {
			err = fmt.Errorf("the plugin could not close: %w", c.explain(ctx, closeErr))
		}
	})
	return err
}

func (c *Client) release() {
	if c.connection != nil {
		_ = c.connection.Close() // It fails only if it is closed already.
	}
	if c.program != nil {
		c.program.stop()
	}
}

// loggedError gives the first error in a local plugin's log.
func (c *Client) loggedError() error {
	if c.program == nil {
		return nil
	}
	logged := c.program.output.failures()
	if len(logged) == 0 {
		return nil
	}
	c.failed.Store(true)
	return errors.New("the plugin logged an error: " + logged[0].Message)
}

// explain turns the failure of a call into its cause.
func (c *Client) explain(ctx context.Context, err error) error {
	c.failed.Store(true)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure := status.Convert(err)
	if failure.Code() != codes.Unavailable {
		return errors.New(failure.Message())
	}
	switch {
	case c.program == nil:
		return errors.New("the plugin is unavailable: " + failure.Message())
	case c.program.endsSoon():
		return c.program.exitError("part way")
	}
	return fmt.Errorf("the plugin is unavailable: %s; %s", failure.Message(), c.program.output.ending())
}
