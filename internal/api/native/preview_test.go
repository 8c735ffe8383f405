package native_test

import (
	"os"
	"strings"
	"testing"
)

func TestPreviewsOfLargeRowsAreCut(t *testing.T) {
	s := openSite(t)
	const large = `tasks:
  table: {transform: "SELECT repeat('x', 400000) || '!' AS text FROM range(20)", output_table: large}
  file: {export: "FROM {{ ref('table') }}", to: out/large.parquet}
`
	if err := os.WriteFile("dags/large.yaml", []byte(large), 0o644); err != nil {
		t.Fatal(err)
	}
	s.await("GET /api/v2/dags/large/tasks", "table")
	s.expect(`POST /api/v2/dags/large/dagRuns {"dag_run_id": "r", "logical_date": null}`, 200)
	s.await("GET /api/pintail/runs?dag_id=large", `"state":"success"`)
	for _, task := range []string{"table", "file"} {
		status, body := s.send("GET /api/pintail/dags/large/runs/r/tasks/" + task + "/preview")
		if rows := strings.Count(body, "!"); status != 200 || rows != 3 || !strings.Contains(body, `"truncated":true`) {
			t.Errorf("%s: got %d with %d rows: %.200s", task, status, rows, body)
		}
	}
}

func TestAPreviewReadsAFileAsItsTaskWroteIt(t *testing.T) {
	s := openSite(t)
	const files = `tasks:
  bare: {export: "SELECT 'a', 'b;c', NULL::TEXT", to: out/bare.csv.gz, options: {header: false, delim: ";", nullstr: NA}}
  odd: {export: SELECT 7 AS n, to: out/odd.bin, format: parquet}
  book: {export: {First: SELECT 1 AS a, Second: FROM range(3)}, to: out/book.xlsx}
`
	if err := os.WriteFile("dags/files.yaml", []byte(files), 0o644); err != nil {
		t.Fatal(err)
	}
	s.await("GET /api/v2/dags/files/tasks", "book")
	s.expect(`POST /api/v2/dags/files/dagRuns {"dag_run_id": "r", "logical_date": null}`, 200)
	s.await("GET /api/pintail/runs?dag_id=files", `"state":"success"`)
	const task = "GET /api/pintail/dags/files/runs/r/tasks/"
	s.expect(task+"bare/preview", 200, `"rows":[["a","b;c",null]]`)
	s.expect(task+"odd/preview", 200, `"rows":[[7]]`)
	s.expect(task+"book/preview", 200, `"rows":[[1]],"sheet":"First","sheets":["First","Second"]`)
	s.expect(task+"book/count?sheet=Second", 200, `{"rows":3}`)
	s.expect(task+"book/preview?sheet=Third", 400, "Third")
}
