package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
)

// Read asks for a range, and cuts it from whatever the server chooses to send.
func (s *store) Read(ctx context.Context, host, key string, part object.Range) (io.ReadCloser, object.Info, error) {
	response, err := s.sendRequest(ctx, http.MethodGet, host, key, spanOf(part))
	if refused, _ := errors.AsType[*webclient.StatusError](err); refused != nil && refused.Code == http.StatusRequestedRangeNotSatisfiable {
		// Most often the range lies past the end, and only the headers will be read.
		response, err = s.sendRequest(ctx, http.MethodGet, host, key, "")
	}
	if err != nil {
		return nil, object.Info{}, err
	}
	return cut(response, key, part)
}

func spanOf(part object.Range) string {
	switch {
	case part.Offset < 0:
		return strconv.FormatInt(part.Offset, 10)
	case part.Length > 0:
		return fmt.Sprintf("%d-%d", part.Offset, part.Offset+part.Length-1)
	case part.Offset > 0:
		return fmt.Sprintf("%d-", part.Offset)
	}
	return ""
}

func cut(response *http.Response, key string, part object.Range) (_ io.ReadCloser, info object.Info, err error) {
	defer func() {
		if err != nil {
			_ = response.Body.Close()
		}
	}()
	first, end, size, err := extent(response)
	info = describe(key, response.Header, size)
	switch {
	case err != nil:
		return nil, info, err
	case part.Version != "" && info.Version != "" && info.Version != part.Version:
		return nil, info, object.ErrChanged
	}
	content, err := slice(response.Body, first, end, &info, part)
	return struct {
		io.Reader
		io.Closer
	}{content, response.Body}, info, err
}

// extent says which bytes a response holds, and of how many. What is not known is -1.
func extent(response *http.Response) (first, end, size int64, err error) {
	if response.StatusCode != http.StatusPartialContent {
		return 0, response.ContentLength, response.ContentLength, nil
	}
	header := response.Header.Get("Content-Range")
	if _, err = fmt.Sscanf(strings.Replace(header, "/*", "/-1", 1), "bytes %d-%d/%d", &first, &end, &size); err != nil {
		err = fmt.Errorf("the server sent a part with the malformed Content-Range %q", header)
	}
	return first, end + 1, size, err
}

// slice takes part from a body that holds the bytes from first to end.
func slice(body io.Reader, first, end int64, info *object.Info, part object.Range) (content io.Reader, err error) {
	start := part.Offset
	switch {
	case start < 0 && end < 0:
		if body, info.Size, err = cloud.Tail(body, -start); err != nil {
			return nil, err
		}
		first, end = max(info.Size+start, 0), info.Size
		start = first
	case start < 0:
		start = max(max(info.Size, end)+start, 0)
	}
	stop := info.Size
	if part.Length > 0 {
		stop = min(stop, start+part.Length)
	}
	switch {
	case info.Size >= 0 && start >= info.Size:
		return http.NoBody, nil
	case first > start || end < stop:
		return nil, fmt.Errorf("the server sent bytes %d to %d, which is not the range that was asked for", first, end-1)
	}
	if _, err := io.CopyN(io.Discard, body, start-first); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if part.Length > 0 {
		body = io.LimitReader(body, part.Length)
	}
	return body, nil
}
