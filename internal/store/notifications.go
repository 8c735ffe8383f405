package store

import (
	"context"
	"database/sql"
	"time"
)

// A Notification is one that has yet to be sent.
type Notification struct {
	ID     int64
	RunKey string
	// Kind is failure, success or late.
	Kind string
	Due  time.Time
	// Tries counts the attempts that have failed.
	Tries int
}

// DueNotifications lists those that are due by now, oldest first. It also
// gives the time when the next will be, or zero.
func (s *Store) DueNotifications(ctx context.Context, now time.Time) (due []Notification, next time.Time, err error) {
	due, err = list(ctx, s, func(rows *sql.Rows) (n Notification, err error) {
		err = rows.Scan(&n.ID, &n.RunKey, &n.Kind, (*timestamp)(&n.Due), &n.Tries)
		return n, err
	}, "SELECT id, run_key, kind, due_at, tries FROM notifications WHERE due_at <= $1 ORDER BY id", timestamp(now))
	if err != nil {
		return nil, next, err
	}
	err = s.row(ctx, "SELECT min(due_at) FROM notifications WHERE due_at > $1", timestamp(now)).Scan((*timestamp)(&next))
	return due, next, s.explain(err)
}

// PostponeNotification counts a failed attempt, and sets the time of the next.
func (s *Store) PostponeNotification(ctx context.Context, id int64, due time.Time) error {
	_, err := s.change(ctx, "UPDATE notifications SET tries = tries + 1, due_at = $1 WHERE id = $2", timestamp(due), id)
	return err
}

// DeleteNotification takes a notification out of the queue.
func (s *Store) DeleteNotification(ctx context.Context, id int64) error {
	_, err := s.change(ctx, "DELETE FROM notifications WHERE id = $1", id)
	return err
}
