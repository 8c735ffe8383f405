package spec_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	destination = "kind: destination\nspec: {name: db, path: cloudquery/sqlite, version: v2.9.4}\n"
	// source ends on line 10, inside its spec.
	source = destination + "---\nkind: source\nspec:\n  name: xkcd\n  path: cloudquery/xkcd\n  version: v1.0.6\n  destinations: [db]\n  tables: ['*']\n"
	key    = "{\n  \"private_key\": \"it's\\n${NOT} # \\\"x\\\"\"\n}\n"
)

func write(t testing.TB, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, text string) (*spec.Specs, error) {
	t.Helper()
	write(t, "s.yml", text)
	return spec.Load([]string{"s.yml"}, time.Date(2026, 3, 15, 12, 0, 0, 0, time.UTC), nil)
}

func TestFoldersKeysAndDefaults(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("LIST", "[\"a_*\",\n b]")
	write(t, "in/a.yml", "\ufeff"+strings.ReplaceAll(source, "\n", "\r\n"))
	write(t, "in/b.yaml", `---
kind: source
spec:
  {name: two, registry: local, path: ./p, version: x, tables: ${LIST}, skip_tables: [c], destinations: [out, db, out],
   skip_dependent_tables: no, deterministic_cq_id: true, otel_endpoint: x, otel_endpoint_insecure: true, spec: null,
   backend_options: {table_name: state, connection: "@@plugins.db.connection"}}
--- # ${UNSET}
kind: destination
spec: {name: out, registry: grpc, path: "localhost:1", write_mode: append, migrate_mode: forced, pk_mode: cq-id-only,
  sync_group_id: "{{YEAR}}", send_sync_summary: true, transformers: [t]}
---
kind: transformer
spec: {name: t, registry: docker, path: image, docker_registry_auth_token: x}
`)
	for _, name := range []string{"in/.hidden.yml", "in/notes.txt", "in/deeper/c.yml"} {
		write(t, name, "[")
	}
	specs, err := spec.Load([]string{"in"}, time.Now(), nil)
	if err != nil {
		t.Fatal(err)
	}
	one, two, db, out := specs.Sources[0], specs.Sources[1], specs.Destinations[0], specs.Destinations[1]
	if one.Registry != "cloudquery" || !one.SkipDependentTables || one.DeterministicCQID || db.WriteMode != spec.OverwriteDeleteStale || db.ForceMigrate || db.KeyByID {
		t.Errorf("the defaults are %+v and %+v", one, db)
	}
	if !slices.Equal(two.Tables, []string{"a_*", "b"}) || two.SkipTables[0] != "c" || two.SkipDependentTables || !two.DeterministicCQID || two.Version != "" ||
		!slices.Equal(two.Destinations, []*spec.Destination{out, db}) || *two.Backend != (spec.Backend{Table: "state", Destination: db}) {
		t.Errorf("the source is %+v", two)
	}
	if out.WriteMode != spec.Append || !out.ForceMigrate || !out.KeyByID || out.SyncGroupID != "{{YEAR}}" || !out.SendSyncSummary || out.Transformers[0] != specs.Transformers[0] {
		t.Errorf("the destination is %+v", out)
	}
}

