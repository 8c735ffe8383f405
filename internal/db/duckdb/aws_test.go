package duckdb

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

// startEcho serves objects that hold the server's name, and the key and region that signed the request.
func startEcho(t *testing.T, name string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scope := regexp.MustCompile(`^$|.*Credential=(.*?)/\d+/(.*?)/.*`).ReplaceAllString(r.Header.Get("Authorization"), "$1 $2")
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Now(), strings.NewReader(strings.TrimSpace(name+" "+scope)))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func setAWSEnvironment(t *testing.T, endpoint string) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": "", "AWS_REGION": "eu-west-1",
		"AWS_ACCESS_KEY_ID": "env", "AWS_SECRET_ACCESS_KEY": "it's", "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": t.TempDir() + "/none", "AWS_SHARED_CREDENTIALS_FILE": t.TempDir() + "/none",
	} {
		t.Setenv(name, value)
	}
}

func TestAWSRules(t *testing.T) {
	setAWSEnvironment(t, startEcho(t, "ambient"))
	usual, own := startEcho(t, "usual"), startEcho(t, "own")
	for _, test := range []struct {
		extra, want string
		warns       bool
	}{
		{``, `"usual env eu-north-1"`, true},
		{`"credential_strategy": "credential_chain"`, `"usual env eu-north-1"`, false},
		{`"credential_strategy": "credential_chain", "credential_chain": "config"`, `"usual"`, false},
		{`"credential_strategy": "config"`, `"usual stored eu-north-1"`, false},
		{`"credential_strategy": "none"`, `"usual"`, false},
		{`"aws_conn_id": null`, `"ambient env eu-west-1"`, false},
		{`"aws_conn_id": null, "credential_strategy": "config", "endpoint_url": "` + own + `"`, `"own env eu-west-1"`, false},
		{`"credential_strategy": "config", "region_name": "us-west-2", "endpoint_url": "` + usual + `", "s3_endpoint_url": "` + own + `"`, `"own stored us-west-2"`, false},
		{`"aws_conn_id": "gone"`, "aws_conn_id: ", false},
		{`"aws_conn_id": "lake"`, "must name an aws connection", false},
		{`"credential_strategy": "magic"`, "must be credential_chain, config or none", false},
		{`"secret_name": "a b"`, "must be a plain name", false},
	} {
		s := newSite(t, "AWS_DEFAULT=aws://stored:s3cret@?region_name=eu-north-1&endpoint_url="+usual,
			`LAKE={"conn_type": "duckdb_aws", "extra": {`+strings.TrimSuffix(repository(t, nil)+", "+test.extra, ", ")+`}}`)
		s.expect("lake", "SELECT content FROM read_text('s3://bucket/key')", test.want)
		if (len(s.notices) > 0) != test.warns {
			t.Errorf("%s says %q", test.extra, s.notices)
		}
	}
}

func TestSecretForHTTPFS(t *testing.T) {
	setAWSEnvironment(t, "http://127.0.0.1:9/")
	connections := connection.NewResolver(new(secret.Masker))
	const start, end = `CREATE OR REPLACE SECRET "%s" (TYPE s3, PROVIDER `, `, REGION 'eu-west-1', ENDPOINT '127.0.0.1:9', URL_STYLE 'path', USE_SSL false)`
	signatures := map[string]bool{}
	for name, want := range map[string]string{
		"snapshot": `config, KEY_ID 'env', SECRET 'it''s'`,
		"chained":  `credential_chain, REFRESH 'auto', CHAIN 'env;config'`,
	} {
		conn := connection.Connection{Type: awsType, Extra: new(dag.Object).Set("extensions", "httpfs").Set("secret_name", "overridden")}
		c, err := readConfig(conn, new(dag.Object).Set("secret_name", name).Set("credential_chain", "env;config"))
		if err == nil {
			_, err = c.files(t.Context(), Options{Home: t.TempDir(), Connections: connections, Files: storage.NewClient(connections)}, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, err := c.secret.statement(t.Context(), name == "chained"); got != fmt.Sprintf(start, name)+want+end {
			t.Errorf("%s gives %s, %v", name, got, err)
		}
		signatures[c.signature()] = true
	}
	if len(signatures) != 2 {
		t.Error("different secrets would share an instance")
	}
}
