package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

func wasb(fields string) connection.Connection {
	return objecttest.Connection(`{"conn_type": "wasb", ` + fields + `}`)
}

func TestFields(t *testing.T) {
	const usual, lake = "https://lake.blob.core.windows.net", "lake.dfs.core.windows.net"
	for _, test := range []struct {
		fields, pathHost string
		want             account
	}{
		{`"login": "lake", "password": "k"`, "", account{name: "lake", endpoint: usual, key: "k"}},
		{`"host": "lake", "extra": {"extra__wasb__shared_access_key": "k"}`, lake, account{name: "lake", endpoint: usual, key: "k"}},
		{`"password": "k"`, lake, account{name: "lake", endpoint: usual, key: "k"}},
		{`"host": "` + lake + `", "login": "id", "password": "s", "extra": {"tenant_id": "t"}`, "", account{name: "lake", endpoint: usual, tenant: "t", clientID: "id", clientSecret: "s"}},
		{`"extra": {"sas_token": "` + usual + `/data?sig=s"}`, "", account{name: "lake", endpoint: usual, sas: "sig=s"}},
		{`"login": "lake", "extra": {"sas_token": "?sig=s"}`, "", account{name: "lake", endpoint: usual, sas: "sig=s"}},
		{`"extra": {"account_host": "lake.blob.core.chinacloudapi.cn", "anon": true}`, "", account{name: "lake", endpoint: "https://lake.blob.core.chinacloudapi.cn", anonymous: true}},
		{`"host": "http://127.0.0.1/lake", "port": 81, "password": "k"`, lake, account{name: "lake", endpoint: "http://127.0.0.1:81/lake", key: "k"}},
		{`"login": "other", "extra": {"connection_string": "AccountName=lake;AccountKey=k==;"}`, "", account{name: "lake", endpoint: usual, key: "k=="}},
	} {
		if got, err := readAccount(wasb(test.fields), test.pathHost); err != nil || got != test.want {
			t.Errorf("%s: got %+v, %v", test.fields, got, err)
		}
	}
}

func TestBadFields(t *testing.T) {
	for _, test := range []struct{ fields, pathHost, want string }{
		{`"extra": {"client_secret_auth_config": {"a": "hunter2"}}`, "", `"client_secret_auth_config" is not supported`},
		{`"extra": {"connection_string": "hunter2"}`, "", "connection_string needs"},
		{`"extra": {"sas_token": "sig=hunter2"}`, "", "no storage account"},
		{`"login": "lake", "password": "hunter2"`, "", "not base64"},
		{`"login": "example.com/#", "password": "hunter2"`, "", "only letters and digits"},
		{`"host": "https://example.com?sig=hunter2"`, "", "sas_token"},
		{`"host": "lake", "extra": {"tenant_id": "t"}`, "", "client id"},
		{`"login": "lake", "password": "hunter2"`, "pond.dfs.core.windows.net", "the connection is for lake"},
		{`"login": "lake", "password": "hunter2"`, "lake.dfs.core.example.com", "not an Azure host"},
	} {
		_, err := Open(t.Context(), wasb(test.fields), dag.Location{Host: test.pathHost})
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", test.fields, err, test.want)
		}
	}
}

func TestABackslashReachesNoOtherBlob(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL) }))
	defer server.Close()
	const key = `a\b`
	ctx := t.Context()
	s := objecttest.Must(Open(ctx, wasb(`"host": "`+server.URL+`/lake", "extra": {"anon": true}`), dag.Location{}))
	_, statErr := s.Stat(ctx, "data", key)
	_, _, readErr := s.Read(ctx, "data", key, object.Range{})
	for _, err := range []error{
		statErr, readErr, s.Write(ctx, "data", key, strings.NewReader("x")), s.Delete(ctx, "data", []string{"c", key}),
		s.(*store).Copy(ctx, "data", object.Info{Key: "c"}, "data", key),
	} {
		if err == nil || !strings.Contains(err.Error(), "backslash") {
			t.Errorf("got %v", err)
		}
	}
}

