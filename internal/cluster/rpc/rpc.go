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

// ErrNoAnswer says that no process took an errand, or that the one which did has gone silent.
var ErrNoAnswer = errors.New("no process answers")

// errandPatience is how long an asker waits for a sign of life.
const errandPatience = 5 * time.Second

// Handlers do errands, by their kind.
type Handlers map[string]Handler

// A Handler does one kind of errand.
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

// An answer is a reply, or an error that still matches the store's own.
type answer[Reply any] struct {
	Reply              Reply
	Failure            string
	Conflict, NotFound bool
}

func (a answer[Reply]) Error() string { return a.Failure }

func (a answer[Reply]) Is(target error) bool {
	return a.Conflict && target == store.ErrConflict || a.NotFound && target == store.ErrNotFound
}

// Ask has whichever process answers at an address do an errand. Ending ctx stops it there too.
func Ask[Reply any](ctx context.Context, s *store.Store, address, kind string, request any) (none Reply, _ error) {
	text, err := json.Marshal(request)
	if err != nil {
		return none, err
	}
	id, err := s.AddErrand(ctx, address, kind, text)
	if err != nil {
		return none, err
	}
	defer func() { _ = s.RemoveErrand(context.WithoutCancel(ctx), id) }() // A later one sweeps it up.
	heard, lastBeats := time.Now(), 0
	for wait := time.Millisecond; retry.Sleep(ctx, wait); wait = min(wait+wait/2, 100*time.Millisecond) {
		beats, reply, err := s.ErrandProgress(ctx, id)
		switch {
		case err != nil:
			return none, err
		case reply != nil:
			var a answer[Reply]
			if err := json.Unmarshal(reply, &a); err != nil || a.Failure == "" {
				return a.Reply, err
			}
			return none, a
		case beats != lastBeats:
			heard, lastBeats = time.Now(), beats
		case time.Since(heard) > errandPatience:
			return none, ErrNoAnswer
		}
	}
	return none, context.Cause(ctx)
}

// Answer does the errands for some addresses until ctx ends.
func Answer(ctx context.Context, s *store.Store, addresses func() []string, handlers Handlers) {
	var doing sync.WaitGroup
	defer doing.Wait()
	s.Listen(ctx, store.ErrandsTopic, func(address string) {
		if mine := addresses(); address == "" || slices.Contains(mine, address) {
			errands, _ := s.TakeErrands(ctx, mine) // The asker says that nobody answers.
			for _, errand := range errands {
				doing.Go(func() { handlers.do(ctx, s, errand) })
			}
		}
	})
}

func (h Handlers) do(ctx context.Context, s *store.Store, errand store.Errand) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for wanted := true; wanted && retry.Sleep(ctx, store.Heartbeat/4); {
			wanted = s.BeatErrand(ctx, errand.ID)
		}
	}()
	var a answer[any]
	err := fmt.Errorf("the process that was asked has no errand %q; give every machine the same version", errand.Kind)
	if handler := h[errand.Kind]; handler != nil {
		a.Reply, err = handler(ctx, errand.Request)
	}
	var reply []byte
	if err == nil {
		reply, err = json.Marshal(a)
	}
	if err != nil {
		reply, _ = json.Marshal(answer[any]{Failure: err.Error(), Conflict: errors.Is(err, store.ErrConflict), NotFound: errors.Is(err, store.ErrNotFound)})
	}
	_ = s.ReplyToErrand(context.WithoutCancel(ctx), errand.ID, reply) // The asker says that nobody answers.
}
