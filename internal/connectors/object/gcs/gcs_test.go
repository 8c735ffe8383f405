package gcs

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2/google"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func withExtra(extra string) connection.Connection {
	return objecttest.Connection(`{"conn_type": "google_cloud_platform", "extra": {` + extra + `}}`)
}

// standIn opens a store whose storage and IAM requests both go to handle.
func standIn(t *testing.T, extra string, handle http.HandlerFunc) object.Store {
	address := serve(t, handle)
	return objecttest.Must(open(withExtra(fmt.Sprintf(`"gcs.endpoint": %q, %s`, address, extra)), address))
}

// shortLivedKey returns a key whose tokens, token-1 and so on, expire at once.
func shortLivedKey(t *testing.T) string {
	var count atomic.Int32
	return objecttest.ServiceAccountKey(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token": "token-%d", "expires_in": 1}`, count.Add(1))
	}))
}

// echo answers a Stat with the request's credentials as the object's name.
func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, `{"name": %q}`, r.Header.Get("Authorization")+"|"+r.FormValue("userProject"))
}

func TestUploadsAreWholeOrAbsent(t *testing.T) {
	s, ctx := objecttest.Must(Open(t.Context(), objecttest.Connection(objecttest.StartGCS(t)), dag.Location{})), t.Context()
	objecttest.Check(t, s.MakeBucket(ctx, "data"))
	const key = "a b/+%41#?é.csv"
	for _, size := range []int{0, chunkSize, 2*chunkSize + 7} {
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
}

func TestBadFields(t *testing.T) {
	for extra, want := range map[string]string{
		`"key_secret_name": "x"`:                 `"key_secret_name" is not supported`,
		`"projekt": "x"`:                         `did you mean "project"`,
		`"key_path": "a", "keyfile_dict": "{}"`:  "not both",
		`"key_path": "missing.json"`:             "missing.json",
		`"key_path": "{hunter2}"`:                "keyfile_dict",
		`"keyfile_dict": "hunter2"`:              "credentials file in JSON",
		`"num_retries": -1`:                      "num_retries",
		`"gcs.requester-pays": "perhaps"`:        "true or false",
		`"gcs.endpoint": "ftp://u:hunter2@host"`: "gcs.endpoint",
	} {
		_, err := Open(t.Context(), withExtra(extra), dag.Location{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want %q", extra, err, want)
		}
	}
}

func TestCredentialsAreRenewed(t *testing.T) {
	keyFile := func() string {
		path := filepath.Join(t.TempDir(), "key.json")
		objecttest.Check(t, os.WriteFile(path, []byte(shortLivedKey(t)), 0o600))
		return path
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", keyFile())
	t.Setenv("GOOGLE_CLOUD_PROJECT", "")
	for _, test := range []struct{ extra, want string }{
		{`"keyfile_dict": ` + shortLivedKey(t) + `, "key_secret_name": "", "gcs.requester-pays": true`, "Bearer token-2|pintailtest"},
		{fmt.Sprintf(`"extra__google_cloud_platform__key_path": %q`, keyFile()), "Bearer token-2|"},
		{`"project": "payer", "gcs.requester-pays": "true"`, "Bearer token-2|payer"},
		{`"is_anonymous": true`, "|"},
	} {
		s := standIn(t, test.extra, echo)
		objecttest.Must(s.Stat(t.Context(), "data", "a"))
		if got := objecttest.Must(s.Stat(t.Context(), "data", "a")).Key; got != test.want {
			t.Errorf("%.40s: got %q, want %q", test.extra, got, test.want)
		}
	}
	t.Setenv("STORAGE_EMULATOR_HOST", strings.TrimPrefix(serve(t, echo), "http://"))
	if got := objecttest.Must(objecttest.Must(Open(t.Context(), connection.Connection{}, dag.Location{})).Stat(t.Context(), "data", "a")).Key; got != "|" {
		t.Errorf("an emulator was sent %q", got)
	}
}

func TestImpersonation(t *testing.T) {
	var asked string
	s := standIn(t, `"impersonation_chain": "a@example.com, b@example.com", "scope": "read", "keyfile_dict": `+shortLivedKey(t), func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			echo(w, r)
			return
		}
		asked = fmt.Sprintf("%s %s %s", r.Header.Get("Authorization"), r.URL.Path, objecttest.Must(io.ReadAll(r.Body)))
		fmt.Fprint(w, `{"accessToken": "borrowed", "expireTime": "2020-01-01T00:00:00Z"}`)
	})
	objecttest.Must(s.Stat(t.Context(), "data", "a"))
	const want = `Bearer token-2 /v1/projects/-/serviceAccounts/b@example.com:generateAccessToken {"delegates":["projects/-/serviceAccounts/a@example.com"],"scope":["read"]}`
	if got := objecttest.Must(s.Stat(t.Context(), "data", "a")).Key; got != "Bearer borrowed|" || asked != want {
		t.Errorf("sent %q after asking %s", got, asked)
	}
}

func TestRefusedKey(t *testing.T) {
	key := objecttest.ServiceAccountKey(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": "invalid_grant", "error_description": "Invalid JWT Signature."}`, http.StatusBadRequest)
	}))
	_, err := standIn(t, `"keyfile_dict": `+key, echo).Stat(t.Context(), "data", "a")
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "Invalid JWT Signature") {
		t.Errorf("got %v", err)
	}
}

