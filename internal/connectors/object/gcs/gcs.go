// Package gcs reaches Google Cloud Storage through its JSON API.
//
// It does not use cloud.google.com/go/storage (v1.72.0), which adds about 200
// packages to initialise: 7 ms of CPU at the start of every command, and 24 MiB
// to the binary. Its tag disable_grpc_modules leaves some of them out, but every
// program that imports Pintail would have to pass it.
package gcs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

const infoFields = "name,size,updated,generation,contentEncoding"

type store struct {
	settings
	// identity is found on first use, since looking for it may take a request.
	identity func() (identity, error)
}

// Open is the object.Opener of google_cloud_platform connections.
func Open(_ context.Context, conn connection.Connection, _ dag.Location) (object.Store, error) {
	return open(conn, "https://iamcredentials.googleapis.com")
}

func open(conn connection.Connection, iam string) (object.Store, error) {
	s, err := readSettings(conn)
	if err != nil {
		return nil, err
	}
	find := sync.OnceValues(func() (identity, error) { return identify(s, newAPI(s.retries), iam) })
	if s.key != nil {
		if _, err := find(); err != nil {
			return nil, err
		}
	}
	return &store{s, find}, nil
}

// locate returns the URL of a resource, and the api to ask for it.
func (s *store) locate(ctx context.Context, path string, query url.Values) (api, string, error) {
	id, err := await(ctx, s.identity)
	all := url.Values{"prettyPrint": {"false"}}
	maps.Copy(all, query)
	if s.requesterPays {
		all.Set("userProject", id.project)
	}
	return id.api, s.endpoint.String() + path + "?" + strings.ReplaceAll(all.Encode(), "+", "%20"), err
}

func (s *store) call(ctx context.Context, method, path string, query url.Values, body, answer any) error {
	api, address, err := s.locate(ctx, "/storage/v1"+path, query)
	if err != nil {
		return err
	}
	return api.call(ctx, method, address, body, answer)
}

func (s *store) send(ctx context.Context, method, path string, query url.Values, header http.Header, body []byte) (*http.Response, error) {
	api, address, err := s.locate(ctx, path, query)
	if err != nil {
		return nil, err
	}
	return api.send(ctx, method, address, header, body)
}

func objectsPath(bucket string) string { return "/b/" + escape(bucket) + "/o" }

func objectPath(bucket, key string) string { return objectsPath(bucket) + "/" + escape(key) }

// escape leaves only the characters that RFC 3986 calls unreserved.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// A resource is the service's description of an object.
type resource struct {
	Name, Generation, ContentEncoding string
	Size                              int64 `json:",string"`
	Updated                           time.Time
}

func (r resource) info() object.Info {
	// A download gives the time to the second.
	return object.Info{Key: r.Name, Size: r.Size, Modified: r.Updated.Truncate(time.Second), Version: r.Generation, Encoding: r.ContentEncoding}
}

func (s *store) Stat(ctx context.Context, bucket, key string) (object.Info, error) {
	if key == "" {
		return object.Info{}, fs.ErrNotExist
	}
	var found resource
	err := s.call(ctx, http.MethodGet, objectPath(bucket, key), url.Values{"fields": {infoFields}}, nil, &found)
	return found.info(), err
}

func (s *store) List(ctx context.Context, bucket, prefix string, deep bool) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		query := url.Values{"prefix": {prefix}, "maxResults": {"1000"}, "fields": {"nextPageToken,prefixes,items(" + infoFields + ")"}}
		if !deep {
			query.Set("delimiter", "/")
		}
		for {
			var page listing
			if err := s.call(ctx, http.MethodGet, objectsPath(bucket), query, nil, &page); err != nil {
				yield(object.Info{}, err)
				return
			}
			for _, info := range page.infos() {
				if !yield(info, nil) {
					return
				}
			}
			if page.NextPageToken == "" {
				return
			}
			query.Set("pageToken", page.NextPageToken)
		}
	}
}

type listing struct {
	NextPageToken string
	Prefixes      []string
	Items         []resource
}

func (l listing) infos() []object.Info {
	var infos []object.Info
	for _, folder := range l.Prefixes {
		infos = append(infos, object.Info{Key: folder})
	}
	for _, item := range l.Items {
		infos = append(infos, item.info())
	}
	slices.SortFunc(infos, func(a, b object.Info) int { return cmp.Compare(a.Key, b.Key) })
	return infos
}

// Copy rewrites the object, which takes several calls if it is large and moves
// to another location or storage class.
func (s *store) Copy(ctx context.Context, fromBucket string, from object.Info, toBucket, toKey string) error {
	path, query := objectPath(fromBucket, from.Key)+"/rewriteTo"+objectPath(toBucket, toKey), url.Values{}
	if from.Version != "" {
		query.Set("ifSourceGenerationMatch", from.Version)
	}
	for {
		var progress struct {
			Done         bool
			RewriteToken string
		}
		err := s.call(ctx, http.MethodPost, path, query, nil, &progress)
		switch {
		case cloud.HasStatus(err, http.StatusPreconditionFailed):
			return object.ErrChanged
		case err != nil || progress.Done:
			return err
		case progress.RewriteToken == "":
			return errors.New("the service left the copy unfinished")
		}
		query.Set("rewriteToken", progress.RewriteToken)
	}
}

func (s *store) Delete(ctx context.Context, bucket string, keys []string) error {
	return cloud.DeleteEach(ctx, keys, func(ctx context.Context, key string) error {
		return s.call(ctx, http.MethodDelete, objectPath(bucket, key), nil, nil, nil)
	})
}

// MakeBucket looks first, since most accounts may use a bucket but not make one.
func (s *store) MakeBucket(ctx context.Context, bucket string) error {
	err := s.call(ctx, http.MethodGet, objectsPath(bucket), url.Values{"maxResults": {"1"}}, nil, nil)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	id, _ := s.identity()
	err = s.call(ctx, http.MethodPost, "/b", url.Values{"project": {id.project}}, map[string]string{"name": bucket}, nil)
	switch {
	case cloud.HasStatus(err, http.StatusConflict):
		return nil
	case err != nil && id.project == "":
		return fmt.Errorf("%w; a new bucket needs the extra project", err)
	}
	return err
}
