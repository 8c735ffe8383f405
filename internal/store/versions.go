package store

import (
	"context"
	"database/sql"

	"github.com/pintail-data/pintail/internal/model"
)

// Versions lists the definitions that a DAG's runs have had, oldest first.
func (s *Store) Versions(ctx context.Context, dagID string) ([]Version, error) {
	return list(ctx, s, func(rows *sql.Rows) (v Version, err error) {
		var since model.Run
		if err = rows.Scan(&v.Hash, &v.Number, &since.Key); err == nil {
			v.Since = since.Made()
		}
		return v, err
	}, "SELECT definition, number, since FROM dag_versions WHERE dag_id = $1 ORDER BY number", dagID)
}
