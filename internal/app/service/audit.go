package service

import (
	"context"

	"github.com/pintail-data/pintail/internal/store"
)

// SearchAudit gives a page of the audit log, which is masked as it is written, and the count of all that match.
func (s *Server) SearchAudit(ctx context.Context, q store.Search) ([]store.AuditEntry, int, error) {
	return s.store.SearchAudit(ctx, q)
}
