package webclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// A bodyError is a failure of the network part of the way through a response.
type bodyError struct{ error }

func (b bodyError) Error() string { return "the response broke off: " + b.error.Error() }
func (b bodyError) Unwrap() error { return b.error }

// watch sends a request, and cancels it if the server is ever silent for too long.
func watch(transport http.RoundTripper, request *http.Request, cancel context.CancelCauseFunc, patience time.Duration) (*http.Response, error) {
	alarm := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %s (timeout)", patience)) })
	defer alarm.Stop()
	cause := func(err error) error { return cmp.Or(context.Cause(request.Context()), err) }
	response, err := transport.RoundTrip(request)
	if err != nil {
		defer cancel(nil)
		return nil, cause(err)
	}
	response.Body = &watchedBody{response.Body, alarm, patience, cancel, cause}
	return response, nil
}

// A watchedBody counts only the time spent waiting in Read, so its reader may be slow.
type watchedBody struct {
	body     io.ReadCloser
	alarm    *time.Timer
	patience time.Duration
	cancel   context.CancelCauseFunc
	cause    func(error) error
}

func (w *watchedBody) Read(into []byte) (int, error) {
	w.alarm.Reset(w.patience)
	defer w.alarm.Stop()
	count, err := w.body.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = bodyError{w.cause(err)}
	}
	return count, err
}

func (w *watchedBody) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}
