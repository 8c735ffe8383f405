package route

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func newRouter(user *auth.User) *Router {
	masker := &secret.Masker{}
	masker.Add("hunter22")
	return New(Config{
		Log: slog.New(slog.DiscardHandler), Masker: masker,
		Identify: func(*http.Request) (auth.User, error) { return *user, nil },
		Audit:    func(context.Context, store.AuditEntry) error { return nil },
	})
}

func TestErrors(t *testing.T) {
	r := newRouter(&auth.User{Name: "etl", Role: Viewer})
	type body struct {
		Do string `json:"do"`
	}
	Add(r, Spec{Method: "POST", Path: "/do", Role: Viewer}, func(_ context.Context, in *struct{ Body body }) (*struct{}, error) {
		if in.Body.Do == "panic" {
			panic("hunter22")
		}
		return nil, map[string]error{
			"missing": fmt.Errorf("it was %w", model.ErrNotFound), "conflict": model.ErrConflict,
			"invalid": model.Invalidf("not hunter22"), "broken": errors.New("lost hunter22"),
		}[in.Body.Do]
	})
	for _, test := range []struct {
		request, body string
		status        int
		want          string
	}{
		{"POST /do", `{"do": "nothing"}`, 204, ""},
		{"POST /do", `{"do": "missing"}`, 404, `{"detail":"it was not found"}`},
		{"POST /do", `{"do": "conflict"}`, 409, `{"detail":"conflict"}`},
		{"POST /do", `{"do": "invalid"}`, 400, `{"detail":"not ***"}`},
		{"POST /do", `{"do": "broken"}`, 500, `{"detail":"lost ***"}`},
		{"POST /do", `{"do": "panic"}`, 500, `{"detail":"Internal Server Error"}`},
		{"POST /do", `{}`, 422, `{"detail":[{"loc":["body","do"],"msg":"Field required","type":"missing"}]}`},
		{"POST /do", `{`, 422, `"loc":["body"]`},
		{"POST /do", ``, 422, `"loc":["body"]`},
		{"POST /do?odd=1", `{}`, 422, `"loc":["query","odd"]`},
		{"POST /do?odd=%zz", `{}`, 422, `"loc":["query"]`},
		{"GET /openapi.json?odd=1", ``, 422, `"loc":["query","odd"]`},
		{"POST /do", strings.Repeat(" ", maxBody+1), 413, "8 MiB"},
		{"GET /do", ``, 405, `{"detail":"Method Not Allowed"}`},
		{"GET /none", ``, 404, `{"detail":"Not Found"}`},
	} {
		method, target, _ := strings.Cut(test.request, " ")
		// The second reader does not tell its length.
		for _, reader := range []io.Reader{strings.NewReader(test.body), io.MultiReader(strings.NewReader(test.body))} {
			w := httptest.NewRecorder()
			r.ServeHTTP(w, httptest.NewRequest(method, target, reader))
			if w.Code != test.status || !strings.Contains(w.Body.String(), test.want) || w.Header().Get("X-Frame-Options") != "DENY" {
				t.Errorf("%s %.20s gave %d %s, want %d %s", test.request, test.body, w.Code, w.Body, test.status, test.want)
			}
		}
	}
}

func TestARouteNeedsARole(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a route with no role was accepted")
		}
	}()
	Raw(newRouter(nil), Spec{Method: "GET", Path: "/open"}, http.NotFound)
}

func TestAStreamEndsWithItsLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		user := auth.User{Name: "etl", Role: Viewer}
		r, w := newRouter(&user), httptest.NewRecorder()
		Raw(r, Spec{Method: "GET", Path: "/stream", Role: Viewer}, func(w http.ResponseWriter, req *http.Request) {
			_, _ = io.WriteString(w, "before")
			user = auth.User{}
			time.Sleep(2 * trustFor)
			_, _ = io.WriteString(w, "after")
			<-req.Context().Done()
		})
		r.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/stream", nil))
		if w.Body.String() != "before" {
			t.Errorf("got %q", w.Body)
		}
	})
}
