package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"sync"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

const (
	mostParts     = 10_000
	firstPartSize = 8 << 20
	// uploadMemory is shared by the parts in flight, of which there are at least two.
	uploadMemory = 48 << 20

	largestSingleCopy = 1 << 30
	copyPartSize      = 256 << 20
	copiesAtOnce      = 16
)

// partSize doubles every 1,000 parts, so that a stream of unknown size can
// reach 7.8 TiB before its parts run out.
func partSize(index int) int64 { return firstPartSize << (index / 1000) }

func (s *store) Write(ctx context.Context, bucket, key string, content io.Reader) error {
	first := new(bytes.Buffer)
	if ended, err := cloud.Fill(first, content, firstPartSize); err != nil {
		return err
	} else if !ended {
		return s.inParts(ctx, &s3.CreateMultipartUploadInput{Bucket: &bucket, Key: &key}, func(u *upload) error { return u.stream(ctx, first, content) })
	}
	put := func(ctx context.Context, in *s3.PutObjectInput, options ...option) (*s3.PutObjectOutput, error) {
		in.Body = bytes.NewReader(first.Bytes())
		return s.client.PutObject(ctx, in, options...)
	}
	_, err := call(ctx, s, bucket, put, &s3.PutObjectInput{Bucket: &bucket, Key: &key, ContentMD5: digest(first.Bytes())}, signOnlyMD5)
	return err
}

func digest(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

// signOnlyMD5 saves hashing a body a second time.
func signOnlyMD5(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
}

// An upload is an object that is being put together from parts.
type upload struct {
	*store
	bucket, key string
	id          *string
	parts       []*types.CompletedPart
}

// inParts makes an object of the parts that send adds, or leaves nothing behind.
func (s *store) inParts(ctx context.Context, whole *s3.CreateMultipartUploadInput, send func(*upload) error) error {
	begun, err := call(ctx, s, *whole.Bucket, s.client.CreateMultipartUpload, whole)
	if err != nil {
		return err
	}
	u := &upload{store: s, bucket: *whole.Bucket, key: *whole.Key, id: begun.UploadId}
	if err = send(u); err == nil {
		err = u.complete(ctx)
	}
	if err != nil {
		u.abort(ctx)
	}
	return err
}

func (u *upload) addPart() *types.CompletedPart {
	part := &types.CompletedPart{PartNumber: new(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	return part
}

func (u *upload) complete(ctx context.Context) error {
	whole := new(types.CompletedMultipartUpload)
	for _, part := range u.parts {
		whole.Parts = append(whole.Parts, *part)
	}
	_, err := call(ctx, u.store, u.bucket, u.client.CompleteMultipartUpload,
		&s3.CompleteMultipartUploadInput{Bucket: &u.bucket, Key: &u.key, UploadId: u.id, MultipartUpload: whole})
	return err
}

func (u *upload) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	// The error that led here is the one to report.
	_, _ = call(ctx, u.store, u.bucket, u.client.AbortMultipartUpload,
		&s3.AbortMultipartUploadInput{Bucket: &u.bucket, Key: &u.key, UploadId: u.id})
}

// stream sends buffer and then the rest, reading each part while others are in flight.
func (u *upload) stream(ctx context.Context, buffer *bytes.Buffer, rest io.Reader) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var senders sync.WaitGroup
	sent, buffers := make(chan *bytes.Buffer, uploadMemory/firstPartSize), int64(1)
	for buffer.Len() > 0 && ctx.Err() == nil {
		if len(u.parts) == mostParts {
			cancel(errors.New("it is too large for one S3 object"))
			break
		}
		part, full := u.addPart(), buffer
		isLast, size := int64(full.Len()) < partSize(len(u.parts)-1), partSize(len(u.parts))
		senders.Go(func() {
			if err := u.sendPart(ctx, part, full.Bytes()); err != nil {
				cancel(err)
			}
			sent <- full
		})
		if isLast {
			break
		}
		allowed := max(uploadMemory/size, 2)
		for buffer = new(bytes.Buffer); buffers >= allowed; buffers-- {
			buffer = <-sent
		}
		buffers++
		buffer.Reset()
		buffer.Grow(int(size) + bytes.MinRead)
		if ctx.Err() == nil {
			if _, err := cloud.Fill(buffer, rest, size); err != nil {
				cancel(err)
			}
		}
	}
	senders.Wait()
	return context.Cause(ctx)
}

func (u *upload) sendPart(ctx context.Context, part *types.CompletedPart, data []byte) error {
	out, err := call(ctx, u.store, u.bucket, u.client.UploadPart, &s3.UploadPartInput{
		Bucket: &u.bucket, Key: &u.key, UploadId: u.id, PartNumber: part.PartNumber,
		Body: bytes.NewReader(data), ContentMD5: digest(data),
	}, signOnlyMD5)
	if err == nil {
		part.ETag = out.ETag
	}
	return err
}

func (s *store) Copy(ctx context.Context, fromBucket string, from object.Info, toBucket, toKey string) error {
	source := fromBucket + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(from.Key))
	if from.Size > largestSingleCopy {
		// Parts bring only their bytes along.
		head, err := call(ctx, s, fromBucket, s.client.HeadObject, &s3.HeadObjectInput{Bucket: &fromBucket, Key: &from.Key, IfMatch: etag(from.Version)})
		if err != nil {
			return err
		}
		return s.inParts(ctx, &s3.CreateMultipartUploadInput{
			Bucket: &toBucket, Key: &toKey, Metadata: head.Metadata, ContentType: head.ContentType, ContentEncoding: head.ContentEncoding,
			ContentDisposition: head.ContentDisposition, ContentLanguage: head.ContentLanguage, CacheControl: head.CacheControl,
		}, func(u *upload) error { return u.copy(ctx, source, from) })
	}
	_, err := call(ctx, s, toBucket, s.client.CopyObject,
		&s3.CopyObjectInput{Bucket: &toBucket, Key: &toKey, CopySource: &source, CopySourceIfMatch: etag(from.Version)})
	return err
}

func (u *upload) copy(ctx context.Context, source string, from object.Info) error {
	copiers, ctx := errgroup.WithContext(ctx)
	copiers.SetLimit(copiesAtOnce)
	size := max(copyPartSize, from.Size/mostParts+1)
	for offset := int64(0); offset < from.Size; offset += size {
		part := u.addPart()
		copiers.Go(func() error {
			out, err := call(ctx, u.store, u.bucket, u.client.UploadPartCopy, &s3.UploadPartCopyInput{
				Bucket: &u.bucket, Key: &u.key, UploadId: u.id, PartNumber: part.PartNumber,
				CopySource: &source, CopySourceIfMatch: etag(from.Version),
				CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", offset, min(offset+size, from.Size)-1)),
			})
			if err != nil {
				return err
			} else if out.CopyPartResult == nil {
				return errors.ErrUnsupported
			}
			part.ETag = out.CopyPartResult.ETag
			return nil
		})
	}
	return copiers.Wait()
}
