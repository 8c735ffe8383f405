package store

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/model"
)

// An owner is a process that has runs under way. It holds a lock on a file of
// its own, which the system takes back however the process ends.
type owner struct {
	id   string
	lock *flock.Flock
}

func (s *Store) lockOf(ownerID string) *flock.Flock {
	return flock.New(filepath.Join(s.home, "owners", ownerID))
}

func (s *Store) newOwner() (*owner, error) {
	id := rand.Text()
	err := os.MkdirAll(filepath.Dir(s.lockOf(id).Path()), 0o700)
	if err == nil && restart.IsService() {
		id, err = id+supervisorSeparator+restart.SupervisorID(), s.lockForSupervisor()
	}
	if err != nil {
		return nil, err
	}
	lock := s.lockOf(id)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return &owner{id, lock}, nil
}

// ownerID names this process, which it makes an owner on first use.
func (tx *Tx) ownerID() (id string, err error) {
	s := tx.store
	switch {
	case s.member != nil:
		return s.member.ID, nil
	case s.owner != nil:
		return s.owner.id, nil
	case s.IsClustered():
		if s.member, err = s.Join(tx.ctx, Member{Role: RunRole}, s.Lease); err == nil && s.Lease != nil {
			context.AfterFunc(s.member.ctx, func() { s.Lease(time.Time{}) })
		}
	default:
		if err = s.keepReserve(); err == nil {
			s.owner, err = s.newOwner()
		}
	}
	if err != nil {
		return "", err
	}
	return tx.ownerID()
}

func (o *owner) leave() error {
	if o == nil {
		return nil
	}
	_ = os.Remove(o.lock.Path()) // An unlocked file means the same as none.
	return o.lock.Unlock()
}

// FailAbandonedRuns frees the runs, and the pool slots, of processes that have
// died. The server's runs wait for it to come back. Others fail, ready for a retry.
func (s *Store) FailAbandonedRuns(ctx context.Context) error {
	if s.IsClustered() {
		return s.removeDeadMembers(ctx)
	}
	owners, err := column[string](ctx, s, "SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL")
	if err != nil {
		return err
	}
	for _, id := range owners {
		lock := s.lockOf(id)
		free, err := lock.TryRLock()
		if !free && !errors.Is(err, os.ErrNotExist) {
			continue
		}
		how := s.deathOf(id)
		err = s.Update(ctx, func(tx *Tx) error { return tx.failRunsOf(id, how) })
		if err = errors.Join(err, (&owner{id, lock}).leave()); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) failRunsOf(ownerID string, how death) error {
	const cause = "the process that ran it ended without warning"
	now := timestamp(time.Now())
	if err := tx.noteDeath(ownerID, how); err != nil {
		return err
	}
	if err := tx.disown("served AND owner = $1", ownerID); err != nil {
		return err
	}
	_, err := tx.exec(`
		UPDATE task_instances SET state = 'failed', ended_at = coalesce(ended_at, $1), error = coalesce(error, $2)
		WHERE state IN ('queued', 'running', 'up_for_retry', 'up_for_reschedule') AND run_key IN (SELECT run_key FROM runs WHERE owner = $3)`,
		now, encodeProblem(&model.Problem{Message: cause}), ownerID)
	if err != nil {
		return err
	}
	_, err = tx.exec("UPDATE runs SET state = 'failed', owner = NULL, ended_at = $1, error = $2 WHERE owner = $3", now, cause, ownerID)
	return err
}

// DisownRun gives up a run as it stands, for another process to go on with.
func (tx *Tx) DisownRun(run *model.Run) error { return tx.disown("run_key = $1", run.Key) }

func (tx *Tx) disown(runs string, arg any) error {
	runs = "owner IS NOT NULL AND " + runs
	// What is with the workers goes on, and keeps its slots.
	_, err := tx.exec(`UPDATE task_instances SET pool = '' WHERE state = 'running' AND run_key IN (SELECT run_key FROM runs WHERE `+runs+`)
		AND NOT EXISTS (SELECT 1 FROM attempts WHERE attempts.run_key = task_instances.run_key)`, arg)
	if err == nil {
		_, err = tx.exec("UPDATE runs SET owner = NULL WHERE "+runs, arg)
	}
	return err
}
