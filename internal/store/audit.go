package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// An AuditEntry says who changed something, or tried to.
type AuditEntry struct {
	ID      int64     `json:"id"`
	At      time.Time `json:"at"`
	User    string    `json:"username"`
	Token   string    `json:"token" doc:"The name and id of the API token that acted. Empty for a login."`
	Address string    `json:"address"`
	Action  string    `json:"action"`
	Detail  string    `json:"detail" doc:"What the path does not say, such as the name of a new user."`
	Method  string    `json:"method"`
	Path    string    `json:"path"`
	Status  int       `json:"status"`
	// DagID, RunID and TaskID say what the request was about, if anything.
	DagID, RunID, TaskID string `json:"-"`
}

// Audit adds to the audit log.
func (s *Store) Audit(ctx context.Context, e AuditEntry) error {
	_, err := s.change(ctx, `INSERT INTO audit (at, user_name, token, address, action, detail, method, path, status, dag_id, run_id, task_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		timestamp(e.At), e.User, e.Token, e.Address, e.Action, e.Detail, e.Method, e.Path, e.Status, e.DagID, e.RunID, e.TaskID)
	return err
}

// AuditLog lists up to limit entries whose ids are below before, newest first.
// Each of the words must be somewhere in an entry, in any case.
func (s *Store) AuditLog(ctx context.Context, before int64, limit int, words ...string) ([]AuditEntry, error) {
	const text = "(user_name || ' ' || token || ' ' || address || ' ' || action || ' ' || detail || ' ' || method || ' ' || path || ' ' || status)"
	args := arguments{before}
	tests := []string{"id < $1"}
	for _, word := range words {
		tests = append(tests, text+" {LIKE|ILIKE} "+args.add(containing(word))+" ESCAPE '!'")
	}
	last := args.add(limit)
	return list(ctx, s, scanAudit, selectAudit+" WHERE "+strings.Join(tests, " AND ")+" ORDER BY id DESC LIMIT "+last, args...)
}

const selectAudit = "SELECT id, at, user_name, token, address, action, detail, method, path, status, dag_id, run_id, task_id FROM audit"

func scanAudit(rows *sql.Rows) (e AuditEntry, err error) {
	err = rows.Scan(&e.ID, (*timestamp)(&e.At), &e.User, &e.Token, &e.Address, &e.Action, &e.Detail, &e.Method, &e.Path, &e.Status,
		&e.DagID, &e.RunID, &e.TaskID)
	return e, err
}

// The fields of SearchAudit.
const (
	AuditIDField     Field = "id"
	AuditTimeField   Field = "at"
	AuditUserField   Field = "user_name"
	AuditActionField Field = "action"
	AuditDagField    Field = "dag_id"
	AuditRunField    Field = "run_id"
	AuditTaskField   Field = "task_id"
)

// SearchAudit gives a page of the audit log, and how many entries there are in all.
func (s *Store) SearchAudit(ctx context.Context, q Search) ([]AuditEntry, int, error) {
	where := q.narrow("")
	return search(ctx, s, q, scanAudit, "SELECT count(*) FROM audit"+where, selectAudit+where+q.ordering(AuditIDField))
}
