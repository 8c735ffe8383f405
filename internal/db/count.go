package db

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// Count returns how many rows a table has at present. It does not wait long for a lock.
func (h *Manager) Count(ctx context.Context, table dag.Table) (rows int64, err error) {
	if holder, err := h.remoteOf(ctx, table); err != nil {
		return 0, err
	} else if holder != nil {
		return holder.Count(ctx, table)
	}
	err = h.visit(ctx, table, func(session *Session) error {
		session.previewOnly = true
		name, err := session.reach(ctx, table)
		if err == nil {
			err = session.connectSoon(ctx, database.Access{Inspect: true})
		}
		if err == nil {
			rows, err = session.count(ctx, name.String())
		}
		return err
	})
	return rows, err
}
