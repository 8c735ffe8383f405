package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// URLVariable names the environment variable that puts the store on PostgreSQL.
const URLVariable = secret.DatabaseVariable

// ErrUnavailable says that PostgreSQL could not be reached. A change may or may not have been made.
var ErrUnavailable = errors.New("PostgreSQL cannot be reached")

// outageTimeout is how long a read, or the start of a change, waits for PostgreSQL to come back.
const outageTimeout = 20 * time.Second

// ReadCommitted overrides a database's stricter default, under which a
// transaction would read the store as it was before it got its turn.
const ReadCommitted = "SET default_transaction_isolation = 'read committed'"

// A server is the PostgreSQL that holds a store.
type server struct {
	config *pgx.ConnConfig
	// id tells this store from any in another schema of the same database.
	id int64
	// lastOutage is when this process last failed to reach it.
	lastOutage atomic.Pointer[time.Time]
}

func (s *Store) openPostgres(ctx context.Context, url string) error {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		// The parser's own message may quote the password.
		return fmt.Errorf("%s must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with odd characters percent-encoded", URLVariable)
	}
	s.masker.Set("store", config.Password)
	config.ConnectTimeout = max(config.ConnectTimeout, 5*time.Second)
	probes := net.KeepAliveConfig{Enable: true, Idle: 3 * time.Second, Interval: time.Second, Count: 3}
	config.DialFunc = (&net.Dialer{KeepAliveConfig: probes, Control: limitSilence}).DialContext
	config.RuntimeParams["application_name"] = "pintail"
	// Tables that are empty one moment and busy the next mislead the planner, whose plans are kept.
	s.db = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET enable_seqscan = off; SET jit = off; "+ReadCommitted)
		return err
	}))
	s.db.SetMaxOpenConns(6)
	s.db.SetMaxIdleConns(6)
	s.db.SetConnMaxIdleTime(time.Minute)
	s.server = &server{config: config}
	if err = migratePostgres(ctx, s.db); err == nil {
		err = s.db.QueryRowContext(ctx, "SELECT 'members'::regclass::oid::bigint").Scan(&s.server.id)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot open the store in %s: %w", URLVariable, err), s.db.Close())
	}
	return nil
}

// IsClustered reports whether the store is on PostgreSQL, where several machines may use it.
func (s *Store) IsClustered() bool { return s.server != nil }

// Postgres gives a shared store's database and its address, for River.
func (s *Store) Postgres() (*sql.DB, *pgx.ConnConfig) { return s.db, s.server.config.Copy() }

// SQL gives the transaction itself, for River.
func (tx *Tx) SQL() *sql.Tx { return tx.sql }

// lockStore makes this the only transaction that changes the store, as on SQLite.
// One that freezes is ended, and a process that others have given up on is refused.
func (tx *Tx) lockStore() error {
	s := tx.store
	_, err := tx.exec("SELECT set_config('idle_in_transaction_session_timeout', '5s', TRUE), pg_advisory_xact_lock($1)", s.server.id)
	if err != nil || s.member == nil {
		return err
	}
	var alive bool
	if err := tx.row("SELECT EXISTS (SELECT 1 FROM members WHERE id = $1)", s.member.ID).Scan(&alive); err != nil || alive {
		return err
	}
	s.member.cancel(process.ErrCutOff)
	return process.ErrCutOff
}

// isOutage tells a lost connection, or a server that is stopping or starting, from a statement that failed.
func (s *Store) isOutage(err error) bool {
	if s.server == nil || err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	_, lost := errors.AsType[net.Error](err)
	_, unreached := errors.AsType[*pgconn.ConnectError](err)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		lost = failure.SeverityUnlocalized != "ERROR"
	}
	if lost = lost || unreached || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err); lost {
		s.server.lastOutage.Store(new(time.Now()))
	}
	return lost
}

// throughOutage repeats work, which must be safe to repeat, through a short outage.
func (s *Store) throughOutage(ctx context.Context, work func() error) error {
	return retry.Policy{If: s.isOutage, Pause: time.Millisecond, MaxPause: 250 * time.Millisecond, Timeout: outageTimeout}.Do(ctx, work)
}

// Agreed gives the value that all processes have under a name, or "" if none has set it.
func (s *Store) Agreed(ctx context.Context, name string) (agreed string, err error) {
	if err = s.row(ctx, "SELECT value FROM agreements WHERE name = $1", name).Scan(&agreed); errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return agreed, s.explain(err)
}

// Agree gives the value that all processes have under a name. The first to ask sets it,
// and its proposal must not be empty.
func (s *Store) Agree(ctx context.Context, name, proposal string) (agreed string, err error) {
	for {
		if agreed, err = s.Agreed(ctx, name); agreed != "" || err != nil {
			return agreed, err
		}
		if _, err := s.change(ctx, "INSERT INTO agreements (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING", name, proposal); err != nil {
			return "", err
		}
	}
}
