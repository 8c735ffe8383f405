package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/model"
)

// A mailServer is an smtp connection, as Airflow defines it.
type mailServer struct {
	connection.Connection
	from *mail.Address
	// noSSL starts in the clear, and noSTARTTLS then stays so.
	noSSL, noSTARTTLS bool
	tls               *tls.Config
	timeout           time.Duration
}

func readMailServer(conn connection.Connection) (s mailServer, err error) {
	s = mailServer{Connection: conn, tls: &tls.Config{ServerName: conn.Host, InsecureSkipVerify: extra(conn, "ssl_context") == "none"}}
	if conn.Host == "" {
		return s, errors.New("it needs a host")
	}
	if cmp.Or(extra(conn, "auth_type"), "basic") != "basic" {
		return s, errors.New("extra auth_type: only basic, with a login and a password, is supported")
	}
	if s.from, err = mail.ParseAddress(cmp.Or(extra(conn, "from_email"), conn.Login)); err != nil {
		return s, errors.New("extra from_email must be the sender's address")
	}
	for name, flag := range map[string]*bool{"disable_ssl": &s.noSSL, "disable_tls": &s.noSTARTTLS} {
		if *flag, err = strconv.ParseBool(cmp.Or(extra(conn, name), "false")); err != nil {
			return s, fmt.Errorf("extra %s must be true or false", name)
		}
	}
	if s.timeout, err = model.ParseDuration(cmp.Or(extra(conn, "timeout"), "30")); err != nil || s.timeout <= 0 {
		return s, errors.New("extra timeout must be a number of seconds above zero")
	}
	if s.noSSL {
		s.Port = cmp.Or(s.Port, 587)
	}
	s.Port = cmp.Or(s.Port, 465)
	return s, nil
}

// sendMail sends one mail to the recipients who have not been reached. A bad
// address keeps it from none of the others.
func sendMail(ctx context.Context, conn connection.Connection, m *message, reached map[string]bool) error {
	server, err := readMailServer(conn)
	if err != nil {
		return err
	}
	to, refusals := recipients(m.To)
	pending := slices.DeleteFunc(slices.Clone(to), func(a *mail.Address) bool { return reached[a.Address] })
	if len(pending) == 0 {
		return refusals
	}
	ctx, cancel := context.WithTimeout(ctx, server.timeout)
	defer cancel()
	client, err := server.open(ctx)
	if err == nil {
		err = client.Mail(server.from.Address)
	}
	if err != nil {
		return err
	}
	defer func() { _ = client.Quit() }() // By then the mail has been taken or refused.
	accepted := slices.DeleteFunc(pending, func(a *mail.Address) bool {
		err := client.Rcpt(a.Address)
		if err != nil {
			refusals = errors.Join(refusals, fmt.Errorf("mail to %s: %w", a.Address, err))
		}
		return err != nil
	})
	if len(accepted) == 0 {
		return refusals
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	_, err = data.Write(letter(server.from, to, m))
	if err = cmp.Or(err, data.Close()); err != nil {
		return err
	}
	for _, a := range accepted {
		reached[a.Address] = true
	}
	return refusals
}

// recipients returns the addresses that it can read, and an error for the rest.
func recipients(texts []string) (to []*mail.Address, faults error) {
	if len(texts) == 0 {
		return nil, errors.New(`the notification needs addresses in "to"`)
	}
	for _, text := range texts {
		addresses, err := mail.ParseAddressList(text)
		if to = append(to, addresses...); err != nil {
			faults = errors.Join(faults, fmt.Errorf("%q is not a mail address", text))
		}
	}
	return to, faults
}

// open connects and logs in. The connection is closed when ctx ends.
func (s mailServer) open(ctx context.Context) (*smtp.Client, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline) // It only makes for a clearer error.
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	stream := socket
	if !s.noSSL {
		stream = tls.Client(socket, s.tls)
	}
	client, err := smtp.NewClient(stream, s.Host)
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return nil, errors.New("the server does not start with TLS; for STARTTLS, set the extra disable_ssl to true")
	} else if err != nil {
		return nil, err
	}
	name, _ := os.Hostname()
	if err := client.Hello(cmp.Or(name, "localhost")); err != nil {
		return nil, err
	}
	if s.noSSL && !s.noSTARTTLS {
		if err := client.StartTLS(s.tls); err != nil {
			return nil, fmt.Errorf("STARTTLS, which the extra disable_tls turns off: %w", err)
		}
	}
	if s.Login == "" || s.Password == "" {
		return client, nil
	}
	return client, client.Auth(&passwordAuth{login: s.Login, password: s.Password})
}

// passwordAuth logs in with PLAIN, or with LOGIN where a server has only that.
type passwordAuth struct {
	login, password string
	answers         []string
}

func (a *passwordAuth) Start(server *smtp.ServerInfo) (string, []byte, error) {
	// PlainAuth refuses to send a password to another machine in the clear.
	mechanism, response, err := smtp.PlainAuth("", a.login, a.password, server.Name).Start(server)
	if err != nil {
		return "", nil, fmt.Errorf("the password was not sent: %w; remove the extra disable_tls", err)
	}
	if slices.Contains(server.Auth, mechanism) || !slices.Contains(server.Auth, "LOGIN") {
		return mechanism, response, nil
	}
	a.answers = []string{a.login, a.password}
	return "LOGIN", nil, nil
}

func (a *passwordAuth) Next(_ []byte, more bool) ([]byte, error) {
	if !more {
		return nil, nil
	}
	if len(a.answers) == 0 {
		return nil, errors.New("the server asks for more than a login and a password")
	}
	answer := a.answers[0]
	a.answers = a.answers[1:]
	return []byte(answer), nil
}

// letter writes the mail. Every header is encoded, so that no text can start another.
func letter(from *mail.Address, to []*mail.Address, m *message) []byte {
	names := make([]string, len(to))
	for i, address := range to {
		names[i] = address.String()
	}
	var text bytes.Buffer
	for _, header := range [][2]string{
		{"From", from.String()},
		{"To", strings.Join(names, ",\r\n ")},
		{"Subject", mime.QEncoding.Encode("utf-8", "[Pintail] "+m.Summary)},
		{"Date", time.Now().Format(time.RFC1123Z)},
		{"Message-ID", "<" + m.ID + from.Address[strings.LastIndex(from.Address, "@"):] + ">"},
		{"Auto-Submitted", "auto-generated"},
		{"MIME-Version", "1.0"},
		{"Content-Type", "text/plain; charset=utf-8"},
		{"Content-Transfer-Encoding", "quoted-printable"},
	} {
		text.WriteString(header[0] + ": " + header[1] + "\r\n")
	}
	text.WriteString("\r\n")
	body := quotedprintable.NewWriter(&text)
	// Writing to a buffer cannot fail.
	_, _ = fmt.Fprintf(body, "%s\n%s\n\n%s\n", m.Summary, m.Link, strings.ToValidUTF8(strings.Join(m.paragraphs(), "\n\n"), "?"))
	_ = body.Close()
	return text.Bytes()
}
