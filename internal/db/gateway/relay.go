package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// relayBytes of answers go from a worker to a server at a time.
const relayBytes = 2 << 20

// A Worker is a db.RemoteDB that hosts sessions. A server checks the login, and then relays messages.
type Worker interface {
	// Relay calls the Host at an address or, given none, any that has the file.
	Relay(ctx context.Context, address string, request RelayRequest) (RelayReply, error)
}

// A RelayRequest opens a session, or goes on with one. With no more than an ID, it asks for more answers.
type RelayRequest struct {
	Open             *Start
	ID               string
	Messages         []byte
	Interrupt, Close bool
}

// A RelayReply has answers for the client.
type RelayReply struct {
	Address, ID string
	Answers     []byte
	More        bool
	// Fatal says why the session has ended.
	Fatal *Error
}

// A relay is a server's end of a session on a worker.
type relay struct {
	ctx         context.Context
	worker      Worker
	out         io.Writer
	address, id string
	messages    []byte
}

func openRelay(ctx context.Context, worker Worker, start Start, out io.Writer) (handler, error) {
	reply, err := worker.Relay(ctx, "", RelayRequest{Open: &start})
	r := &relay{ctx: ctx, worker: worker, out: out, address: reply.Address, id: reply.ID}
	return r, r.deliver(reply, err)
}

// handle gathers messages until the client waits for an answer.
func (r *relay) handle(message pgproto3.FrontendMessage) (err error) {
	if r.messages, err = message.Encode(r.messages); err != nil {
		return err
	}
	switch message.(type) {
	case *pgproto3.Parse, *pgproto3.Bind, *pgproto3.Describe, *pgproto3.Execute, *pgproto3.Close:
		if len(r.messages) < maxMessage {
			return nil
		}
	}
	request := RelayRequest{ID: r.id, Messages: r.messages}
	r.messages = nil
	return r.deliver(r.worker.Relay(r.ctx, r.address, request))
}

func (r *relay) deliver(reply RelayReply, err error) error {
	for ; err == nil; reply, err = r.worker.Relay(r.ctx, r.address, RelayRequest{ID: r.id}) {
		if _, err := r.out.Write(reply.Answers); err != nil {
			return err
		}
		if reply.Fatal != nil {
			return reply.Fatal
		} else if !reply.More {
			return nil
		}
	}
	return err
}

func (r *relay) interrupt() {
	_, _ = r.worker.Relay(r.ctx, r.address, RelayRequest{ID: r.id, Interrupt: true}) // Nobody waits to hear.
}

func (r *relay) close() {
	go func() { // The client is cut off meanwhile.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), loginTimeout)
		defer cancel()
		_, _ = r.worker.Relay(ctx, r.address, RelayRequest{ID: r.id, Close: true}) // If this is lost, the session expires.
	}()
}

// A Host runs on a worker the sessions that servers relay.
type Host struct {
	Databases Databases
	// Address reaches this process and no other.
	Address  string
	sessions sync.Map
}

type hosted struct {
	*session
	expiry *time.Timer
	// answers gives what the session writes, and ends when it has answered a request's messages.
	answers *io.PipeReader
}

// Serve answers a server's request.
func (h *Host) Serve(ctx context.Context, request RelayRequest) (RelayReply, error) {
	if request.Open != nil {
		return h.open(ctx, *request.Open), nil
	}
	found, _ := h.sessions.Load(request.ID)
	s, isOpen := found.(*hosted)
	switch {
	case !isOpen:
		return RelayReply{Fatal: &Error{shutDown, "the session has ended on the worker that has the file; connect again"}}, nil
	case request.Close:
		s.end(nil)
		return RelayReply{}, nil
	case request.Interrupt:
		s.interrupt()
		return RelayReply{}, nil
	case len(request.Messages) > 0:
		s.feed(request.Messages)
	}
	s.expiry.Reset(idleTimeout + loginTimeout)
	defer context.AfterFunc(ctx, func() { s.end(nil) })() // The server has stopped waiting, so answers would be lost.
	var answers bytes.Buffer
	_, err := io.CopyN(&answers, s.answers, relayBytes)
	reply := RelayReply{Answers: answers.Bytes(), More: err == nil}
	if err != nil && !errors.Is(err, io.EOF) {
		reply.Fatal = &Error{codeOf(err), h.Databases.Mask(err.Error())}
	}
	return reply, nil
}

func (h *Host) open(ctx context.Context, start Start) RelayReply {
	ctx, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var greeting bytes.Buffer
	opened, err := newSession(ctx, end, h.Databases, start, &greeting)
	if err == nil {
		err = opened.greet()
	}
	if err != nil {
		end(err)
		return RelayReply{Fatal: &Error{codeOf(err), err.Error()}}
	}
	id, s := rand.Text(), &hosted{session: opened, expiry: time.AfterFunc(idleTimeout+loginTimeout, func() { end(nil) })}
	h.sessions.Store(id, s)
	context.AfterFunc(ctx, func() {
		h.sessions.Delete(id)
		s.expiry.Stop()
		s.close()
	})
	return RelayReply{Address: h.Address, ID: id, Answers: greeting.Bytes()}
}

// feed starts to answer some messages.
func (s *hosted) feed(messages []byte) {
	answers, out := io.Pipe()
	s.answers = answers
	s.out.Reset(out)
	go func() {
		defer context.AfterFunc(s.ctx, func() { out.CloseWithError(context.Cause(s.ctx)) })()
		out.CloseWithError(contain(func() error {
			backend := pgproto3.NewBackend(bytes.NewReader(messages), nil)
			// The server has read these once, so only their end gives an error.
			for message, err := backend.Receive(); err == nil; message, err = backend.Receive() {
				if err := s.handle(message); err != nil {
					return err
				}
			}
			return s.out.Flush()
		}))
	}()
}
