package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/restart"
)

// A member renews its lease at each heartbeat. It stops its work once it has
// failed to for ownLease, which leaves time for that before others give up on it.
const (
	Heartbeat = time.Second
	ownLease  = 7 * time.Second
	lease     = 10 * time.Second
	// outageGrace is what members get, after an outage of the database, to show that they are alive.
	outageGrace = 3 * time.Second

	databaseNow = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
)

// The roles of members.
const (
	ServerRole = "server"
	WorkerRole = "worker"
	RunRole    = "run"
)

// A Member is a process that uses a shared store.
type Member struct {
	ID                  string `json:"-"`
	Role, Host, Version string
	PID                 int
	// Queues, Concurrency and Draining are a worker's own account. Running counts its attempts.
	Queues      []string
	Concurrency int
	Draining    bool
	Running     int `json:"-"`
	// Leads says that it is the server that schedules.
	Leads         bool      `json:"-"`
	Started, Seen time.Time `json:"-"`
}

// A Membership keeps this process among the members until it leaves or is cut off.
type Membership struct {
	ID    string
	store *Store
	// owner lets a process on the same machine see its death at once.
	owner       *owner
	description atomic.Pointer[string]
	ctx         context.Context
	cancel      context.CancelCauseFunc
}

// Join makes this process a member. Renewed, if given, is told at each heartbeat
// until when no other process will take over its work.
func (s *Store) Join(ctx context.Context, member Member, renewed func(until time.Time)) (*Membership, error) {
	restart.Ping()
	owner, err := s.newOwner()
	if err != nil {
		return nil, s.explain(err)
	}
	m := &Membership{ID: owner.id, store: s, owner: owner}
	m.Describe(member)
	var asked time.Time
	err = s.throughOutage(ctx, func() error {
		asked = time.Now()
		_, err := s.db.ExecContext(ctx, "INSERT INTO members VALUES ($1, $2, FALSE, "+databaseNow+", "+databaseNow+") ON CONFLICT DO NOTHING",
			m.ID, *m.description.Load())
		return err
	})
	if err != nil {
		return nil, s.explain(errors.Join(err, owner.leave()))
	}
	m.ctx, m.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	go m.sendHeartbeats(asked, renewed)
	return m, nil
}

// Describe changes what the next heartbeat says of this process.
func (m *Membership) Describe(member Member) {
	member.Host, _ = os.Hostname() // It is only for people to read.
	member.PID = restart.PID()
	m.description.Store(new(toJSON(member)))
}

// Context ends, with the cause process.ErrCutOff, when the membership does.
func (m *Membership) Context() context.Context { return m.ctx }

func (m *Membership) sendHeartbeats(asked time.Time, renewed func(time.Time)) {
	expiry := time.AfterFunc(time.Until(asked.Add(ownLease)), func() { m.cancel(process.ErrCutOff) })
	defer expiry.Stop()
	for renewedNow := true; ; {
		if renewedNow && renewed != nil {
			renewed(asked.Add(lease - Heartbeat))
		}
		select {
		case <-m.ctx.Done():
			return
		case <-time.After(Heartbeat):
		}
		restart.Ping() // To freeze the process that the user started is to freeze the member.
		asked = time.Now()
		err := m.store.db.QueryRowContext(m.ctx, "UPDATE members SET seen_at = "+databaseNow+", description = $2 WHERE id = $1 RETURNING TRUE",
			m.ID, *m.description.Load()).Scan(&renewedNow)
		switch renewedNow = err == nil; {
		case renewedNow:
			expiry.Reset(time.Until(asked.Add(ownLease)))
		case !m.store.isOutage(err):
			m.cancel(process.ErrCutOff)
		}
	}
}

// Lead makes this member the one that schedules, unless another is. It then
// owns this process's runs, and no change is accepted once it has been given up on.
func (m *Membership) Lead(ctx context.Context) (leads bool, err error) {
	s := m.store
	if led, err := s.isLed(ctx); led || err != nil {
		return false, err
	}
	err = s.Update(ctx, func(tx *Tx) error {
		taken, err := tx.exec("UPDATE members SET leads = TRUE WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM members WHERE leads)", m.ID)
		if leads = taken == 1; leads {
			s.member = m
		}
		return err
	})
	if err != nil {
		m.cancel(process.ErrCutOff) // It cannot tell whether it leads.
	}
	return leads && err == nil, err
}

// isLed reports whether some server schedules.
func (s *Store) isLed(ctx context.Context) (led bool, err error) {
	err = s.row(ctx, "SELECT EXISTS (SELECT 1 FROM members WHERE leads)").Scan(&led)
	return led, s.explain(err)
}

// Leave gives up the member's runs and attempts. If it fails, the lease does that.
func (m *Membership) Leave(ctx context.Context) error {
	s := m.store
	m.cancel(process.ErrCutOff)
	s.writing.Lock()
	if s.member == m {
		s.member = nil
	}
	s.writing.Unlock()
	return errors.Join(s.Update(ctx, func(tx *Tx) error { return tx.dismiss(m.ID, stopped) }), m.owner.leave())
}

// OnCutOff has stop called if this process may have lost the runs that it owns.
func (s *Store) OnCutOff(stop func(cause error)) (forget func() bool) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.member == nil {
		return func() bool { return true }
	}
	return context.AfterFunc(s.member.ctx, func() { stop(process.ErrCutOff) })
}

// removeDeadMembers removes members whose leases have run out, or that have died on this machine.
func (s *Store) removeDeadMembers(ctx context.Context) error {
	expired, err := byName[bool](ctx, s, "SELECT id, seen_at < "+databaseNow+` - $1::bigint
		AND pg_postmaster_start_time() < now() - $2::bigint * interval '1 microsecond' FROM members`, lease.Microseconds(), outageGrace.Microseconds())
	outage := s.server.lastOutage.Load()
	for id, silent := range expired {
		lock := s.lockOf(id)
		_, elsewhere := os.Stat(lock.Path())
		dead, how := false, stopped
		if elsewhere == nil {
			dead, _ = lock.TryRLock() // The lease settles any doubt.
		}
		if dead {
			how = s.deathOf(id)
		}
		if dead || silent && (outage == nil || time.Since(*outage) > outageGrace) {
			err = errors.Join(err, s.Update(ctx, func(tx *Tx) error { return tx.dismiss(id, how) }))
		}
		if dead {
			err = errors.Join(err, (&owner{id, lock}).leave())
		}
	}
	return err
}

func (tx *Tx) dismiss(memberID string, how death) error {
	tx.wakesServer = true
	if _, err := tx.exec("DELETE FROM members WHERE id = $1", memberID); err != nil {
		return err
	}
	if err := tx.failRunsOf(memberID, how); err != nil {
		return err
	}
	return tx.endOrphans()
}

// Members lists the processes that use a shared store, oldest first.
func (s *Store) Members(ctx context.Context) ([]Member, error) {
	return list(ctx, s, func(rows *sql.Rows) (Member, error) {
		var row Member
		var description string
		if err := rows.Scan(&row.ID, &description, &row.Leads, (*timestamp)(&row.Started), (*timestamp)(&row.Seen), &row.Running); err != nil {
			return row, err
		}
		m, err := fromJSON[Member](description)
		m.ID, m.Leads, m.Started, m.Seen, m.Running = row.ID, row.Leads, row.Started, row.Seen, row.Running
		return m, err
	}, `SELECT id, description, leads, started_at, seen_at, (SELECT count(*) FROM attempts WHERE worker = m.id AND ended_at IS NULL)
		FROM members m ORDER BY started_at`)
}
