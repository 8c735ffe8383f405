package api

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/store"
)

type auditInput struct {
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Before int64  `query:"before" minimum:"1" doc:"The last id of the previous page."`
	Search string `query:"search" maxLength:"200" doc:"Words that an entry must all have, in any case."`
}

type auditPage struct {
	Entries          []store.AuditEntry `json:"entries"`
	RetentionSeconds float64            `json:"retention_seconds" doc:"How long entries are kept."`
}

func (s *server) addAudit(r *route.Router) {
	route.Add(r, route.Spec{Method: "GET", Path: "/api/pintail/audit", Summary: "List changes, newest first", Role: route.Admin}, s.auditLog)
}

func (s *server) auditLog(ctx context.Context, in *auditInput) (*route.Reply[auditPage], error) {
	entries, err := s.store.AuditLog(ctx, cmp.Or(in.Before, math.MaxInt64), in.Limit, strings.Fields(in.Search)...)
	page := auditPage{append([]store.AuditEntry{}, entries...), s.workspace.Settings().RetentionAge.Seconds()}
	return &route.Reply[auditPage]{Body: page}, err
}
