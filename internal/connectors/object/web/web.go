// Package web reads http:// and https:// paths as objects.
package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

// Open is an object.Opener. A bucket is a host, and a key is the rest of the
// URL, query included.
func Open(_ context.Context, conn connection.Connection, place dag.Location) (object.Store, error) {
	client, err := webclient.New(conn)
	if err != nil {
		return nil, err
	}
	return &store{client: client, start: place.Scheme + "://"}, nil
}

type store struct {
	client *webclient.Client
	// start is what comes before the host in a URL.
	start string
}

func (s *store) locate(host, key string) (*url.URL, error) {
	path, query, hasQuery := strings.Cut(key, "?")
	key = strings.ReplaceAll(path, "#", "%23")
	if hasQuery {
		key += "?" + query
	}
	if key != "" {
		key = "/" + key
	}
	return webclient.Parse(s.start + host + key)
}

func (s *store) sendRequest(ctx context.Context, method, host, key, span string) (*http.Response, error) {
	target, err := s.locate(host, key)
	if err != nil {
		return nil, err
	}
	// Sizes and offsets must count the file's own bytes.
	header := http.Header{"Accept-Encoding": {"identity"}}
	if span != "" {
		header.Set("Range", "bytes="+span)
	}
	return s.client.Open(ctx, webclient.Request{Method: method, URL: target, Public: header})
}

// Stat falls back on GET, as many servers and every signed URL refuse HEAD.
func (s *store) Stat(ctx context.Context, host, key string) (object.Info, error) {
	response, err := s.sendRequest(ctx, http.MethodHead, host, key, "")
	if _, refused := errors.AsType[*webclient.StatusError](err); err != nil && !refused {
		return object.Info{}, err
	}
	if err == nil {
		_ = response.Body.Close()
		if response.ContentLength > 0 {
			return describe(key, response.Header, response.ContentLength), nil
		}
	}
	body, info, err := s.Read(ctx, host, key, object.Range{Length: 1})
	if err != nil {
		return info, err
	}
	return info, body.Close()
}

func describe(key string, header http.Header, size int64) object.Info {
	modified, _ := http.ParseTime(header.Get("Last-Modified")) // Zero if the server does not say.
	version := cmp.Or(strings.TrimPrefix(header.Get("ETag"), "W/"), header.Get("Last-Modified"))
	return object.Info{Key: key, Size: size, Modified: modified.UTC(), Version: version, Encoding: header.Get("Content-Encoding")}
}

// Sign returns the URL itself, without any login.
func (s *store) Sign(_ context.Context, host, key string, _ time.Duration) (string, error) {
	target, err := s.locate(host, key)
	if err != nil {
		return "", err
	}
	target.User = nil
	return target.String(), nil
}

func (*store) Write(context.Context, string, string, io.Reader) error {
	return errors.New("a web address can only be read; to send data, use an http task with a method")
}

func (*store) List(context.Context, string, string, bool) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		yield(object.Info{}, errors.New("a web address cannot be listed or matched with wildcards; name each file"))
	}
}

func (*store) Copy(context.Context, string, object.Info, string, string) error {
	return errors.ErrUnsupported
}

func (*store) Delete(context.Context, string, []string) error {
	return errors.New("a web address can only be read; to delete it, use an http task with method: DELETE")
}

func (*store) MakeBucket(context.Context, string) error {
	return errors.New("a web address can only be read, so no folder can be made there")
}
