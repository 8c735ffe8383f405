// Package mail sends mail through an smtp connection.
package mail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/pintail-data/pintail/connection"
)

// A Message is a mail. Its texts are encoded, so none can start a header.
type Message struct {
	// ID goes before the sender's domain in the Message-ID. It is the same for every try.
	ID string
	// Each of To is an address, or several with commas between them.
	To            []string
	Subject, Body string
	// HTML, if set, says what Body does, for programs that can show it.
	HTML        string
	Attachments []Attachment
}

// An Attachment is a file in a mail.
type Attachment struct {
	Name    string
	Content []byte
}

// CheckAddresses refuses a text that is not an address, or several with commas between them.
func CheckAddresses(texts []string) error {
	_, invalid := parseAddresses(texts)
	return invalid
}

// Test logs in and sends nothing.
func Test(ctx context.Context, conn connection.Connection) error {
	s, err := readServer(conn)
	if err != nil {
		return err
	}
	return s.session(ctx, func(*smtp.Client) error { return nil })
}

// Send sends m to the addresses that are not in reached, and adds those that the
// server accepted. A bad address is an error, but the others still get the mail.
func Send(ctx context.Context, conn connection.Connection, m Message, reached map[string]bool) error {
	s, err := readServer(conn)
	if err != nil {
		return err
	}
	to, invalid := parseAddresses(m.To)
	pending := slices.DeleteFunc(slices.Clone(to), func(a *netmail.Address) bool { return reached[a.Address] })
	if len(pending) == 0 {
		return invalid
	}
	return errors.Join(invalid, s.session(ctx, func(client *smtp.Client) error {
		delivered, err := deliver(client, s.from, pending, m.compose(s.from, to))
		for _, a := range delivered {
			reached[a.Address] = true
		}
		return err
	}))
}

// parseAddresses returns the addresses that it can read, and an error for the rest.
func parseAddresses(texts []string) (all []*netmail.Address, invalid error) {
	for _, text := range texts {
		addresses, err := netmail.ParseAddressList(text)
		if all = append(all, addresses...); err != nil {
			invalid = errors.Join(invalid, fmt.Errorf("%q is not a mail address", text))
		}
	}
	return all, invalid
}

func (m Message) compose(from *netmail.Address, to []*netmail.Address) *gomail.Msg {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.FromMailAddress(from)
	msg.ToMailAddress(to...)
	msg.Subject(m.Subject)
	msg.SetMessageIDWithValue(m.ID + from.Address[strings.LastIndex(from.Address, "@"):])
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	msg.SetBodyString(gomail.TypeTextPlain, strings.ToValidUTF8(m.Body, "?"))
	if m.HTML != "" {
		msg.AddAlternativeString(gomail.TypeTextHTML, strings.ToValidUTF8(m.HTML, "?"))
	}
	for _, file := range m.Attachments {
		msg.AttachReadSeeker(file.Name, bytes.NewReader(file.Content))
	}
	return msg
}

// deliver skips the recipients that the server refuses. go-mail's Send would then send to nobody.
func deliver(client *smtp.Client, from *netmail.Address, to []*netmail.Address, msg *gomail.Msg) (delivered []*netmail.Address, refused error) {
	if err := client.Mail(envelopeAddress(from)); err != nil {
		return nil, err
	}
	for _, a := range to {
		if err := client.Rcpt(envelopeAddress(a)); err != nil {
			refused = errors.Join(refused, fmt.Errorf("mail to %s: %w", a.Address, err))
		} else {
			delivered = append(delivered, a)
		}
	}
	if len(delivered) == 0 {
		return nil, refused
	}
	data, err := client.Data()
	if err != nil {
		return nil, err
	}
	if _, err := msg.WriteTo(data); err != nil {
		_ = client.Close() // Ending the data would send half a mail.
		return nil, err
	}
	if err := data.Close(); err != nil {
		return nil, err
	}
	return delivered, refused
}

func envelopeAddress(a *netmail.Address) string {
	return (&netmail.Address{Address: a.Address}).String()
}
