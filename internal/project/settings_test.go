package project

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
)

func TestSettings(t *testing.T) {
	t.Setenv("PINTAIL_RETENTION_RUNS", "7")
	t.Setenv("PINTAIL_OIDC_CLIENT_SECRET", "secret")
	p, err := Open(folderOf(t, map[string]string{"pintail.yaml": `
retention_runs: 5
drain_timeout: ${TEST_MISSING:-2m}
base_url: https://example.com/pintail/
tls: {cert: c.pem, key: k.pem}
oidc: {issuer: "https://example.com", client_id: 0123, scopes: [email, groups], role_claim: groups, roles: {data: admin}, default_role: viewer}
`}), ProcessEnv())
	if err != nil {
		t.Fatal(err)
	}
	want := &Settings{
		Pools: map[string]int{}, RetentionAge: 90 * 24 * time.Hour, RetentionRuns: 7, Parallelism: 128, DrainTimeout: 2 * time.Minute,
		BaseURL: "https://example.com/pintail", TLSCert: "c.pem", TLSKey: "k.pem",
		OIDC: &OIDC{"https://example.com", "0123", "secret", []string{"email", "groups"}, "groups", map[string]string{"data": "admin"}, "viewer"},
	}
	if got := p.Settings(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %+v", got, got.OIDC)
	}
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		"retension: 1d":                  `did you mean "retention"?`,
		"retention: soon":                "1:12: retention must be a duration",
		"retention: 90":                  "retention needs a unit",
		"parallelism: 0":                 "parallelism must be a whole number, 1 or more",
		"parallelism: [1]":               "must be a single value",
		"base_url: example.com":          "base_url must be an address",
		"tls: true":                      "tls must be a map",
		"tls: {cert: c.pem}":             "tls needs both cert and key",
		"oidc: {client_id: a}":           "oidc needs both issuer and client_id",
		"oidc: {roles: {a: root}}":       "must be viewer, operator or admin",
		"oidc: {client_secret:hunter2 }": `unknown key "client_secret"`,
	} {
		_, err := Open(folderOf(t, map[string]string{"pintail.yaml": text}), ProcessEnv())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}

func TestReload(t *testing.T) {
	t.Setenv("TEST_REAL", "real")
	const config = "variables: {v: '${TEST_ENTRY:-none} ${TEST_REAL}'}\n"
	p, err := Open(t.TempDir(), ProcessEnv())
	if err != nil {
		t.Fatal(err)
	}
	source := p.Source()
	for _, step := range []struct {
		config, dotEnv, variable, exported string
		fails                              bool
	}{
		{config, "TEST_ENTRY=1\nTEST_REAL=file", "1 real", "1", false},
		{config, "TEST_ENTRY=2", "2 real", "2", false},
		{config + "oops: 1", "TEST_ENTRY=3", "2 real", "2", true},
		{"", "TEST_ENTRY='4", "2 real", "2", true},
		{config, "", "none real", "", false},
	} {
		for name, text := range map[string]string{configFile: step.config, dotEnvFile: step.dotEnv} {
			if err := os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		err := p.Reload()
		variable, _, _ := source.Lookup(t.Context(), connection.Variables, "v")
		if (err != nil) != step.fails || variable != step.variable || os.Getenv("TEST_ENTRY") != step.exported {
			t.Errorf("%+v gave %q, %q, %v", step, variable, os.Getenv("TEST_ENTRY"), err)
		}
	}
}
