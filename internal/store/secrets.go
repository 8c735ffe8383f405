package store

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pintail-data/pintail/connection"
)

// Secret returns the text of a stored connection or variable.
func (s *Store) Secret(ctx context.Context, kind connection.Kind, name string) (text string, found bool, err error) {
	sealed, err := column[[]byte](ctx, s, "SELECT sealed FROM secrets WHERE kind = $1 AND name = $2", kind, name)
	if len(sealed) == 0 {
		return "", false, err
	}
	plain, err := s.cipher.Open(sealed[0])
	if err != nil {
		return "", false, fmt.Errorf("%s %q: %w", kind, name, err)
	}
	return string(plain), true, nil
}

// SecretNames lists the stored connections or variables.
func (s *Store) SecretNames(ctx context.Context, kind connection.Kind) ([]string, error) {
	return column[string](ctx, s, "SELECT name FROM secrets WHERE kind = $1 ORDER BY name", kind)
}

// SecretRevisions gives, for each stored connection or variable, a text that
// changes whenever it is stored.
func (s *Store) SecretRevisions(ctx context.Context, kind connection.Kind) (map[string]string, error) {
	all, err := byName[[]byte](ctx, s, "SELECT name, sealed FROM secrets WHERE kind = $1", kind)
	revisions := make(map[string]string, len(all))
	for name, sealed := range all {
		revisions[name] = revisionOf(sealed)
	}
	return revisions, err
}

// revisionOf is safe to show only for bytes with a random part, such as a salt or a nonce.
func revisionOf(stored []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(stored)) }

// SetSecret stores a connection or variable, encrypted.
func (s *Store) SetSecret(ctx context.Context, kind connection.Kind, name, text string) error {
	// With the key lost or changed, sealing would leave secrets under two keys.
	if err := s.tryKeyExcept(ctx, kind, name); err != nil {
		return err
	}
	sealed, err := s.cipher.Seal([]byte(text))
	if err != nil {
		return err
	}
	_, err = s.change(ctx, `
		INSERT INTO secrets (kind, name, sealed) VALUES ($1, $2, $3)
		ON CONFLICT (kind, name) DO UPDATE SET sealed = $3`, kind, name, sealed)
	return err
}

// TryKey fails if the store has secrets that this process's key does not open.
func (s *Store) TryKey(ctx context.Context) error { return s.tryKeyExcept(ctx, "", "") }

func (s *Store) tryKeyExcept(ctx context.Context, kind connection.Kind, name string) error {
	others, err := column[[]byte](ctx, s, "SELECT sealed FROM secrets WHERE NOT (kind = $1 AND name = $2) LIMIT 1", kind, name)
	if len(others) > 0 {
		_, err = s.cipher.Open(others[0])
	}
	return err
}

// DeleteSecret removes a stored connection or variable.
func (s *Store) DeleteSecret(ctx context.Context, kind connection.Kind, name string) error {
	return s.remove(ctx, "DELETE FROM secrets WHERE kind = $1 AND name = $2", kind, name)
}

// DescribeVariable sets the description of a stored variable.
func (s *Store) DescribeVariable(ctx context.Context, name, description string) error {
	_, err := s.change(ctx, "UPDATE secrets SET description = $1 WHERE kind = $2 AND name = $3", description, connection.Variables, name)
	return err
}

// VariableDescriptions gives the description of each stored variable.
func (s *Store) VariableDescriptions(ctx context.Context) (map[string]string, error) {
	return byName[string](ctx, s, "SELECT name, description FROM secrets WHERE kind = $1", connection.Variables)
}