func TestVariables(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{"N": "5", "LIST": `["a", b]`, "ODD": `a: "b" #'c`, "NOTE": "5 #x", "EMPTY": "", "ZIP": "007", "AGAIN": "${N}"} {
		t.Setenv(name, value)
	}
	write(t, "key.json", key)
	write(t, "word", "w${N}\n")
	intact := string(dag.AppendJSON(nil, key))
	for text, want := range map[string]string{
		`[${file:key.json}, "${file:key.json}", '${file:key.json}']`: "[" + intact + "," + intact + "," + intact + "]",

		`[${N}, "${N}", &n ${N}, *n, &q '${N}', x${N}, $N, ${ZIP}]`: `[5,"5",5,5,"5","x5","$N","007"]`,
		`[${LIST}, "${LIST}", ${EMPTY}, "${EMPTY}", yes, "yes"]`:    `[["a","b"],"[\"a\", b]",null,"",true,"yes"]`,
		`[${ODD}, ${NOTE}, ${AGAIN}, "${file:word}"] # ${UNSET}`:    `["a: \"b\" #'c","5 #x","${N}","w5"]`,
		"|\n      # ${N}":                       `"# 5\n"`,
		`{k${N}: 1}`:                            `{"k5":1}`,
		`${time:now}`:                           `"2026-03-15T12:00:00Z"`,
		`${time:-90m}`:                          `"2026-03-15T10:30:00Z"`,
		`${time:1 month 2 days 1h 5 s ago}`:     `"2026-02-13T10:59:55Z"`,
		`${time:1 year 3 hours from now}`:       `"2027-03-15T15:00:00Z"`,
		`${time:2025-01-02|Jan 2, 2006: 15 #4}`: `"Jan 2, 2025: 00 #0"`,
	} {
		specs, err := load(t, source+"  spec:\n    v: "+text+"\n")
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := string(dag.AppendJSON(nil, specs.Sources[0].Spec)); got != `{"v":`+want+"}" {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestAnyTextStaysText(t *testing.T) {
	t.Chdir(t.TempDir())
	rapid.Check(t, func(r *rapid.T) {
		value := "x" + rapid.StringOf(rapid.RuneFrom([]rune("a \n\t\"'#:\\{}[]$&*-é"))).Draw(r, "value")
		t.Setenv("V", value)
		specs, err := load(t, source+"  spec: {a: ${V}, b: '${V}', c: \"${V}\"}\n")
		if err != nil {
			r.Fatal(err)
		}
		if got := model.Leaves[string](specs.Sources[0].Spec); !slices.Equal(got, []string{value, value, value}) {
			r.Fatalf("got %q", got)
		}
	})
}

func TestProblems(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HIDDEN", "hunter2")
	swap := func(old, with string) string { return strings.Replace(source, old, with, 1) }
	for text, want := range map[string]string{
		source + "  skip_table: [a]":                   `s.yml:11:3: unknown key "skip_table" in a source; did you mean "skip_tables"?`,
		source + "  spec: {a: ${HIDDEN}, b: ${UNSET}}": "s.yml:11:27: the environment variable UNSET is not set",
		source + "  spec: {a: ${UNSET:-hunter2}}":      "with no default",
		source + "  spec: {a: ${file:none}}":           "s.yml:11:13: none: cannot read the file",
		source + "  spec: {a: ${time:3 weeks ago}}":    `"3 weeks ago" is not a time`,
		source + "  spec: {password: *hunter2}":        "put it in quotes",
		source + "  spec: hunter2":                     "spec must be a map, not text",
		source + "  registry: ${HIDDEN}":               `registry cannot be "${HIDDEN}"`,
		source + "  backend_options: {table_name: t}":  `backend_options needs a value for "connection"`,
		source + "---\n" + destination:                 `s.yml:13:14: there is already a destination called "db"`,
		swap("[db]", "[dbs]"):                          `s.yml:9:18: there is no destination called "dbs"; did you mean "db"?`,
		swap("['*']", "[]"):                            `a source needs a value for "tables"`,
		swap("['*']", "a"):                             "tables must be a list, not text",
		swap("v1.0.6", "1.0"):                          `version must start with "v"`,
		swap("kind: source", "kind: sorce"):            `did you mean "source"?`,
		swap("}", ", sync_group_id: a}"):               "sync_group_id needs write_mode",
		destination:                                    "no document of kind source",
		"- a":                                          "a document must be a map, not a list",

		source + strings.NewReplacer(destination, "", "e: xkcd", "e: b", ".6", ".7").Replace(source): "another version",
	} {
		_, err := load(t, text)
		if problems, _ := errors.AsType[model.Problems](err); len(problems) != 1 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCheckForgivesOnlyWhatIsMissing(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "s.yml", "kind: source\nspec: {name: a, path: ${A}, registry: ${B}, tables: ${C}, destinations: [${D}], spec: ${file:e}, bad: 1}")
	if problems, _ := errors.AsType[model.Problems](spec.Check([]string{"s.yml"}, nil)); len(problems) != 1 || !strings.Contains(problems.Error(), `"bad"`) {
		t.Errorf("got %v", problems)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("API_TOKEN", "from-env")
	write(t, "key.json", `{"private_key": "from-file"}`)
	write(t, "s.yml", source+"  spec: {url: 'x/${API_TOKEN}', k: '${file:key.json}', auth: {password: written}, connection_string: a.db}")
	var secrets []string
	_, err := spec.Load([]string{"s.yml"}, time.Now(), func(name string, value any) { secrets = append(secrets, redact.SecretsOf(name, value)...) })
	if slices.Sort(secrets); err != nil || !slices.Equal(slices.Compact(secrets), []string{"from-env", "from-file", "written"}) {
		t.Errorf("got %q, %v", secrets, err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(source + "  spec: {a: &a ${HOME}, b: *a, c: '${time:1 day ago|2006}'}\n")
	path := filepath.Join(f.TempDir(), "s.yml")
	f.Fuzz(func(t *testing.T, text string) {
		write(t, path, strings.ReplaceAll(text, "file:", "")) // It must read no other file.
		specs, err := spec.Load([]string{path}, time.Now(), nil)
		if problems, _ := errors.AsType[model.Problems](err); len(problems) == 0 && len(specs.Sources[0].Destinations) == 0 {
			t.Fatal("a source has no destination")
		}
	})
}
