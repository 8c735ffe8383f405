// Package cloud holds what the clients of object stores have in common.
package cloud

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

const parallelRequests = 64

// Extras returns a connection's extras as text, without Airflow's old
// extra__TYPE__ prefix. Blank ones, which Airflow's forms leave, are dropped.
// Any other that is not known is an error.
func Extras(conn connection.Connection, known ...string) (map[string]string, error) {
	extras := map[string]string{}
	for key, value := range conn.Extra.All() {
		name := strings.TrimPrefix(key, "extra__"+conn.Type+"__")
		if value == nil || value == "" || name != key && extras[name] != "" {
			continue
		}
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the extra %q is not supported%s", key, suggest.Hint(name, known))
		}
		text, isText := value.(string)
		if !isText {
			encoded, err := json.Marshal(value)
			if err != nil {
				return nil, fmt.Errorf("the extra %q: %w", key, err)
			}
			text = string(encoded)
		}
		extras[name] = text
	}
	return extras, nil
}

// NewClient returns a client for many parallel requests. It decompresses
// nothing, and follows no redirect, since credentials would go along.
func NewClient() *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout:   10 * time.Second,
			ResponseHeaderTimeout: 2 * time.Minute,
			IdleConnTimeout:       time.Minute,
			MaxIdleConnsPerHost:   parallelRequests,
			DisableCompression:    true,
		},
	}
}

// Transient reports whether a request that ended so is worth another try.
func Transient(response *http.Response, err error) bool {
	if err == nil {
		return slices.Contains([]int{408, 429, 500, 502, 503, 504}, response.StatusCode)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, http.ErrSchemeMismatch)
}

// WithoutURL drops the URL, which may hold a token, from a request's error.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// A StatusError is a service's answer to a request that it did not carry out.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string {
	if e.Message == "" {
		return fmt.Sprintf("%s (HTTP %d)", http.StatusText(e.Status), e.Status)
	}
	return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status)
}

// Is matches the errors of package fs.
func (e *StatusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.Status == http.StatusNotFound ||
		target == fs.ErrPermission && (e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden)
}

// HasStatus reports whether err is a StatusError with that status.
func HasStatus(err error, status int) bool {
	failed, ok := errors.AsType[*StatusError](err)
	return ok && failed.Status == status
}

// DeleteEach calls remove for the keys in parallel. A missing one is no error.
func DeleteEach(ctx context.Context, keys []string, remove func(context.Context, string) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, key := range keys {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			if err := remove(running, key); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s: %w", key, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Fill puts the next size bytes of content in buffer, and reports whether
// content ended first. Unlike io.ReadFull, it tells an end from a broken source.
func Fill(buffer *bytes.Buffer, content io.Reader, size int64) (ended bool, err error) {
	buffer.Reset()
	n, err := buffer.ReadFrom(io.LimitReader(content, size))
	return n < size, err
}

// Tail reads a stream of unknown length, and keeps only its last bytes.
func Tail(body io.Reader, count int64) (last io.Reader, size int64, err error) {
	var kept bytes.Buffer
	for err == nil {
		var read int64
		read, err = io.CopyN(&kept, body, 1<<20)
		size += read
		kept.Next(max(kept.Len()-int(count), 0))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return &kept, size, err
}
