package connectors

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

const shuffleDAG = `
params: {base: ""}
tasks:
  bucket: {mkdir: "{{ params.base }}"}
  upload: {copy: include, to: "{{ ref('bucket') / 'in' }}"}
  found: {list: "{{ ref('upload') / '*.csv' }}"}
  each:
    expand: "{{ ref('found') }}"
    sql: SELECT {{ item.name }} AS name, sum(n) AS n FROM {{ item }}
  table: {load: "{{ ref('upload') / 'a.csv' }}"}
  publish: {export: "{{ ref('table') }}", to: "{{ ref('bucket') / 'out' / 'a +%#é.parquet' }}"}
  archive: {move: "{{ ref('publish') }}", to: "{{ ref('bucket') }}/old/"}
  back: {sql: "SELECT n FROM read_parquet({{ ref('archive') }})"}
  tidy: {delete: "{{ ref('upload') }}", recursive: true, depends_on: [each, back]}
  left: {list: "{{ ref('bucket') }}", recursive: true, depends_on: tidy}
`

func TestOnePipelineOnEveryKindOfPath(t *testing.T) {
	t.Parallel()
	for _, server := range append(objecttest.Servers(), objecttest.Server{Name: "folder"}) {
		t.Run(server.Name, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProject(t, "d.yaml", shuffleDAG, "include/a.csv", "n\n1\n", "include/a.csv.bak", "n\n7\n", "include/鴨 +%#.csv", "n\n2\n")
			base := p.Path("lake")
			if server.Start != nil {
				base, p.Env = server.Scheme+"://store@lake", []string{"AIRFLOW_CONN_STORE=" + server.Start(t)}
			}
			for range 2 {
				got := p.Run(0, "run", "d.yaml", "--param", "base="+base)
				for task, want := range map[string]string{
					"each": `[[{"name":"a.csv","n":1}],[{"name":"鴨 +%#.csv","n":2}]]`,
					"back": `[{"n":1}]`,
					"left": `[{"type":"path","url":"` + base + `/old/a +%#é.parquet"}]`,
				} {
					if result := string(got.Tasks[task].Result); result != want {
						t.Errorf("%s gives %s, want %s", task, result, want)
					}
				}
			}
		})
	}
}

func TestAPathKeepsItsOwnConnection(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "one.csv", "n\n1\n", "two.csv", "n\n2\n", "d.yaml", `
tasks:
  write: {export: FROM 'two.csv', to: "s3://second@bucket/x.csv"}
  read:
    sql: SELECT (FROM {{ ref('write') }}) AS named, (FROM 's3://bucket/x.csv') AS bare
`)
	p.Env = []string{"AIRFLOW_CONN_AWS_DEFAULT=" + objecttest.StartS3(t), "AIRFLOW_CONN_SECOND=" + objecttest.StartS3(t)}
	p.Start("fs", "mkdir", "s3://bucket", "s3://second@bucket").Expect(0)
	p.Start("fs", "cp", "one.csv", "s3://bucket/x.csv").Expect(0)
	if got := string(p.Run(0, "run", "d.yaml").Tasks["read"].Result); got != `[{"named":2,"bare":1}]` {
		t.Errorf("got %s", got)
	}
}

func TestJSONThatBreaksOffIsStillJSON(t *testing.T) {
	t.Parallel()
	// With more threads, DuckDB now and then reports only that one interrupted the others.
	// A buffer that held all the good rows would let the error come before any of them.
	const settings = "SET threads = 1; SET streaming_buffer_size = '1MB'; "
	query := harness.NewProject(t).Start("query", "--json", settings+"SELECT if(i < 500000, i, error('late')) AS i FROM range(600000) t(i)").Expect(1)
	var rows []struct{ Error string }
	if err := json.Unmarshal([]byte(query.Stdout.String()), &rows); err != nil || !strings.Contains(rows[len(rows)-1].Error, "late") {
		t.Errorf("got %d rows with no error at the end: %v", len(rows), err)
	}
}

