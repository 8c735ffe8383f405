package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/internal/model"
)

// A server is an smtp connection, as Airflow defines it.
type server struct {
	connection.Connection
	from *netmail.Address
	// noSSL starts unencrypted, and noSTARTTLS then stays so.
	noSSL, noSTARTTLS bool
	tls               *tls.Config
	timeout           time.Duration
	// token, if set, gives what logs in to the mailbox in place of a password.
	token   func(ctx context.Context, refused string) (string, error)
	mailbox string
}

func readServer(conn connection.Connection) (s server, err error) {
	extra := func(name, fallback string) string { return cmp.Or(webclient.Extra(conn, name), fallback) }
	s = server{Connection: conn, tls: &tls.Config{ServerName: conn.Host, InsecureSkipVerify: extra("ssl_context", "") == "none"}}
	if conn.Host == "" {
		return s, errors.New("it needs a host")
	}
	if s.from, err = netmail.ParseAddress(extra("from_email", conn.Login)); err != nil {
		return s, errors.New("extra from_email must be the sender's address")
	}
	for name, flag := range map[string]*bool{"disable_ssl": &s.noSSL, "disable_tls": &s.noSTARTTLS} {
		if *flag, err = strconv.ParseBool(extra(name, "false")); err != nil {
			return s, fmt.Errorf("extra %s must be true or false", name)
		}
	}
	if s.timeout, err = model.ParseDuration(extra("timeout", "30")); err != nil || s.timeout <= 0 {
		return s, errors.New("extra timeout must be a number of seconds above zero")
	}
	if s.noSSL {
		s.Port = cmp.Or(s.Port, gomail.DefaultPortTLS)
	}
	s.Port = cmp.Or(s.Port, gomail.DefaultPortSSL)
	switch strings.ToLower(extra("auth", extra("auth_type", "basic"))) {
	case "basic":
	case "oauth2":
		err = s.readOAuth()
	default:
		err = errors.New("extra auth, or auth_type, must be basic or oauth2")
	}
	return s, err
}

// session connects, logs in and calls use, all within the connection's timeout.
func (s server) session(ctx context.Context, use func(*smtp.Client) error) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, os.ErrDeadlineExceeded)
	defer cancel()
	defer func() {
		if errors.Is(err, net.ErrClosed) && ctx.Err() != nil {
			err = fmt.Errorf("the exchange with the server was cut short: %w", context.Cause(ctx))
		}
	}()
	var client *smtp.Client
	if s.token != nil {
		client, err = s.connectByToken(ctx)
	} else if client, err = s.connect(ctx); err == nil {
		err = s.login(client)
	}
	if err != nil {
		return err
	}
	defer func() { _ = client.Quit() }() // By then the mail has been accepted or refused.
	return use(client)
}

// connect returns a client whose socket is closed when ctx ends.
func (s server) connect(ctx context.Context) (*smtp.Client, error) {
	// go-mail's own dialer stops watching the context once it has connected.
	dial := func(context.Context, string, string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		if s.noSSL {
			return socket, nil
		}
		return tls.Client(socket, s.tls), nil
	}
	policy := gomail.NoTLS
	if s.noSSL && !s.noSTARTTLS {
		policy = gomail.TLSMandatory
	}
	dialer, err := gomail.NewClient(s.Host, gomail.WithDialContextFunc(dial), gomail.WithTimeout(s.timeout),
		gomail.WithTLSPolicy(policy), gomail.WithTLSConfig(s.tls))
	if err != nil {
		return nil, err
	}
	client, err := dialer.DialToSMTPClientWithContext(ctx)
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain && !s.noSSL {
		return nil, errors.New("the server does not start with TLS; for STARTTLS, set the extra disable_ssl to true")
	}
	if err != nil && strings.Contains(err.Error(), "STARTTLS") {
		return nil, fmt.Errorf("STARTTLS, which the extra disable_tls turns off: %w", err)
	}
	return client, err
}

// login uses PLAIN, or LOGIN where the server has only that. go-mail's own
// choice would fall back on NTLM and CRAM-MD5, even without encryption.
func (s server) login(client *smtp.Client) error {
	if s.Login == "" || s.Password == "" {
		return nil
	}
	auth := smtp.PlainAuth("", s.Login, s.Password, s.Host, false)
	_, offer := client.Extension("AUTH")
	if offered := strings.Fields(offer); slices.Contains(offered, "LOGIN") && !slices.Contains(offered, "PLAIN") {
		auth = smtp.LoginAuth(s.Login, s.Password, s.Host, false)
	}
	err := client.Auth(auth)
	if errors.Is(err, smtp.ErrUnencrypted) {
		return fmt.Errorf("the password was not sent: %w; remove the extra disable_tls", err)
	}
	return err
}
