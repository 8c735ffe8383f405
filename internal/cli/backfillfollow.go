package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/querysocket"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/store"
)

// followBackfill shows a backfill until it ends or can go no further. While no
// server is up, this process does the work. If ctx ends, it is cancelled.
func (s *session) followBackfill(ctx context.Context, at service.Service, b *wire.BackfillProgress) (*wire.BackfillProgress, error) {
	// A reader that has had enough, such as head, must not kill the runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	meter := s.err.Meter("backfill " + strconv.FormatInt(b.ID, 10))
	defer meter.Close()
	interrupted := ctx.Done()
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var worked chan error
	defer func() {
		if stop(); worked != nil {
			<-worked
		}
	}()
	for last := false; ; {
		meter.Update(b.Runs)
		if last || b.CompletedAt != nil {
			return b, nil
		}
		if worked == nil && !at.HasServer(ctx) {
			worked = make(chan error)
			go func(done chan<- error, id int64) { done <- s.driveBackfill(ctx, id) }(worked, b.ID)
		}
		var err error
		select {
		case err = <-worked:
			last = !at.HasServer(ctx)
			worked = nil
		case <-interrupted:
			interrupted, last = nil, worked == nil
			meter.Close()
			s.err.Note("Cancelling. Runs that have started go on to their end.")
			err = at.CancelBackfill(ctx, b.ID)
		case <-time.After(pause(b.CreatedAt)):
		}
		if err == nil {
			b, err = at.Backfill(ctx, b.ID)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *session) driveBackfill(ctx context.Context, id int64) error {
	defer querysocket.Serve(ctx, s.workspace)()
	return s.local.DriveBackfill(ctx, id)
}

// finishBackfill follows a backfill, prints how it went, and fails unless every
// run succeeded.
func (s *session) finishBackfill(ctx context.Context, at service.Service, b *wire.BackfillProgress) error {
	b, err := s.followBackfill(ctx, at, b)
	if err != nil {
		return err
	}
	if s.json {
		s.out.JSON(backfillJSON(b))
	} else {
		s.out.Line("Backfill %d of %s: %s in %s", b.ID, b.DagID, view.Tally(b.Runs), view.Duration(cmp.Or(b.CompletedAt, new(time.Now())).Sub(b.CreatedAt)))
	}
	_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
	if b.Runs[dag.Failed] > 0 {
		s.err.Note("To see what failed: %s\nTo go on with those runs, backfill their dates with --redo failed.",
			s.commandFor("runs", b.DagID, "--state", "failed"))
	}
	if b.State == store.Cancelled {
		s.err.Note("To go on with it: %s", s.commandFor("backfill", "resume", strconv.FormatInt(b.ID, 10)))
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case b.CompletedAt == nil:
		s.err.Note("The runs that are still open wait on depends_on_past, for an earlier run to succeed. A server will take them up once it has.")
	case b.State == dag.Success:
		return nil
	}
	return shownError{exitFailed}
}
