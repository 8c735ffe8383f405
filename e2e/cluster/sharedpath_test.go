package cluster

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

// elsewhere is the project on another machine, with the same store.
func elsewhere(p *harness.Project, env ...string) *harness.Project {
	other := &harness.Project{T: p.T, Dir: p.T.TempDir(), Program: p.Program, DatabaseURL: p.DatabaseURL, Env: slices.Concat(p.Env, env)}
	if err := os.CopyFS(other.Path("dags"), os.DirFS(p.Path("dags"))); err != nil {
		p.T.Fatal(err)
	}
	return other
}

func expectRefusal(p *harness.Project, wanted []string, args ...string) string {
	p.T.Helper()
	message := strings.Join(strings.Fields(p.Start(args...).Expect(2).Stderr.String()), " ")
	harness.ExpectAll(p.T, message, wanted...)
	return message
}

func TestAStrangerIsRefused(t *testing.T) {
	t.Parallel()
	harness.PostgreSQLOnly(t)
	first := harness.NewProject(t, "dags/d.yaml", "tasks: {a: {bash: 'echo from a; exit 1'}}")
	runID := first.Run(1, "run", "d").RunID
	key := "PINTAIL_SECRET_KEY=" + first.Read(".pintail/secret.key")

	keyless := elsewhere(first)
	expectRefusal(keyless, []string{"lacks the key", "PINTAIL_SECRET_KEY", first.Path(".pintail/secret.key")}, "variables", "set", "a", "b")
	if keyless.Read(".pintail/secret.key") != "" {
		t.Error("it made a key of its own")
	}
	expectRefusal(elsewhere(first, "PINTAIL_SECRET_KEY=another"), []string{"the key in PINTAIL_SECRET_KEY is not the one"}, "runs")

	apart, message := elsewhere(first, key), ""
	for _, command := range [][]string{{"run", "d"}, {"retry", runID}, {"worker"}, {"serve", "--listen", "127.0.0.1:0"}} {
		message = expectRefusal(apart, []string{"PINTAIL_SHARED_PATH", first.Path(".pintail")}, command...)
	}
	if left := apart.Matches(".pintail/pintail-mark-*"); len(left) > 0 {
		t.Errorf("it left %s", left)
	}
	together := elsewhere(first, key, "PINTAIL_SHARED_PATH="+first.Path(".pintail"))
	together.Run(1, "retry", runID)
	harness.ExpectAll(t, first.Start("logs", runID, "a").Expect(0).Stdout.String(), "from a")

	// The way out when the path is lost.
	apart.Write(".pintail/"+regexp.MustCompile(`pintail-mark-\w+`).FindString(message), "")
	apart.Run(1, "run", "d")

	// And when the key is.
	db := storetest.Connect(t, store.Address{URL: first.DatabaseURL})
	_, err := db.Exec("DELETE FROM agreements WHERE name = 'key'")
	objecttest.Check(t, errors.Join(err, db.Close()))
	elsewhere(first, "PINTAIL_SECRET_KEY=new", "PINTAIL_SHARED_PATH="+first.Path(".pintail")).Run(1, "run", "d")
	expectRefusal(first, []string{"is not the one"}, "runs")
}

func TestFirstStartsAgree(t *testing.T) {
	t.Parallel()
	harness.PostgreSQLOnly(t)
	first := harness.NewProject(t, "dags/d.yaml", "tasks: {a: {bash: 'true'}}")
	first.Env = []string{"PINTAIL_SECRET_KEY=ours", "PINTAIL_SHARED_PATH=" + first.Path("shared")}
	var started []*harness.Process
	for range 4 {
		started = append(started, elsewhere(first).Start("run", "d"))
	}
	for _, process := range started {
		process.Expect(0)
	}
	if marks := first.Matches("shared/*"); len(marks) != 1 {
		t.Errorf("the shared path has %s", marks)
	}
}

