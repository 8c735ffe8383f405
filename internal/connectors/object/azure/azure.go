// Package azure reaches Azure Blob Storage, and Data Lake Storage Gen2 through it.
package azure

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

const retries = 5

type store struct {
	service *service.Client
	// signer is nil if the credentials cannot sign URLs.
	signer func(context.Context, sas.BlobSignatureValues) (sas.QueryParameters, error)
}

// Open is the object.Opener of wasb and adls connections.
func Open(_ context.Context, conn connection.Connection, place dag.Location) (object.Store, error) {
	a, err := readAccount(conn, place.Host)
	if err != nil {
		return nil, err
	}
	s, err := connect(a, cloud.NewClient())
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *store) container(bucket string) *container.Client {
	return s.service.NewContainerClient(url.PathEscape(bucket))
}

func (s *store) blob(bucket, key string) *blockblob.Client {
	return s.container(bucket).NewBlockBlobClient(key)
}

// checkKeys refuses a key that the service would take for another blob's.
func checkKeys(keys ...string) error {
	if slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(key, `\`) }) {
		return errors.New("a key in Azure cannot have a backslash, which the service turns into a slash")
	}
	return nil
}

func (s *store) Delete(ctx context.Context, bucket string, keys []string) error {
	if err := checkKeys(keys...); err != nil {
		return err
	}
	return cloud.DeleteEach(ctx, keys, func(ctx context.Context, key string) error {
		_, err := s.blob(bucket, key).Delete(ctx, nil)
		return simplifyError(err)
	})
}

func (s *store) MakeBucket(ctx context.Context, bucket string) error {
	_, err := s.container(bucket).Create(ctx, nil)
	if bloberror.HasCode(err, bloberror.ContainerAlreadyExists) {
		return nil
	}
	if err = simplifyError(err); errors.Is(err, fs.ErrPermission) {
		// Credentials for one container may use it, but not make it.
		pager := s.container(bucket).NewListBlobsFlatPager(&container.ListBlobsFlatOptions{MaxResults: new(int32(1))})
		if _, err := pager.NextPage(ctx); err == nil {
			return nil
		}
	}
	return err
}

// simplifyError keeps an error's cause. The library's own text has the URL and the whole response.
func simplifyError(err error) error {
	failed, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		if refused, ok := errors.AsType[*cloud.StatusError](err); ok {
			return refused
		}
		return cloud.WithoutURL(err)
	}
	if bloberror.HasCode(err, bloberror.ConditionNotMet, bloberror.SourceConditionNotMet) {
		return object.ErrChanged
	}
	var answer struct{ Message string }
	if body, err := runtime.Payload(failed.RawResponse); err == nil {
		_ = xml.Unmarshal(body, &answer)
	}
	message := cmp.Or(failed.ErrorCode, http.StatusText(failed.StatusCode))
	if answer.Message != "" {
		message += ": " + firstLine(answer.Message)
	}
	return &cloud.StatusError{Status: failed.StatusCode, Message: message}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}

// value is what an optional field of a response holds.
func value[T any](field *T) (held T) {
	if field != nil {
		held = *field
	}
	return held
}
