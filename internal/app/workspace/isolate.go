package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/lib/slot"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
)

// A request goes, as JSON, to the process of an isolated attempt. The first names
// the attempt, and each later one has Stop or Resumed.
type request struct {
	Dir, RunKey string
	Instance    model.Instance
	Item        []byte
	// Queues are those of the worker that the process stands in for.
	Queues []string

	Stop    string
	Resumed bool
}

// A report comes back. The last has the Outcome, with its Result apart.
type report struct {
	Notice        string
	Yield, Resume bool
	Outcome       *execute.Outcome
	Result        []byte
}

// stopTimeout is longer than the process itself gives a task to stop.
const stopTimeout = 7 * time.Second

// isolator is nil in a program that cannot be started again. Only a worker has queues.
func (w *Workspace) isolator(queues []string) engine.Isolator {
	if !w.restartable {
		return nil
	}
	return func(ctx context.Context, a execute.Attempt) execute.Outcome {
		w.executor.Note(ctx, a, "This task runs in a process of its own, because a process died while it was running.")
		output := &firstBytes{}
		outcome, err := w.isolate(ctx, a, queues, output)
		if exit, died := errors.AsType[*process.ExitError](err); died {
			return w.executor.Crashed(ctx, a, output.data, describeCrash(exit, output.data))
		} else if err != nil {
			return w.executor.Failure(a, cmp.Or(context.Cause(ctx), err))
		}
		_, _ = os.Stderr.Write(output.data) // It would have gone there from this process too.
		return outcome
	}
}

func (w *Workspace) isolate(ctx context.Context, a execute.Attempt, queues []string, output *firstBytes) (outcome execute.Outcome, err error) {
	first := request{Dir: w.Dir, RunKey: a.Run.Key, Instance: a.Instance, Queues: queues}
	first.Instance.Item, first.Instance.Result = nil, nil
	if first.Item, err = w.store.EncodeValue(a.Instance.Item); err != nil {
		return outcome, err
	}
	program, err := restart.TaskCopy()
	if err != nil {
		return outcome, err
	}
	defer func() { _ = program.Ours.Close() }()
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	var last report
	var talking sync.WaitGroup
	talking.Go(func() {
		_ = json.NewEncoder(program.Ours).Encode(first) // The process's end says more.
		defer context.AfterFunc(ctx, func() {
			_ = json.NewEncoder(program.Ours).Encode(request{Stop: context.Cause(ctx).Error()})
			time.AfterFunc(stopTimeout, kill)
		})()
		last = relayReports(ctx, a, json.NewDecoder(program.Ours), func(r request) { _ = json.NewEncoder(program.Ours).Encode(r) })
	})
	err = w.executor.Processes.Run(life, process.Command{
		Path: program.Path, Args: program.Args, Dir: program.Dir, Env: append(w.ownVariables(), program.Role),
		Files: []*os.File{program.Theirs}, Stdout: output,
	})
	_ = program.Theirs.Close()
	talking.Wait()
	if last.Outcome == nil {
		return outcome, cmp.Or(err, error(&process.ExitError{}))
	}
	outcome = *last.Outcome
	outcome.Result, err = w.store.DecodeValue(last.Result)
	return outcome, err
}

// ownVariables are those that a task's children do not get, or would misread.
func (w *Workspace) ownVariables() (entries []string) {
	for _, name := range []string{secret.KeyVariable, secret.DatabaseVariable} {
		if value, set := w.Env.LookupEnv(name); set {
			entries = append(entries, name+"="+value)
		}
	}
	if w.Getenv("PINTAIL_HOME") != "" {
		entries = append(entries, "PINTAIL_HOME="+w.MainHome) // It may be relative.
	}
	return entries
}

// relayReports acts for the process until it has gone, and gives its last report.
func relayReports(ctx context.Context, a execute.Attempt, reports *json.Decoder, send func(request)) (last report) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	held := slot.Of(ctx)
	for {
		var next report
		switch err := reports.Decode(&next); {
		case err != nil:
			return last
		case next.Notice != "" && a.Notify != nil:
			a.Notify(next.Notice)
		case next.Yield && held != nil:
			held.Yield()
		case next.Resume:
			go func() {
				if held != nil {
					held.Resume(ctx)
				}
				send(request{Resumed: true})
			}()
		case next.Outcome != nil:
			last = next
		}
	}
}

// fatalLine matches the line with which Go's runtime, or C++'s, says why it gives up.
var fatalLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(panic: |fatal error: |SIG[A-Z]+: |terminate called ).{0,200}`)
})

func describeCrash(exit *process.ExitError, output []byte) error {
	if line := fatalLine().Find(output); line != nil {
		return errors.New(string(line))
	}
	if exit.Signal == syscall.SIGKILL {
		return fmt.Errorf("%w, as happens when memory runs out", exit)
	}
	return exit
}

// firstBytes keeps the start of what a process prints.
type firstBytes struct{ data []byte }

func (b *firstBytes) Write(data []byte) (int, error) {
	const most = 32 << 10
	b.data = append(b.data, data[:min(len(data), most-len(b.data))]...)
	return len(data), nil
}
