package api

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/store"
)

const whoAmI = "GET /api/pintail/me"

func TestBearerTokens(t *testing.T) {
	s := newSite(t, "")
	for _, answer := range []string{
		s.expect(201, "", "POST /auth/token", adminLogin),
		s.expect(201, "", "POST /auth/token", "username=admin&password=first+password", "Content-Type", "application/x-www-form-urlencoded"),
	} {
		if got := s.expect(200, field(answer, "access_token"), whoAmI, ""); got != `{"username":"admin","role":"admin"}` {
			t.Errorf("got %s", got)
		}
	}
	s.expect(400, "", "POST /auth/token", `{"username": "", "password": ""}`)
	s.expect(415, "", "POST /auth/token", adminLogin, "Content-Type", "text/plain")
	s.expect(422, "", "POST /auth/token", `{"username": "admin"}`)
	known := s.expect(401, "", "POST /auth/token", `{"username": "admin", "password": "wrong"}`)
	if unknown := s.expect(401, "", "POST /auth/token", `{"username": "nobody", "password": "wrong"}`); unknown != known {
		t.Errorf("%s and %s tell the names apart", known, unknown)
	}
}

func TestCookies(t *testing.T) {
	for settings, secure := range map[string]bool{"": false, "base_url: https://pintail.example": true} {
		s := newSite(t, settings)
		cookie := s.send("", "POST /api/pintail/login", adminLogin).Cookies()[0]
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure != secure {
			t.Errorf("with %q the cookie is %s", settings, cookie)
		}
		pair := cookie.Name + "=" + cookie.Value
		s.expect(403, "", "POST /api/pintail/logout", "", "Cookie", pair, "Sec-Fetch-Site", "cross-site")
		s.expect(403, "", "POST /api/pintail/login", adminLogin, "Origin", "https://other.example")
		s.expect(200, "", whoAmI, "", "Cookie", pair)
		s.expect(204, "", "POST /api/pintail/logout", "", "Cookie", pair)
		s.expect(401, "", whoAmI, "", "Cookie", pair)
	}
}

func TestFailedLoginsAreThrottled(t *testing.T) {
	s := newSite(t, "")
	for range 10 {
		s.expect(401, "", "POST /auth/token", `{"username": "admin", "password": "wrong"}`)
	}
	// A slow machine earns more tries while it hashes.
	for spare := 10; spare > 0 && s.send("", "POST /auth/token", `{"username": "admin", "password": "wrong"}`).StatusCode == http.StatusUnauthorized; {
		spare--
	}
	if refusal := s.send("", "POST /api/pintail/login", adminLogin); refusal.StatusCode != http.StatusTooManyRequests || refusal.Header.Get("Retry-After") == "" {
		t.Errorf("got %d %v", refusal.StatusCode, refusal.Header)
	}
	s.expect(401, "", "POST /auth/token", `{"username": "other", "password": "wrong"}`)
}

func TestChangesToUsersCountAtOnce(t *testing.T) {
	s := newSite(t, "")
	admin, added := s.token("admin", auth.Admin), `{"username": "etl", "password": "long enough", "role": "admin"}`
	s.expect(409, admin, "DELETE /api/pintail/users/admin", "")
	s.expect(409, admin, "PATCH /api/pintail/users/admin", `{"role": "viewer"}`)
	s.expect(400, admin, "POST /api/pintail/users", `{"username": "oidc:x", "password": "long enough", "role": "admin"}`)
	s.expect(400, admin, "POST /api/pintail/users", `{"username": "x", "password": "short", "role": "admin"}`)
	s.expect(201, admin, "POST /api/pintail/users", added)
	s.expect(409, admin, "POST /api/pintail/users", added)

	token := field(s.expect(201, "", "POST /auth/token", `{"username": "etl", "password": "long enough"}`), "access_token")
	if list := s.expect(200, token, "GET /api/pintail/users", ""); !strings.Contains(list, `"total_entries":2`) || strings.Contains(list, "$2a$") {
		t.Errorf("got %s", list)
	}
	s.expect(200, admin, "PATCH /api/pintail/users/etl", `{"role": "viewer"}`)
	s.expect(403, token, "GET /api/pintail/users", "")
	s.expect(200, admin, "PATCH /api/pintail/users/etl", `{"password": "another one"}`)
	s.expect(401, token, whoAmI, "")

	token = field(s.expect(201, "", "POST /auth/token", `{"username": "etl", "password": "another one"}`), "access_token")
	s.expect(204, admin, "DELETE /api/pintail/users/etl", "")
	s.expect(404, admin, "GET /api/pintail/users/etl", "")
	s.expect(201, admin, "POST /api/pintail/users", added)
	s.expect(401, token, whoAmI, "")
}

func TestAPITokens(t *testing.T) {
	s := newSite(t, "")
	admin, viewer := s.token("admin", auth.Admin), s.token("viewer", auth.Viewer)
	made := field(s.expect(201, viewer, "POST /api/pintail/tokens", `{"name": "ci"}`), "token")
	s.expect(400, viewer, "POST /api/pintail/tokens", `{"name": "ci", "expires_at": "2001-01-01T00:00:00Z"}`)
	if list := s.expect(200, made, "GET /api/pintail/tokens", ""); !strings.Contains(list, `"total_entries":2`) || strings.Contains(list, made) {
		t.Errorf("got %s", list)
	}
	s.expect(404, viewer, "DELETE /api/pintail/tokens/1", "")
	s.expect(204, admin, "DELETE /api/pintail/tokens/3", "")
	s.expect(401, made, whoAmI, "")
}

func TestAuditLog(t *testing.T) {
	s := newSite(t, "")
	admin := s.token("admin", auth.Admin)
	if err := s.store.Audit(t.Context(), store.AuditEntry{At: time.Now().AddDate(-2, 0, 0)}); err != nil {
		t.Fatal(err)
	}
	s.expect(201, "", "POST /auth/token", adminLogin)
	s.expect(401, "", "POST /auth/token", `{"username": "admin", "password": "wrong"}`)
	s.expect(401, "", "DELETE /api/pintail/users/x", "")
	s.expect(403, s.token("viewer", auth.Viewer), "DELETE /api/pintail/users/x", "")
	s.expect(200, admin, whoAmI, "")
	var got []string
	for _, e := range must(s.store.AuditLog(t.Context(), 100, 100)) {
		got = append(got, fmt.Sprintf("%s %s %s %s %d", e.User, e.Address, e.Method, e.Path, e.Status))
	}
	want := []string{
		"viewer 127.0.0.1 DELETE /api/pintail/users/x 403", " 127.0.0.1 POST /auth/token 401", "admin 127.0.0.1 POST /auth/token 201",
		"    0", // However old an entry is, only retention removes it.
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if page := s.expect(200, admin, "GET /api/pintail/audit?before=4&limit=1", ""); !strings.Contains(page, `"id":3`) || strings.Count(page, `"id"`) != 1 {
		t.Errorf("got %s", page)
	}
}
