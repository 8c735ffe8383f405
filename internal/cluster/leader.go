package cluster

import (
	"context"
	"database/sql"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

// A Server is one of the processes that may lead.
type Server struct {
	Store   *store.Store
	Log     *slog.Logger
	Version string
	QueueOf func(context.Context, execute.Attempt) (string, error)
	// Scheduler must follow a RemoteLeader, which it does again after each term.
	Scheduler *scheduler.Scheduler
	// BackgroundJobs run while this server leads.
	BackgroundJobs []func(context.Context)
}

// Run leads whenever no other server does, until ctx ends.
func (s Server) Run(ctx context.Context) error {
	var relays sync.WaitGroup
	defer relays.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.relay(ctx, &relays)
	join := func() (*store.Membership, error) {
		return s.Store.Join(ctx, store.Member{Role: store.ServerRole, Version: s.Version}, nil)
	}
	return keepMembership(ctx, s.Store, s.Log, join, func(membership *store.Membership) error {
		ctx, cancel := withMembership(ctx, membership)
		defer cancel()
		for waiting := true; waiting; waiting = retry.Sleep(ctx, store.Heartbeat/2) {
			if err := s.Store.FailAbandonedRuns(ctx); err != nil {
				continue // The membership ends if this lasts.
			}
			if leads, _ := membership.Lead(ctx); leads {
				return s.serveTerm(ctx)
			}
		}
		return nil
	})
}

// A term is one server's time as the leader.
type term struct {
	Server
	river   *river.Client[*sql.Tx]
	deposed <-chan struct{}
	// followers maps a run's key to the channel that signals news of its attempts.
	followers sync.Map
}

func (s Server) serveTerm(ctx context.Context) (err error) {
	db, _ := s.Store.Postgres()
	t := &term{Server: s, deposed: ctx.Done()}
	if t.river, err = river.NewClient(riverdatabasesql.New(db), &river.Config{FetchCooldown: fetchCooldown, Logger: s.Log}); err != nil {
		return err
	}
	s.Log.Info("leading: this server now schedules")
	var backgroundJobs sync.WaitGroup
	defer backgroundJobs.Wait()
	backgroundJobs.Go(func() { s.Store.Listen(ctx, store.AttemptsTopic, t.signal) })
	backgroundJobs.Go(func() {
		for retry.Sleep(ctx, store.Heartbeat) {
			if err := t.recoverLostWork(ctx); err != nil && ctx.Err() == nil {
				s.Log.Warn("looking for lost work", "error", err)
			}
		}
	})
	s.Scheduler.Lead(ctx, t, append(s.BackgroundJobs, s.serveFollowers)...)
	return nil
}

func (t *term) QueueOf(ctx context.Context, a execute.Attempt) (string, error) {
	return t.Server.QueueOf(ctx, a)
}

func (t *term) Send(tx *store.Tx, sender store.Sender, attempts []*store.Attempt) error {
	jobs := make([]river.InsertManyParams, len(attempts))
	for i, a := range attempts {
		jobs[i] = river.InsertManyParams{
			Args:       job{},
			InsertOpts: &river.InsertOpts{Queue: riverQueue(a.Queue), MaxAttempts: 1},
		}
	}
	inserted, err := t.river.InsertManyTx(context.Background(), tx.SQL(), jobs)
	if err != nil {
		return err
	}
	for i, result := range inserted {
		attempts[i].ID = result.Job.ID
	}
	return tx.AddAttempts(sender, attempts)
}

func (t *term) Follow(runKey string) (<-chan struct{}, func()) {
	news := make(chan struct{}, 1)
	news <- struct{}{}
	t.followers.Store(runKey, news)
	return news, func() { t.followers.CompareAndDelete(runKey, news) }
}

// signal tells a run of news, or with no key, all of them.
func (t *term) signal(runKey string) {
	notify := func(_, news any) bool {
		select {
		case news.(chan struct{}) <- struct{}{}:
		default:
		}
		return true
	}
	if runKey == "" {
		t.followers.Range(notify)
	} else if news, followed := t.followers.Load(runKey); followed {
		notify(runKey, news)
	}
}

func (*term) OutcomeOf(a *store.Attempt) engine.Ending { return decodeEnding(a) }

func (t *term) Deposed() <-chan struct{} { return t.deposed }

// claimTimeout is how long a worker may have a job before it claims the attempt or gives it back.
const claimTimeout = 5 * time.Second

// recoverLostWork notices dead members, and jobs that went missing between River and a worker.
func (t *term) recoverLostWork(ctx context.Context) error {
	if err := t.Store.FailAbandonedRuns(ctx); err != nil {
		return err
	}
	if err := t.noteAbsentFiles(ctx); err != nil {
		return err
	}
	db, _ := t.Store.Postgres()
	// River would keep for ever the jobs of dead workers, and those cancelled in a queue that has none.
	rows, err := db.QueryContext(ctx, `
		WITH orphans AS (
			DELETE FROM river_job j WHERE state IN ('running', 'available') AND created_at < now() - interval '1 minute'
			AND NOT EXISTS (SELECT 1 FROM attempts WHERE id = j.id))
		SELECT id FROM attempts a WHERE worker IS NULL AND ended_at IS NULL AND NOT EXISTS (
			SELECT 1 FROM river_job WHERE id = a.id
			AND (state IN ('available', 'scheduled') OR state = 'running' AND attempted_at > now() - $1::interval))`, claimTimeout.String())
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var undelivered []int64
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil {
			return err
		}
		undelivered = append(undelivered, id)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return t.Store.TidyAttempts(ctx, undelivered)
}

// noteAbsentFiles has the attempts whose database file has no worker give up their share of parallelism.
func (t *term) noteAbsentFiles(ctx context.Context) error {
	backlog, err := t.Store.Backlog(ctx)
	if len(backlog) == 0 {
		return err
	}
	members, err := t.Store.Members(ctx)
	for queue := range backlog {
		takes := func(m store.Member) bool { return slices.Contains(m.Queues, queue) }
		if err == nil && strings.HasPrefix(queue, store.FileQueuePrefix) && !slices.ContainsFunc(members, takes) {
			err = t.Store.SetQueueWaiting(ctx, queue)
		}
	}
	return err
}