func TestMachinesShareABucket(t *testing.T) {
	t.Parallel()
	harness.PostgreSQLOnly(t)
	harness.Need(t, "python3")
	first := harness.NewProject(t, "dags/d.yaml", `tasks:
  make: {transform: "SELECT range AS n FROM range(5000)", conn_id: memory}
  gate: {bash: "echo gate {{ 40 + 2 }}; test -e open; until test -e go; do sleep 0.05; done; echo through", depends_on: make}
  total: {transform: "SELECT sum(n) AS n FROM {{ ref('make') }}", conn_id: memory, depends_on: gate, checks: {rules: {all: n = 12497500}}}
  lite: {transform: "SELECT count(*) AS n FROM {{ ref('make') }}", conn_id: lite, depends_on: gate, checks: {rules: {all: n = 5000}}}
  frame: {python: "dags/f.py:count", args: {rows: "{{ ref('make') }}"}, depends_on: gate}`,
		"dags/f.py", "def count(rows):\n    assert len(rows) == 5000\n")
	first.Env = []string{
		"AIRFLOW_CONN_KEEP=" + objecttest.StartMinIO(t), "PINTAIL_SHARED_PATH=s3://keep@shared/p", "PINTAIL_SECRET_KEY=ours",
		`AIRFLOW_CONN_MEMORY={"conn_type": "duckdb", "host": ":memory:"}`, "AIRFLOW_CONN_LITE=sqlite://",
	}
	harness.ExpectAll(t, first.Start("run", "d").Expect(1).Stderr.String(), "PINTAIL_SHARED_PATH")
	first.Start("fs", "mkdir", "s3://keep@shared").Expect(0)
	inBucket := func() string { return first.Start("fs", "ls", "-r", "s3://keep@shared/p").Expect(0).Stdout.String() }
	failed, deleted := first.Run(1, "run", "d").RunID, first.Run(1, "run", "d").RunID
	if left := slices.Concat(first.Matches(".pintail/logs"), first.Matches(".pintail/scratch/*/*")); len(left) > 0 {
		t.Errorf("the home has %s", left)
	}

	second := elsewhere(first)
	second.Write("open", "")
	retry := second.Start("retry", failed, "--json")
	s := elsewhere(first).Serve()
	tasks := "/api/pintail/dags/d/runs/" + strings.TrimPrefix(harness.RunPath("d", failed), "/api/v2/dags/d/dagRuns/") + "/tasks/"
	s.AwaitTask("d", failed, "gate", "running")
	harness.Eventually(t, "the live log", func() bool { return s.Call(http.StatusOK, "GET", tasks+"gate/tries/2/log", "")["size"] != 0.0 })
	if text := s.Call(http.StatusOK, "GET", tasks+"gate/tries/2/rendered", "")["text"].(string); !strings.HasPrefix(text, "echo gate 42;") {
		t.Errorf("it recorded %q", text)
	}
	if rows := s.Call(http.StatusOK, "GET", tasks+"make/preview?limit=3", "")["rows"].([]any); len(rows) != 3 {
		t.Errorf("the preview is %v", rows)
	}
	second.Write("go", "")
	if made := harness.Decode[harness.Report](retry.Expect(0)).Tasks["make"]; made.TryNumber != 1 {
		t.Errorf("its table was made %d times", made.TryNumber)
	}
	harness.ExpectAll(t, first.Start("logs", failed, "gate").Expect(0).Stdout.String(), "gate 42\nthrough\n")

	if files := inBucket(); strings.Count(files, ".parquet") != 1 {
		t.Errorf("one run has succeeded and one has failed, and the bucket has:\n%s", files)
	}
	s.Call(http.StatusNoContent, "DELETE", harness.RunPath("d", deleted), "")
	if files := inBucket(); strings.Contains(files, ".parquet") || len(regexp.MustCompile(`gate-\w+.try1.log`).FindAllString(files, -1)) != 1 {
		t.Errorf("the failed run has been deleted, and the bucket has:\n%s", files)
	}
	s.Write("open", "")
	s.Write("go", "")
	s.AwaitRun("d", s.Trigger("d"), "success")
	s.Write("pintail.yaml", "retention: 1s\nretention_runs: 1\n")
	harness.Eventually(t, "retention", func() bool { return !strings.Contains(inBucket(), ".try2.") })
}

func TestOldFilesAreSwept(t *testing.T) {
	t.Parallel()
	harness.PostgreSQLOnly(t)
	p := harness.NewProject(t, "dags/d.yaml", "tasks: {a: {bash: 'echo a; test -e fixed'}}")
	p.Env = []string{"PINTAIL_SECRET_KEY=ours", "PINTAIL_SHARED_PATH=" + p.Path("shared")}
	p.Run(1, "run", "d")
	p.Write("fixed", "")
	p.Run(0, "run", "d")
	leave := func(on *harness.Project, name string) {
		on.Write(name, "")
		for _, path := range []string{on.Path(name), filepath.Dir(on.Path(name))} {
			_ = os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -2))
		}
	}
	worker, runs := elsewhere(p), p.Matches("shared/logs/d/*")
	failed := filepath.Base(runs[0])
	for _, key := range []string{failed, filepath.Base(runs[1]), "zz"} {
		leave(worker, ".pintail/scratch/"+key+"/left")
	}
	working := worker.Start("worker")
	harness.Eventually(t, "the worker to tidy", func() bool { return len(worker.Matches(".pintail/scratch/zz")) == 0 })
	if left := worker.Matches(".pintail/scratch/*"); len(left) != 1 || filepath.Base(left[0]) != failed {
		t.Errorf("the worker has %s", left)
	}
	_ = working.Process.Kill()
	_ = working.Wait()

	p.Write("shared/scratch/new/_tmp_a.parquet", "")
	for _, name := range []string{failed + "/_tmp_a.parquet", "mine/notes.txt", "zz/_tmp_a.parquet"} {
		leave(p, "shared/scratch/"+name)
	}
	p.Serve()
	harness.Eventually(t, "the sweep", func() bool { return len(p.Matches("shared/scratch/zz")) == 0 })
	if left := p.Matches("shared/scratch/*/*"); len(left) != 3 {
		t.Errorf("the shared path has %s", left)
	}
}
