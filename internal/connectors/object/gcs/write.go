package gcs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

const (
	// chunkSize must be a multiple of 256 KiB.
	chunkSize = 15 << 20
	// statusIncomplete answers every chunk of an upload but the last.
	statusIncomplete = http.StatusPermanentRedirect
)

// Write sends a small object in one request, and any other as a resumable upload.
func (s *store) Write(ctx context.Context, bucket, key string, content io.Reader) error {
	chunk := new(bytes.Buffer)
	last, err := cloud.Fill(chunk, content, chunkSize)
	if err != nil {
		return err
	}
	path := "/upload/storage/v1" + objectsPath(bucket)
	query := url.Values{"name": {key}, "uploadType": {"media"}}
	header, body := http.Header{"Content-Type": {"application/octet-stream"}}, chunk.Bytes()
	if !last {
		query.Set("uploadType", "resumable")
		header, body = http.Header{"Content-Type": {"application/json"}}, []byte("{}")
	}
	response, err := s.send(ctx, http.MethodPost, path, query, header, body)
	if err != nil {
		return err
	}
	drainAndClose(response)
	if last {
		return nil
	}
	session, err := response.Location()
	if err != nil {
		return errors.New("the service did not start the upload")
	}
	// Only the session's query is taken, so that tokens stay with the endpoint.
	u := upload{store: s, path: path, session: session.Query()}
	if err = u.stream(ctx, chunk, content); err != nil {
		u.abandon(ctx)
	}
	return err
}

// An upload becomes an object only when its last chunk arrives.
type upload struct {
	store   *store
	path    string
	session url.Values
	// stored counts the bytes that the service has.
	stored int64
}

// stream sends each chunk while it reads the next.
func (u *upload) stream(ctx context.Context, chunk *bytes.Buffer, content io.Reader) error {
	next := new(bytes.Buffer)
	for {
		var sending errgroup.Group
		sending.Go(func() error { return u.put(ctx, chunk.Bytes(), false) })
		last, err := cloud.Fill(next, content, chunkSize)
		if err := cmp.Or(err, sending.Wait()); err != nil {
			return err
		}
		if last {
			return u.put(ctx, next.Bytes(), true)
		}
		chunk, next = next, chunk
	}
}

// put sends a chunk. The service may keep only the start of it, and then gets the rest again.
func (u *upload) put(ctx context.Context, chunk []byte, last bool) error {
	start, end, total := u.stored, u.stored+int64(len(chunk)), "*"
	if last {
		total = strconv.FormatInt(end, 10)
	}
	for {
		span := "*"
		if u.stored < end {
			span = fmt.Sprintf("%d-%d", u.stored, end-1)
		}
		header := http.Header{"Content-Range": {"bytes " + span + "/" + total}}
		response, err := u.store.send(ctx, http.MethodPut, u.path, u.session, header, chunk[u.stored-start:])
		if err != nil {
			return err
		}
		drainAndClose(response)
		if last && response.StatusCode != statusIncomplete {
			return nil
		}
		var first, kept int64
		if _, err := fmt.Sscanf(response.Header.Get("Range"), "bytes=%d-%d", &first, &kept); err != nil || kept < u.stored || kept >= end {
			return errors.New("the service did not keep the data that it was sent")
		}
		if u.stored = kept + 1; u.stored == end && !last {
			return nil
		}
	}
}

// abandon ignores errors, as the service drops an unfinished upload after a week.
func (u *upload) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if response, err := u.store.send(ctx, http.MethodDelete, u.path, u.session, nil, nil); err == nil {
		drainAndClose(response)
	}
}
