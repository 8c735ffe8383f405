package azure

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

const parallelBlocks = 8

// blockSize grows, since a blob has at most 50,000 blocks and its size is not known.
func blockSize(index int) int64 { return 4 << 20 << (index / 5000) }

// Write sends a small blob in one request. Any other goes in blocks, which
// nobody sees until they are committed.
func (s *store) Write(ctx context.Context, bucket, key string, content io.Reader) error {
	if err := checkKeys(key); err != nil {
		return err
	}
	target, first := s.blob(bucket, key), new(bytes.Buffer)
	ended, err := cloud.Fill(first, content, blockSize(0))
	if err != nil {
		return err
	}
	if ended {
		_, err = target.Upload(ctx, body(first), nil)
		return simplifyError(err)
	}
	ids, err := stage(ctx, target, io.MultiReader(first, content))
	if err != nil {
		return err
	}
	_, err = target.CommitBlockList(ctx, ids, nil)
	return simplifyError(err)
}

// stage sends content as blocks, and returns their ids.
func stage(ctx context.Context, target *blockblob.Client, content io.Reader) (ids []string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	free := make(chan *bytes.Buffer, parallelBlocks)
	for range parallelBlocks {
		free <- new(bytes.Buffer)
	}
	group.Go(func() error {
		upload := rand.Text()
		for ctx.Err() == nil {
			if len(ids) == blockblob.MaxBlocks {
				return errors.New("it is too large for one blob")
			}
			block, size := <-free, blockSize(len(ids))
			block.Reset()
			block.Grow(int(size) + bytes.MinRead)
			ended, err := cloud.Fill(block, content, size)
			if err != nil || block.Len() == 0 {
				return err
			}
			id := blockID(upload, len(ids))
			ids = append(ids, id)
			group.Go(func() error {
				_, err := target.StageBlock(ctx, id, body(block), nil)
				free <- block
				return simplifyError(err)
			})
			if ended {
				return nil
			}
		}
		return context.Cause(ctx)
	})
	err = group.Wait()
	return ids, err
}

func body(buffer *bytes.Buffer) io.ReadSeekCloser {
	return streaming.NopCloser(bytes.NewReader(buffer.Bytes()))
}

// blockID is as long as the ids of Microsoft's tools, since a blob's must all have one length.
func blockID(upload string, index int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%.26s%038d", upload, index))
}

// Copy has the service read the source into blocks. Its Copy Blob operation
// would be simpler, but leaves the target empty if it is stopped.
func (s *store) Copy(ctx context.Context, fromBucket string, from object.Info, toBucket, toKey string) error {
	if err := checkKeys(from.Key, toKey); err != nil {
		return err
	}
	source, target := s.blob(fromBucket, from.Key), s.blob(toBucket, toKey)
	found, err := source.GetProperties(ctx, &blob.GetPropertiesOptions{AccessConditions: ifVersion(from.Version)})
	if err != nil {
		return simplifyError(err)
	}
	address := source.URL()
	if s.signer != nil {
		if address, err = s.Sign(ctx, fromBucket, from.Key, 24*time.Hour); err != nil {
			return errors.ErrUnsupported
		}
	}
	ids, err := stageFrom(ctx, target, address, value(found.ContentLength), found.ETag)
	if bloberror.HasCode(err, bloberror.CannotVerifyCopySource, "APINotImplemented") {
		// A firewall may keep the service from reading its own account, and Azurite cannot.
		return errors.ErrUnsupported
	}
	if err == nil {
		_, err = target.CommitBlockList(ctx, ids, &blockblob.CommitBlockListOptions{HTTPHeaders: new(blob.ParseHTTPHeaders(found)), Metadata: found.Metadata})
	}
	return simplifyError(err)
}

func stageFrom(ctx context.Context, target *blockblob.Client, source string, size int64, version *azcore.ETag) (ids []string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelBlocks)
	upload, step := rand.Text(), max(64<<20, size/blockblob.MaxBlocks+1)
	for offset := int64(0); offset < size; offset += step {
		id := blockID(upload, len(ids))
		ids = append(ids, id)
		group.Go(func() error {
			_, err := target.StageBlockFromURL(ctx, id, source, &blockblob.StageBlockFromURLOptions{
				Range:                          blob.HTTPRange{Offset: offset, Count: min(step, size-offset)},
				SourceModifiedAccessConditions: &blob.SourceModifiedAccessConditions{SourceIfMatch: version},
			})
			return err
		})
	}
	return ids, group.Wait()
}
