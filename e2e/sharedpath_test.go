package e2e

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

	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestSharedPath(t *testing.T) {
	t.Parallel()
	storetest.Rerun(t, testAStrangerIsRefused, testFirstStartsAgree, testMachinesShareABucket, testOldFilesAreSwept)
}

// elsewhere is the project on another machine, with the same store.
func (p *project) elsewhere(env ...string) *project {
	other := &project{t: p.t, dir: p.t.TempDir(), program: p.program, databaseURL: p.databaseURL, env: slices.Concat(p.env, env)}
	if err := os.CopyFS(other.path("dags"), os.DirFS(p.path("dags"))); err != nil {
		p.t.Fatal(err)
	}
	return other
}

func (p *project) expectRefusal(wanted []string, args ...string) string {
	p.t.Helper()
	message := strings.Join(strings.Fields(p.start(args...).expect(2).stderr.String()), " ")
	expectAll(p.t, message, wanted...)
	return message
}

func (p *project) matches(pattern string) []string {
	found, _ := filepath.Glob(p.path(pattern))
	return found
}

func testAStrangerIsRefused(t *testing.T) {
	first := newProject(t, "dags/d.yaml", "tasks: {a: {bash: 'echo from a; exit 1'}}")
	runID := first.run(1, "run", "d").RunID
	key := "PINTAIL_SECRET_KEY=" + first.read(".pintail/secret.key")

	keyless := first.elsewhere()
	keyless.expectRefusal([]string{"lacks the key", "PINTAIL_SECRET_KEY", first.path(".pintail/secret.key")}, "variables", "set", "a", "b")
	if keyless.read(".pintail/secret.key") != "" {
		t.Error("it made a key of its own")
	}
	first.elsewhere("PINTAIL_SECRET_KEY=another").expectRefusal([]string{"the key in PINTAIL_SECRET_KEY is not the one"}, "runs")

	apart, message := first.elsewhere(key), ""
	for _, command := range [][]string{{"run", "d"}, {"retry", runID}, {"worker"}, {"serve", "--listen", "127.0.0.1:0"}} {
		message = apart.expectRefusal([]string{"PINTAIL_SHARED_PATH", first.path(".pintail")}, command...)
	}
	if left := apart.matches(".pintail/pintail-mark-*"); len(left) > 0 {
		t.Errorf("it left %s", left)
	}
	together := first.elsewhere(key, "PINTAIL_SHARED_PATH="+first.path(".pintail"))
	together.run(1, "retry", runID)
	expectAll(t, first.start("logs", runID, "a").expect(0).stdout.String(), "from a")

	// The way out when the path is lost.
	apart.write(".pintail/"+regexp.MustCompile(`pintail-mark-\w+`).FindString(message), "")
	apart.run(1, "run", "d")

	// And when the key is.
	db := storetest.Connect(t, store.Address{URL: first.databaseURL})
	_, err := db.Exec("DELETE FROM agreements WHERE name = 'key'")
	objecttest.Check(t, errors.Join(err, db.Close()))
	first.elsewhere("PINTAIL_SECRET_KEY=new", "PINTAIL_SHARED_PATH="+first.path(".pintail")).run(1, "run", "d")
	first.expectRefusal([]string{"is not the one"}, "runs")
}

func testFirstStartsAgree(t *testing.T) {
	first := newProject(t, "dags/d.yaml", "tasks: {a: {bash: 'true'}}")
	first.env = []string{"PINTAIL_SECRET_KEY=ours", "PINTAIL_SHARED_PATH=" + first.path("shared")}
	var started []*process
	for range 4 {
		started = append(started, first.elsewhere().start("run", "d"))
	}
	for _, process := range started {
		process.expect(0)
	}
	if marks := first.matches("shared/*"); len(marks) != 1 {
		t.Errorf("the shared path has %s", marks)
	}
}

