package api

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
)

const (
	callbackPath  = "/api/pintail/oidc/callback"
	attemptCookie = "pintail_sign_on"
)

func (s *server) addSignOn(r *route.Router) {
	route.Raw(r, route.Spec{
		Method: "GET", Path: "/api/pintail/oidc/login", Summary: "Go to the sign-on provider", Role: route.Public, Status: 303,
	}, s.signOnStep(s.beginSignOn))
	// Providers add parameters of their own to the way back.
	route.Raw(r, route.Spec{
		Method: "GET", Path: callbackPath, Summary: "Sign on", Role: route.Public, Status: 303, Query: []string{"code", "state"}, AnyQuery: true,
	}, s.signOnStep(s.finishSignOn))
}

// signOnStep sends the browser wherever step says.
func (s *server) signOnStep(step func(*http.Request, auth.Attempt) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		settings := s.workspace.Settings()
		if settings.OIDC == nil {
			route.Fail(w, req, route.Errorf(http.StatusNotFound, "sign-on is not set up; add oidc to pintail.yaml"))
			return
		}
		s.workspace.Masker.Set("sign-on", settings.OIDC.ClientSecret)
		origin := "http://" + req.Host
		if req.TLS != nil {
			origin = "https://" + req.Host
		}
		next, err := step(req, auth.Attempt{Settings: settings.OIDC, Callback: cmp.Or(settings.BaseURL, origin) + callbackPath})
		if err != nil {
			route.Fail(w, req, s.explainSignOn(err))
			return
		}
		http.Redirect(w, req, next, http.StatusSeeOther)
	}
}

func (s *server) beginSignOn(req *http.Request, attempt auth.Attempt) (string, error) {
	attempt.Secret = rand.Text()
	s.setCookie(req.Context(), attemptCookie, attempt.Secret, 10*time.Minute)
	return s.signOn.Begin(req.Context(), attempt)
}

func (s *server) finishSignOn(req *http.Request, attempt auth.Attempt) (string, error) {
	ctx, query := req.Context(), req.URL.Query()
	if cookie, err := req.Cookie(attemptCookie); err == nil {
		attempt.Secret = cookie.Value
	}
	s.setCookie(ctx, attemptCookie, "", -time.Second)
	if query.Has("error") {
		return "", declinedError(query.Get("error"))
	}
	login, err := s.signOn.Finish(ctx, attempt, query.Get("state"), query.Get("code"))
	if err != nil {
		return "", err
	}
	route.LoggedIn(ctx, login.User)
	s.setCookie(ctx, s.sessionCookie(req), login.Token, auth.LoginLifetime)
	return s.workspace.Settings().BaseURL + "/", nil
}

// A declinedError is the provider's reason for giving no code.
type declinedError string

func (e declinedError) Error() string { return "the provider declined the sign-on: " + string(e) }

// explainSignOn keeps what passed between server and provider from a stranger.
func (s *server) explainSignOn(err error) error {
	_, declined := errors.AsType[declinedError](err)
	switch {
	case errors.Is(err, auth.ErrNoRole):
		return route.Errorf(http.StatusForbidden, "%w", err)
	case declined, errors.Is(err, auth.ErrStrayAnswer):
		return route.Errorf(http.StatusUnauthorized, "%w", err)
	}
	s.log.Error("A sign-on failed", "error", s.workspace.Masker.Mask(err.Error()))
	return route.Errorf(http.StatusBadGateway, "the sign-on failed; the server's log says why")
}
