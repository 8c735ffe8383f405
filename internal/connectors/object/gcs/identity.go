package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const signInTimeout = time.Minute

// An identity is who the requests come from.
type identity struct {
	api     api
	project string
	// signer is nil unless the identity can sign URLs, as email.
	signer func(ctx context.Context, text []byte) ([]byte, error)
	email  string
}

// identify finds the credentials that the settings ask for. iam is the address
// of the service that impersonates accounts.
func identify(s settings, base api, iam string) (identity, error) {
	id := identity{api: base, project: s.project}
	credentials, err := findCredentials(s, base)
	if err != nil {
		return id, err
	}
	if credentials != nil {
		id.api.tokens = credentials.TokenSource
		id.project = cmp.Or(id.project, credentials.ProjectID)
		if key, err := google.JWTConfigFromJSON(credentials.JSON); err == nil {
			id.email, id.signer = key.Email, keySigner(key.PrivateKey)
		}
	}
	if len(s.chain) > 0 {
		if credentials == nil {
			return id, errors.New("impersonation_chain needs credentials to start from, and none were found")
		}
		account := impersonation{api: id.api, iam: iam, chain: s.chain, scopes: s.scopes}
		id.api.tokens = oauth2.ReuseTokenSource(nil, account)
		id.email, id.signer = s.chain[len(s.chain)-1], account.sign
	}
	if s.requesterPays && id.project == "" {
		return id, errors.New("gcs.requester-pays needs a project to bill: set the extra project")
	}
	return id, nil
}

// findCredentials returns nil for anonymous access.
func findCredentials(s settings, base api) (*google.Credentials, error) {
	if s.anonymous {
		return nil, nil
	}
	// Tokens are renewed with this context for as long as the store lives.
	client := base.client.StandardClient()
	client.Timeout = signInTimeout
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, client)
	scopes := s.scopes
	if len(s.chain) > 0 {
		scopes = []string{cloudScope}
	}
	if s.key == nil {
		credentials, err := google.FindDefaultCredentials(ctx, scopes...)
		if err != nil && strings.Contains(err.Error(), "could not find default credentials") {
			return nil, nil
		}
		return credentials, err
	}
	var file struct{ Type google.CredentialsType }
	if json.Unmarshal(s.key, &file) != nil || file.Type == "" {
		return nil, errors.New("key_path or keyfile_dict must hold a Google credentials file in JSON")
	}
	return google.CredentialsFromJSONWithType(ctx, s.key, file.Type, scopes...)
}

// An impersonation acts as the last service account of a chain.
type impersonation struct {
	api           api
	iam           string
	chain, scopes []string
}

// Token makes an impersonation an oauth2.TokenSource.
func (i impersonation) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), signInTimeout)
	defer cancel()
	var answer struct {
		AccessToken string
		ExpireTime  time.Time
	}
	if err := i.call(ctx, "generateAccessToken", map[string]any{"scope": i.scopes}, &answer); err != nil {
		return nil, err
	}
	return &oauth2.Token{AccessToken: answer.AccessToken, Expiry: answer.ExpireTime}, nil
}

func (i impersonation) sign(ctx context.Context, text []byte) ([]byte, error) {
	var answer struct{ SignedBlob []byte }
	err := i.call(ctx, "signBlob", map[string]any{"payload": text}, &answer)
	return answer.SignedBlob, err
}

func (i impersonation) call(ctx context.Context, method string, body map[string]any, answer any) error {
	const accounts = "projects/-/serviceAccounts/"
	target, delegates := i.chain[len(i.chain)-1], []string{}
	for _, account := range i.chain[:len(i.chain)-1] {
		delegates = append(delegates, accounts+account)
	}
	body["delegates"] = delegates
	address := i.iam + "/v1/" + accounts + url.PathEscape(target) + ":" + method
	if err := i.api.call(ctx, http.MethodPost, address, body, answer); err != nil {
		return fmt.Errorf("impersonating %s: %w", target, err)
	}
	return nil
}