func TestBlocksHoldTerabytes(t *testing.T) {
	var total int64
	for index := range blockblob.MaxBlocks {
		total += blockSize(index)
	}
	if largest := blockSize(blockblob.MaxBlocks - 1); total < 19<<40 || largest > blockblob.MaxStageBlockBytes {
		t.Errorf("%d bytes in blocks of up to %d", total, largest)
	}
}

func TestAzurite(t *testing.T) {
	conn, ctx := objecttest.Connection(objecttest.StartAzurite(t)), t.Context()
	s := objecttest.Must(Open(ctx, conn, dag.Location{Host: conn.Login + ".dfs.core.windows.net"})).(*store)
	objecttest.Check(t, s.MakeBucket(ctx, "data"))
	const key = "a b/+%41#?é.csv"

	t.Run("uploads are whole or absent", func(t *testing.T) {
		for _, size := range []int{0, 4 << 20, 9<<20 + 7, 5} {
			content := strings.Repeat("0123456", size/7+1)[:size]
			objecttest.Check(t, s.Write(ctx, "data", key, strings.NewReader(content)))
			broken := io.MultiReader(strings.NewReader(content+"more"), iotest.ErrReader(io.ErrUnexpectedEOF))
			if err := s.Write(ctx, "data", key, broken); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("a broken source gave %v", err)
			}
			if got, info := objecttest.Read(t, s, key, object.Range{}); got != content || info != objecttest.Must(s.Stat(ctx, "data", key)) {
				t.Errorf("wrote %d bytes, read %d with %+v", size, len(got), info)
			}
		}
	})

	t.Run("copies are left to the caller", func(t *testing.T) {
		if err := s.Copy(ctx, "data", object.Info{Key: key}, "data", "copy"); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("directories are not files", func(t *testing.T) {
		objecttest.Must(s.blob("data", "a b").UploadBuffer(ctx, nil, &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}}))
		if _, err := s.Stat(ctx, "data", "a b"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Stat gave %v", err)
		}
		for deep, want := range map[bool]string{true: key, false: "a b/"} {
			got := ""
			for info, err := range s.List(ctx, "data", "", deep) {
				got += objecttest.Must(info, err).Key
			}
			if got != want {
				t.Errorf("listed %q, want %q", got, want)
			}
		}
	})

	t.Run("credentials", func(t *testing.T) {
		signed := objecttest.Must(s.signer(ctx, sas.BlobSignatureValues{ContainerName: "data", Permissions: "rl", ExpiryTime: time.Now().UTC().Add(time.Hour)}))
		token := signed.Encode()
		for fields, want := range map[string]error{
			`"host": "HOST", "extra": {"sas_token": "` + token + `"}`:                                                             nil,
			`"extra": {"sas_token": "HOST/data?` + token + `"}`:                                                                   nil,
			`"extra": {"connection_string": "BlobEndpoint=HOST;SharedAccessSignature=` + token + `"}`:                             nil,
			`"extra": {"connection_string": "BlobEndpoint=HOST;AccountName=` + conn.Login + `;AccountKey=` + conn.Password + `"}`: nil,
			`"host": "HOST", "extra": {"sas_token": "` + strings.Replace(token, "sig=", "sig=A", 1) + `"}`:                        fs.ErrPermission,
			`"host": "HOST", "password": "d3Jvbmc="`:                                                                              fs.ErrPermission,
			`"host": "HOST", "extra": {"anon": true}`:                                                                             fs.ErrPermission,
		} {
			other := objecttest.Must(Open(ctx, wasb(strings.ReplaceAll(fields, "HOST", conn.Host)), dag.Location{}))
			_, statErr := other.Stat(ctx, "data", key)
			for _, err := range []error{statErr, other.MakeBucket(ctx, "data")} {
				if !errors.Is(err, want) || strings.Contains(fmt.Sprint(err), "sig=") {
					t.Errorf("%s: got %v, want %v", fields, err, want)
				}
			}
		}
	})
}

