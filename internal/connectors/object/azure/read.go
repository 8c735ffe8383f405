package azure

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

func (s *store) Stat(ctx context.Context, bucket, key string) (object.Info, error) {
	if err := checkKeys(key); err != nil {
		return object.Info{}, err
	}
	if key == "" {
		return object.Info{}, fs.ErrNotExist
	}
	found, err := s.blob(bucket, key).GetProperties(ctx, nil)
	if err != nil {
		return object.Info{}, simplifyError(err)
	}
	if isFolder(found.Metadata) {
		return object.Info{}, fs.ErrNotExist
	}
	info := describe(key, found.ContentLength, found.LastModified, found.ETag)
	info.Encoding = value(found.ContentEncoding)
	return info, nil
}

func (s *store) Read(ctx context.Context, bucket, key string, part object.Range) (io.ReadCloser, object.Info, error) {
	if err := checkKeys(key); err != nil {
		return nil, object.Info{}, err
	}
	if key == "" {
		return nil, object.Info{}, fs.ErrNotExist
	}
	if part.Offset < 0 {
		// The service has no ranges that count from the end.
		info, err := s.statVersion(ctx, bucket, key, part.Version)
		if err != nil {
			return nil, info, err
		}
		part.Offset, part.Version = max(info.Size+part.Offset, 0), info.Version
	}
	response, err := s.blob(bucket, key).DownloadStream(ctx, &blob.DownloadStreamOptions{
		Range:            blob.HTTPRange{Offset: part.Offset, Count: min(part.Length, math.MaxInt64-part.Offset)},
		AccessConditions: ifVersion(part.Version),
	})
	if err = simplifyError(err); cloud.HasStatus(err, http.StatusRequestedRangeNotSatisfiable) {
		info, err := s.statVersion(ctx, bucket, key, part.Version)
		return http.NoBody, info, err
	} else if err != nil {
		return nil, object.Info{}, err
	}
	info := describe(key, response.ContentLength, response.LastModified, response.ETag)
	info.Encoding = value(response.ContentEncoding)
	if _, total, found := strings.Cut(value(response.ContentRange), "/"); found {
		if info.Size, err = strconv.ParseInt(total, 10, 64); err != nil {
			err = fmt.Errorf("reading the service's Content-Range: %w", err)
		}
	}
	if isFolder(response.Metadata) {
		err = fs.ErrNotExist
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, object.Info{}, err
	}
	return reader{response.NewRetryReader(ctx, &blob.RetryReaderOptions{MaxRetries: retries})}, info, nil
}

func (s *store) statVersion(ctx context.Context, bucket, key, version string) (object.Info, error) {
	info, err := s.Stat(ctx, bucket, key)
	if err == nil && version != "" && version != info.Version {
		err = object.ErrChanged
	}
	return info, err
}

// A reader simplifies the errors of a download that was resumed.
type reader struct{ io.ReadCloser }

func (r reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	return n, simplifyError(err)
}

func (s *store) List(ctx context.Context, bucket, prefix string, deep bool) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		var marker *string
		for {
			var infos []object.Info
			var err error
			if infos, marker, err = s.page(ctx, bucket, prefix, deep, marker); err != nil {
				yield(object.Info{}, simplifyError(err))
				return
			}
			for _, info := range infos {
				if !yield(info, nil) {
					return
				}
			}
			if value(marker) == "" {
				return
			}
		}
	}
}

func (s *store) page(ctx context.Context, bucket, prefix string, deep bool, marker *string) ([]object.Info, *string, error) {
	include := container.ListBlobsInclude{Metadata: true}
	if deep {
		page, err := s.container(bucket).NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Marker: marker, Include: include}).NextPage(ctx)
		return files(value(page.Segment).BlobItems), page.NextMarker, err
	}
	page, err := s.container(bucket).NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &prefix, Marker: marker, Include: include}).NextPage(ctx)
	infos := files(value(page.Segment).BlobItems)
	for _, folder := range value(page.Segment).BlobPrefixes {
		infos = append(infos, object.Info{Key: value(folder.Name)})
	}
	slices.SortFunc(infos, func(a, b object.Info) int { return cmp.Compare(a.Key, b.Key) })
	return infos, page.NextMarker, err
}

func files(items []*container.BlobItem) []object.Info {
	var infos []object.Info
	for _, item := range items {
		if found := value(item.Properties); !isFolder(item.Metadata) {
			infos = append(infos, describe(value(item.Name), found.ContentLength, found.LastModified, found.ETag))
		}
	}
	return infos
}

// isFolder knows the empty blob that stands for a directory of a hierarchical account.
func isFolder(metadata map[string]*string) bool {
	for name, flag := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return strings.EqualFold(value(flag), "true")
		}
	}
	return false
}

// describe drops the ETag's quotes, which headers have and listings do not.
func describe(key string, size *int64, modified *time.Time, tag *azcore.ETag) object.Info {
	return object.Info{Key: key, Size: value(size), Modified: value(modified).UTC(), Version: strings.Trim(string(value(tag)), `"`)}
}

func ifVersion(version string) *blob.AccessConditions {
	if version == "" {
		return nil
	}
	return &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + version + `"`))}}
}
