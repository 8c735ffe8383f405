// Package rpc lets one process of a cluster call another, through rows in the store.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/store"
)

// ErrNoResponse says that no process took a request, or that the one which did has gone silent.
var ErrNoResponse = errors.New("no process answers")

// silenceTimeout is how long a caller waits for a heartbeat.
const silenceTimeout = 5 * time.Second

// Handlers serve requests, by their kind.
type Handlers map[string]Handler

// A Handler serves one kind of request.
type Handler func(ctx context.Context, request []byte) (reply any, err error)

// Handle makes a Handler of a function whose request and reply go as JSON.
func Handle[Request, Reply any](do func(context.Context, Request) (Reply, error)) Handler {
	return func(ctx context.Context, text []byte) (any, error) {
		var request Request
		if err := json.Unmarshal(text, &request); err != nil {
			return nil, err
		}
		return do(ctx, request)
	}
}

// A response is a reply, or an error that still matches the store's own.
type response[Reply any] struct {
	Reply              Reply
	Failure            string
	Conflict, NotFound bool
}

func (a response[Reply]) Error() string { return a.Failure }

func (a response[Reply]) Is(target error) bool {
	return a.Conflict && target == store.ErrConflict || a.NotFound && target == store.ErrNotFound
}

// Call sends a request to whichever process serves an address. Ending ctx stops it there too.
func Call[Reply any](ctx context.Context, s *store.Store, address, kind string, request any) (none Reply, _ error) {
	text, err := json.Marshal(request)
	if err != nil {
		return none, err
	}
	id, err := s.AddRPC(ctx, address, kind, text)
	if err != nil {
		return none, err
	}
	defer func() { _ = s.RemoveRPC(context.WithoutCancel(ctx), id) }() // A later one sweeps it up.
	heard, lastHeartbeats := time.Now(), 0
	for wait := time.Millisecond; retry.Sleep(ctx, wait); wait = min(wait+wait/2, 100*time.Millisecond) {
		heartbeats, reply, err := s.RPCProgress(ctx, id)
		switch {
		case err != nil:
			return none, err
		case reply != nil:
			var a response[Reply]
			if err := json.Unmarshal(reply, &a); err != nil || a.Failure == "" {
				return a.Reply, err
			}
			return none, a
		case heartbeats != lastHeartbeats:
			heard, lastHeartbeats = time.Now(), heartbeats
		case time.Since(heard) > silenceTimeout:
			return none, ErrNoResponse
		}
	}
	return none, context.Cause(ctx)
}

// Serve handles the requests for some addresses until ctx ends.
func Serve(ctx context.Context, s *store.Store, addresses func() []string, handlers Handlers) {
	var doing sync.WaitGroup
	defer doing.Wait()
	s.Listen(ctx, store.RPCTopic, func(address string) {
		if mine := addresses(); address == "" || slices.Contains(mine, address) {
			requests, _ := s.TakeRPCs(ctx, mine) // The caller then gets ErrNoResponse.
			for _, request := range requests {
				doing.Go(func() { handlers.do(ctx, s, request) })
			}
		}
	})
}

func (h Handlers) do(ctx context.Context, s *store.Store, request store.RPCRequest) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for wanted := true; wanted && retry.Sleep(ctx, store.Heartbeat/4); {
			wanted = s.HeartbeatRPC(ctx, request.ID)
		}
	}()
	var a response[any]
	err := fmt.Errorf("the process that was asked does not serve the request %q; give every machine the same version", request.Kind)
	if handler := h[request.Kind]; handler != nil {
		a.Reply, err = handler(ctx, request.Request)
	}
	var reply []byte
	if err == nil {
		reply, err = json.Marshal(a)
	}
	if err != nil {
		reply, _ = json.Marshal(response[any]{Failure: err.Error(), Conflict: errors.Is(err, store.ErrConflict), NotFound: errors.Is(err, store.ErrNotFound)})
	}
	_ = s.ReplyToRPC(context.WithoutCancel(ctx), request.ID, reply) // The caller then gets ErrNoResponse.
}
