package store

import (
	"context"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/project/exports"
)

// ImportSecrets stores every entry or none. Unless it may overwrite, it stores
// none if some are there already, and returns their names with ErrConflict.
func (s *Store) ImportSecrets(ctx context.Context, kind connection.Kind, entries []exports.Entry, overwrite bool) (existing []string, _ error) {
	if err := s.TryKey(ctx); err != nil {
		return nil, err
	}
	sealed := make([][]byte, len(entries))
	for i, entry := range entries {
		var err error
		if sealed[i], err = s.cipher.Seal([]byte(entry.Text)); err != nil {
			return nil, err
		}
	}
	err := s.Update(ctx, func(tx *Tx) error {
		existing = nil
		for _, entry := range entries {
			var found int
			if err := tx.row("SELECT count(*) FROM secrets WHERE kind = $1 AND name = $2", kind, entry.Key).Scan(&found); err != nil {
				return err
			} else if found > 0 {
				existing = append(existing, entry.Key)
			}
		}
		if len(existing) > 0 && !overwrite {
			return ErrConflict
		}
		for i, entry := range entries {
			if _, err := tx.exec(`
				INSERT INTO secrets (kind, name, sealed, description) VALUES ($1, $2, $3, $4)
				ON CONFLICT (kind, name) DO UPDATE SET sealed = $3, description = $4`, kind, entry.Key, sealed[i], entry.Description); err != nil {
				return err
			}
		}
		return nil
	})
	return existing, err
}
