package mail

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/textproto"
	"net/url"

	"github.com/wneessen/go-mail/smtp"

	"github.com/pintail-data/pintail/internal/connectors/oauth"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

// readOAuth reads Airflow's extras, in which the login is the mailbox, or else those of an http connection.
func (s *server) readOAuth() (err error) {
	grant := oauth.GrantOf(s.Connection)
	if tenant := webclient.Extra(s.Connection, "tenant_id"); tenant != "" {
		grant.TokenURL = cmp.Or(grant.TokenURL, "https://login.microsoftonline.com/"+url.PathEscape(tenant)+"/oauth2/v2.0/token")
		grant.Scope = cmp.Or(grant.Scope, "https://outlook.office365.com/.default")
	}
	if s.mailbox = s.Login; s.Login == "" || s.Login == grant.ClientID {
		s.mailbox = s.from.Address
	}
	if fixed := webclient.Extra(s.Connection, "access_token"); fixed != "" && grant.TokenURL == "" {
		s.token = func(context.Context, string) (string, error) { return fixed, nil }
		return nil
	}
	source, err := oauth.New(grant, s.State(), http.DefaultTransport, s.timeout)
	if err == nil {
		s.token = source.Token
	}
	return err
}

// connectByToken logs in with XOAUTH2, and once more with a new token if the first is refused.
func (s server) connectByToken(ctx context.Context) (*smtp.Client, error) {
	for refused := ""; ; {
		token, err := s.token(ctx, refused)
		if err != nil {
			return nil, err
		}
		client, err := s.connect(ctx)
		if err != nil {
			return nil, err
		}
		if _, encrypted := client.TLSConnectionState(); !encrypted && s.noSSL && s.Host != "localhost" && !net.ParseIP(s.Host).IsLoopback() {
			return nil, errors.New("the token was not sent, as the connection is not encrypted; remove the extra disable_tls")
		}
		err = client.Auth(smtp.XOAuth2Auth(s.mailbox, token))
		if _, isAnswer := errors.AsType[*textproto.Error](err); !isAnswer || refused != "" {
			return client, err
		}
		refused = token
	}
}
