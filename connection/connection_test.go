package connection

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/lib/secret"
)

type conformanceCase struct {
	ID, Value, Suspect string
	Expected           map[string]any
	Error              bool
}

func conformanceCases(t testing.TB) (cases []conformanceCase) {
	data, err := os.ReadFile("testdata/connections.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c conformanceCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestParsesAsAirflowDoes(t *testing.T) {
	for _, test := range conformanceCases(t) {
		if test.Suspect != "" || test.Value == "duckdb://:memory:" {
			continue
		}
		c, err := Parse(test.ID, test.Value)
		if (err != nil) != test.Error {
			t.Errorf("%s: got error %v", test.Value, err)
		}
		var got map[string]any
		if err := json.Unmarshal([]byte(textOf(c.Fields())), &got); err != nil {
			t.Fatal(err)
		}
		for name, want := range test.Expected {
			if !reflect.DeepEqual(got[name], want) {
				t.Errorf("%s: %s is %#v, want %#v", test.Value, name, got[name], want)
			}
		}
	}
}

func TestObviousMeanings(t *testing.T) {
	for text, want := range map[string]string{
		"duckdb_aws://key:secret@/lake":                  `"conn_type":"duckdb_aws"`,
		"duckdb://:memory:":                              `"host":":memory:"`,
		"duckdb://Data.duckdb":                           `"host":"Data.duckdb"`,
		"aws://k:s@/?endpoint_url=http://127.0.0.1:9000": `{"endpoint_url":"http://127.0.0.1:9000"}`,
		"http://http://api.example.com:8080":             `"host":"http://api.example.com"`,
		"http://https://[2001:db8::2]:8443":              `"host":"https://[2001:db8::2]"`,
		"x://h?password=1.10&token=null&v=1e3&n=4":       `{"password":"1.10","token":"null","v":"1e3","n":4}`,
	} {
		if c, err := Parse("id", text); err != nil || !strings.Contains(c.JSON(), want) {
			t.Errorf("%s gave %s, %v; want %s in it", text, c.JSON(), err, want)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, text := range []string{
		"hunter2", "postgres://u:hunter2/x@h", "postgres://u:[hunter2/x@h", "x://h?__extra__=hunter2",
		`{"password": hunter2}`, `{"port": "hunter2"}`, `{"extra": "hunter2"}`, `{"pasword": "hunter2"}`,
	} {
		if _, err := Parse("id", text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range conformanceCases(f) {
		f.Add(test.Value)
	}
	f.Fuzz(func(t *testing.T, text string) {
		secretsOfDefinition("id", text)
		c, err := Parse("id", text)
		if err != nil || c.Port == 0 && slices.Contains(c.given, "port") {
			return // JSON has no port 0.
		}
		for _, stored := range []string{c.JSON(), textOf(c.Fields())} {
			if again, err := Parse("id", stored); err != nil || again.JSON() != stored {
				t.Errorf("%s came back as %s, %v", stored, again.JSON(), err)
			}
		}
	})
}

func TestSecrets(t *testing.T) {
	for _, text := range []string{
		"postgres://ann:hunter2@h",
		`{"host": "md:db?motherduck_token=hunter2&saas_mode=true"}`,
		`{"extra": {"database": "md:db?token=hunter2"}}`,
		`{"extra": {"proxy": "http://ann:hunter2@h"}}`,
		`{"extra": {"dsn": "AccountName=a;AccountKey=hunter2;Suffix=x"}}`,
		`{"extra": {"headers": [{"Authorization": "Bearer hunter2"}]}}`,
		`{"extra": {"keyfile_dict": "{\"private_key\": \"hunter2\"}"}}`,
		`{"extra": {"config": "{\"X-Api-Key\": \"hunter2\"}"}}`,
	} {
		c, err := Parse("id", text)
		if err != nil || !slices.Contains(c.Secrets(), "hunter2") {
			t.Errorf("%s has secrets %q, %v", text, c.Secrets(), err)
		}
		if shown := textOf(c.Redacted().Fields()); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "***") {
			t.Errorf("%s is shown as %s", text, shown)
		}
	}
	c, _ := Parse("id", "duckdb-aws://ann@h?secret_name=lake&credential_chain=env&use_token=")
	if secrets := c.Secrets(); len(secrets) > 0 {
		t.Errorf("took %q for secrets", secrets)
	}
}

func TestResolver(t *testing.T) {
	var masker secret.Masker
	r := NewResolver(&masker,
		Environment([]string{"AIRFLOW_CONN_SALES=postgres://u:first%21@one", "AIRFLOW_CONN_BAD=x://u:bro/ken@h", "AIRFLOW_VAR_API_KEY=k3y-text"}),
		Environment([]string{"AIRFLOW_CONN_SALES=postgres://u:shadowed@two", "AIRFLOW_VAR_REGION=north"}))
	if c, err := r.Get(t.Context(), "sales"); err != nil || c.Host != "one" || !masker.Holds("first!") {
		t.Errorf("got %+v, %v", c, err)
	}
	if _, err := r.Get(t.Context(), "sale"); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), `"sales"? Define it with AIRFLOW_CONN_SALE,`) {
		t.Errorf("got %v", err)
	}
	if text, err := r.Variable(t.Context(), "region"); text != "north" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
	if entries, err := r.List(t.Context(), Connections); err != nil || len(entries) != 2 || !strings.HasSuffix(entries[1].Text, "@one") {
		t.Errorf("got %v, %v", entries, err)
	}
	if err := r.MaskAll(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := masker.Mask("shadowed bro/ken k3y-text north"); got != "*** *** *** north" {
		t.Errorf("got %q", got)
	}
}

func TestVariableIsSearchedAgainOnlyWhenItChanges(t *testing.T) {
	var masker secret.Masker
	source := Environment([]string{"AIRFLOW_VAR_LIST=[" + strings.Repeat(`{"n": 1},`, 1000) + "0]"}).(environment)
	r := NewResolver(&masker, source)
	learn := func() {
		if err := r.MaskAll(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if allocations := testing.AllocsPerRun(1, learn); allocations > 100 {
		t.Errorf("a second look made %.0f allocations", allocations)
	}
	source["AIRFLOW_VAR_LIST"] = `[{"token": "hunter2"}]`
	if learn(); !masker.Holds("hunter2") {
		t.Error("the new secret is not masked")
	}
}
