package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/oauth2"

	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
	"github.com/pintail-data/pintail/internal/lib/excerpt"
)

// An api sends requests to Google's JSON services, and retries them.
type api struct {
	client *retryablehttp.Client
	// tokens is nil for anonymous access.
	tokens oauth2.TokenSource
}

func newAPI(retries int) api {
	return api{client: &retryablehttp.Client{
		HTTPClient:   cloud.NewClient(),
		RetryMax:     retries,
		RetryWaitMin: 250 * time.Millisecond,
		RetryWaitMax: 30 * time.Second,
		Backoff:      retryablehttp.DefaultBackoff,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			return ctx.Err() == nil && cloud.Transient(response, err), nil
		},
	}}
}

// send returns a response of success, or of an upload that is to go on.
func (a api) send(ctx context.Context, method, url string, header http.Header, body []byte) (*http.Response, error) {
	// An empty body must be nil, or it is sent chunked and without its length.
	var content any
	if len(body) > 0 {
		content = body
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, method, url, content)
	if err != nil {
		return nil, cloud.WithoutURL(err)
	}
	if header != nil {
		request.Header = header
	}
	if err := a.authorize(request.Request); err != nil {
		return nil, err
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, cloud.WithoutURL(err)
	}
	if response.StatusCode < 300 || response.StatusCode == statusIncomplete && method == http.MethodPut {
		return response, nil
	}
	defer drainAndClose(response)
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	return nil, &cloud.StatusError{Status: response.StatusCode, Message: messageIn(response.Header, text)}
}

// call sends body as JSON and decodes the answer. Either may be nil.
func (a api) call(ctx context.Context, method, url string, body, answer any) (err error) {
	var text []byte
	if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return err
		}
	}
	response, err := a.send(ctx, method, url, http.Header{"Content-Type": {"application/json"}}, text)
	if err != nil {
		return err
	}
	defer drainAndClose(response)
	if answer == nil {
		return nil
	}
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return fmt.Errorf("reading the service's answer: %w", err)
	}
	return nil
}

func (a api) authorize(request *http.Request) error {
	if a.tokens == nil {
		return nil
	}
	token, err := await(request.Context(), a.tokens.Token)
	if err != nil {
		return signInError(err)
	}
	token.SetAuthHeader(request)
	return nil
}

// signInError never passes for a missing object, whatever the status was.
func signInError(err error) error {
	const prefix = "signing in to Google Cloud: "
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && !cloud.Transient(refused.Response, nil) {
		var answer struct {
			Error       string
			Description string `json:"error_description"`
		}
		_ = json.Unmarshal(refused.Body, &answer)
		return &cloud.StatusError{Status: http.StatusUnauthorized, Message: prefix + cmp.Or(answer.Description, answer.Error, refused.Response.Status)}
	}
	if cloud.HasStatus(err, http.StatusNotFound) {
		return errors.New(prefix + err.Error())
	}
	return fmt.Errorf(prefix+"%w", err)
}

// await lets a caller give up on work that takes no context.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// messageIn finds the cause in an error's body: JSON, or text from a download.
func messageIn(header http.Header, body []byte) string {
	var answer struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &answer) == nil || strings.HasPrefix(string(body), "<") || header.Get("Content-Encoding") != "" {
		return answer.Error.Message
	}
	line, _, _ := strings.Cut(string(body), "\n")
	return excerpt.Of(line, 300)
}

// drainAndClose frees a response's connection for the next request.
func drainAndClose(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 1<<16)
	_ = response.Body.Close()
}
