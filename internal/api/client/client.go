// Package client is the service.Service of a remote server, over HTTP.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/internal/model"
)

// A Client calls one server. Its errors match model.InvalidError where the server blames the
// input, and model.ErrNotFound where it does not have what was named.
type Client struct {
	web    *webclient.Client
	base   *url.URL
	header http.Header
}

// New takes the values of PINTAIL_URL and PINTAIL_TOKEN, and sends nothing.
func New(address, token string) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil || strings.ContainsAny(address, "?#") {
		return nil, model.Invalidf("PINTAIL_URL must be a server's address, as in https://pintail.example.com:8080, with no login or query")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, model.Invalidf("PINTAIL_URL is set, and PINTAIL_TOKEN is not; `pintail users token NAME` on the server makes one")
	}
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	if err := webclient.CheckHeader(header); err != nil {
		return nil, model.Invalidf("PINTAIL_TOKEN: %w", err)
	}
	web, err := webclient.New(connection.Connection{})
	return &Client{web: web, base: base, header: header}, err
}

// Name is the server's address.
func (c *Client) Name() string { return c.base.String() }

// HasServer is always true.
func (c *Client) HasServer(context.Context) bool { return true }

// Unsupported is the error for what a remote server cannot do.
func Unsupported(what string) error {
	return model.Invalidf("%s does not work on a remote server; unset PINTAIL_URL to act on the project here", what)
}

// path fills in a format with values, each of which stays one step or one value.
func path(format string, values ...any) string {
	escaped := make([]any, len(values))
	for i, value := range values {
		escaped[i] = webclient.Escape(fmt.Sprint(value))
	}
	return fmt.Sprintf(format, escaped...)
}

// fields is a request's body.
type fields = map[string]any

// open sends a request, and returns the body of its answer.
func (c *Client) open(ctx context.Context, method, path string, body any) (_ io.ReadCloser, err error) {
	request := webclient.Request{Method: method, Header: c.header}
	if request.URL, err = url.Parse(c.Name() + path); err != nil {
		return nil, err
	}
	if body != nil {
		request.Timeout = 24 * time.Hour // A query may think for long, and Ctrl-C ends the wait.
		if request.Body, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	response, err := c.web.Open(ctx, request)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return response.Body, nil
}

// call sends a request, and decodes its answer into reply unless that is nil.
func (c *Client) call(ctx context.Context, method, path string, body any, reply any) error {
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	if reply == nil {
		return nil
	}
	if err := json.NewDecoder(answer).Decode(reply); err != nil {
		return fmt.Errorf("cannot read the answer of %s: %w", c.Name(), err)
	}
	return nil
}

func (c *Client) get(ctx context.Context, path string, reply any) error {
	return c.call(ctx, http.MethodGet, path, nil, reply)
}

// list reads the items under a key, from page after page.
func list[T any](ctx context.Context, c *Client, path, key string) (all []T, _ error) {
	const pageSize = 100
	joint := "?"
	if strings.Contains(path, "?") {
		joint = "&"
	}
	for {
		var page map[string]json.RawMessage
		if err := c.get(ctx, fmt.Sprintf("%s%slimit=%d&offset=%d", path, joint, pageSize, len(all)), &page); err != nil {
			return nil, err
		}
		var items []T
		if err := json.Unmarshal(page[key], &items); err != nil {
			return nil, fmt.Errorf("cannot read the %s of %s: %w", key, c.Name(), err)
		}
		if all = append(all, items...); len(items) < pageSize {
			return all, nil
		}
	}
}

// explain gives an error the kind that its HTTP status stands for.
func (c *Client) explain(ctx context.Context, err error) error {
	status, answered := errors.AsType[*webclient.StatusError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !answered:
		return fmt.Errorf("cannot reach the server at PINTAIL_URL: %w", err)
	}
	detail := detailOf(status)
	if detail == "" {
		return fmt.Errorf("PINTAIL_URL does not lead to a working Pintail server: %w", err)
	}
	switch status.Code {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s refuses PINTAIL_TOKEN, which is wrong, expired or revoked", c.Name())
	case http.StatusNotFound:
		return model.Invalid(model.Errorf(model.ErrNotFound, "%s", detail))
	case http.StatusConflict:
		return model.Invalid(model.Errorf(model.ErrConflict, "%s", detail))
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return model.Invalidf("%s", detail)
	}
	return errors.New(detail)
}

// detailOf reads the message in an error's body, if that is the API's.
func detailOf(status *webclient.StatusError) string {
	var plain struct{ Detail string }
	var listed struct{ Detail []struct{ Msg string } }
	if json.Unmarshal(status.Body, &plain) != nil && json.Unmarshal(status.Body, &listed) == nil && len(listed.Detail) > 0 {
		return listed.Detail[0].Msg
	}
	return plain.Detail
}

// asFailure makes a refusal a failed operation, and not invalid input, as a
// missing setting or bad SQL is on this machine.
func asFailure(err error) error {
	if invalid, isInvalid := errors.AsType[model.InvalidError](err); isInvalid {
		return invalid.Unwrap()
	}
	return err
}
