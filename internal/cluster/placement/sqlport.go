package placement

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"github.com/pintail-data/pintail/internal/cluster/rpc"
	"github.com/pintail-data/pintail/internal/db/gateway"
)

const relayRPC = "database.session"

// Relay reaches a session of the SQL port on the worker that has the file.
func (h remoteDB) Relay(ctx context.Context, address string, request gateway.RelayRequest) (reply gateway.RelayReply, err error) {
	s, err := h.Store(ctx)
	if err == nil {
		reply, err = rpc.Call[gateway.RelayReply](ctx, s, cmp.Or(address, h.address), relayRPC, request)
	}
	if errors.Is(err, rpc.ErrNoResponse) {
		err = errors.New("the worker that has the database's file does not answer")
	}
	return reply, err
}

// HostSessions has a worker's handlers serve the SQL port's sessions. It returns an
// address that only this worker is to answer, as several may share a disk.
func (p *Placement) HostSessions(handlers rpc.Handlers) (address string) {
	host := &gateway.Host{
		Databases: gateway.Databases{Manager: p.Executor.Databases, Mask: p.Executor.Masker.Mask},
		Address:   "session:" + rand.Text(),
	}
	handlers[relayRPC] = rpc.Handle(func(ctx context.Context, request gateway.RelayRequest) (gateway.RelayReply, error) {
		if request.Open != nil {
			_ = p.Executor.Connections.MaskAll(ctx) // What cannot be read cannot leak.
		}
		return host.Serve(ctx, request)
	})
	return host.Address
}
