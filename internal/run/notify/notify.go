// Package notify tells people about runs, by webhook, Slack or mail. It works
// through the store's queue, so each notification is sent at least once.
package notify

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/events"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	// Waits double from firstWait to longestWait, so that mostTries take a day.
	firstWait   = time.Second
	longestWait = 15 * time.Minute
	mostTries   = 106

	// perConnection is how many notifications are on their way to one connection at once.
	perConnection = 4
	// longestAttempt ends an exchange with a server that answers a byte at a time.
	longestAttempt = 5 * time.Minute
	afterError     = 10 * time.Second
)

// The kinds of notification, as the engine queues them.
const (
	failure = "failure"
	success = "success"
	late    = "late"
)

type notifier struct {
	*scheduler.Scheduler
	baseURL string

	// deliveries has those that are under way, or that wait for another try.
	// Only the goroutine that runs Serve uses it.
	deliveries map[int64]*delivery
	// slots maps a connection's id to a channel with a token for each attempt.
	slots    sync.Map
	returned chan *delivery
	attempts sync.WaitGroup
}

// A delivery is a notification on its way.
type delivery struct {
	store.Notification
	run *model.Run
	// reached has the recipients whom a retry must not tell again.
	reached       map[string]bool
	busy, settled bool
}

// Serve sends notifications as they fall due, until ctx ends. Their links start with baseURL.
func Serve(ctx context.Context, s *scheduler.Scheduler, baseURL string) {
	n := &notifier{
		Scheduler: s, baseURL: baseURL,
		deliveries: map[int64]*delivery{}, returned: make(chan *delivery),
	}
	defer n.attempts.Wait()
	changes := s.Events.Subscribe(ctx)
	// A burst of news shares one look at the queue.
	const gather = 20 * time.Millisecond
	var soon <-chan time.Time
	due := time.After(0)
	for ctx.Err() == nil {
		news := false
		select {
		case <-ctx.Done():
		case event, open := <-changes:
			if news = !open || event.Kind == events.StoreChanged; !open {
				changes = s.Events.Subscribe(ctx)
			}
		case d := <-n.returned:
			if d.busy, news = false, !d.settled; d.settled {
				delete(n.deliveries, d.ID)
			}
		case <-soon:
			soon, due = nil, n.pass(ctx)
		case <-due:
			due = n.pass(ctx)
		}
		if news && soon == nil {
			soon = time.After(gather)
		}
	}
}

// pass starts whatever is due, and returns a timer for the next, if there is one.
func (n *notifier) pass(ctx context.Context) <-chan time.Time {
	due, next, err := n.Store.DueNotifications(ctx, model.Now())
	for i := 0; i < len(due) && err == nil; i++ {
		err = n.start(ctx, due[i])
	}
	switch {
	case err != nil && ctx.Err() == nil:
		n.Log.Error("cannot read the queue of notifications", "error", n.Masker.Error(err))
		return time.After(afterError)
	case next.IsZero():
		return nil
	}
	return time.After(min(time.Until(next), time.Minute)) // A timer does not notice when the clock jumps.
}

// start makes an attempt in the background, unless one is under way.
func (n *notifier) start(ctx context.Context, queued store.Notification) error {
	d := n.deliveries[queued.ID]
	if d == nil {
		d = &delivery{reached: map[string]bool{}}
	} else if d.busy {
		return nil
	}
	runs, err := n.Store.Runs(ctx, store.RunFilter{Key: queued.RunKey})
	if err != nil {
		return err
	}
	if len(runs) == 0 || isObsolete(queued, runs[0]) {
		delete(n.deliveries, queued.ID)
		return n.Store.DeleteNotification(ctx, queued.ID)
	}
	d.Notification, d.run, d.busy = queued, runs[0], true
	n.deliveries[d.ID] = d
	target, err := n.targetOf(ctx, d)
	n.attempts.Go(func() {
		if target != nil {
			err = n.attempt(ctx, d, target)
		}
		n.record(ctx, d, err)
		select {
		case n.returned <- d:
		case <-ctx.Done():
		}
	})
	return nil
}

// isObsolete reports whether a notification is not, or is no longer, true of its run.
func isObsolete(queued store.Notification, run *model.Run) bool {
	switch queued.Kind {
	case failure:
		return run.State != dag.Failed
	case success:
		return run.State != dag.Success
	}
	// After a try, Due is no longer the run's deadline.
	return queued.Tries == 0 && run.State.Finished() && run.Ended.Before(queued.Due)
}

// targetOf says whom the run's own definition would have told. It is nil if the
// run has since been given a definition that names nobody, or if its environment
// does not define the connection.
func (n *notifier) targetOf(ctx context.Context, d *delivery) (*model.Notification, error) {
	definition, err := n.Definition(ctx, d.run)
	if err != nil {
		return nil, err
	}
	n.Project.Protect(definition, d.run.Params)
	target := map[string]*model.Notification{failure: definition.OnFailure, success: definition.OnSuccess, late: definition.OnLate}[d.Kind]
	if env := n.Executor.Databases.Environment(); env != nil && target != nil && !env.Defines(ctx, target.ConnID) {
		return nil, nil
	}
	return target, nil
}

// attempt sends a notification once its connection has a slot for it.
func (n *notifier) attempt(ctx context.Context, d *delivery, target *model.Notification) error {
	shared, _ := n.slots.LoadOrStore(target.ConnID, make(chan struct{}, perConnection))
	slots := shared.(chan struct{})
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, longestAttempt)
	defer cancel()
	conn, err := n.Executor.Connections.Get(ctx, target.ConnID)
	if err != nil {
		return err
	}
	m, err := n.compose(ctx, d, target)
	if err != nil {
		return err
	}
	switch conn.Type {
	case "http", "https":
		err = sendWebhook(ctx, conn, m)
	case "slackwebhook":
		err = sendSlackWebhook(ctx, conn, m)
	case "slack":
		err = sendSlack(ctx, conn, m, d.reached)
	case "smtp":
		err = sendMail(ctx, conn, m, d.reached)
	default:
		err = fmt.Errorf("its type is %q, and a notification needs http, https, slackwebhook, slack or smtp", conn.Type)
	}
	if err != nil {
		return fmt.Errorf("connection %q: %w", conn.ID, err)
	}
	return nil
}

// record takes a notification out of the queue, or sets the time of its next try.
func (n *notifier) record(ctx context.Context, d *delivery, outcome error) {
	if outcome != nil && ctx.Err() != nil {
		return // It is still due when the server is back.
	}
	log := n.Log.With("event", d.Kind, "dag_id", d.run.DagID, "run_id", d.run.ID)
	wait := backOff(d.Tries)
	d.settled = outcome == nil || d.Tries+1 >= mostTries
	switch {
	case outcome == nil:
		log.Info("notification sent")
	case d.settled:
		log.Error("notification given up", "tries", mostTries, "error", n.Masker.Error(outcome))
	default:
		log.Warn("notification failed", "retry_in", wait.String(), "error", n.Masker.Error(outcome))
	}
	// Until this is on disk the delivery stays busy, so a full disk sends no repeats.
	for {
		var err error
		if d.settled {
			err = n.Store.DeleteNotification(ctx, d.ID)
		} else {
			err = n.Store.PostponeNotification(ctx, d.ID, model.Now().Add(wait))
		}
		if err == nil {
			return
		}
		log.Error("cannot record a notification", "error", err)
		if !retry.Sleep(ctx, afterError) {
			return
		}
	}
}

// backOff is the wait after a try that had so many failures before it.
func backOff(failures int) time.Duration { return min(firstWait<<min(failures, 20), longestWait) }
