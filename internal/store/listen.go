package store

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/jackc/pgx/v5"

	"github.com/pintail-data/pintail/internal/lib/retry"
)

// A Topic is something that processes tell each other about, through a shared store.
type Topic string

// The topics.
const (
	// changesTopic says that the server may have something to do.
	changesTopic Topic = "news"
	// AttemptsTopic has the key of a run whose attempts have started or ended.
	AttemptsTopic Topic = "attempts"
	// StopsTopic says that some attempt has been asked to stop.
	StopsTopic Topic = "stops"
	// RPCTopic has the address of a new request.
	RPCTopic Topic = "errands"
	// EventsTopic has what one server has seen, for the others to show.
	EventsTopic Topic = "events"
)

// MaxMessageBytes is the most that PostgreSQL passes on at once.
const MaxMessageBytes = 7999

func (s *Store) channel(topic Topic) string { return fmt.Sprintf("pintail_%d_%s", s.server.id, topic) }

// Publish sends a message to whoever is listening now.
func (s *Store) Publish(ctx context.Context, topic Topic, message string) error {
	_, err := s.db.ExecContext(ctx, "SELECT pg_notify($1, $2)", s.channel(topic), message)
	return s.explain(err)
}

// publish sends a message if the transaction commits.
func (tx *Tx) publish(topic Topic, message string) error {
	_, err := tx.exec("SELECT pg_notify($1, $2)", tx.store.channel(topic), message)
	return err
}

// Listen passes on a topic's messages until ctx ends. An empty one says that any
// may have been missed, and comes first and after each outage.
func (s *Store) Listen(ctx context.Context, topic Topic, onMessage func(message string)) {
	for ctx.Err() == nil {
		_ = s.listen(ctx, topic, onMessage) // Whoever uses the store reports an outage.
		retry.Sleep(ctx, 100*time.Millisecond)
	}
}

func (s *Store) listen(ctx context.Context, topic Topic, onMessage func(string)) error {
	conn, err := pgx.ConnectConfig(ctx, s.server.config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "LISTEN "+s.channel(topic)); err != nil {
		return err
	}
	for onMessage(""); ; {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		onMessage(notification.Payload)
	}
}

// changeFile is the file that the server of a SQLite store watches.
func (s *Store) changeFile() string { return filepath.Join(s.home, "bell") }

// NotifyChange tells the server, if there is one, to look at the store again. A failure
// is no loss, since it also looks whenever it starts or reconnects.
func (s *Store) NotifyChange(ctx context.Context) {
	if s.IsClustered() {
		_ = s.Publish(ctx, changesTopic, "")
	} else if file, err := os.OpenFile(s.changeFile(), os.O_WRONLY, 0); err == nil {
		_, _ = file.Write([]byte{'!'})
		_ = file.Close()
	}
}

// WatchChanges calls onChange once it is listening, and then whenever any process
// calls NotifyChange, until ctx ends.
func (s *Store) WatchChanges(ctx context.Context, onChange func()) {
	if s.IsClustered() {
		s.Listen(ctx, changesTopic, func(string) { onChange() })
		return
	}
	var changes chan fsnotify.Event
	var failures chan error
	var poll <-chan time.Time
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer func() { _ = watcher.Close() }()
		changes, failures, err = watcher.Events, watcher.Errors, os.WriteFile(s.changeFile(), nil, 0o600)
	}
	if err == nil {
		err = watcher.Add(s.changeFile())
	}
	if err != nil {
		slog.Warn("cannot watch the store, so will poll it", "error", err)
		poll = time.Tick(time.Second)
	}
	for {
		onChange()
		select {
		case <-ctx.Done():
			return
		case <-changes:
		case <-failures:
		case <-poll:
		}
	}
}
