package airflow

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/store"
)

// An eventLogResponse is an entry of the audit log.
type eventLogResponse struct {
	ID              int64   `json:"event_log_id"`
	When            moment  `json:"when"`
	Event           string  `json:"event"`
	Owner           *string `json:"owner"`
	DagID           *string `json:"dag_id"`
	DagDisplayName  *string `json:"dag_display_name"`
	RunID           *string `json:"run_id"`
	TaskID          *string `json:"task_id"`
	TaskDisplayName *string `json:"task_display_name"`
	MapIndex        *int    `json:"map_index"`
	TryNumber       *int    `json:"try_number"`
	LogicalDate     moment  `json:"logical_date"`
	Extra           string  `json:"extra" doc:"The request's method, path, status and detail, as JSON text."`
}

type eventLogCollection struct {
	Logs  []eventLogResponse `json:"event_logs"`
	Total int                `json:"total_entries"`
}

type eventLogsInput struct {
	Paging
	DagID        string   `query:"dag_id"`
	RunID        string   `query:"run_id"`
	TaskID       string   `query:"task_id"`
	Owner        string   `query:"owner"`
	Event        string   `query:"event"`
	DagPattern   string   `query:"dag_id_pattern" maxLength:"1000"`
	RunPattern   string   `query:"run_id_pattern" maxLength:"1000"`
	TaskPattern  string   `query:"task_id_pattern" maxLength:"1000"`
	OwnerPattern string   `query:"owner_pattern" maxLength:"1000"`
	EventPattern string   `query:"event_pattern" maxLength:"1000"`
	Included     []string `query:"included_events,explode" maxItems:"100"`
	Excluded     []string `query:"excluded_events,explode" maxItems:"100"`
	After        moment   `query:"after"`
	Before       moment   `query:"before"`
}

func (a *dagAPI) listEventLogs(ctx context.Context, in *eventLogsInput) (*route.Reply[eventLogCollection], error) {
	q := store.Search{Limit: in.size(), Offset: in.Offset}
	narrow := func(field store.Field, exact, pattern string) {
		if containing(&q, field, pattern); exact != "" {
			q.Where(field, "=", exact)
		}
	}
	narrow(store.AuditDagField, in.DagID, in.DagPattern)
	narrow(store.AuditRunField, in.RunID, in.RunPattern)
	narrow(store.AuditTaskField, in.TaskID, in.TaskPattern)
	narrow(store.AuditUserField, in.Owner, in.OwnerPattern)
	narrow(store.AuditActionField, in.Event, in.EventPattern)
	store.Among(&q, store.AuditActionField, in.Included)
	for _, event := range in.Excluded {
		q.Where(store.AuditActionField, "<>", event)
	}
	between(&q, store.AuditTimeField, moment{}, in.After, moment{}, in.Before)
	err := orderSearch(&q, in.OrderBy, map[string]store.Field{
		"id": store.AuditIDField, "event_log_id": store.AuditIDField, "when": store.AuditTimeField, "dttm": store.AuditTimeField,
		"dag_id": store.AuditDagField, "run_id": store.AuditRunField, "task_id": store.AuditTaskField,
		"owner": store.AuditUserField, "event": store.AuditActionField,
	})
	if err != nil {
		return nil, err
	}
	return replyWith(a.searchEventLogs(ctx, q))
}

func (a *dagAPI) getEventLog(ctx context.Context, in *struct {
	ID int64 `path:"event_log_id"`
}) (*route.Reply[eventLogResponse], error) {
	q := store.Search{Limit: -1}
	q.Where(store.AuditIDField, "=", in.ID)
	found, err := a.searchEventLogs(ctx, q)
	if err != nil {
		return nil, err
	}
	return pick(found.Logs, func(e eventLogResponse) bool { return e.ID == in.ID }, "event log %d", in.ID)
}

func (a *dagAPI) searchEventLogs(ctx context.Context, q store.Search) (eventLogCollection, error) {
	entries, total, err := a.service.SearchAudit(ctx, q)
	views := make([]eventLogResponse, len(entries))
	for i, e := range entries {
		extra := new(dag.Object).Set("method", e.Method).Set("path", e.Path).Set("status", int64(e.Status)).Set("detail", e.Detail)
		views[i] = eventLogResponse{
			ID: e.ID, When: moment{e.At}, Event: e.Action, Owner: wire.OrNull(e.User), RunID: wire.OrNull(e.RunID),
			DagID: wire.OrNull(e.DagID), DagDisplayName: wire.OrNull(e.DagID), TaskID: wire.OrNull(e.TaskID), TaskDisplayName: wire.OrNull(e.TaskID),
			Extra: string(dag.AppendJSON(nil, a.workspace.Masker.Value(extra))),
		}
	}
	return eventLogCollection{views, total}, err
}
