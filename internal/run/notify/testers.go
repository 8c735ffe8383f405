package notify

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/mail"
)

// Testers gives a test for each type of connection that only notifications use.
func Testers() map[string]func(context.Context, connection.Connection) error {
	return map[string]func(context.Context, connection.Connection) error{
		"smtp": mail.Test, "slack": testSlack, "slackwebhook": testSlackWebhook,
	}
}

func testSlack(ctx context.Context, conn connection.Connection) error {
	if conn.Password == "" {
		return errors.New("it needs a token as its password")
	}
	return callSlack(ctx, conn, "auth.test", struct{}{})
}

// testSlackWebhook posts a message, which is all that a webhook can do.
func testSlackWebhook(ctx context.Context, conn connection.Connection) error {
	return postToSlackWebhook(ctx, conn, map[string]string{"text": "Pintail is testing the connection " + conn.ID + "."})
}
