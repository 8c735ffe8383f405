package auth

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"net/netip"
	"time"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// ErrWrongLogin does not say which of the name and the password was wrong.
var ErrWrongLogin = errors.New("the user name or the password is wrong")

// A ThrottledError refuses a login without looking at its password.
type ThrottledError struct {
	// Seconds is how long to wait.
	Seconds int
}

func (e ThrottledError) Error() string {
	return fmt.Sprintf("too many logins have failed; try again in %d s", e.Seconds)
}

// A Gate checks passwords, and slows down those who guess them.
type Gate struct {
	store             *store.Store
	byAddress, byName *limiter
	// turn has one password checked at a time, so that guesses sent at once are
	// all counted, and take one core at most.
	turn chan struct{}
}

// NewGate returns a gate to the local users of a store.
func NewGate(s *store.Store) *Gate {
	return &Gate{store: s, byAddress: newLimiter(30, 10*time.Second), byName: newLimiter(10, 30*time.Second), turn: make(chan struct{}, 1)}
}

// Login checks a password that was sent from an IP address.
func (g *Gate) Login(ctx context.Context, address, name, password string) (Login, error) {
	user, err := g.verify(ctx, address, name, password)
	if err != nil {
		return Login{}, err
	}
	login, err := newLogin(ctx, g.store, user)
	if errors.Is(err, model.ErrNotFound) {
		return Login{}, ErrWrongLogin
	}
	return login, err
}

// ChangePassword gives a new password to a user who knows the old one. It ends
// their logins, but for the one that asks, and revokes their API tokens.
func (g *Gate) ChangePassword(ctx context.Context, address string, login Login, old, password string) error {
	hash, err := newPasswordHash(login.Name, password)
	if err != nil {
		return err
	}
	user, err := g.verify(ctx, address, login.Name, old)
	if err != nil {
		return err
	}
	return g.store.ChangePassword(ctx, user, hash, digest(login.Token))
}

func (g *Gate) verify(ctx context.Context, address, name, password string) (none store.User, _ error) {
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	address, now := network(address), time.Now()
	if wait := max(g.byAddress.wait(address, now), g.byName.wait(name, now)); wait > 0 {
		return none, ThrottledError{int(wait/time.Second) + 1}
	}
	user, err := g.store.User(ctx, name)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		return none, err
	}
	if !matches(user.PasswordHash, password) {
		g.byAddress.fail(address, now)
		g.byName.fail(name, now)
		return none, ErrWrongLogin
	}
	return user, nil
}

// network counts an IPv6 /64 as one address, since one host may have all of it.
func network(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return address
}

// A limiter allows each key a burst of failures, and forgives one per interval.
// Keys share a fixed number of counters, so that a flood of new keys can neither
// use up memory nor push an old key out.
type limiter struct {
	burst, interval time.Duration
	seed            maphash.Seed
	start           time.Time
	// forgiven says when, since start, each counter will be back at zero.
	forgiven [1 << 14]time.Duration
}

func newLimiter(burst int, interval time.Duration) *limiter {
	return &limiter{burst: time.Duration(burst) * interval, interval: interval, seed: maphash.MakeSeed(), start: time.Now()}
}

func (l *limiter) counter(key string) *time.Duration {
	return &l.forgiven[maphash.String(l.seed, key)%uint64(len(l.forgiven))]
}

// wait is positive while key may not try again.
func (l *limiter) wait(key string, now time.Time) time.Duration {
	return *l.counter(key) + l.interval - l.burst - now.Sub(l.start)
}

func (l *limiter) fail(key string, now time.Time) {
	counter := l.counter(key)
	*counter = max(*counter, now.Sub(l.start)) + l.interval
}
