package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A User is an account. A local one has a PasswordHash, and one from an OpenID
// Connect provider has a Subject.
type User struct {
	Name, Role            string
	PasswordHash, Subject string
	CreatedAt             time.Time
	// Reads are the connections whose tables the user may read, whatever their role.
	Reads []string
}

// Source says who vouches for the user: "local" or "oidc".
func (u User) Source() string {
	if u.Subject != "" {
		return "oidc"
	}
	return "local"
}

// Revision changes with the user's password, and tells nothing of it.
func (u User) Revision() string { return revisionOf([]byte(u.PasswordHash)) }

const selectUsers = "SELECT u.name, u.role, u.password_hash, u.subject, u.created_at, u.reads FROM users u "

func scanUser(rows *sql.Rows) (u User, err error) {
	var reads string
	err = rows.Scan(&u.Name, &u.Role, &u.PasswordHash, &u.Subject, (*timestamp)(&u.CreatedAt), &reads)
	u.Reads = strings.FieldsFunc(reads, func(r rune) bool { return r == '\n' })
	return u, err
}

func (s *Store) findUser(ctx context.Context, condition string, args ...any) (User, error) {
	users, err := list(ctx, s, scanUser, selectUsers+condition, args...)
	if err != nil {
		return User{}, err
	}
	if len(users) == 0 {
		return User{}, ErrNotFound
	}
	return users[0], nil
}

// Users lists the users by name.
func (s *Store) Users(ctx context.Context) ([]User, error) {
	return list(ctx, s, scanUser, selectUsers+"ORDER BY name")
}

// User finds a user by name.
func (s *Store) User(ctx context.Context, name string) (User, error) {
	user, err := s.findUser(ctx, "WHERE name = $1", name)
	return user, missingUser(err, name)
}

func missingUser(err error, name string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("user %q was %w", name, err)
	}
	return err
}

// UserBySubject finds the user that a provider knows by subject.
func (s *Store) UserBySubject(ctx context.Context, subject string) (User, error) {
	return s.findUser(ctx, "WHERE subject = $1 AND subject <> ''", subject)
}

// UserByToken finds the ID, User and Name of a token that has not expired, and its user's role.
func (s *Store) UserByToken(ctx context.Context, hash []byte) (t Token, role string, err error) {
	err = s.row(ctx, `SELECT t.id, u.name, t.name, u.role FROM users u JOIN tokens t ON t.user_name = u.name
		WHERE t.hash = $1 AND (t.expires_at IS NULL OR t.expires_at > $2)`, hash, timestamp(time.Now())).Scan(&t.ID, &t.User, &t.Name, &role)
	if errors.Is(err, sql.ErrNoRows) {
		return t, "", ErrNotFound
	}
	return t, role, s.explain(err)
}

// AddUser makes a user whose name is free.
func (s *Store) AddUser(ctx context.Context, u User) error {
	return s.Update(ctx, func(tx *Tx) error {
		added, err := tx.addUser(u)
		if err == nil && !added {
			return conflictf("there is already a user %q", u.Name)
		}
		return err
	})
}

func (tx *Tx) addUser(u User) (bool, error) {
	added, err := tx.exec("INSERT INTO users (name, role, password_hash, subject, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
		u.Name, u.Role, u.PasswordHash, u.Subject, timestamp(time.Now()))
	return added > 0, err
}

// HasStarted reports whether FirstStart has been called on this home.
func (s *Store) HasStarted(ctx context.Context) (bool, error) {
	starts, err := column[int64](ctx, s, "SELECT at FROM first_start")
	return len(starts) > 0, err
}

// FirstStart records the server's first start, and adds a user unless the name
// is taken.
func (s *Store) FirstStart(ctx context.Context, u User) (added bool, err error) {
	err = s.Update(ctx, func(tx *Tx) error {
		if _, err := tx.exec("INSERT INTO first_start (at) VALUES ($1)", timestamp(time.Now())); err != nil {
			return err
		}
		added, err = tx.addUser(u)
		return err
	})
	return added, err
}

// ChangeUser sets whichever of a user's role and password hash is not empty. A
// new password revokes all of the user's tokens.
func (s *Store) ChangeUser(ctx context.Context, name, role, passwordHash string) error {
	return s.alterUser(ctx, name, passwordHash != "",
		"UPDATE users SET role = coalesce(nullif($1, ''), role), password_hash = coalesce(nullif($2, ''), password_hash) WHERE name = $3",
		role, passwordHash, name)
}

// SetReads replaces the connections that a user may read.
func (s *Store) SetReads(ctx context.Context, name string, connIDs []string) error {
	return s.alterUser(ctx, name, false, "UPDATE users SET reads = $1 WHERE name = $2", strings.Join(connIDs, "\n"), name)
}

