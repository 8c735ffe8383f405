package notify

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/mail"
)

// sendMail sends one mail to the recipients who have not been reached.
func sendMail(ctx context.Context, conn connection.Connection, m *message, reached map[string]bool) error {
	if len(m.To) == 0 {
		return errors.New(`the notification needs addresses in "to"`)
	}
	return mail.Send(ctx, conn, m.asMail(), reached)
}

func (m *message) asMail() mail.Message {
	return mail.Message{
		ID: m.ID, To: m.To, Subject: "[Pintail] " + m.Summary,
		Body: fmt.Sprintf("%s\n%s\n\n%s\n", m.Summary, m.Link, strings.Join(m.paragraphs(), "\n\n")),
	}
}
