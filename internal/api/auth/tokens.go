package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// LoginLifetime is how long a login lasts.
const LoginLifetime = 24 * time.Hour

// A Login is a user who has just proved who they are, and their new token.
type Login struct {
	User
	Token string
}

func newLogin(ctx context.Context, s *store.Store, user store.User) (Login, error) {
	token, _, err := issue(ctx, s, user, "", time.Now().Add(LoginLifetime))
	return Login{User{Name: user.Name, Role: Role(user.Role)}, token}, err
}

// NewAPIToken makes a named token that acts as user until it expires, or until
// it is revoked if expires is zero. Its text cannot be had again.
func NewAPIToken(ctx context.Context, s *store.Store, user, name string, expires time.Time) (string, store.Token, error) {
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		return "", store.Token{}, model.Invalidf("a token's name is 1 to %d printable characters", longestName)
	}
	if !expires.IsZero() && !expires.After(time.Now()) {
		return "", store.Token{}, model.Invalidf("a token's expiry must lie in the future")
	}
	owner, err := s.User(ctx, user)
	if err != nil {
		return "", store.Token{}, err
	}
	return issue(ctx, s, owner, name, expires.UTC())
}

// issue stores a plain SHA-256, as a token is too random to be guessed from it.
func issue(ctx context.Context, s *store.Store, owner store.User, name string, expires time.Time) (string, store.Token, error) {
	text := "pintail_" + rand.Text()
	record, err := s.AddToken(ctx, owner, digest(text), name, expires)
	return text, record, err
}

// Identify says whose token this is, and gives the zero User for nobody's. It
// asks the store each time, so a change by any process counts at once.
func Identify(ctx context.Context, s *store.Store, token string) (User, error) {
	if token == "" {
		return User{}, nil
	}
	found, role, err := s.UserByToken(ctx, digest(token))
	if errors.Is(err, model.ErrNotFound) {
		return User{}, nil
	}
	return User{found.User, Role(role), found.String()}, err
}

// Revoke ends a token.
func Revoke(ctx context.Context, s *store.Store, token string) error {
	return s.DeleteToken(ctx, digest(token))
}