func TestRetries(t *testing.T) {
	for status, want := range map[int]int32{400: 1, 403: 1, 404: 1, 429: 2, 503: 2} {
		var tries atomic.Int32
		_, err := standIn(t, `"is_anonymous": true, "num_retries": 1`, func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			http.Error(w, `{"error": {"message": "No."}}`, status)
		}).Stat(t.Context(), "data", "a")
		if tries.Load() != want || fmt.Sprint(err) != fmt.Sprintf("No. (HTTP %d)", status) {
			t.Errorf("%d: %v after %d tries", status, err, tries.Load())
		}
	}
}

func TestBrokenDownloadGoesOn(t *testing.T) {
	const content = "0123456789"
	s := standIn(t, `"is_anonymous": true`, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Goog-Generation", "7")
		if r.FormValue("ifGenerationMatch") == "7" {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
			return
		}
		w.Header().Set("Content-Length", "10")
		fmt.Fprint(w, content[:4])
	})
	if got, _ := objecttest.Read(t, s, "a", object.Range{}); got != content {
		t.Errorf("got %q", got)
	}
}

func TestUploadResendsWhatWasNotKept(t *testing.T) {
	var kept bytes.Buffer
	var ranges []string
	s := standIn(t, `"is_anonymous": true`, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.Header().Set("Location", "/upload?upload_id=1")
			return
		}
		ranges = append(ranges, r.Header.Get("Content-Range"))
		chunk := objecttest.Must(io.ReadAll(r.Body))
		kept.Write(chunk[:min(len(chunk), 10<<20)])
		if strings.HasSuffix(r.Header.Get("Content-Range"), "*") {
			w.Header().Set("Range", fmt.Sprintf("bytes=0-%d", kept.Len()-1))
			w.WriteHeader(statusIncomplete)
		}
	})
	content := strings.Repeat("abc", chunkSize/3)
	objecttest.Check(t, s.Write(t.Context(), "data", "a", strings.NewReader(content)))
	if fmt.Sprint(ranges) != "[bytes 0-15728639/* bytes 10485760-15728639/* bytes */15728640]" || kept.String() != content {
		t.Errorf("kept %d bytes from %q", kept.Len(), ranges)
	}
}

func TestCopyTakesSeveralCalls(t *testing.T) {
	var tokens []string
	s := standIn(t, `"is_anonymous": true`, func(w http.ResponseWriter, r *http.Request) {
		tokens = append(tokens, r.FormValue("rewriteToken"))
		fmt.Fprintf(w, `{"done": %t, "rewriteToken": "t%d"}`, len(tokens) == 3, len(tokens))
	})
	objecttest.Check(t, s.Copy(t.Context(), "data", object.Info{Key: "a"}, "data", "b"))
	if fmt.Sprint(tokens) != "[ t1 t2]" {
		t.Errorf("sent %q", tokens)
	}
}

func TestSignatureVerifies(t *testing.T) {
	key := shortLivedKey(t)
	signed := objecttest.Must(url.Parse(objecttest.Must(standIn(t, `"keyfile_dict": `+key, echo).Sign(t.Context(), "data", "a b/é+", time.Minute))))
	query, signature, _ := strings.Cut(signed.RawQuery, "&X-Goog-Signature=")
	date := signed.Query().Get("X-Goog-Date")
	request := sha256.Sum256([]byte("GET\n/data/a%20b/%C3%A9%2B\n" + query + "\nhost:127.0.0.1\n\nhost\nUNSIGNED-PAYLOAD"))
	digest := sha256.Sum256(fmt.Appendf(nil, "GOOG4-RSA-SHA256\n%s\n%s/auto/storage/goog4_request\n%x", date, date[:8], request))
	private := objecttest.Must(jwt.ParseRSAPrivateKeyFromPEM(objecttest.Must(google.JWTConfigFromJSON([]byte(key))).PrivateKey))
	objecttest.Check(t, rsa.VerifyPKCS1v15(&private.PublicKey, crypto.SHA256, digest[:], objecttest.Must(hex.DecodeString(signature))))
}
