package auth

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/store"
)

// providerPrefix starts the name of every user that a provider vouches for.
const providerPrefix = "oidc:"

var (
	// ErrStrayAnswer refuses an answer to a sign-on that another browser began.
	ErrStrayAnswer = errors.New("this sign-on has expired, or began in another browser; start again")
	// ErrNoRole refuses someone whom the provider knows, and the settings do not cover.
	ErrNoRole   = errors.New("your account has no role here")
	errUnmapped = fmt.Errorf("%w; ask an admin to map one of your groups under oidc.roles", ErrNoRole)
)

// A SignOn lets people in on the word of an OpenID Connect provider.
type SignOn struct {
	store  *store.Store
	client *http.Client
	known  atomic.Pointer[discovery]
}

type discovery struct {
	issuer string
	*oidc.Provider
}

// NewSignOn returns a SignOn that contacts nobody until it is used.
func NewSignOn(s *store.Store) *SignOn {
	return &SignOn{store: s, client: &http.Client{Timeout: 15 * time.Second}}
}

// An Attempt is one browser's trip to the provider and back.
type Attempt struct {
	Settings *project.OIDC
	// Callback is the URL to which the provider sends the browser back.
	Callback string
	// Secret is random text that only the browser keeps. The state, the nonce and
	// the PKCE verifier all come from it, so the server has nothing to remember.
	Secret string
}

func (a Attempt) derive(purpose string) string {
	return hex.EncodeToString(digest(purpose + ":" + a.Secret))
}

func (a Attempt) config(provider *oidc.Provider) *oauth2.Config {
	scopes := a.Settings.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return &oauth2.Config{
		ClientID: a.Settings.ClientID, ClientSecret: a.Settings.ClientSecret,
		Endpoint: provider.Endpoint(), RedirectURL: a.Callback, Scopes: scopes,
	}
}

func (s *SignOn) discover(ctx context.Context, issuer string) (*oidc.Provider, error) {
	if known := s.known.Load(); known != nil && known.issuer == issuer {
		return known.Provider, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, s.client), issuer)
	if err == nil {
		s.known.Store(&discovery{issuer, provider})
	}
	return provider, err
}

// Begin gives the provider's URL to send the browser to.
func (s *SignOn) Begin(ctx context.Context, a Attempt) (string, error) {
	provider, err := s.discover(ctx, a.Settings.Issuer)
	if err != nil {
		return "", err
	}
	return a.config(provider).AuthCodeURL(a.derive("state"), oidc.Nonce(a.derive("nonce")), oauth2.S256ChallengeOption(a.derive("verifier"))), nil
}

// Finish checks the state and the code that the browser came back with.
func (s *SignOn) Finish(ctx context.Context, a Attempt, state, code string) (Login, error) {
	if a.Secret == "" || state != a.derive("state") {
		return Login{}, ErrStrayAnswer
	}
	token, err := s.redeem(ctx, a, code)
	if err != nil {
		return Login{}, err
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return Login{}, err
	}
	role, err := roleIn(claims, a.Settings)
	if err != nil {
		return Login{}, err
	}
	user, err := s.enrol(ctx, token.Issuer+" "+token.Subject, nameIn(claims), role)
	if err != nil {
		return Login{}, err
	}
	return newLogin(ctx, s.store, user)
}

// redeem trades a code for an ID token, and verifies that.
func (s *SignOn) redeem(ctx context.Context, a Attempt, code string) (*oidc.IDToken, error) {
	provider, err := s.discover(ctx, a.Settings.Issuer)
	if err != nil {
		return nil, err
	}
	answer, err := a.config(provider).Exchange(oidc.ClientContext(ctx, s.client), code, oauth2.VerifierOption(a.derive("verifier")))
	if err != nil {
		return nil, err
	}
	signed, _ := answer.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: a.Settings.ClientID}).Verify(ctx, signed)
	if err == nil && (token.Nonce != a.derive("nonce") || token.Subject == "") {
		return nil, errors.New("the ID token has the wrong nonce, or no subject")
	}
	return token, err
}

// enrol brings a person's account into line with the provider. The subject alone
// finds the account, since people can often choose their own names and addresses.
func (s *SignOn) enrol(ctx context.Context, subject, name string, role Role) (store.User, error) {
	user, err := s.store.UserBySubject(ctx, subject)
	known := err == nil
	switch {
	case !known && !errors.Is(err, model.ErrNotFound):
		return user, err
	case known && role == "":
		return user, cmp.Or(s.store.DeleteUser(ctx, user.Name), errUnmapped)
	case role == "":
		return user, errUnmapped
	case known:
		user.Role = string(role)
		return user, s.store.ChangeUser(ctx, user.Name, user.Role, "")
	}
	user = store.User{Name: providerPrefix + name, Role: string(role), Subject: subject}
	if err = s.store.AddUser(ctx, user); errors.Is(err, model.ErrConflict) {
		user.Name += fmt.Sprintf("-%.4x", digest(subject))
		err = s.store.AddUser(ctx, user)
	}
	return user, err
}

func nameIn(claims map[string]any) string {
	for _, claim := range []string{"preferred_username", "email", "sub"} {
		if name, _ := claims[claim].(string); checkName(name) == nil {
			return name
		}
	}
	return "user"
}

// roleIn gives the highest role that the claims map to, or else the default. A
// claim that is absent says nothing of the person, so it is an error unless the
// default applies, and their account stays as it is.
func roleIn(claims map[string]any, settings *project.OIDC) (Role, error) {
	name := cmp.Or(settings.RoleClaim, "groups")
	claim := claimAt(claims, name)
	switch {
	case claim == nil && len(settings.Roles) > 0 && isWithheld(claims, name):
		return "", fmt.Errorf("%w: the provider left %q out of the token, as Entra does for people in over 200 groups; "+
			"ask an admin to send only the groups assigned to the application, or to use app roles with role_claim: roles", ErrNoRole, name)
	case claim == nil && settings.DefaultRole == "":
		return "", fmt.Errorf("%w: the provider sent no %q claim; ask an admin to check your groups, oidc.role_claim and oidc.scopes", ErrNoRole, name)
	}
	values, many := claim.([]any)
	if !many {
		values = []any{claim}
	}
	var best Role
	for _, value := range values {
		if text, ok := value.(string); ok && Role(settings.Roles[text]).rank() > best.rank() {
			best = Role(settings.Roles[text])
		}
	}
	return cmp.Or(best, Role(settings.DefaultRole)), nil
}

// isWithheld reports whether the token says that a claim exists, but is not in it.
func isWithheld(claims map[string]any, name string) bool {
	return claimAt(claims, "_claim_names."+name) != nil || name == "groups" && claims["hasgroups"] != nil
}

// claimAt finds a claim by its name, or by a path such as realm_access.roles.
func claimAt(claims map[string]any, path string) any {
	if value, found := claims[path]; found {
		return value
	}
	first, rest, _ := strings.Cut(path, ".")
	if inner, ok := claims[first].(map[string]any); ok {
		return claimAt(inner, rest)
	}
	return nil
}
