// Package cluster spreads runs over machines that share PostgreSQL. One server
// leads, and sends each attempt as a River job to the workers.
//
// River only carries the job. Who has an attempt, and how it ended, are in the
// store, since River cannot tell a slow worker from a dead one.
package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// DefaultQueue is the queue of tasks that name none.
const DefaultQueue = "default"

// fetchCooldown is as short as River allows. It sends no wake-up for a job that
// is inserted within that time of the last.
const fetchCooldown = time.Millisecond

// A job has nothing but its id, which is its attempt's. River would index any arguments at each step.
type job struct{}

func (job) Kind() string { return "pintail_attempt" }

// riverQueue encodes a queue's name, which is any text, in the few characters that River takes.
func riverQueue(name string) string { return fmt.Sprintf("q%.12x", sha256.Sum256([]byte(name))) }

// encodeEnding encodes an ending as a value, so that the store keeps its result's types and guards its secrets.
func encodeEnding(ending engine.Ending) any {
	result := ending.Result
	ending.Result = nil
	rest, _ := json.Marshal(ending) // It has only texts and numbers.
	return []any{string(rest), result}
}

func decodeEnding(a *store.Attempt) (ending engine.Ending) {
	parts, _ := a.Outcome.([]any)
	if len(parts) == 2 && json.Unmarshal(fmt.Append(nil, parts[0]), &ending) == nil {
		ending.Result = parts[1]
		return ending
	}
	ending.State = dag.Failed
	if ending.Returned = a.Claimed.IsZero(); !ending.Returned {
		ending.Interrupted, ending.Crashed = "its worker died, or lost touch, while it ran", a.Crashed
	}
	return ending
}

// migrate makes River's tables, or brings them up to date.
func migrate(ctx context.Context, s *store.Store) error {
	db, _ := s.Postgres()
	migrator, err := rivermigrate.New(riverdatabasesql.New(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	// Each step is a transaction of its own, so another one holds the lock.
	lock, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Rollback() }()
	if _, err = lock.ExecContext(ctx, "SELECT set_config('idle_in_transaction_session_timeout', '60s', TRUE), pg_advisory_xact_lock(hashtext('pintail river'))"); err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("making River's tables: %w", err)
	}
	return nil
}

// keepMembership keeps this process a member until ctx ends. It calls work once for each
// membership, and joins afresh whenever one has been cut off.
func keepMembership(ctx context.Context, s *store.Store, log *slog.Logger, join func() (*store.Membership, error), work func(*store.Membership) error) error {
	if err := migrate(ctx, s); err != nil && ctx.Err() == nil {
		return err
	}
	for ctx.Err() == nil {
		membership, err := join()
		if err == nil {
			err = work(membership)
			if ctx.Err() == nil && err == nil {
				err = context.Cause(membership.Context())
			}
			_ = membership.Leave(ctx) // The lease runs out otherwise.
		}
		if ctx.Err() == nil {
			log.Warn("out of the cluster, and joining it again", "error", err)
			retry.Sleep(ctx, store.Heartbeat/4)
		}
	}
	return nil
}

// withMembership gives a context that also ends with a membership.
func withMembership(ctx context.Context, membership *store.Membership) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(membership.Context(), cancel)
	return ctx, func() { forget(); cancel() }
}
