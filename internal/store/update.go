package store

import (
	"context"
	"errors"
	"time"
)

// An update is a change that waits for a commit to share.
type update struct {
	change func(*Tx) error
	done   bool
	err    error
}

// Update applies change, and returns once it is on disk. Changes that arrive
// during a commit share the next one, but each fails alone. Update is not
// cancelled with ctx, since a run that is being stopped has yet to record that.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	mine := &update{change: change}
	s.queuing.Lock()
	s.queued = append(s.queued, mine)
	s.queuing.Unlock()

	s.writing.Lock()
	defer s.writing.Unlock()
	if !mine.done {
		s.queuing.Lock()
		batch := s.queued
		s.queued = nil
		s.queuing.Unlock()
		err := s.commit(context.WithoutCancel(ctx), batch)
		for _, u := range batch {
			if u.done = true; u.err == nil {
				u.err = err
			}
		}
	}
	if mine.err == nil {
		s.restoreReserve()
	} else if isRefusal(mine.err) {
		s.lastRefusal.Store(new(time.Now()))
	}
	return s.explain(mine.err)
}

func (s *Store) commit(ctx context.Context, batch []*update) error {
	tx := &Tx{store: s, ctx: ctx}
	err := s.throughOutage(ctx, tx.begin)
	if err != nil {
		return err
	}
	if len(batch) == 1 {
		err = batch[0].change(tx)
	}
	for i := 0; len(batch) > 1 && i < len(batch) && err == nil; i++ {
		err = tx.attempt(batch[i])
	}
	if err == nil && tx.wakesServer && s.IsClustered() {
		err = tx.publish(changesTopic, "")
	}
	if err != nil {
		_ = tx.sql.Rollback() // The first error is the one to tell.
		return err
	}
	if err = tx.sql.Commit(); err == nil && tx.wakesServer && !s.IsClustered() {
		s.NotifyChange(ctx)
	}
	return err
}

func (tx *Tx) begin() (err error) {
	if tx.sql, err = tx.store.db.BeginTx(tx.ctx, nil); err == nil && tx.store.IsClustered() {
		if err = tx.lockStore(); err != nil {
			_ = tx.sql.Rollback()
		}
	}
	return err
}

// attempt applies one change of several, and takes it back if it fails.
func (tx *Tx) attempt(u *update) error {
	if _, err := tx.exec("SAVEPOINT change"); err != nil {
		return err
	}
	if u.err = u.change(tx); u.err != nil {
		if _, err := tx.exec("ROLLBACK TO change"); err != nil {
			return errors.Join(u.err, err)
		}
	}
	_, err := tx.exec("RELEASE change")
	return err
}