// ChangePassword gives a user a new password hash, unless they have had one since
// being read. It revokes all of their tokens but the login whose hash is kept.
func (s *Store) ChangePassword(ctx context.Context, user User, passwordHash string, kept []byte) error {
	return s.Update(ctx, func(tx *Tx) error {
		changed, err := tx.exec("UPDATE users SET password_hash = $1 WHERE name = $2 AND password_hash = $3", passwordHash, user.Name, user.PasswordHash)
		if err != nil {
			return err
		} else if changed == 0 {
			return conflictf("the password of %s has just been changed by another request", user.Name)
		}
		_, err = tx.exec("DELETE FROM tokens WHERE user_name = $1 AND NOT (hash = $2 AND name = '')", user.Name, kept)
		return err
	})
}

// DeleteUser removes a user and their tokens.
func (s *Store) DeleteUser(ctx context.Context, name string) error {
	return s.alterUser(ctx, name, true, "DELETE FROM users WHERE name = $1", name)
}

// alterUser runs a statement on one user, unless that takes away the last local
// admin. A provider's admins do not count, since the provider can withdraw them.
func (s *Store) alterUser(ctx context.Context, name string, revoke bool, statement string, args ...any) error {
	return s.Update(ctx, func(tx *Tx) error {
		had, err := tx.hasLocalAdmin()
		if err != nil {
			return err
		}
		changed, err := tx.exec(statement, args...)
		if err != nil {
			return err
		}
		if changed == 0 {
			return missingUser(ErrNotFound, name)
		}
		has, err := tx.hasLocalAdmin()
		if err == nil && had && !has {
			return conflictf("%s is the last admin with a password; add another admin first", name)
		}
		if err == nil && revoke {
			_, err = tx.exec("DELETE FROM tokens WHERE user_name = $1", name)
		}
		return err
	})
}

func (tx *Tx) hasLocalAdmin() (has bool, err error) {
	err = tx.row("SELECT EXISTS (SELECT 1 FROM users WHERE role = 'admin' AND subject = '')").Scan(&has)
	return has, err
}

// A Token is all that is kept of a bearer token, besides its hash.
type Token struct {
	ID int64
	// Name is empty for the token of a login.
	User, Name string
	// ExpiresAt is zero for a token that lasts until it is revoked.
	CreatedAt, ExpiresAt time.Time
}

// String gives an API token's name with its id, since names may repeat. It is empty for a login.
func (t Token) String() string {
	if t.Name == "" {
		return ""
	}
	return fmt.Sprintf("%s (#%d)", t.Name, t.ID)
}

// AddToken stores a token's hash, and drops those that have expired. It gives
// ErrNotFound if owner has been deleted or given a new password since being read.
func (s *Store) AddToken(ctx context.Context, owner User, hash []byte, name string, expires time.Time) (Token, error) {
	t := Token{User: owner.Name, Name: name, CreatedAt: time.Now().UTC(), ExpiresAt: expires}
	err := s.Update(ctx, func(tx *Tx) error {
		if _, err := tx.exec("DELETE FROM tokens WHERE expires_at <= $1", timestamp(t.CreatedAt)); err != nil {
			return err
		}
		return tx.row(`INSERT INTO tokens (hash, user_name, name, created_at, expires_at)
			SELECT $1, name, $2, $3, $4 FROM users WHERE name = $5 AND password_hash = $6 AND subject = $7 RETURNING id`,
			hash, name, timestamp(t.CreatedAt), timestamp(expires), owner.Name, owner.PasswordHash, owner.Subject).Scan(&t.ID)
	})
	if errors.Is(err, sql.ErrNoRows) {
		err = missingUser(ErrNotFound, owner.Name)
	}
	return t, err
}

// APITokens lists a user's named tokens, or everyone's if user is empty.
func (s *Store) APITokens(ctx context.Context, user string) ([]Token, error) {
	return list(ctx, s, func(rows *sql.Rows) (t Token, err error) {
		err = rows.Scan(&t.ID, &t.User, &t.Name, (*timestamp)(&t.CreatedAt), (*timestamp)(&t.ExpiresAt))
		return t, err
	}, `SELECT id, user_name, name, created_at, expires_at FROM tokens
		WHERE name <> '' AND $1 IN ('', user_name) AND (expires_at IS NULL OR expires_at > $2) ORDER BY id`, user, timestamp(time.Now()))
}

// DeleteAPIToken revokes a user's named token, or anyone's if user is empty.
func (s *Store) DeleteAPIToken(ctx context.Context, id int64, user string) (Token, error) {
	t := Token{ID: id}
	err := s.Update(ctx, func(tx *Tx) error {
		return tx.row("DELETE FROM tokens WHERE id = $1 AND name <> '' AND $2 IN ('', user_name) RETURNING user_name, name", id, user).Scan(&t.User, &t.Name)
	})
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("token %d was %w", id, ErrNotFound)
	}
	return t, err
}

// DeleteToken revokes the token with a hash, if there is one.
func (s *Store) DeleteToken(ctx context.Context, hash []byte) error {
	_, err := s.change(ctx, "DELETE FROM tokens WHERE hash = $1", hash)
	return err
}
