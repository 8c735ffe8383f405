package objecttest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Gzipped compresses content at a level.
func Gzipped(content []byte, level int) []byte {
	var packed bytes.Buffer
	out := Must(gzip.NewWriterLevel(&packed, level))
	_, _ = out.Write(content)
	_ = out.Close()
	return packed.Bytes()
}

// UploadPacked stores an object with Content-Encoding: gzip in the bucket "data", as another program would.
func UploadPacked(t testing.TB, definition, key string, stored []byte) {
	t.Helper()
	conn, encoding := Connection(definition), "gzip"
	extra := func(name string) string { value, _ := conn.Extra.Get(name); return fmt.Sprint(value) }
	switch conn.Type {
	case "aws":
		Must(s3.New(s3.Options{
			Region: "us-east-1", BaseEndpoint: new(extra("endpoint_url")), UsePathStyle: true,
			Credentials: credentials.NewStaticCredentialsProvider(conn.Login, conn.Password, ""),
		}).PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("data"), Key: &key, Body: bytes.NewReader(stored), ContentEncoding: &encoding}))
	case "wasb":
		client := Must(azblob.NewClientWithSharedKeyCredential(conn.Host, Must(azblob.NewSharedKeyCredential(conn.Login, conn.Password)), nil))
		Must(client.UploadBuffer(t.Context(), "data", key, stored, &azblob.UploadBufferOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentEncoding: &encoding}}))
	default:
		address := extra("gcs.endpoint") + "/upload/storage/v1/b/data/o?uploadType=media&contentEncoding=gzip&name=" + key
		request := Must(http.NewRequestWithContext(t.Context(), http.MethodPost, address, bytes.NewReader(stored)))
		Check(t, Must(http.DefaultClient.Do(request)).Body.Close())
	}
}
