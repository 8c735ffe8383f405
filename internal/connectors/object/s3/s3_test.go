package s3

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/connectors/object"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

// isolate hides this machine's AWS settings, and gives the test a folder to work in.
func isolate(t *testing.T) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Chdir(t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", "config")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", "credentials")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) connection.Connection {
	conn, err := connection.Parse("id", text)
	must(t, err)
	return conn
}

func opened(t *testing.T, conn connection.Connection) *store {
	s, err := open(t.Context(), conn)
	must(t, err)
	return s
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echo answers with how a request was signed, in place of an ETag.
func echo(w http.ResponseWriter, r *http.Request) {
	scope := regexp.MustCompile(`Credential=(.*?)/\d+/(.*?)/`).FindStringSubmatch(r.Header.Get("Authorization"))
	if scope == nil {
		scope = []string{"", "anonymous"}
	}
	w.Header().Set("ETag", strings.TrimSpace(strings.Join(scope[1:], " ")+" "+r.Header.Get("X-Amz-Security-Token")))
}

func signer(t *testing.T, s *store) string {
	info, err := s.Stat(t.Context(), "bucket", "key")
	if err != nil {
		return err.Error()
	}
	return info.Version
}

// startSTS hands out numbered keys, whose token tells what they were asked for with.
func startSTS(t *testing.T, life time.Duration) string {
	var issued atomic.Int32
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") == "forbidden" {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not yours</Message></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
		token := r.FormValue("RoleSessionName") + r.FormValue("ExternalId") + r.FormValue("WebIdentityToken") + r.FormValue("DurationSeconds") + r.FormValue("Tags.member.1.Value")
		fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>role%d</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>%s</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
			r.FormValue("Action"), issued.Add(1), token, time.Now().Add(life).UTC().Format(time.RFC3339))
	})
}

func TestCredentials(t *testing.T) {
	const keys, role = `"aws_access_key_id": "extra", "aws_secret_access_key": "s", `, `"role_arn": "arn:aws:iam::1:role/r"`
	for _, test := range []struct{ env, extra, want string }{
		{"", ``, "anonymous"},
		{"AWS_ACCESS_KEY_ID=env", ``, "env us-east-1"},
		{"AWS_REGION=eu-north-1", keys + `"aws_session_token": "t"`, "extra eu-north-1 t"},
		{"AWS_ACCESS_KEY_ID=env", keys + `"region_name": "eu-west-1"`, "extra eu-west-1"},
		{"AWS_ACCESS_KEY_ID=env", `"profile_name": "work"`, "profile ap-south-1"},
		{"AWS_PROFILE=work", ``, "profile ap-south-1"},
		{"AWS_ACCESS_KEY_ID=env", `"config_kwargs": "{\"signature_version\": \"unsigned\"}"`, "anonymous"},
		{"AWS_PROFILE=work AWS_ACCESS_KEY_ID=env", `"credential_chain": "env;config"`, "env ap-south-1"},
		{"AWS_PROFILE=work AWS_ACCESS_KEY_ID=env", `"credential_chain": "instance;sso;config;env"`, "profile ap-south-1"},
		{"AWS_ACCESS_KEY_ID=env", `"credential_chain": "config;sts"`, "anonymous"},
		{"", keys + role, "role1 us-east-1 pintail900"},
		{"", keys + role + `, "assume_role_kwargs": {"RoleSessionName": "n", "ExternalId": "x", "DurationSeconds": 3600, "Tags": [{"Key": "k", "Value": "v"}]}`, "role1 us-east-1 nx3600v"},
		{"", role + `, "assume_role_method": "assume_role_with_web_identity", "assume_role_with_web_identity_token_file": "jwt"`, "role1 us-east-1 pintailJWT"},
		{"AWS_WEB_IDENTITY_TOKEN_FILE=jwt AWS_ROLE_ARN=r AWS_ROLE_SESSION_NAME=pod", ``, "role1 us-east-1 podJWT"},
		{"", role, "no AWS credentials were found with which to assume role_arn"},
		{"", keys + `"role_arn": "forbidden"`, "cannot get AWS credentials: Not yours (AccessDenied)"},
	} {
		t.Run(test.want, func(t *testing.T) {
			isolate(t)
			must(t, os.WriteFile("config", []byte("[profile work]\nregion=ap-south-1\naws_access_key_id=profile\naws_secret_access_key=s\n"), 0o600))
			must(t, os.WriteFile("jwt", []byte("JWT"), 0o600))
			for _, entry := range append(strings.Fields(test.env), "AWS_SECRET_ACCESS_KEY=s", "AWS_ENDPOINT_URL="+serve(t, echo), "AWS_ENDPOINT_URL_STS="+startSTS(t, time.Hour)) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			s := opened(t, parse(t, `{"conn_type": "aws", "extra": {`+test.extra+`}}`))
			for range 2 {
				if got := signer(t, s); got != test.want {
					t.Errorf("signed as %q", got)
				}
			}
		})
	}
}

