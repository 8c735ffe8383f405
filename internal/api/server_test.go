package api

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
)

func TestEveryRouteIsGuarded(t *testing.T) {
	public := []string{
		"POST /auth/token", "POST /auth/token/cli", "GET /api/pintail/login", "POST /api/pintail/login", "GET /api/pintail/oidc/login", "GET /api/pintail/oidc/callback",
		"GET /openapi.json", "GET /api/pintail/openapi.json", "GET /api/v2/monitor/health", "GET /api/v2/version",
	}
	viewersWrites := []string{"POST /api/pintail/logout", "PATCH /api/pintail/me", "POST /api/pintail/tokens", "DELETE /api/pintail/tokens/{id}"}
	adminsOnly := regexp.MustCompile(`/connections|/users|/audit|/eventLogs|/quer(y|ies)|^(POST|PUT|PATCH|DELETE) .*/(variables|xcomEntries)`)
	// A reader may have any role, so these routes check that right themselves. Each has a body that reaches the check.
	forReaders := map[string]string{
		"POST /api/pintail/query": `{"sql": "SELECT 1"}`, "GET /api/pintail/query/tables": "",
		"POST /api/pintail/query/csv": `{"columns": [{"name": "a", "type": "VARCHAR"}], "rows": []}`,
	}
	wildcard := regexp.MustCompile(`\{[^}]*\}`)

	s := newSite(t, "")
	for _, spec := range s.router.Routes() {
		name := spec.Method + " " + spec.Path
		switch body, isForReaders := forReaders[name]; {
		case isForReaders:
			s.expect(403, s.token("viewer", auth.Viewer), name, body)
			s.expect(403, s.token("operator", auth.Operator), name, body)
		case slices.Contains(public, name) != (spec.Role == route.Public):
			t.Errorf("%s has the role %s, against the list of public routes", name, spec.Role)
		case spec.Method != http.MethodGet && !spec.ReadOnly && spec.Role == route.Viewer && !slices.Contains(viewersWrites, name):
			t.Errorf("%s lets a viewer write", name)
		case adminsOnly.MatchString(name) && spec.Role != route.Admin:
			t.Errorf("%s has the role %s, want admin", name, spec.Role)
		}
		// The unknown parameter stops a caller who is let in short of the handler.
		request := wildcard.ReplaceAllString(name, "1") + "?unknown=1"
		if spec.Role == route.Public {
			if status := s.send("", request, "").StatusCode; status != 422 && !spec.AnyQuery {
				t.Errorf("%s gave a stranger %d, want 422", name, status)
			}
			continue
		}
		s.expect(401, "", request, "")
		s.expect(401, "pintail_MADEUP", request, "")
		roles := []auth.Role{auth.Viewer, auth.Operator, auth.Admin}
		for i, role := range roles {
			status := s.send(s.token(string(role), role), request, "").StatusCode
			if allowed := i >= slices.Index(roles, spec.Role); status == 401 || allowed == (status == 403) {
				t.Errorf("%s needs %s, and gave %s %d", name, spec.Role, role, status)
			}
		}
	}
}

func TestOpenAPI(t *testing.T) {
	s := newSite(t, "")
	airflow, own := s.expect(200, "", "GET /openapi.json", ""), s.expect(200, "", "GET /api/pintail/openapi.json", "")
	for _, spec := range s.router.Routes() {
		path := `"` + strings.ReplaceAll(spec.Path, "...}", "}") + `"`
		if strings.Contains(airflow, path) == strings.Contains(own, path) {
			t.Errorf("%s is not in exactly one document", spec.Path)
		}
	}
}
