package notify

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/connection"
)

// Testers gives a test for each type of connection that only notifications use.
func Testers() map[string]func(context.Context, connection.Connection) error {
	return map[string]func(context.Context, connection.Connection) error{
		"smtp": testMail, "slack": testSlack, "slackwebhook": testSlackWebhook,
	}
}

func testMail(ctx context.Context, conn connection.Connection) error {
	server, err := readMailServer(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, server.timeout)
	defer cancel()
	client, err := server.open(ctx)
	if err == nil {
		_ = client.Quit() // The login has been taken.
	}
	return err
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
