package native_test

import (
	"encoding/json"
	"io"
	"testing"
)

func TestTheTableListMasksSecrets(t *testing.T) {
	s := openSite(t)
	s.expect(`POST /api/pintail/query {"sql": "CREATE TABLE \"`+password+`\" (\"`+password+`\" INT)"}`, 200)
	s.expect("GET /api/pintail/query/tables", 200, `"name":"***"`, `"type":"INTEGER"`)
	s.expect("GET /api/pintail/query/tables?conn_id=other", 404, "not defined")
}

func TestRowsBecomeCSVForASpreadsheet(t *testing.T) {
	s := openSite(t)
	const request = `POST /api/pintail/query/csv {"columns": [{"name": "=n", "type": "HUGEINT"}, {"name": "a,b", "type": "VARCHAR"}], `
	const header = "\uFEFF'=n,\"a,b\"\r\n"
	for body, want := range map[string]string{
		`"rows": [["-123456789012345678901234567890", "=1+1"], [null, "-5"], ["0.10", "é;\"x\"\n"], ["1", ""]]}`: header +
			"-123456789012345678901234567890,'=1+1\r\n,'-5\r\n0.10,\"é;\"\"x\"\"\n\"\r\n1,\"\"\r\n",
		`"rows": [["@SUM(A1),2", "x"], ["1", null]], "continued": true}`: "\"'@SUM(A1),2\",x\r\n1,\r\n",
		`"rows": []}`: header,
	} {
		var got struct{ CSV string }
		if _, answer := s.send(request + body); json.Unmarshal([]byte(answer), &got) != nil || got.CSV != want {
			t.Errorf("%s gave %s, want %q", body, answer, want)
		}
	}
	s.expect(request+`"rows": [["1"]]}`, 400, "1 values for 2 columns")
	s.expect(request+`"rows": [[1, "x"]]}`, 422, "string or null")
}

func TestALongQueryDoesNotHoldUpWrites(t *testing.T) {
	s := openSite(t)
	endless := s.open(`POST /api/pintail/query {"sql": "SELECT repeat('x', 1000) || range FROM range(10000000000000)", "limit": 0}`)
	defer func() { _ = endless.Body.Close() }()
	s.expect(`POST /api/v2/dags/d/dagRuns {"logical_date": null, "dag_run_id": "r"}`, 200)
	s.expect(`PATCH /api/v2/dags/d {"is_paused": false}`, 200)
	s.await(runPath, `"name":"kept"`)
	if _, err := io.CopyN(io.Discard, endless.Body, 16<<20); err != nil {
		t.Errorf("the query did not outlast the task: %v", err)
	}
}
