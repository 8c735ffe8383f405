package project

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/model"
)

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFind(t *testing.T) {
	root := folderOf(t, map[string]string{"a/pintail.yaml": "", "a/x/dags/d.yaml": "", "b/dags/deep/d.yaml": "", "c/d.yaml": ""})
	for start, want := range map[string]string{"a/x/dags/d.yaml": "a", "b/dags/deep/d.yaml": "b", "b/dags": "b", "b": "b", "c/d.yaml": "c"} {
		if got, err := Find(filepath.Join(root, start)); err != nil || got != filepath.Join(root, want) {
			t.Errorf("%s belongs to %s, %v; want %s", start, got, err, want)
		}
	}
}

func TestOpen(t *testing.T) {
	t.Setenv("PINTAIL_HOME", "")
	t.Setenv("TEST_REAL", "real")
	t.Cleanup(func() { _ = os.Unsetenv("TEST_PASSWORD") })
	dir := folderOf(t, map[string]string{
		".env": "\uFEFFTEST_PASSWORD='a\": #b'\r\nTEST_REAL=file\r\n",
		"pintail.yaml": "\uFEFF" + strings.ReplaceAll(`
connections:
  uri: postgres://${TEST_REAL}/db
  fields: {password: "${TEST_PASSWORD}", login: 012345, schema: 1.10, port: 1, extra: {read_only: true}}
  broken: x://${TEST_MISSING}
variables:
  version: 1.10
  list: [1, "${TEST_MISSING:-two}", "$${KEPT}"]
pools:
  api: ${TEST_MISSING:-3}
`, "\n", "\r\n"),
	})
	p, err := Open(dir, ProcessEnv())
	if err != nil {
		t.Fatal(err)
	}
	if p.Home != filepath.Join(dir, ".pintail") || p.Settings().Pools["api"] != 3 || !slices.Equal(valuesOf(p, "TEST_REAL"), []string{"file", os.Getenv("TEST_REAL")}) {
		t.Errorf("got %+v", p)
	}
	for kind, texts := range map[connection.Kind]map[string]string{
		connection.Connections: {
			"uri":    "postgres://real/db",
			"fields": `{"password":"a\": #b","login":"012345","schema":"1.10","port":1,"extra":{"read_only":true}}`,
		},
		connection.Variables: {"version": "1.10", "list": `[1,"two","${KEPT}"]`},
	} {
		for key, want := range texts {
			if got, _, err := p.Source().Lookup(t.Context(), kind, key); got != want {
				t.Errorf("%s is %s, %v; want %s", key, got, err, want)
			}
		}
	}
	_, _, err = p.Source().Lookup(t.Context(), connection.Connections, "broken")
	if err == nil || !strings.Contains(err.Error(), `pintail.yaml:5:11: connection "broken": the environment variable TEST_MISSING`) {
		t.Errorf("got %v", err)
	}
}

func TestDollarsInDotEnv(t *testing.T) {
	t.Setenv("TEST_REAL", "real")
	t.Cleanup(func() { _ = errors.Join(os.Unsetenv("TEST_A"), os.Unsetenv("TEST_B")) })
	for value, want := range map[string]string{
		`$TEST_A/${TEST_A}`: "1/1", `'a$B'`: "a$B", `"a\$B"`: "a$B", `a$b$`: "a$b$", `a # $B`: "a",
	} {
		_ = os.Unsetenv("TEST_B")
		text := "TEST_A=1\nTEST_REAL=$TEST_REAL:more\nTEST_B=" + value
		if _, err := Open(folderOf(t, map[string]string{".env": text}), ProcessEnv()); err != nil || os.Getenv("TEST_B") != want {
			t.Errorf("%s gave %q, %v; want %q", value, os.Getenv("TEST_B"), err, want)
		}
	}
}

func TestProblemsShowThePlaceAndNoSecret(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"pintail.yaml", "conections: {a: 'x://u:hunter2@h'}", `1:1: unknown key "conections"; did you mean "connections"?`},
		{"pintail.yaml", "connections:\n  a:\n    pasword: hunter2", `3:5: unknown key "pasword" in connection "a"; did you mean "password"?`},
		{"pintail.yaml", "connections:\n  a:\n    password: 'hunter2", "3:15"},
		{"pintail.yaml", "connections:\n  a:\n    password: *hunter2", "in quotes"},
		{"pintail.yaml", "connections:\n  a:\n    password: !hunter2", "in quotes"},
		{"pintail.yaml", "pools:\n  a: 0", `2:6: pool "a"`},
		{".env", "A='one\ntwo'\nB=\"hunter2\nC=3", ".env:3:1"},
		{".env", "A=hunter2$X9", "A has a $NAME that is not an earlier entry"},
		{".env", "A=\"${B}/hunter2\"\nB=1", "A has a $NAME that is not an earlier entry"},
	} {
		_, err := Open(folderOf(t, map[string]string{test.file: test.text}), ProcessEnv())
		if _, ok := errors.AsType[model.Problems](err); !ok || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %s", test.text, err, test.want)
		}
	}
}

func valuesOf(p *Project, wanted string) (values []string) {
	for name, value := range p.DotEnv() {
		if name == wanted {
			values = append(values, value)
		}
	}
	return values
}
