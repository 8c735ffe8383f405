package webclient

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/lib/connstate"
	"github.com/pintail-data/pintail/internal/model"
)

// A limitKey names the limiter that all clients of a connection share.
type limitKey struct{ connID, limit string }

// limiterOf reads a limit such as 5/s, 100/min or 10/30s. Requests are evenly
// spaced, which keeps to it however the server counts.
func limiterOf(conn connection.Connection, limit string) (*rate.Limiter, error) {
	number, period, _ := strings.Cut(strings.ReplaceAll(limit, " ", ""), "/")
	for unit, words := range map[string]string{"1s": "s sec second", "1m": "m min minute", "1h": "h hr hour", "1d": "d day"} {
		if strings.Contains(" "+words+" ", " "+period+" ") {
			period = unit
		}
	}
	count, countErr := strconv.ParseFloat(number, 64)
	span, spanErr := model.ParseDuration(period)
	if countErr == nil && spanErr == nil && count > 0 && span > 0 {
		return connstate.Shared(conn.State(), limitKey{conn.ID, limit}, rate.NewLimiter(rate.Limit(count/span.Seconds()), 1)), nil
	}
	return nil, errors.New("it must be a number of requests in a time, such as 5/s, 100/m or 10/30s")
}

// awaitTurn is Limiter.Wait, which would fail at once if the task's time were to run out first.
func (c *Client) awaitTurn(ctx context.Context) error {
	if c.limiter == nil {
		return nil
	}
	turn := c.limiter.Reserve()
	select {
	case <-time.After(turn.Delay()):
		return nil
	case <-ctx.Done():
		turn.Cancel()
		return context.Cause(ctx)
	}
}

// RoundTrip sends one hop, and sends it again with a new token if its own is
// refused. The server has then not acted, so that is safe whatever the method.
func (e *exchange) RoundTrip(hop *http.Request) (*http.Response, error) {
	response, token, err := e.sendInTurn(hop, "")
	if err != nil || token == "" || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	_ = response.Body.Close() // Only its status matters.
	if hop = hop.Clone(hop.Context()); hop.ContentLength > 0 {
		hop.Body = io.NopCloser(bytes.NewReader(e.request.Body))
	}
	response, _, err = e.sendInTurn(hop, token)
	return response, err
}

func (e *exchange) sendInTurn(hop *http.Request, refused string) (response *http.Response, token string, err error) {
	if e.isOwn(hop) {
		if err = e.awaitTurn(hop.Context()); err == nil && e.tokens != nil {
			token, err = e.tokens.Token(hop.Context(), refused)
		}
	}
	if err == nil {
		response, err = e.sendHop(hop, token)
	}
	return response, token, err
}
