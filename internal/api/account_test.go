package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
)

func TestUsersChangeTheirOwnPasswords(t *testing.T) {
	s := newSite(t, "")
	s.expect(201, s.token("admin", auth.Admin), "POST /api/pintail/users", `{"username": "ann", "password": "first one", "role": "viewer"}`)
	logIn := func(status int, password string) string {
		return field(s.expect(status, "", "POST /auth/token", fmt.Sprintf(`{"username": "ann", "password": %q}`, password)), "access_token")
	}
	here, elsewhere, script := logIn(201, "first one"), logIn(201, "first one"), s.token("ann", auth.Viewer)
	const change = "PATCH /api/pintail/me"
	s.expect(403, here, change, `{"old_password": "a guess", "password": "second one"}`)
	s.expect(400, here, change, `{"old_password": "first one", "password": "short"}`)
	s.expect(422, here, change, `{"password": "second one"}`)
	s.expect(422, here, change, `{"old_password": "first one", "password": "second one", "role": "admin"}`)
	s.expect(400, s.token("oidc:bob", auth.Viewer), change, `{"old_password": "", "password": "second one"}`)
	s.expect(200, elsewhere, whoAmI, "")

	s.expect(200, here, change, `{"old_password": "first one", "password": "second one"}`)
	s.expect(200, here, whoAmI, "")
	s.expect(401, elsewhere, whoAmI, "")
	s.expect(401, script, whoAmI, "")
	logIn(401, "first one")
	logIn(201, "second one")

	for tries := 0; s.send(here, change, `{"old_password": "a guess", "password": "third one"}`).StatusCode != http.StatusTooManyRequests; tries++ {
		if tries > 30 {
			t.Fatal("guesses at the old password are not throttled")
		}
	}
}

func TestServersOnOneHostKeepTheirOwnLogins(t *testing.T) {
	sites, jar := []*site{newSite(t, ""), newSite(t, "")}, must(cookiejar.New(nil))
	for _, s := range sites {
		s.Client().Jar = jar
		s.expect(200, "", "POST /api/pintail/login", adminLogin)
	}
	sites[0].expect(200, "", whoAmI, "")
	sites[0].expect(204, "", "POST /api/pintail/logout", "")
	sites[0].expect(401, "", whoAmI, "")
	sites[1].expect(200, "", whoAmI, "")
}

func TestAuditEntriesNameWhatWasMadeAndTheToken(t *testing.T) {
	s := newSite(t, "retention: 2d")
	admin := s.token("admin", auth.Admin)
	ci := field(s.expect(201, admin, "POST /api/pintail/tokens", `{"name": "CI"}`), "token")
	s.expect(201, ci, "POST /api/pintail/users", `{"username": "ann_1", "password": "long enough", "role": "viewer"}`)
	s.expect(200, admin, "PATCH /api/pintail/users/ann_1", `{"password": "another one", "role": "operator"}`)
	s.expect(201, ci, "POST /api/v2/variables", `{"key": "annX1", "value": "unseen"}`)
	s.expect(204, admin, "DELETE /api/pintail/tokens/2", "")
	for search, want := range map[string][]string{
		"ci+(%232)":   {"test (#1): token CI (#2) of admin", "CI (#2): variable annX1", "CI (#2): user ann_1, role viewer", "test (#1): token CI (#2)"},
		"ANN_1":       {"test (#1): role operator, new password", "CI (#2): user ann_1, role viewer"},
		"ann_1+patch": {"test (#1): role operator, new password"},
		"%25":         nil,
		"unseen":      nil,
	} {
		var page auditPage
		err := json.Unmarshal([]byte(s.expect(200, admin, "GET /api/pintail/audit?search="+search, "")), &page)
		var got []string
		for _, e := range must(page, err).Entries {
			got = append(got, e.Token+": "+e.Detail)
		}
		if !slices.Equal(got, want) || page.RetentionSeconds != 2*86400 {
			t.Errorf("%s found %q, kept for %v s; want %q", search, got, page.RetentionSeconds, want)
		}
	}
}
