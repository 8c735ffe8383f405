package db

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// explainDenial adds to a refused write all that its login lacks, so that one visit to an administrator is enough.
func (s *Session) explainDenial(ctx context.Context, err error, table sqltext.Name, mode database.Mode) error {
	login, ok := s.conn.(database.Login)
	if !ok || !errors.Is(err, database.ErrDenied) {
		return err
	}
	grants, _ := login.MissingGrants(ctx, table, mode) // The refusal is the error that matters.
	if len(grants) == 0 {
		return err
	}
	return fmt.Errorf("%w\nHint: Have an administrator run: %s;", err, strings.Join(grants, "; ")) //nolint:revive,staticcheck // It ends in SQL.
}
