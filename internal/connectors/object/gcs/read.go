package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"

	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

func (s *store) Read(ctx context.Context, bucket, key string, part object.Range) (io.ReadCloser, object.Info, error) {
	if key == "" {
		return nil, object.Info{}, fs.ErrNotExist
	}
	body, info, err := s.download(ctx, bucket, key, part)
	if err != nil || info.Size < 0 {
		return body, info, err
	}
	start, end := bounds(part, info.Size)
	rest := object.Range{Offset: start, Length: end - start, Version: info.Version}
	return &reader{ReadCloser: body, rest: rest, retries: s.retries, reopen: func(rest object.Range) (io.ReadCloser, error) {
		body, _, err := s.download(ctx, bucket, key, rest)
		return body, err
	}}, info, nil
}

// download returns a body that starts where the part does.
func (s *store) download(ctx context.Context, bucket, key string, part object.Range) (io.ReadCloser, object.Info, error) {
	query := url.Values{"alt": {"media"}}
	if part.Version != "" {
		query.Set("ifGenerationMatch", part.Version)
	}
	response, err := s.send(ctx, http.MethodGet, "/download/storage/v1"+objectPath(bucket, key), query, downloadHeader(part), nil)
	var body io.ReadCloser = http.NoBody
	var info object.Info
	switch {
	case cloud.HasStatus(err, http.StatusPreconditionFailed):
		err = object.ErrChanged
	case cloud.HasStatus(err, http.StatusRequestedRangeNotSatisfiable):
		info, err = s.Stat(ctx, bucket, key)
	case err == nil:
		body = response.Body
		info, err = describe(response, key, part)
	}
	if err == nil && part.Version != "" && part.Version != info.Version {
		err = object.ErrChanged
	}
	if err != nil {
		_ = body.Close()
		return nil, object.Info{}, err
	}
	return body, info, nil
}

func downloadHeader(part object.Range) http.Header {
	// Unless gzip is accepted, the service unpacks gzipped objects and ignores ranges.
	header := http.Header{"Accept-Encoding": {"gzip"}}
	switch last := part.Offset + part.Length - 1; {
	case part.Offset < 0:
		header.Set("Range", fmt.Sprintf("bytes=%d", part.Offset))
	case last >= part.Offset:
		header.Set("Range", fmt.Sprintf("bytes=%d-%d", part.Offset, last))
	case part.Offset > 0:
		header.Set("Range", fmt.Sprintf("bytes=%d-", part.Offset))
	}
	return header
}

// describe reads a download's headers, and checks that it starts at the part.
func describe(response *http.Response, key string, part object.Range) (object.Info, error) {
	header := response.Header
	info := object.Info{Key: key, Size: response.ContentLength, Version: header.Get("X-Goog-Generation"), Encoding: header.Get("Content-Encoding")}
	info.Modified, _ = http.ParseTime(header.Get("Last-Modified"))
	var first, last int64
	if response.StatusCode == http.StatusPartialContent {
		if _, err := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &info.Size); err != nil {
			return info, fmt.Errorf("reading the service's Content-Range: %w", err)
		}
	} else if stored, err := strconv.ParseInt(header.Get("X-Goog-Stored-Content-Length"), 10, 64); err == nil && info.Size < 0 && isAsStored(header) {
		info.Size = stored
	}
	start, end := bounds(part, info.Size)
	if info.Encoding != "" && info.Size >= 0 && response.StatusCode == http.StatusOK {
		// The service may ignore the range of a packed object.
		_, err := io.CopyN(io.Discard, response.Body, start)
		return info, err
	}
	if info.Size < 0 && (part.Offset != 0 || part.Length != 0) || start < end && start != first {
		return info, errors.New("the service did not send the range that was asked for")
	}
	return info, nil
}

// isAsStored is false for a body that was packed or unpacked on its way, and so has another length.
func isAsStored(header http.Header) bool {
	return (header.Get("X-Goog-Stored-Content-Encoding") == "gzip") == (header.Get("Content-Encoding") == "gzip")
}

// bounds returns where a part starts and ends in an object of that size.
func bounds(part object.Range, size int64) (start, end int64) {
	start = min(part.Offset, size)
	if part.Offset < 0 {
		start = max(size+part.Offset, 0)
	}
	if part.Length > 0 && part.Length < size-start {
		return start, start + part.Length
	}
	return start, size
}

// A reader resumes a broken download where it stopped.
type reader struct {
	io.ReadCloser
	rest              object.Range
	reopen            func(object.Range) (io.ReadCloser, error)
	retries, failures int
}

func (r *reader) Read(p []byte) (int, error) {
	for r.rest.Length > 0 {
		n, err := r.ReadCloser.Read(p[:min(int64(len(p)), r.rest.Length)])
		r.rest.Offset += int64(n)
		r.rest.Length -= int64(n)
		if n > 0 || err == nil {
			r.failures = 0
			return n, nil
		}
		if r.failures++; r.failures > r.retries {
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			return 0, err
		}
		_ = r.Close()
		body, err := r.reopen(r.rest)
		if err != nil {
			return 0, err
		}
		r.ReadCloser = body
	}
	return 0, io.EOF
}
