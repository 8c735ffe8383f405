package api

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"
)

type claims = map[string]any

// A provider signs anyone on, with the claims that a test has put in it.
type provider struct {
	*httptest.Server
	key    *rsa.PrivateKey
	claims claims
	asked  url.Values
}

func newProvider(t *testing.T) *provider {
	mux := http.NewServeMux()
	p := &provider{Server: httptest.NewServer(mux), key: must(rsa.GenerateKey(rand.Reader, 2048))}
	t.Cleanup(p.Close)
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	discovery.SetIssuer(p.URL)
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, req *http.Request) {
		p.asked = req.URL.Query()
		http.Redirect(w, req, p.asked.Get("redirect_uri")+"?code=right&session_state=x&state="+p.asked.Get("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", p.redeem)
	return p
}

func (p *provider) redeem(w http.ResponseWriter, req *http.Request) {
	_, secret, _ := req.BasicAuth()
	challenge := oauth2.S256ChallengeFromVerifier(req.FormValue("code_verifier"))
	if secret != "client-secret" || req.FormValue("code") != "right" || challenge != p.asked.Get("code_challenge") {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	all := claims{"iss": p.URL, "aud": "pintail", "exp": time.Now().Add(time.Hour).Unix(), "nonce": p.asked.Get("nonce")}
	maps.Copy(all, p.claims)
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(claims{"access_token": "unused", "id_token": oidctest.SignIDToken(p.key, "key", oidc.RS256, string(must(json.Marshal(all))))})
}

func TestSignOn(t *testing.T) {
	p := newProvider(t)
	s := newSite(t, "oidc: {issuer: '"+p.URL+"', client_id: pintail, client_secret: client-secret, role_claim: realm.groups, roles: {staff: viewer, data: operator}}")
	in := func(groups ...string) claims { return claims{"groups": groups} }
	s.Client().CheckRedirect = func(req *http.Request, _ []*http.Request) error {
		if req.URL.Path == "/" {
			return http.ErrUseLastResponse
		}
		return nil
	}
	for _, test := range []struct {
		name   string
		claims claims
		status int
		me     string
	}{
		{"highest role, apart from the local admin", claims{"sub": "1", "preferred_username": "admin", "realm": in("data", "staff")}, 303, `"oidc:admin","role":"operator"`},
		{"new name and role", claims{"sub": "1", "preferred_username": "renamed", "realm": in("staff")}, 303, `"oidc:admin","role":"viewer"`},
		{"name taken", claims{"sub": "2", "preferred_username": "admin", "realm": claims{"groups": "data"}}, 303, `"oidc:admin-`},
		{"no role", claims{"sub": "3", "realm": in("admin")}, 403, "Not authenticated"},
		{"claim absent", claims{"sub": "2"}, 403, "Not authenticated"},
		{"claim withheld", claims{"sub": "2", "_claim_names": claims{"realm.groups": "src1"}, "_claim_sources": claims{"src1": claims{"endpoint": p.URL + "/groups"}}}, 403, "Not authenticated"},
		{"role withdrawn", claims{"sub": "1", "realm": in("guests")}, 403, "Not authenticated"},
		{"wrong nonce", claims{"sub": "4", "realm": in("data"), "nonce": "old"}, 502, "Not authenticated"},
		{"wrong audience", claims{"sub": "4", "realm": in("data"), "aud": "other"}, 502, "Not authenticated"},
		{"expired", claims{"sub": "4", "realm": in("data"), "exp": 1}, 502, "Not authenticated"},
	} {
		p.claims, s.Client().Jar = test.claims, must(cookiejar.New(nil))
		s.expect(test.status, "", "GET /api/pintail/oidc/login", "")
		if me := string(must(io.ReadAll(s.send("", whoAmI, "").Body))); !strings.Contains(me, test.me) {
			t.Errorf("%s: got %s, want %s", test.name, me, test.me)
		}
	}
	if users := must(s.store.Users(t.Context())); len(users) != 2 || users[0].Role != "admin" || users[0].Source() != "local" {
		t.Errorf("the users are %v", users)
	}
	back := "GET " + callbackPath + "?code=right&state=" + p.asked.Get("state")
	s.expect(401, "", back, "")
	s.expect(401, "", back, "", "Cookie", attemptCookie+"=another")
	s.expect(401, "", "GET "+callbackPath+"?error=access_denied", "")
}

func TestAWithheldClaimDemotesNobody(t *testing.T) {
	p := newProvider(t)
	s := newSite(t, "oidc: {issuer: '"+p.URL+"', client_id: pintail, client_secret: client-secret, default_role: viewer, roles: {data: operator}}")
	s.Client().Jar = must(cookiejar.New(nil))
	p.claims = claims{"sub": "1", "groups": []string{"data"}}
	s.expect(200, "", "GET /api/pintail/oidc/login", "")
	p.claims = claims{"sub": "1", "_claim_names": claims{"groups": "src1"}, "_claim_sources": claims{"src1": claims{"endpoint": p.URL + "/groups"}}}
	if answer := string(must(io.ReadAll(s.send("", "GET /api/pintail/oidc/login", "").Body))); !strings.Contains(answer, "over 200 groups") {
		t.Errorf("the answer is %s", answer)
	}
	if user := must(s.store.UserBySubject(t.Context(), p.URL+" 1")); user.Role != "operator" {
		t.Errorf("the user is %v", user)
	}
}