func TestFilesFromTheShell(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "pintail.yaml", "", "sub/a.txt", "A", "sub/deep/b.txt", "BB")
	p.Env = []string{"AIRFLOW_CONN_AWS_DEFAULT=" + objecttest.StartS3(t)}
	fs := func(status int, args ...string) *harness.Process {
		return p.Start(append([]string{"-C", "sub", "fs"}, args...)...).Expect(status)
	}
	fs(0, "mkdir", "s3://bucket")
	fs(0, "cp", ".", "s3://bucket/in")
	fs(0, "mv", "s3://bucket/in/a.txt", "s3://bucket/in/c.txt")

	var listed []string
	for _, entry := range harness.Decode[[]map[string]json.RawMessage](fs(0, "ls", "s3://bucket/in", "--json")) {
		listed = append(listed, string(entry["url"])+" "+string(entry["size"]))
	}
	if got := strings.Join(listed, ", "); got != `"s3://bucket/in/c.txt" 1, "s3://bucket/in/deep/" null` {
		t.Errorf("ls gives %s", got)
	}
	if got := fs(0, "cat", "s3://bucket/in/c.txt", "deep/b.txt").Stdout.String(); got != "ABB" {
		t.Errorf("cat gives %q", got)
	}
	if said := fs(1, "rm", "s3://bucket/in").Stderr.String(); !strings.Contains(said, "recursive") {
		t.Errorf("rm of a folder says %q", said)
	}
	fs(0, "rm", "-r", "s3://bucket/in")
	fs(1, "cat", "s3://bucket/in/c.txt")
}

func TestAMoveFailsOnADayWhenNoFileCame(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dags/d.yaml", `schedule: "@hourly"
tasks:
  moved: {move: in/orders.csv, to: work/}
  loaded: {load: "{{ ref('moved') }}", output_table: t, if_exists: append}`, "in/orders.csv", "n\n1\n")
	first := p.Run(0, "run", "d", "--logical-date", "2026-03-01")
	p.Run(0, "run", "d", "--logical-date", "2026-03-01T09:30", "--task", "moved")

	second := p.Run(1, "run", "d", "--logical-date", "2026-03-02")
	if said := p.Says(1, "retry", second.RunID); !strings.Contains(said, "nothing has come since the run "+first.RunID) {
		t.Errorf("the retry said %s", said)
	}
	p.Write("in/orders.csv", "n\n2\n")
	p.Run(0, "retry", second.RunID)

	// Runs on a schedule each need a file of their own, even within a day.
	p.Write("in/orders.csv", "n\n3\n")
	p.ExpectBackfill(1, 1, 1, "d", "--from", "2026-03-03T00:00", "--to", "2026-03-03T01:00", "--max-active-runs", "1")
	p.ExpectRows("FROM t ORDER BY n", `[{"n":1},{"n":2},{"n":3}]`)
}

func TestAMoveGivesOnlyTheFilesOfItsOwnRun(t *testing.T) {
	t.Parallel()
	// A folder is in the way of the second file.
	p := harness.NewProject(t, "dags/d.yaml", `tasks:
  moved: {move: in/*.csv, to: done/}
  each: {expand: "{{ ref('moved') }}", load: "{{ item }}", output_table: t, if_exists: append}`,
		"in/a.csv", "n\n1\n", "in/b.csv", "n\n2\n", "done/b.csv/x", "")
	failed := p.Run(1, "run", "d")
	if err := os.RemoveAll(p.Path("done/b.csv")); err != nil {
		t.Fatal(err)
	}
	p.Run(0, "retry", failed.RunID)
	p.Run(0, "run", "d")
	p.Write("in/c.csv", "n\n3\n")
	p.Run(0, "run", "d")
	p.ExpectRows("FROM t ORDER BY n", `[{"n":1},{"n":2},{"n":3}]`)
}
