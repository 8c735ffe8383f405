package extract_test

import (
	"fmt"
	"io"
	"mime/quotedprintable"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/mail/mailtest"
)

// A service gives out tokens, of which only the latest work, and answers those who have one.
type service struct {
	*httptest.Server
	mu              sync.Mutex
	issued          int
	access, refresh string
}

func startService(t *testing.T, answer http.HandlerFunc) *service {
	s := &service{refresh: "refresh-token-0"}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/oauth/token":
			s.grant(w, r)
		case s.admits(r.Header.Get("Authorization")):
			answer(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *service) grant(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, secret, _ := r.BasicAuth(); secret != "client-secret" || r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") != s.refresh {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant"}`)
		return
	}
	s.issued++
	s.access, s.refresh = fmt.Sprint("access-token-", s.issued), fmt.Sprint("refresh-token-", s.issued)
	fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q, "expires_in": 3600}`, s.access, s.refresh)
}

func (s *service) admits(credentials string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.access != "" && strings.Contains(credentials, "Bearer "+s.access)
}

// revoke ends the access token, and counts those that have been issued.
func (s *service) revoke() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = ""
	return s.issued
}

func startMail(t *testing.T, admits func(string) bool) *mailtest.Server {
	post, err := mailtest.Start(admits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = post.Close() })
	return post
}

// lastMail gives the text of the last of so many mails, without quoted-printable's escapes.
func lastMail(t *testing.T, post *mailtest.Server, count int) string {
	t.Helper()
	mails := post.Mails()
	if len(mails) != count {
		t.Fatalf("got %d mails, want %d", len(mails), count)
	}
	text, _ := io.ReadAll(quotedprintable.NewReader(strings.NewReader(mails[count-1]))) // An attachment is in Base64.
	return string(text)
}

func TestTheCompanyExample(t *testing.T) {
	once(t)
	const folder = "../../examples/company"
	a, post := postgresApp(t), startMail(t, nil)
	a.exec("%s", harness.ReadText(t, folder+"/include/app.sql"))
	desk := startService(t, func(w http.ResponseWriter, r *http.Request) {
		const page = `{"tickets": [{"id": %d, "requester": {"email": "north@example.com"}, "status": %q, "updated_at": %q}], "next": %q}`
		switch {
		case strings.HasPrefix(r.FormValue("updated_since"), "2026-01-02T12"):
			fmt.Fprintf(w, page, 1, "closed", "2026-01-03T08:00:00Z", "")
		case r.FormValue("page") == "":
			fmt.Fprintf(w, page, 1, "open", "2026-01-02T08:00:00Z", "/tickets?page=2")
		default:
			fmt.Fprintf(w, page, 2, "open", "2026-01-02T12:00:00Z", "")
		}
	})
	p := harness.NewProject(t)
	if err := os.CopyFS(p.Dir, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	p.Says(0, "check")
	p.Env = []string{"APP_DATABASE=" + a.uri, "HELPDESK_URL=" + desk.URL, "HELPDESK_CLIENT_ID=id", "HELPDESK_CLIENT_SECRET=client-secret", "SMTP_URL=" + post.URI()}
	const report = "SELECT concat_ws(' ', name, sales, margin, open_tickets) AS line FROM reports.customers ORDER BY name"
	p.Run(0, "run", "company")
	p.ExpectRows(report, `[{"line":"North Pond 40.00 15.00 2"},{"line":"Reeds & Rushes 27.50 11.50 0"}]`)
	harness.ExpectAll(t, lastMail(t, post, 1), "Subject: Customers on 2", ">Reeds &amp; Rushes</td>", `filename="customers.xlsx"`)

	a.exec("DELETE FROM orders WHERE id = 2; INSERT INTO orders VALUES (4, 1, 'seed', 5, 4.00, '2026-01-02 14:30:00')")
	p.Write("include/costs/2026-02.csv", "product,cost,since\nseed,3.00,2026-02-01\n")
	p.Says(0, "check")
	p.Run(0, "run", "company")
	p.ExpectRows(report, `[{"line":"North Pond 60.00 15.00 1"},{"line":"Reeds & Rushes 8.00 2.00 0"}]`)
	p.ExpectRows("SELECT count(*) AS n FROM raw.costs", `[{"n":3}]`)
	harness.ExpectAll(t, lastMail(t, post, 2), ">60.00</td>")
}
