package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pintail-data/pintail/internal/connectors/object"
)

// The service's limits.
const (
	mostDeletes   = 1000
	longestSigned = 7 * 24 * time.Hour
)

type store struct {
	client   *s3.Client
	identity identity
	// regions has the buckets that turned out to be in another region.
	regions sync.Map
}

type option = func(*s3.Options)

// call sends a request, and sends it again if the bucket is in another region.
func call[In, Out any](ctx context.Context, s *store, bucket string, send func(context.Context, *In, ...option) (*Out, error), in *In, options ...option) (*Out, error) {
	keys, err := s.identity.Retrieve(ctx)
	if err != nil {
		return nil, orCancelled(ctx, err)
	}
	for followed := false; ; followed = true {
		region := s.region(bucket)
		out, err := send(ctx, in, append(options, func(o *s3.Options) {
			if o.Region, o.Credentials = region, nil; keys.HasKeys() {
				o.Credentials = credentials.StaticCredentialsProvider{Value: keys}
			}
		})...)
		if err == nil {
			return out, nil
		}
		err = explain(err)
		if actual := serviceErrorIn(err).region; actual != "" && actual != region && !followed {
			s.regions.Store(bucket, actual)
			continue
		}
		if errors.Is(err, fs.ErrPermission) && !keys.HasKeys() {
			err = fmt.Errorf("%w; the request was anonymous, for want of AWS credentials", err)
		}
		return nil, orCancelled(ctx, err)
	}
}

func orCancelled(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (s *store) region(bucket string) string {
	if region, moved := s.regions.Load(bucket); moved {
		return region.(string)
	}
	return s.client.Options().Region
}

func (s *store) List(ctx context.Context, bucket, prefix string, deep bool) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		// XML cannot hold every key, so keys come percent-encoded.
		in := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
		if !deep {
			in.Delimiter = new("/")
		}
		for {
			page, err := call(ctx, s, bucket, s.client.ListObjectsV2, in)
			if err != nil {
				yield(object.Info{}, err)
				return
			}
			for _, entry := range entries(page) {
				if page.EncodingType == types.EncodingTypeUrl {
					entry.Key, err = url.QueryUnescape(entry.Key)
				}
				if !yield(entry, err) || err != nil {
					return
				}
			}
			if !aws.ToBool(page.IsTruncated) {
				return
			}
			if next := aws.ToString(page.NextContinuationToken); next == "" || next == aws.ToString(in.ContinuationToken) {
				yield(object.Info{}, errors.New("the service cut a listing short, and gave no way to go on"))
				return
			}
			in.ContinuationToken = page.NextContinuationToken
		}
	}
}

func entries(page *s3.ListObjectsV2Output) []object.Info {
	found := make([]object.Info, 0, len(page.Contents)+len(page.CommonPrefixes))
	for _, item := range page.Contents {
		found = append(found, describe(aws.ToString(item.Key), item.Size, item.LastModified, item.ETag))
	}
	for _, folder := range page.CommonPrefixes {
		found = append(found, object.Info{Key: aws.ToString(folder.Prefix)})
	}
	return found
}

func (s *store) Delete(ctx context.Context, bucket string, keys []string) error {
	var batched []types.ObjectIdentifier
	for _, key := range keys {
		if len(keys) > 1 && fitsXML(key) {
			batched = append(batched, types.ObjectIdentifier{Key: &key})
			continue
		}
		_, err := call(ctx, s, bucket, s.client.DeleteObject, &s3.DeleteObjectInput{Bucket: &bucket, Key: &key})
		if err != nil && serviceErrorIn(err).code != "NoSuchKey" {
			return err
		}
	}
	for batch := range slices.Chunk(batched, mostDeletes) {
		in := &s3.DeleteObjectsInput{Bucket: &bucket, Delete: &types.Delete{Objects: batch, Quiet: new(true)}}
		out, err := call(ctx, s, bucket, s.client.DeleteObjects, in, s3.WithAPIOptions(useMD5))
		if err != nil {
			return err
		}
		for _, failed := range out.Errors {
			refused := &serviceError{code: aws.ToString(failed.Code), message: aws.ToString(failed.Message)}
			if refused.code == "AccessDenied" {
				refused.status = http.StatusForbidden
			}
			if refused.code != "NoSuchKey" {
				return fmt.Errorf("%s: %w", aws.ToString(failed.Key), refused)
			}
		}
	}
	return nil
}

func fitsXML(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return unicode.IsControl(r) || r >= utf8.RuneError && r <= 0xFFFF })
}

// useMD5 swaps the SDK's CRC32 for the checksum that every store takes.
func useMD5(stack *middleware.Stack) error {
	const computeCRC = "AWSChecksum:ComputeInputPayloadChecksum"
	pass := func(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
		return next.HandleFinalize(ctx, in)
	}
	if _, err := stack.Finalize.Swap(computeCRC, middleware.FinalizeMiddlewareFunc(computeCRC, pass)); err != nil {
		return err
	}
	return smithyhttp.AddContentChecksumMiddleware(stack)
}

func (s *store) MakeBucket(ctx context.Context, bucket string) error {
	// Whoever may use a bucket need not have the right to make one.
	if s.findBucket(ctx, bucket) == nil {
		return nil
	}
	in := &s3.CreateBucketInput{Bucket: &bucket}
	if region := s.region(bucket); region != defaultRegion {
		in.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	_, err := call(ctx, s, bucket, s.client.CreateBucket, in)
	if refused := serviceErrorIn(err); refused.code == "BucketAlreadyOwnedByYou" || refused.status == http.StatusConflict && s.findBucket(ctx, bucket) == nil {
		return nil
	}
	return err
}

func (s *store) findBucket(ctx context.Context, bucket string) error {
	_, err := call(ctx, s, bucket, s.client.HeadBucket, &s3.HeadBucketInput{Bucket: &bucket})
	return err
}

func (s *store) Sign(ctx context.Context, bucket, key string, valid time.Duration) (string, error) {
	if valid < time.Second || valid > longestSigned {
		return "", errors.New("S3 signs a URL for between 1 second and 7 days")
	}
	keys, err := s.identity.Retrieve(ctx)
	if err != nil {
		return "", err
	} else if !keys.HasKeys() {
		return "", errors.New("signing a URL needs AWS credentials, and none were found")
	}
	_ = s.findBucket(ctx, bucket) // Even a refusal tells the bucket's region.
	signed, err := s3.NewPresignClient(s.client).PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key},
		s3.WithPresignExpires(valid), s3.WithPresignClientFromClientOptions(func(o *s3.Options) {
			o.Region, o.Credentials = s.region(bucket), credentials.StaticCredentialsProvider{Value: keys}
		}))
	if err != nil {
		return "", explain(err)
	}
	return signed.URL, nil
}
