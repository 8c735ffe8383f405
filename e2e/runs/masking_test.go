package runs

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// expectNotStored fails if any file of the project's home has the text in clear.
func expectNotStored(p *harness.Project, text string) {
	p.T.Helper()
	err := filepath.WalkDir(p.Path(".pintail"), func(path string, _ fs.DirEntry, err error) error {
		if name, _ := filepath.Rel(p.Dir, path); strings.Contains(p.Read(name), text) {
			p.T.Errorf("%s has %q in clear", name, text)
		}
		return err
	})
	if err != nil {
		p.T.Fatal(err)
	}
}

func TestTheKeyAndTheEnvironmentAreMasked(t *testing.T) {
	t.Parallel()
	// The param is the first secret to be stored, so the run itself makes the key.
	p := harness.NewProject(t, "dags/d.yaml", `params: {api_key: a-first-secret}
tasks:
  key: {bash: 'echo "key $(cat .pintail/secret.key)"'}
  env: {bash: 'echo $AWS_SECRET_ACCESS_KEY $PGPASSWORD $TOKEN_FILE $USE_TOKEN $MAX_NEW_TOKENS'}`)
	p.Env = []string{"AWS_SECRET_ACCESS_KEY=wJalr/K7MDENG", "PGPASSWORD=482913", "TOKEN_FILE=/run/t", "USE_TOKEN=true", "MAX_NEW_TOKENS=4096"}
	for range 2 {
		harness.ExpectAll(t, p.Start("run", "d", "--json").Expect(0).Stdout.String(), `"key ***"`, `"*** *** /run/t true 4096"`)
		harness.ExpectAll(t, p.Start("logs", "d").Expect(0).Stdout.String(), "key ***", "*** *** /run/t true 4096")
	}
	expectNotStored(p, "wJalr/K7MDENG")
	expectNotStored(p, "key "+strings.TrimSpace(p.Read(".pintail/secret.key")))
}

func TestACredentialInAResultIsEncryptedAndMasked(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `tasks:
  login:
    sql: SELECT 'tok' || '-row-0123' AS access_token, 'Bearer' AS token_type, 'gold' AS token, 3600 AS total_tokens
  script:
    bash: |
      printf '{"access_token": "tok%s"}\n' -script-0123
  use:
    bash: echo "{{ ref('login')[0].access_token }}" | tee used; test -e go
  each:
    expand: "{{ ['Bearer ' ~ ref('login')[0].access_token] }}"
    sql: SELECT '{{ item }}' AS header
  start:
    trigger: child
    wait_for_completion: true
    params: {header: "Bearer {{ ref('login')[0].access_token }}"}`,
		"dags/child.yaml", `params: {header: ""}
tasks:
  say: {bash: 'echo "$H" | tee passed', env: {H: "{{ params.header }}"}}`)
	shown := p.Start("run", "d", "--json").Expect(1).Stdout.String()
	var run map[string]any
	if err := json.Unmarshal([]byte(shown), &run); err != nil {
		t.Fatal(err)
	}
	shown += p.Start("render", "d", "use", "--run-id", fmt.Sprint(run["run_id"])).Expect(0).Stdout.String()
	p.Write("go", "")
	shown += p.Start("retry", "d", "--json").Expect(0).Stdout.String() + p.Start("logs", "d").Expect(0).Stdout.String()
	harness.ExpectAll(t, strings.ReplaceAll(shown, " ", ""), `"access_token":"***"`, `"Bearer"`, `"gold"`, "3600", `echo"***"`)
	if used := p.Read("used") + p.Read("passed"); used != "tok-row-0123\nBearer tok-row-0123\n" || strings.Contains(shown, "-0123") {
		t.Errorf("the tasks got %q, and the output is %s", used, shown)
	}
	expectNotStored(p, "tok-row-0123")
	expectNotStored(p, "tok-script-0123")
}

func TestASecretThatIsGoneMasksOnlyWhatHadIt(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `tasks:
  say: {bash: echo limit 1000}
  rows: {sql: "SELECT 21000.50 AS n, 1000 AS whole, DATE '1000-01-02' AS d"}`,
		"dags/slow.yaml", `tasks:
  hold:
    env: {API_TOKEN: "{{ var.value.token_limit }}"}
    bash: touch started; until [ -e go ]; do sleep 0.02; done; echo "held $API_TOKEN"`)
	s := p.Serve()
	outcome := func(dagID, runID, task string) string {
		s.AwaitRun(dagID, runID, "success")
		run := "/api/pintail/dags/" + dagID + "/runs/" + url.PathEscape(runID)
		return fmt.Sprint(s.Call(http.StatusOK, "GET", run, ""), s.Call(http.StatusOK, "GET", run+"/tasks/"+task+"/tries/1/log", ""))
	}
	query := func() string {
		return fmt.Sprint(s.Call(http.StatusOK, "POST", "/api/pintail/query", `{"sql": "SELECT 21000.25, 'limit 1000'"}`))
	}
	s.Call(http.StatusCreated, "POST", "/api/v2/variables", `{"key": "token_limit", "value": "1000"}`)
	old, slow := s.Trigger("d"), s.Trigger("slow")
	harness.ExpectAll(t, outcome("d", old, "say"), "result:limit ***", "d:1000-01-02 n:21000.5 whole:1000")
	harness.ExpectAll(t, query(), "masked:[[0 1]]", "rows:[[21000.25 limit ***]]")
	harness.ExpectAll(t, p.Start("query", "SELECT 'a1000'").Expect(0).Stderr.String(), "*** in 1 cell")

	p.AwaitFile("started")
	p.Start("variables", "delete", "token_limit").Expect(0)
	harness.ExpectAll(t, outcome("d", old, "say"), "result:limit ***")
	harness.ExpectAll(t, query(), "rows:[[21000.25 limit 1000]]")
	if fresh := outcome("d", s.Trigger("d"), "say"); strings.Contains(fresh, "***") {
		t.Errorf("a new run is masked: %s", fresh)
	}
	p.Write("go", "")
	if held := outcome("slow", slow, "hold"); strings.Contains(held, "held 1000") || !strings.Contains(held, "result:held ***") {
		t.Errorf("a task that was running shows its secret: %s", held)
	}
}

func TestAQuerysErrorHasItsLineAndColumn(t *testing.T) {
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		s := p.Serve()
		long := strings.Repeat("1 + ", 60)
		for sql, want := range map[string]string{
			"SELECT 1 FROM FROM":                             "1, column 15",
			"SELECT 1; SELECT 1 FROM FROM":                   "1, column 25",
			"-- why\nSELECT 1;\r\nSELECT\t'é日本😀',\tnope\r\n": "3, column 16",
			"SELECT " + long + "nope + " + long + "1":        "1, column 248",
		} {
			body, _ := json.Marshal(map[string]string{"conn_id": "db", "sql": sql})
			if got := s.Call(http.StatusBadRequest, "POST", "/api/pintail/query", string(body))["detail"].(string); !strings.HasSuffix(got, "\nAt line "+want) {
				t.Errorf("%q gave %q, want line %s", sql, got, want)
			}
		}
	})
}
