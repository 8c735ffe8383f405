package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"github.com/pintail-data/pintail/internal/model"
)

// An RPCRequest is a request from one process to whichever answers at an address.
// Requests and replies may hold users' data, so both are always encrypted.
type RPCRequest struct {
	ID, Kind string
	Request  []byte
}

// AddRPC leaves a request, and gives its id.
func (s *Store) AddRPC(ctx context.Context, address, kind string, request []byte) (id string, err error) {
	sealed, err := s.cipher.Seal(request)
	if err != nil {
		return "", err
	}
	id = rand.Text()
	_, err = column[int](ctx, s, `WITH added AS (INSERT INTO errands VALUES ($1, $2, $3, $4, $5, 0, NULL) ON CONFLICT DO NOTHING)
		SELECT count(pg_notify($6, $2))`, id, address, kind, timestamp(model.Now()), sealed, s.channel(RPCTopic))
	return id, err
}

// RPCProgress gives a request's heartbeats, which are 0 until it is taken, and its reply if it has one.
func (s *Store) RPCProgress(ctx context.Context, id string) (heartbeats int, reply []byte, err error) {
	if err = s.row(ctx, "SELECT beats, reply FROM errands WHERE id = $1", id).Scan(&heartbeats, &reply); err == nil && reply != nil {
		reply, err = s.cipher.Open(reply)
	}
	return heartbeats, reply, s.explain(err)
}

// RemoveRPC ends a request, and drops any that their callers have left behind.
func (s *Store) RemoveRPC(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, "DELETE FROM errands WHERE id = $1 OR made_at < $2", id, timestamp(time.Now().AddDate(0, 0, -1)))
	return s.explain(err)
}

// TakeRPCs takes the requests for some addresses that nobody has. One that is
// much older than a caller would wait has lost its caller.
func (s *Store) TakeRPCs(ctx context.Context, addresses []string) ([]RPCRequest, error) {
	return list(ctx, s, func(rows *sql.Rows) (e RPCRequest, err error) {
		if err = rows.Scan(&e.ID, &e.Kind, &e.Request); err == nil {
			e.Request, err = s.cipher.Open(e.Request)
		}
		return e, err
	}, "UPDATE errands SET beats = 1 WHERE beats = 0 AND address = ANY($1) AND made_at > $2 RETURNING id, kind, request",
		addresses, timestamp(time.Now().Add(-time.Minute)))
}

// HeartbeatRPC shows that a request is being worked on, and reports whether it is still wanted.
func (s *Store) HeartbeatRPC(ctx context.Context, id string) (wanted bool) {
	return !errors.Is(s.row(ctx, "UPDATE errands SET beats = beats + 1 WHERE id = $1 RETURNING TRUE", id).Scan(&wanted), sql.ErrNoRows)
}

// ReplyToRPC gives a request its reply, if it is still wanted.
func (s *Store) ReplyToRPC(ctx context.Context, id string, reply []byte) error {
	sealed, err := s.cipher.Seal(reply)
	if err == nil {
		_, err = column[bool](ctx, s, "UPDATE errands SET reply = $2 WHERE id = $1 RETURNING TRUE", id, sealed)
	}
	return err
}
