package api

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/store"
)

type apiToken struct {
	ID        int64     `json:"id"`
	Username  string    `json:"username"`
	Name      string    `json:"name"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Token     string    `json:"token,omitempty" doc:"Given only when the token is made."`
}

type apiTokenList struct {
	Tokens       []apiToken `json:"tokens"`
	TotalEntries int        `json:"total_entries"`
}

type newAPIToken struct {
	Name      string    `json:"name"`
	ExpiresAt time.Time `json:"expires_at,omitzero" doc:"Without it, the token lasts until it is revoked."`
}

type tokenInput struct {
	ID int64 `path:"id"`
}

func (s *server) addTokens(r *route.Router) {
	const all = "/api/pintail/tokens"
	route.Add(r, route.Spec{Method: "GET", Path: all, Summary: "List API tokens", Role: route.Viewer}, s.listTokens)
	route.Add(r, route.Spec{Method: "POST", Path: all, Summary: "Make an API token", Role: route.Viewer, Status: 201}, s.addToken)
	route.Add(r, route.Spec{Method: "DELETE", Path: all + "/{id}", Summary: "Revoke an API token", Role: route.Viewer}, s.revokeToken)
	route.Add(r, route.Spec{Method: "POST", Path: "/auth/token/cli", Summary: "Get a bearer token for airflowctl", Role: route.Public, Status: 201}, s.bearerToken)
}

// tokenScope names the user whose tokens the caller manages. For an admin it is
// empty, which stands for everyone.
func tokenScope(ctx context.Context) string {
	if user := route.User(ctx); user.Role != auth.Admin {
		return user.Name
	}
	return ""
}

func apiTokenOf(t store.Token, text string) apiToken {
	return apiToken{t.ID, t.User, t.Name, t.CreatedAt, t.ExpiresAt, text}
}

func (s *server) listTokens(ctx context.Context, _ *struct{}) (*route.Reply[apiTokenList], error) {
	tokens, err := s.store.APITokens(ctx, tokenScope(ctx))
	list := apiTokenList{make([]apiToken, len(tokens)), len(tokens)}
	for i, token := range tokens {
		list.Tokens[i] = apiTokenOf(token, "")
	}
	return &route.Reply[apiTokenList]{Body: list}, err
}

func (s *server) addToken(ctx context.Context, in *struct{ Body newAPIToken }) (*route.Reply[apiToken], error) {
	text, token, err := auth.NewAPIToken(ctx, s.store, route.User(ctx).Name, in.Body.Name, in.Body.ExpiresAt)
	if err == nil {
		route.Detail(ctx, "token %s", token)
	}
	return &route.Reply[apiToken]{Body: apiTokenOf(token, text)}, err
}

func (s *server) revokeToken(ctx context.Context, in *tokenInput) (*struct{}, error) {
	token, err := s.store.DeleteAPIToken(ctx, in.ID, tokenScope(ctx))
	if err == nil {
		route.Detail(ctx, "token %s of %s", token, token.User)
	}
	return nil, err
}
