// Package objecttest starts object stores for tests. Each is empty, listens on
// a free loopback port, and stops when the test ends.
//
// A Start function returns the JSON of an Airflow connection to its server. It
// skips the test if the server's program is not on the PATH.
package objecttest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

const (
	account = "pintailtest"
	secret  = "pintail-test-secret"
)

type fields = map[string]any

// A Server is a kind of object store, with the scheme of its paths.
type Server struct {
	Name, Scheme string
	Start        func(testing.TB) string
}

// Servers lists every kind of server.
func Servers() []Server {
	return []Server{
		{"gofakes3", "s3", StartS3},
		{"minio", "s3", StartMinIO},
		{"gcs", "gs", StartGCS},
		{"azurite", "abfs", StartAzurite},
	}
}

// StartS3 starts gofakes3 in this process. It does not check signatures.
func StartS3(t testing.TB) string {
	t.Helper()
	server := httptest.NewServer(gofakes3.New(s3mem.New()).Server())
	t.Cleanup(server.Close)
	return awsConnection(t, server.URL)
}

// StartMinIO starts MinIO, which checks signatures.
func StartMinIO(t testing.TB) string {
	t.Helper()
	url := program{
		name: "minio",
		args: func(port string) []string {
			return []string{"server", "--quiet", "--address", host + ":" + port, "data"}
		},
		env: []string{
			"MINIO_ROOT_USER=" + account, "MINIO_ROOT_PASSWORD=" + secret,
			"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
		},
		health: "/minio/health/cluster",
	}.start(t)
	return awsConnection(t, url)
}

func awsConnection(t testing.TB, url string) string {
	return encode(t, fields{
		"conn_type": "aws", "login": account, "password": secret,
		"extra": fields{"endpoint_url": url, "region_name": "us-east-1"},
	})
}

// StartGCS starts fake-gcs-server, and an endpoint that gives out access tokens
// for the connection's service account. Neither checks credentials.
func StartGCS(t testing.TB) string {
	t.Helper()
	url := program{
		name: "fake-gcs-server",
		args: func(port string) []string {
			return []string{
				"-scheme", "http", "-host", host, "-port", port, "-backend", "memory", "-log-level", "error",
				"-external-url", "http://" + host + ":" + port, "-public-host", host + ":" + port,
			}
		},
		health: "/_internal/healthcheck",
	}.start(t)
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token": "test-access-token", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	t.Cleanup(tokens.Close)
	return encode(t, fields{
		"conn_type": "google_cloud_platform",
		"extra":     fields{"gcs.endpoint": url, "project": account, "keyfile_dict": ServiceAccountKey(t, tokens.URL)},
	})
}

// ServiceAccountKey returns the JSON of a new Google service account key, whose
// tokens come from tokenURL.
func ServiceAccountKey(t testing.TB, tokenURL string) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}
	return encode(t, fields{
		"type": "service_account", "project_id": account, "client_email": "tests@example.com",
		"private_key": string(pem.EncodeToMemory(block)), "token_uri": tokenURL,
	})
}

// StartAzurite starts Azurite's blob service, which checks signatures. The
// connection's host is the account's URL, its login the account's name, and its
// password the account's key.
func StartAzurite(t testing.TB) string {
	t.Helper()
	key := base64.StdEncoding.EncodeToString([]byte(secret))
	url := program{
		name: "azurite-blob",
		args: func(port string) []string {
			return []string{"--blobHost", host, "--blobPort", port, "--location", ".", "--silent", "--disableTelemetry", "--skipApiVersionCheck"}
		},
		env: []string{"AZURITE_ACCOUNTS=" + account + ":" + key},
	}.start(t)
	return encode(t, fields{"conn_type": "wasb", "host": url + "/" + account, "login": account, "password": key})
}

func encode(t testing.TB, value fields) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