func testMachinesShareABucket(t *testing.T) {
	need(t, "python3")
	first := newProject(t, "dags/d.yaml", `tasks:
  make: {transform: "SELECT range AS n FROM range(5000)", conn_id: memory}
  gate: {bash: "echo gate {{ 40 + 2 }}; test -e open; until test -e go; do sleep 0.05; done; echo through", depends_on: make}
  total: {transform: "SELECT sum(n) AS n FROM {{ ref('make') }}", conn_id: memory, depends_on: gate, checks: {rules: {all: n = 12497500}}}
  lite: {transform: "SELECT count(*) AS n FROM {{ ref('make') }}", conn_id: lite, depends_on: gate, checks: {rules: {all: n = 5000}}}
  frame: {python: "dags/f.py:count", args: {rows: "{{ ref('make') }}"}, depends_on: gate}`,
		"dags/f.py", "def count(rows):\n    assert len(rows) == 5000\n")
	first.env = []string{
		"AIRFLOW_CONN_KEEP=" + objecttest.StartMinIO(t), "PINTAIL_SHARED_PATH=s3://keep@shared/p", "PINTAIL_SECRET_KEY=ours",
		`AIRFLOW_CONN_MEMORY={"conn_type": "duckdb", "host": ":memory:"}`, "AIRFLOW_CONN_LITE=sqlite://",
	}
	expectAll(t, first.start("run", "d").expect(1).stderr.String(), "PINTAIL_SHARED_PATH")
	first.start("fs", "mkdir", "s3://keep@shared").expect(0)
	inBucket := func() string { return first.start("fs", "ls", "-r", "s3://keep@shared/p").expect(0).stdout.String() }
	failed, deleted := first.run(1, "run", "d").RunID, first.run(1, "run", "d").RunID
	if left := slices.Concat(first.matches(".pintail/logs"), first.matches(".pintail/scratch/*/*")); len(left) > 0 {
		t.Errorf("the home has %s", left)
	}

	second := first.elsewhere()
	second.write("open", "")
	retry := second.start("retry", failed, "--json")
	s := first.elsewhere().serve()
	tasks := "/api/pintail/dags/d/runs/" + strings.TrimPrefix(runPath("d", failed), "/api/v2/dags/d/dagRuns/") + "/tasks/"
	s.awaitTask("d", failed, "gate", "running")
	eventually(t, "the live log", func() bool { return s.call(http.StatusOK, "GET", tasks+"gate/tries/2/log", "")["size"] != 0.0 })
	if text := s.call(http.StatusOK, "GET", tasks+"gate/tries/2/rendered", "")["text"].(string); !strings.HasPrefix(text, "echo gate 42;") {
		t.Errorf("it recorded %q", text)
	}
	if rows := s.call(http.StatusOK, "GET", tasks+"make/preview?limit=3", "")["rows"].([]any); len(rows) != 3 {
		t.Errorf("the preview is %v", rows)
	}
	second.write("go", "")
	if made := decode[report](retry.expect(0)).Tasks["make"]; made.TryNumber != 1 {
		t.Errorf("its table was made %d times", made.TryNumber)
	}
	expectAll(t, first.start("logs", failed, "gate").expect(0).stdout.String(), "gate 42\nthrough\n")

	if files := inBucket(); strings.Count(files, ".parquet") != 1 {
		t.Errorf("one run has succeeded and one has failed, and the bucket has:\n%s", files)
	}
	s.call(http.StatusNoContent, "DELETE", runPath("d", deleted), "")
	if files := inBucket(); strings.Contains(files, ".parquet") || len(regexp.MustCompile(`gate-\w+.try1.log`).FindAllString(files, -1)) != 1 {
		t.Errorf("the failed run has been deleted, and the bucket has:\n%s", files)
	}
	s.write("open", "")
	s.write("go", "")
	s.awaitRun("d", s.trigger("d"), "success")
	s.write("pintail.yaml", "retention: 1s\nretention_runs: 1\n")
	eventually(t, "retention", func() bool { return !strings.Contains(inBucket(), ".try2.") })
}

func testOldFilesAreSwept(t *testing.T) {
	p := newProject(t, "dags/d.yaml", "tasks: {a: {bash: 'echo a; test -e fixed'}}")
	p.env = []string{"PINTAIL_SECRET_KEY=ours", "PINTAIL_SHARED_PATH=" + p.path("shared")}
	p.run(1, "run", "d")
	p.write("fixed", "")
	p.run(0, "run", "d")
	leave := func(on *project, name string) {
		on.write(name, "")
		for _, path := range []string{on.path(name), filepath.Dir(on.path(name))} {
			_ = os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -2))
		}
	}
	worker, runs := p.elsewhere(), p.matches("shared/logs/d/*")
	failed := filepath.Base(runs[0])
	for _, key := range []string{failed, filepath.Base(runs[1]), "zz"} {
		leave(worker, ".pintail/scratch/"+key+"/left")
	}
	working := worker.start("worker")
	eventually(t, "the worker to tidy", func() bool { return len(worker.matches(".pintail/scratch/zz")) == 0 })
	if left := worker.matches(".pintail/scratch/*"); len(left) != 1 || filepath.Base(left[0]) != failed {
		t.Errorf("the worker has %s", left)
	}
	_ = working.Process.Kill()
	_ = working.Wait()

	p.write("shared/scratch/new/_tmp_a.parquet", "")
	for _, name := range []string{failed + "/_tmp_a.parquet", "mine/notes.txt", "zz/_tmp_a.parquet"} {
		leave(p, "shared/scratch/"+name)
	}
	p.serve()
	eventually(t, "the sweep", func() bool { return len(p.matches("shared/scratch/zz")) == 0 })
	if left := p.matches("shared/scratch/*/*"); len(left) != 3 {
		t.Errorf("the shared path has %s", left)
	}
}
