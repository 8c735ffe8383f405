package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// RunIsolated makes the one attempt that the process at the other end of a socket asks for.
func RunIsolated(ctx context.Context, socket net.Conn, open func(dir string) (*Workspace, error)) error {
	// When memory runs out, Linux is to end this process rather than the server.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	requests := json.NewDecoder(socket)
	var first request
	if err := requests.Decode(&first); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := parent{socket, make(chan struct{})}
	go func() { stop(p.readRequests(ctx, requests)) }()

	w, err := open(first.Dir)
	if err != nil {
		return p.fail(err)
	}
	defer func() { _ = w.Close() }() // The outcome stands.
	a, err := w.requestedAttempt(context.WithoutCancel(ctx), first)
	if err != nil {
		return p.fail(w.Masker.Error(err))
	}
	a.Notify = func(message string) { _ = p.send(report{Notice: message}) }
	defer w.dispatcher.HostTriggered(ctx)()
	outcome := w.executor.Await(slot.With(ctx, p), a)
	result, err := w.store.EncodeValue(outcome.Result)
	if outcome.Result = nil; err != nil {
		return p.fail(err)
	}
	return p.send(report{Outcome: &outcome, Result: result})
}

func (w *Workspace) requestedAttempt(ctx context.Context, r request) (a execute.Attempt, err error) {
	runs, err := w.Runs(ctx, store.RunFilter{Key: r.RunKey})
	if len(runs) == 0 {
		return a, errors.Join(errors.New("its run is gone"), err)
	}
	a.Run, a.Instance = runs[0], r.Instance
	if a.DAG, err = w.Definition(ctx, a.Run); err != nil {
		return a, err
	}
	w.Protect(a.DAG, a.Run.Params)
	at := slices.IndexFunc(a.DAG.Tasks, func(task *model.Task) bool { return task.ID == r.Instance.TaskID })
	if at < 0 {
		return a, fmt.Errorf("%s no longer has the task %s", a.DAG.ID, r.Instance.TaskID)
	}
	a.Task, a.Others = a.DAG.Tasks[at], engine.StoredOthers(ctx, w.store, a.DAG, a.Run)
	if a.Instance.Item, err = w.store.DecodeValue(r.Item); err == nil && r.Queues != nil {
		err = w.Placement.Work(ctx, r.Queues, slog.New(slog.DiscardHandler))
	}
	return a, err
}

// A parent is the process that asked for the attempt, and has its slot.
type parent struct {
	socket  net.Conn
	resumed chan struct{}
}

func (p parent) send(r report) error { return json.NewEncoder(p.socket).Encode(r) }

func (p parent) fail(err error) error {
	problem := &model.Problem{Message: "cannot run the task in a process of its own: " + err.Error()}
	return p.send(report{Outcome: &execute.Outcome{State: dag.Failed, Error: problem}})
}

// readRequests reads requests until one is to stop, and gives its cause.
func (p parent) readRequests(ctx context.Context, requests *json.Decoder) error {
	for {
		var next request
		switch err := requests.Decode(&next); {
		case err != nil, next.Stop == process.ErrCutOff.Error():
			return process.ErrCutOff
		case next.Stop != "":
			return errors.New(next.Stop)
		}
		select {
		case p.resumed <- struct{}{}:
		case <-ctx.Done():
		}
	}
}

// Yield frees the attempt's slot.
func (p parent) Yield() { _ = p.send(report{Yield: true}) }

// Resume waits until the attempt has a slot again.
func (p parent) Resume(ctx context.Context) {
	_ = p.send(report{Resume: true}) // If the parent has gone, ctx ends.
	select {
	case <-p.resumed:
	case <-ctx.Done():
	}
}
