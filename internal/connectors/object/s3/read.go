package s3

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/pintail-data/pintail/internal/connectors/object"
)

func describe(key string, size *int64, modified *time.Time, etag *string) object.Info {
	return object.Info{
		Key:  key,
		Size: *cmp.Or(size, new(int64(-1))),
		// A listing has milliseconds, which a header lacks.
		Modified: aws.ToTime(modified).Truncate(time.Second),
		Version:  strings.Trim(aws.ToString(etag), `"`),
	}
}

func etag(version string) *string {
	if version == "" {
		return nil
	}
	return new(`"` + version + `"`)
}

func (s *store) Stat(ctx context.Context, bucket, key string) (object.Info, error) {
	out, err := call(ctx, s, bucket, s.client.HeadObject, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if err == nil {
		info := describe(key, out.ContentLength, out.LastModified, out.ETag)
		info.Encoding = aws.ToString(out.ContentEncoding)
		return info, nil
	}
	if status := serviceErrorIn(err).status; status != http.StatusForbidden && status != http.StatusBadRequest {
		return object.Info{}, err
	}
	// The answer to HEAD has no body, and so gives no reason.
	got, err := call(ctx, s, bucket, s.client.GetObject, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return object.Info{}, err
	}
	return describe(key, got.ContentLength, got.LastModified, got.ETag), got.Body.Close()
}

func (s *store) Read(ctx context.Context, bucket, key string, part object.Range) (io.ReadCloser, object.Info, error) {
	out, err := call(ctx, s, bucket, s.client.GetObject,
		&s3.GetObjectInput{Bucket: &bucket, Key: &key, Range: rangeHeader(part), IfMatch: etag(part.Version)})
	if serviceErrorIn(err).status == http.StatusRequestedRangeNotSatisfiable {
		return s.readPastEnd(ctx, bucket, key, part, err)
	} else if err != nil {
		return nil, object.Info{}, err
	}
	info := describe(key, out.ContentLength, out.LastModified, out.ETag)
	info.Encoding = aws.ToString(out.ContentEncoding)
	var first, last int64
	if out.ContentRange != nil {
		if _, err = fmt.Sscanf(*out.ContentRange, "bytes %d-%d/%d", &first, &last, &info.Size); err != nil {
			err = fmt.Errorf("the service sent the range %q, which makes no sense", *out.ContentRange)
		}
	}
	switch {
	case err != nil:
	case part.Version != "" && part.Version != info.Version:
		err = object.ErrChanged
	case info.Size != 0 && first != part.Start(info.Size):
		err = fmt.Errorf("the service ignored the range %s", aws.ToString(rangeHeader(part)))
	}
	if err != nil {
		_ = out.Body.Close() // Nothing was read.
		return nil, object.Info{}, err
	}
	if part.Offset >= 0 && out.ContentRange != nil || part.Length == 0 {
		return out.Body, info, nil
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(out.Body, part.Length), out.Body}, info, nil
}

func rangeHeader(part object.Range) *string {
	switch {
	case part.Offset < 0:
		return new(fmt.Sprintf("bytes=%d", part.Offset))
	case part.Length > 0 && part.Length < math.MaxInt64-part.Offset:
		return new(fmt.Sprintf("bytes=%d-%d", part.Offset, part.Offset+part.Length-1))
	case part.Offset > 0:
		return new(fmt.Sprintf("bytes=%d-", part.Offset))
	}
	return nil
}

// readPastEnd serves a range that the service refused for lying outside the object.
func (s *store) readPastEnd(ctx context.Context, bucket, key string, part object.Range, refused error) (io.ReadCloser, object.Info, error) {
	info, err := s.Stat(ctx, bucket, key)
	switch {
	case err != nil:
		return nil, info, err
	case part.Version != "" && part.Version != info.Version:
		return nil, info, object.ErrChanged
	case part.Start(info.Size) >= info.Size:
		return http.NoBody, info, nil
	case part.Offset < 0:
		return s.Read(ctx, bucket, key, object.Range{Offset: part.Start(info.Size), Length: part.Length, Version: info.Version})
	}
	return nil, info, refused
}