func TestCredentialsAreRenewedBeforeTheyExpire(t *testing.T) {
	isolate(t)
	s := opened(t, parse(t, fmt.Sprintf(`{"conn_type": "aws", "login": "k", "password": "s", "extra": {"role_arn": "r",
		"service_config": {"s3": {"endpoint_url": %q}, "sts": {"endpoint_url": %q}}}}`, serve(t, echo), startSTS(t, 30*time.Second))))
	for _, want := range []string{"role1 ", "role2 "} {
		if got := signer(t, s); !strings.HasPrefix(got, want) {
			t.Errorf("signed as %q, want %q", got, want)
		}
	}
}

func TestBadFields(t *testing.T) {
	isolate(t)
	for text, want := range map[string]string{
		"aws://?region_nam=x":                               `"region_nam" is not supported; did you mean "region_name"?`,
		`aws://?config_kwargs={"s3":{"use_arn_region":1}}`:  `"config_kwargs.s3.use_arn_region" is not supported`,
		`aws://?config_kwargs=3`:                            `"config_kwargs" must be a map`,
		`aws://?config_kwargs={"read_timeout":"soon"}`:      "wrong type",
		`aws://?config_kwargs={"read_timeout":0}`:           "above 0",
		`aws://?assume_role_kwargs={"TokenCode":"hunter2"}`: `"assume_role_kwargs.TokenCode" is not supported`,
		"aws://?assume_role_method=assume_role_with_saml":   `"assume_role_with_saml" is not supported`,
		"aws://?endpoint_url=localhost:9000":                "endpoint_url must be of the form",
		"aws://?endpoint_url=http://me:hunter2@localhost":   "endpoint_url must be of the form",
		"aws://:hunter2@":                                   "needs both",
		"aws://k:hunter2@localhost":                         "has no host",
		"aws://?profile_name=gone":                          `no profile "gone"`,
		"aws://?verify=gone.pem":                            "gone.pem is none of these",
		"aws://?credential_chain=magic":                     `"magic" is not supported`,
	} {
		if _, err := open(t.Context(), parse(t, text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}

func TestVerify(t *testing.T) {
	isolate(t)
	server := httptest.NewTLSServer(http.HandlerFunc(echo))
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	for verify, want := range map[string]string{"": "cannot trust 127.0.0.1", "False": "k us-east-1", bundle: "k us-east-1"} {
		if got := signer(t, opened(t, parse(t, "aws://k:s@?endpoint_url="+server.URL+"&verify="+verify))); !strings.HasPrefix(got, want) {
			t.Errorf("verify=%s gives %s", verify, got)
		}
	}
}

func TestBucketIsFollowedToItsRegion(t *testing.T) {
	isolate(t)
	var requests atomic.Int32
	s := opened(t, parse(t, "aws://k:s@?endpoint_url="+serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
		} else if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPut && string(body) != "data" {
			t.Errorf("the body is %q", body)
		}
	})))
	must(t, s.Write(t.Context(), "bucket", "key", strings.NewReader("data")))
	if signed, err := s.Sign(t.Context(), "bucket", "key", time.Minute); !strings.Contains(signed, "eu-north-1") || requests.Load() != 3 {
		t.Errorf("after %d requests, the URL is %s, %v", requests.Load(), signed, err)
	}
}

func TestRetries(t *testing.T) {
	isolate(t)
	for status, want := range map[int]int32{429: 3, 500: 3, 503: 3, 400: 1, 403: 1, 404: 1} {
		var requests atomic.Int32
		s := opened(t, parse(t, `aws://k:s@?config_kwargs={"retries":{"max_attempts":2}}&endpoint_url=`+serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(status)
		})))
		if err := s.Write(t.Context(), "bucket", "key", strings.NewReader("data")); err == nil || requests.Load() != want {
			t.Errorf("status %d gives %v after %d requests", status, err, requests.Load())
		}
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	if got := signer(t, opened(t, parse(t, "aws://k:s@?endpoint_url="+closed.URL))); !strings.HasPrefix(got, "cannot reach 127.0.0.1") {
		t.Error(got)
	}
}

