package auth

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// MayRead reports whether a user may read a connection's tables.
func MayRead(user store.User, connID string) bool {
	return Role(user.Role) == Admin || slices.Contains(user.Reads, connID)
}

// CleanReads sorts the connections that a user is to read, and drops repeats and
// empty names. Nil, which asks for no change, stays nil.
func CleanReads(connIDs []string) ([]string, error) {
	reads := connIDs[:0:0]
	for _, id := range connIDs {
		if strings.ContainsFunc(id, unicode.IsControl) {
			return nil, model.Invalidf("%q cannot be a connection's id", id)
		}
		if id = strings.TrimSpace(id); id != "" {
			reads = append(reads, id)
		}
	}
	slices.Sort(reads)
	return slices.Compact(reads), nil
}

// SetReads replaces the connections that a user may read, unless reads is nil.
func SetReads(ctx context.Context, s *store.Store, name string, reads []string) error {
	if reads == nil {
		return nil
	}
	return s.SetReads(ctx, name, reads)
}

// DescribeReads adds to a line of the audit log what a user may now read, unless that is nil.
func DescribeReads(line string, reads []string) string {
	switch {
	case reads == nil:
		return line
	case len(reads) == 0:
		reads = []string{"nothing"}
	}
	return strings.TrimPrefix(line+", reads "+strings.Join(reads, " and "), ", ")
}

// A Credential is a password or a token that was right when it was shown.
type Credential struct {
	User
	store *store.Store
	// One of these is set.
	token, passwordHash string
}

// Authenticate checks a user's password or token, and issues nothing. A wrong one
// of either kind counts as a failed login.
func (g *Gate) Authenticate(ctx context.Context, address, name, secret string) (Credential, error) {
	holder, err := Identify(ctx, g.store, secret)
	if err != nil || holder.Name == name && name != "" {
		return Credential{User: holder, store: g.store, token: secret}, err
	}
	user, err := g.verify(ctx, address, name, secret)
	return Credential{User: User{Name: user.Name, Role: Role(user.Role)}, store: g.store, passwordHash: user.PasswordHash}, err
}

// MayRead reports whether the credential still holds, and its user may read a connection.
func (c Credential) MayRead(ctx context.Context, connID string) (bool, error) {
	user, err := c.store.User(ctx, c.Name)
	switch {
	case errors.Is(err, model.ErrNotFound):
		return false, nil
	case err != nil || !MayRead(user, connID):
		return false, err
	case c.token == "":
		return user.PasswordHash == c.passwordHash, nil
	}
	holder, err := Identify(ctx, c.store, c.token)
	return holder.Name == c.Name, err
}
