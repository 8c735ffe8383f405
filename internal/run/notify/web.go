package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

func sendWebhook(ctx context.Context, conn connection.Connection, m *message) error {
	if conn.Host == "" {
		return errors.New("it needs a host, which is the webhook's URL")
	}
	_, err := post(ctx, conn, http.Header{"Idempotency-Key": {m.ID}}, m)
	return err
}

func sendSlackWebhook(ctx context.Context, conn connection.Connection, m *message) error {
	return postToSlackWebhook(ctx, conn, slackMessage(m))
}

// postToSlackWebhook takes the password for the webhook's URL, or for the end of it.
func postToSlackWebhook(ctx context.Context, conn connection.Connection, document any) error {
	address := conn.Password
	if address == "" {
		return errors.New("it needs the webhook's URL as its password, where it is kept secret")
	}
	if !webclient.IsAbsolute(address) {
		base := cmp.Or(conn.Host, "hooks.slack.com/services")
		if !webclient.IsAbsolute(base) {
			base = cmp.Or(conn.Schema, "https") + "://" + base
		}
		address = strings.TrimRight(base, "/") + "/" + strings.TrimLeft(address, "/")
	}
	web := slackAt(conn, address)
	if !webclient.IsAbsolute(conn.Password) {
		web.Port = conn.Port
	}
	_, err := post(ctx, web, nil, document)
	return err
}

// sendSlack posts, with a bot's token, to each channel that has not been reached.
func sendSlack(ctx context.Context, conn connection.Connection, m *message, reached map[string]bool) (failures error) {
	if conn.Password == "" || len(m.To) == 0 {
		return errors.New(`it needs a token as its password, and the notification needs channels in "to"`)
	}
	body := slackMessage(m)
	for _, channel := range m.To {
		if reached[channel] {
			continue
		}
		body["channel"] = channel
		err := callSlack(ctx, conn, "chat.postMessage", body)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("posting to %s: %w", channel, err))
		}
		reached[channel] = err == nil
	}
	return failures
}

// callSlack calls a method of Slack's API with a bot's token.
func callSlack(ctx context.Context, conn connection.Connection, method string, document any) error {
	base := cmp.Or(webclient.Extra(conn, "base_url"), "https://slack.com/api")
	web := slackAt(conn, strings.TrimRight(base, "/")+"/"+method)
	answer, err := post(ctx, web, http.Header{"Authorization": {"Bearer " + conn.Password}}, document)
	return cmp.Or(err, slackRefusal(answer))
}

// slackRefusal reads an answer of Slack's API, which refuses with status 200.
func slackRefusal(answer []byte) error {
	var verdict struct {
		OK    bool
		Error string
	}
	if json.Unmarshal(answer, &verdict) == nil && verdict.OK {
		return nil
	}
	return fmt.Errorf("the answer was %s", cmp.Or(verdict.Error, "not one of Slack's"))
}

// slackAt makes an http connection of a Slack one.
func slackAt(conn connection.Connection, address string) connection.Connection {
	web := connection.Connection{ID: conn.ID, Type: "http", Host: address, Extra: &dag.Object{}}
	for _, name := range []string{"timeout", "proxy"} {
		if value := webclient.Extra(conn, name); value != "" {
			web.Extra.Set(name, value)
		}
	}
	return web
}

// post sends JSON to a connection's URL, and returns the start of the answer.
// Its errors leave out the URL, whose path is often the secret.
func post(ctx context.Context, conn connection.Connection, header http.Header, document any) ([]byte, error) {
	client, err := webclient.New(conn)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	defer client.Close()
	request := webclient.Request{Method: http.MethodPost, Header: header, Public: http.Header{"Content-Type": {"application/json; charset=utf-8"}}}
	if request.URL, err = client.Resolve(""); err != nil {
		return nil, err
	}
	if request.Body, err = json.Marshal(document); err != nil {
		return nil, err
	}
	response, err := client.Open(ctx, request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.Request.Method != http.MethodPost {
		return nil, errors.New("the server redirected it in a way that drops the message; use the URL that it leads to")
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // The status has said that it arrived.
	return answer, nil
}

// extra gives one of a connection's extras as text, or "".