func TestALargeCopyKeepsItsMetadata(t *testing.T) {
	isolate(t)
	var kept atomic.Value
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("uploads") {
			kept.Store(r.Header.Get("Content-Type") + " " + r.Header.Get("Content-Encoding") + " " + r.Header.Get("X-Amz-Meta-Owner"))
		}
		w.Header().Set("Content-Type", "text/csv")
		if r.Method == http.MethodHead {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("X-Amz-Meta-Owner", "sales")
		}
		_, _ = io.WriteString(w, "<Result><UploadId>1</UploadId><ETag>e</ETag></Result>")
	})
	s := opened(t, parse(t, "aws://k:s@/?endpoint_url="+address))
	must(t, s.Copy(t.Context(), "bucket", object.Info{Key: "from", Size: largestSingleCopy + 1}, "bucket", "to"))
	if got := kept.Load(); got != "text/csv gzip sales" {
		t.Errorf("the copy was made with %q", got)
	}
}

func TestPartsReachTheLargestObject(t *testing.T) {
	var total int64
	for index := range mostParts {
		total += partSize(index)
	}
	if last := partSize(mostParts - 1); total < 5<<40 || last > 5<<30 {
		t.Errorf("the parts hold %d bytes, and the last %d", total, last)
	}
}

func TestOnMinIO(t *testing.T) {
	isolate(t)
	ctx, conn := t.Context(), parse(t, objecttest.StartMinIO(t))
	s := opened(t, conn)
	must(t, errors.Join(s.MakeBucket(ctx, "bucket"), s.MakeBucket(ctx, "bucket")))
	data := make([]byte, 7*firstPartSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	holds := func(t *testing.T, key string, want []byte) object.Info {
		body, info, err := s.Read(ctx, "bucket", key, object.Range{})
		must(t, err)
		defer body.Close()
		if got, err := io.ReadAll(body); !bytes.Equal(got, want) {
			t.Errorf("%s has %d bytes, %v; want %d", key, len(got), err, len(want))
		}
		return info
	}

	t.Run("parts", func(t *testing.T) {
		for _, size := range []int{0, firstPartSize, len(data)} {
			must(t, s.Write(ctx, "bucket", "big", bytes.NewReader(data[:size])))
			holds(t, "big", data[:size])
		}
		from := holds(t, "big", data)
		must(t, s.inParts(ctx, &s3.CreateMultipartUploadInput{Bucket: new("bucket"), Key: new("copy")}, func(u *upload) error { return u.copy(ctx, "bucket/big", from) }))
		holds(t, "copy", data)
	})
	t.Run("a failed upload leaves nothing", func(t *testing.T) {
		must(t, s.Write(ctx, "bucket", "old", strings.NewReader("old")))
		short, cancel := context.WithCancel(ctx)
		defer cancel()
		for want, end := range map[error]io.Reader{io.ErrUnexpectedEOF: iotest.ErrReader(io.ErrUnexpectedEOF), context.Canceled: cancelling(cancel)} {
			during := map[bool]context.Context{true: short, false: ctx}[errors.Is(want, context.Canceled)]
			if err := s.Write(during, "bucket", "old", io.MultiReader(bytes.NewReader(data[:firstPartSize+1]), end)); !errors.Is(err, want) {
				t.Errorf("the error is %v, want %v", err, want)
			}
		}
		holds(t, "old", []byte("old"))
		left, err := call(ctx, s, "bucket", s.client.ListMultipartUploads, &s3.ListMultipartUploadsInput{Bucket: new("bucket"), Prefix: new("old")})
		if err != nil || len(left.Uploads) > 0 {
			t.Errorf("uploads left: %v, %v", left, err)
		}
	})
	t.Run("keys", func(t *testing.T) {
		keys := []string{"k/a b+c", "k/a%20b#?&", "k/control\x01", "k/päivä日本"}
		list := func() (found []string) {
			for info, err := range s.List(ctx, "bucket", "k/", true) {
				must(t, err)
				found = append(found, info.Key)
			}
			return found
		}
		for _, key := range keys {
			must(t, s.Write(ctx, "bucket", key, strings.NewReader(key)))
			must(t, s.Copy(ctx, "bucket", holds(t, key, []byte(key)), "bucket", "copy"))
			holds(t, "copy", []byte(key))
		}
		before := list()
		must(t, s.Delete(ctx, "bucket", append(keys, "missing")))
		if after := list(); !slices.Equal(before, keys) || after != nil {
			t.Errorf("listed %q, and then %q", before, after)
		}
	})
	t.Run("errors", func(t *testing.T) {
		if err := s.Write(ctx, "missing", "key", strings.NewReader("")); !errors.Is(err, fs.ErrNotExist) || err.Error() != "no such bucket (NoSuchBucket)" {
			t.Error(err)
		}
		conn.Password = "wrong"
		if _, err := opened(t, conn).Stat(ctx, "bucket", "big"); !errors.Is(err, fs.ErrPermission) || !strings.HasPrefix(err.Error(), "the secret access key is wrong") {
			t.Error(err)
		}
	})
}

type cancelling context.CancelFunc

func (c cancelling) Read([]byte) (int, error) {
	c()
	return 0, io.EOF
}
