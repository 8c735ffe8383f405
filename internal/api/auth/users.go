package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	shortestPassword = 8
	longestName      = 100
)

// EnsureAdmin makes the user admin at a server's first start, and does nothing
// later. Given no password it makes one up, and returns that to be shown once.
func EnsureAdmin(ctx context.Context, s *store.Store, password string) (generated string, err error) {
	if started, err := s.HasStarted(ctx); started || err != nil {
		return "", err
	}
	if password == "" {
		generated = rand.Text()
		password = generated
	}
	hash, err := hashPassword(password)
	if err != nil {
		return "", err
	}
	if added, err := s.FirstStart(ctx, store.User{Name: "admin", Role: string(Admin), PasswordHash: hash}); !added || err != nil {
		return "", err
	}
	return generated, nil
}

// AddUser makes a local user.
func AddUser(ctx context.Context, s *store.Store, name string, role Role, password string) error {
	if err := errors.Join(checkName(name), role.Check(), checkPassword(password)); err != nil {
		return err
	}
	hash, err := hashPassword(password)
	if err != nil {
		return err
	}
	return s.AddUser(ctx, store.User{Name: name, Role: string(role), PasswordHash: hash})
}

// ChangeUser sets whichever of a user's role and password is not empty. A new
// password ends the user's logins, and revokes their API tokens.
func ChangeUser(ctx context.Context, s *store.Store, name string, role Role, password string) error {
	if err := role.Check(); role != "" && err != nil {
		return err
	}
	if password == "" {
		return s.ChangeUser(ctx, name, string(role), "")
	}
	hash, err := newPasswordHash(name, password)
	if err != nil {
		return err
	}
	return s.ChangeUser(ctx, name, string(role), hash)
}

// DescribeChange tells the audit log what ChangeUser is asked for, without the password.
func DescribeChange(role Role, password string) string {
	var parts []string
	if role != "" {
		parts = append(parts, "role "+string(role))
	}
	if password != "" {
		parts = append(parts, "new password")
	}
	return strings.Join(parts, ", ")
}

// newPasswordHash hashes a password that a user may be given.
func newPasswordHash(name, password string) (string, error) {
	if strings.HasPrefix(name, providerPrefix) {
		return "", model.Invalidf("%s signs on through the provider, and cannot have a password", name)
	}
	if err := checkPassword(password); err != nil {
		return "", err
	}
	return hashPassword(password)
}

// Check refuses anything but the three roles.
func (r Role) Check() error {
	if r.rank() < 0 {
		return model.Invalidf("there is no role %q; use viewer, operator or admin", r)
	}
	return nil
}

// checkName allows no colon, which keeps local names apart from a provider's.
func checkName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._@+-", r)
	}
	if strings.Trim(name, ".") == "" || len(name) > longestName || strings.ContainsFunc(name, odd) {
		return model.Invalidf("a user's name is 1 to %d letters, digits and characters of ._@+-", longestName)
	}
	return nil
}

func checkPassword(password string) error {
	if utf8.RuneCountInString(password) < shortestPassword {
		return model.Invalidf("a password needs at least %d characters", shortestPassword)
	}
	return nil
}

func hashPassword(password string) (string, error) {
	hash, err := bcrypt.GenerateFromPassword(condense(password), bcrypt.DefaultCost)
	return string(hash), err
}

// matches takes as long to refuse an empty hash as any other, so that the time
// does not tell which users exist.
func matches(hash, password string) bool {
	if hash == "" {
		_, _ = hashPassword(password)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(hash), condense(password)) == nil
}

// condense makes all of a password count, where bcrypt takes only 72 bytes.
func condense(password string) []byte { return base64.StdEncoding.AppendEncode(nil, digest(password)) }

func digest(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}
