// Package request has what the benchmarks and the soak need to reach a server.
package request

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// FreeAddress gives a loopback address on which nothing listens.
func FreeAddress() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

// Send sends JSON, with the token if there is one. Any answer but success is an error.
func Send(ctx context.Context, method, url, token, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return nil, fmt.Errorf("%s %s: %s: %s", method, request.URL.RequestURI(), response.Status, text)
}
