// Package oauth gets OAuth 2 access tokens for connections, by client
// credentials or a refresh token. All of a process's tasks share each token.
package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/lib/connstate"
	"github.com/pintail-data/pintail/internal/lib/excerpt"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// ErrRefused is matched by a failure that asking again would not mend.
var ErrRefused = errors.New("no token was granted")

// A Grant says how to ask for tokens. Without a refresh token it uses client credentials.
type Grant struct {
	TokenURL, ClientID, ClientSecret string
	// Scope has spaces between its items.
	Scope, Audience string
	RefreshToken    string
}

// Keys are the extras that GrantOf reads.
func Keys() []string {
	return []string{"auth", "token_url", "scope", "audience", "refresh_token", "client_id", "client_secret"}
}

// GrantOf reads a connection, whose login and password are the client's unless its extras name one.
func GrantOf(conn connection.Connection) Grant {
	extra := func(name string) string {
		value, _ := conn.Extra.Get(name)
		if items, isList := value.([]any); isList {
			return strings.Join(model.Leaves[string](items), " ")
		} else if value == nil {
			return ""
		}
		return fmt.Sprint(value)
	}
	return Grant{
		TokenURL: extra("token_url"), ClientID: cmp.Or(extra("client_id"), conn.Login), ClientSecret: cmp.Or(extra("client_secret"), conn.Password),
		Scope: extra("scope"), Audience: extra("audience"), RefreshToken: extra("refresh_token"),
	}
}

// A Source hands out tokens. It is safe for concurrent use.
type Source struct {
	Grant
	state  *connstate.State
	client *http.Client
	*held
}

// held is what a process knows of one grant.
type held struct {
	turn  *semaphore.Weighted
	token *oauth2.Token
	// unsaved says that the vault lacks the token's refresh token.
	unsaved bool
	// config remembers how the server likes to be given the client's secret.
	config *clientcredentials.Config
}

// New returns a source that asks for tokens through a transport.
func New(grant Grant, state *connstate.State, transport http.RoundTripper, timeout time.Duration) (*Source, error) {
	if address, err := url.Parse(grant.TokenURL); err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		return nil, errors.New("OAuth 2 needs the extra token_url, a URL that starts with https://")
	}
	if grant.ClientID == "" && grant.RefreshToken == "" {
		return nil, errors.New("OAuth 2 needs the client's id as the login, and its secret as the password")
	}
	// A redirect would take the secret elsewhere.
	client := &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &Source{grant, state, client, connstate.Shared(state, grant, &held{turn: semaphore.NewWeighted(1), config: &clientcredentials.Config{
		ClientID: grant.ClientID, ClientSecret: grant.ClientSecret, TokenURL: grant.TokenURL, Scopes: strings.Fields(grant.Scope),
	}})}, nil
}

// Token returns an access token that has not expired, and is not one that a server has refused.
func (s *Source) Token(ctx context.Context, refused string) (string, error) {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.turn.Release(1)
	var err error
	switch {
	case s.serves(refused) && !s.unsaved:
	case s.RefreshToken == "":
		err = s.ask(ctx, url.Values{})
	default:
		err = s.refresh(ctx, refused)
	}
	if err != nil {
		return "", err
	}
	if s.state.Mask != nil {
		s.state.Mask(s.token.AccessToken, s.token.RefreshToken)
	}
	return s.token.AccessToken, nil
}

func (s *Source) serves(refused string) bool {
	return s.token.Valid() && s.token.AccessToken != refused
}

// ask gets a token. The library's own refresh would leave out the scope, which Microsoft wants.
func (s *Source) ask(ctx context.Context, fields url.Values) error {
	if s.Audience != "" {
		fields.Set("audience", s.Audience)
	}
	s.config.EndpointParams = fields
	token, err := s.config.Token(context.WithValue(ctx, oauth2.HTTPClient, s.client))
	if err != nil {
		return s.explain(err, fields.Get("refresh_token"))
	}
	s.token = token
	return nil
}

// explain leaves out the body of the answer, and any secret that the server repeats.
func (s *Source) explain(err error, refreshToken string) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return fmt.Errorf("asking token_url for a token: %w", cmp.Or(errors.Unwrap(err), err))
	}
	const shown = 300
	var sent secret.Masker
	sent.Add(s.ClientSecret, refreshToken)
	reason := excerpt.Of(sent.Mask(strings.Join(strings.Fields(answer.Response.Status+" "+answer.ErrorCode+" "+answer.ErrorDescription), " ")), shown)
	if status := answer.Response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return fmt.Errorf("token_url answered %s", reason)
	}
	if refreshToken != "" && answer.ErrorCode == "invalid_grant" {
		reason += "; sign in again, and put the new token in the extra refresh_token"
	}
	return fmt.Errorf("%w: token_url answered %s", ErrRefused, reason)
}

// name is the grant's in the vault. It changes when the user gives a new refresh token.
func (s *Source) name() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.TokenURL+"\n"+s.ClientID+"\n"+s.RefreshToken)))
}

// A record is what the vault has of a grant.
type record struct {
	*oauth2.Token
	Scope string `json:"scope"`
}

// refresh spends a refresh token, which may work only once. So processes take
// turns, and once it is sent nothing may cancel the saving of the next.
func (s *Source) refresh(ctx context.Context, refused string) error {
	if s.state.Vault == nil {
		return s.spend(ctx)
	}
	unlock, err := s.state.Vault.Lock(ctx, s.name())
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)
	if err := s.load(ctx); err != nil {
		return err
	}
	if !s.serves(refused) {
		spent := s.latest()
		// Another machine may have been quicker.
		if err := s.spend(ctx); err != nil && (s.load(ctx) != nil || s.latest() == spent || !s.serves(refused)) {
			return err
		}
	}
	return s.save(ctx)
}

func (s *Source) latest() string {
	if s.token == nil {
		return s.RefreshToken
	}
	return cmp.Or(s.token.RefreshToken, s.RefreshToken)
}

func (s *Source) spend(ctx context.Context) error {
	spent := s.latest()
	if err := s.ask(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {spent}}); err != nil {
		return err
	}
	s.token.RefreshToken = cmp.Or(s.token.RefreshToken, spent)
	s.unsaved = s.state.Vault != nil && s.token.RefreshToken != s.RefreshToken
	return nil
}

func (s *Source) load(ctx context.Context) error {
	text, err := s.state.Vault.Load(ctx, s.name())
	if err != nil || text == "" || s.unsaved {
		return err
	}
	saved := record{Token: &oauth2.Token{}}
	if err := json.Unmarshal([]byte(text), &saved); err != nil {
		return err
	}
	if s.token = saved.Token; saved.Scope != s.Scope {
		s.token.AccessToken = ""
	}
	return nil
}

func (s *Source) save(ctx context.Context) error {
	if !s.unsaved {
		return nil
	}
	text, err := json.Marshal(record{s.token, s.Scope})
	if err == nil {
		err = s.state.Vault.Save(ctx, s.name(), string(text))
	}
	if err != nil {
		return fmt.Errorf("storing the new refresh token: %w", err)
	}
	s.unsaved = false
	return nil
}