func TestNetworkErrorHoldsNoSAS(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	_, err := objecttest.Must(Open(t.Context(), wasb(`"extra": {"sas_token": "`+server.URL+`/lake?sig=hunter2"}`), dag.Location{})).Stat(t.Context(), "data", "a")
	if got := fmt.Sprint(err); !strings.Contains(got, "refused") || strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}

// entra stands in for both the directory, whose tokens expire at once, and an
// account, which gives a request's token back as the blob's ETag.
func entra(t *testing.T, fields string) *store {
	var count atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.Method == http.MethodHead:
			w.Header().Set("ETag", r.Header.Get("Authorization"))
		case r.Method == http.MethodGet:
			fmt.Fprintf(w, `{"token_endpoint": "%s/token", "authorization_endpoint": "%[1]s/authorize", "issuer": "%[1]s/v2.0"}`, "https://"+r.Host+"/tenant")
		case r.FormValue("client_id") == "app" && r.FormValue("client_secret")+r.FormValue("client_assertion") == "right":
			fmt.Fprintf(w, `{"access_token": "token-%d", "expires_in": 1}`, count.Add(1))
		default:
			http.Error(w, `{"error": "invalid_client", "error_description": "AADSTS7000215: Invalid client secret. Trace ID: 1"}`, http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("AZURE_AUTHORITY_HOST", server.URL)
	client := server.Client()
	client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", server.Listener.Addr().String())
	}
	return objecttest.Must(connect(objecttest.Must(readAccount(wasb(`"host": "`+server.URL+`/lake", `+fields), "")), client))
}

func TestTokensAreRenewed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	objecttest.Check(t, os.WriteFile(file, []byte("right"), 0o600))
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", file)
	for _, fields := range []string{
		`"login": "app", "password": "right", "extra": {"tenant_id": "tenant"}`,
		`"extra": {"managed_identity_client_id": "app", "workload_identity_tenant_id": "tenant"}`,
	} {
		s := entra(t, fields)
		first := objecttest.Must(s.Stat(t.Context(), "data", "a")).Version
		time.Sleep(1100 * time.Millisecond)
		if second := objecttest.Must(s.Stat(t.Context(), "data", "a")).Version; first != "Bearer token-1" || second != "Bearer token-2" {
			t.Errorf("%s: sent %q, then %q", fields, first, second)
		}
	}
}

func TestRefusedSecret(t *testing.T) {
	_, err := entra(t, `"login": "app", "password": "wrong", "extra": {"tenant_id": "tenant"}`).Stat(t.Context(), "data", "a")
	if !errors.Is(err, fs.ErrPermission) || err.Error() != "signing in to Azure: AADSTS7000215: Invalid client secret. (HTTP 401)" {
		t.Errorf("got %v", err)
	}
}

func TestCopyCommitsBlocksOfTheSource(t *testing.T) {
	steps := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodHead:
			w.Header().Set("Content-Length", "100000000")
			w.Header().Set("ETag", "v1")
			return
		case r.URL.Query().Get("comp") == "blocklist":
			steps <- fmt.Sprint("commit ", strings.Count(string(objecttest.Must(io.ReadAll(r.Body))), "<Latest>"))
		case strings.Contains(r.Header.Get("X-Ms-Copy-Source"), "sig="):
			steps <- r.Header.Get("X-Ms-Source-Range") + " " + r.Header.Get("X-Ms-Source-If-Match")
		}
		w.WriteHeader(http.StatusCreated)
	}))
	defer server.Close()
	s := objecttest.Must(Open(t.Context(), wasb(`"host": "`+server.URL+`/lake", "password": "a2V5"`), dag.Location{}))
	objecttest.Check(t, s.Copy(t.Context(), "data", object.Info{Key: "a"}, "data", "b"))
	close(steps)
	first, second, last := <-steps, <-steps, <-steps
	if min(first, second) != "bytes=0-67108863 v1" || max(first, second) != "bytes=67108864-99999999 v1" || last != "commit 2" {
		t.Errorf("sent %q, %q and %q", first, second, last)
	}
}
