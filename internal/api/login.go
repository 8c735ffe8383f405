package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
)

type loginBody struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

type loginResponse struct {
	AccessToken string `json:"access_token"`
}

type passwordChange struct {
	OldPassword string `json:"old_password"`
	Password    string `json:"password"`
}

type identity struct {
	Username string    `json:"username"`
	Role     auth.Role `json:"role" enum:"viewer,operator,admin"`
	Read     []string  `json:"read,omitempty" doc:"The connections whose tables the user may read."`
}

func (s *server) addLogins(r *route.Router) {
	route.Add(r, route.Spec{Method: "POST", Path: "/auth/token", Summary: "Get a bearer token", Role: route.Public, Status: 201, Form: true}, s.bearerToken)
	route.Add(r, route.Spec{Method: "GET", Path: "/api/pintail/login", Summary: "List the ways to log in", Role: route.Public}, s.waysIn)
	route.Add(r, route.Spec{Method: "POST", Path: "/api/pintail/login", Summary: "Log in", Role: route.Public}, s.login)
	route.Add(r, route.Spec{Method: "POST", Path: "/api/pintail/logout", Summary: "Log out", Role: route.Viewer}, s.logout)
	route.Add(r, route.Spec{Method: "GET", Path: "/api/pintail/me", Summary: "Show who is logged in", Role: route.Viewer}, s.me)
	route.Add(r, route.Spec{Method: "PATCH", Path: "/api/pintail/me", Summary: "Change own password", Role: route.Viewer}, s.changePassword)
}

func (s *server) identify(req *http.Request) (auth.User, error) {
	return auth.Identify(req.Context(), s.store, s.tokenOf(req))
}

// sessionCookie has the server's port in its name, since browsers share cookies among the ports of a host.
func (s *server) sessionCookie(req *http.Request) string {
	base, _ := url.Parse(s.workspace.Settings().BaseURL) // It was checked when the settings were read.
	return strings.TrimSuffix("pintail_session_"+cmp.Or((&url.URL{Host: req.Host}).Port(), base.Port()), "_")
}

// tokenOf gives a request's bearer token or, if it has none, its cookie's.
func (s *server) tokenOf(req *http.Request) string {
	if scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	if cookie, err := req.Cookie(s.sessionCookie(req)); err == nil {
		return cookie.Value
	}
	return ""
}

func (s *server) bearerToken(ctx context.Context, in *struct{ Body loginBody }) (*route.Reply[loginResponse], error) {
	if in.Body.Username == "" || in.Body.Password == "" {
		return nil, route.Errorf(http.StatusBadRequest, "a user name and a password are both needed")
	}
	login, err := s.checkPassword(ctx, in.Body)
	return &route.Reply[loginResponse]{Body: loginResponse{login.Token}}, err
}

type waysIn struct {
	OIDC bool `json:"oidc" doc:"Whether sign-on is set up. Passwords always work."`
}

func (s *server) waysIn(context.Context, *struct{}) (*route.Reply[waysIn], error) {
	return &route.Reply[waysIn]{Body: waysIn{s.workspace.Settings().OIDC != nil}}, nil
}

func (s *server) login(ctx context.Context, in *struct{ Body loginBody }) (*route.Reply[identity], error) {
	login, err := s.checkPassword(ctx, in.Body)
	if err != nil {
		return nil, err
	}
	s.setCookie(ctx, s.sessionCookie(route.Request(ctx)), login.Token, auth.LoginLifetime)
	return s.me(ctx, nil)
}

func (s *server) checkPassword(ctx context.Context, body loginBody) (auth.Login, error) {
	login, err := s.gate.Login(ctx, route.Address(route.Request(ctx)), body.Username, body.Password)
	if errors.Is(err, auth.ErrWrongLogin) {
		return login, route.Errorf(http.StatusUnauthorized, "%w", err)
	}
	if err == nil {
		route.LoggedIn(ctx, login.User)
	}
	return login, explainThrottling(ctx, err)
}

func explainThrottling(ctx context.Context, err error) error {
	if throttled, ok := errors.AsType[auth.ThrottledError](err); ok {
		route.Header(ctx).Set("Retry-After", strconv.Itoa(throttled.Seconds))
		return route.Errorf(http.StatusTooManyRequests, "%w", err)
	}
	return err
}

func (s *server) changePassword(ctx context.Context, in *struct{ Body passwordChange }) (*route.Reply[identity], error) {
	req := route.Request(ctx)
	login := auth.Login{User: route.User(ctx), Token: s.tokenOf(req)}
	err := s.gate.ChangePassword(ctx, route.Address(req), login, in.Body.OldPassword, in.Body.Password)
	if errors.Is(err, auth.ErrWrongLogin) { // A 401 would say that the login has ended.
		return nil, route.Errorf(http.StatusForbidden, "the old password is wrong")
	} else if err != nil {
		return nil, explainThrottling(ctx, err)
	}
	return s.me(ctx, nil)
}

func (s *server) logout(ctx context.Context, _ *struct{}) (*struct{}, error) {
	req := route.Request(ctx)
	if err := auth.Revoke(ctx, s.store, s.tokenOf(req)); err != nil {
		return nil, err
	}
	s.setCookie(ctx, s.sessionCookie(req), "", -time.Second)
	return nil, nil
}

func (s *server) me(ctx context.Context, _ *struct{}) (*route.Reply[identity], error) {
	user := route.User(ctx)
	stored, err := s.store.User(ctx, user.Name)
	return &route.Reply[identity]{Body: identity{user.Name, user.Role, stored.Reads}}, err
}

// setCookie deletes the cookie if its lifetime is negative. Lax lets a link in a
// notification, or the way back from a provider, arrive with its cookies.
func (s *server) setCookie(ctx context.Context, name, value string, lifetime time.Duration) {
	cookie := http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: route.Request(ctx).TLS != nil || strings.HasPrefix(s.workspace.Settings().BaseURL, "https:"),
	}
	route.Header(ctx).Add("Set-Cookie", cookie.String())
}
