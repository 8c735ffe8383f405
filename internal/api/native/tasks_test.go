package native_test

import (
	"os"
	"testing"

	"github.com/pintail-data/pintail/internal/api/auth"
)

const tasks = `params: {api_key: hush-hush-key}
tasks:
  marked:
    sql: SELECT '{{ var.value.mark }}' AS mark, '{{ var.value.password | upper }}' = '{{ params.api_key | upper }}' AS same
  told:
    sql: SELECT '{{ var.value.password }}' AS word
  retold:
    sql: SELECT length('{{ ref('told')[0].word | upper }}') AS n
  checked:
    transform: SELECT range // 2 AS id, '{{ var.value.password }}' AS word FROM range(4)
    checks: {columns: {id: {unique: true}}, rules: {many: count(*) > 9}}
    retries: 1
    retry_delay: 0s
  never:
    sql: SELECT * FROM {{ ref('checked') }}
  each:
    sql: SELECT '{{ item }}'::INT AS n
    expand: ["7", later-known, "9"]
  file:
    export: FROM range(2000)
    to: out/many.csv
`

func TestATaskWithItsTriesItemsAndLogs(t *testing.T) {
	s := openSite(t)
	if err := os.WriteFile("dags/t.yaml", []byte(tasks), 0o644); err != nil {
		t.Fatal(err)
	}
	const task = "GET /api/pintail/dags/t/runs/r/tasks/"
	s.await("GET /api/v2/dags/t/tasks", "marked")
	s.expect(`POST /api/v2/variables {"key": "mark", "value": "then"}`, 201)
	s.expect(`POST /api/v2/dags/t/dagRuns {"dag_run_id": "r", "logical_date": null}`, 200)
	s.await("GET /api/pintail/runs?dag_id=t", `"state":"failed"`)
	s.expect(`PATCH /api/v2/variables/mark {"key": "mark", "value": "now"}`, 200)
	s.expect(task+"each/tries/1/log/search?map_index=1&text=LATER-kn", 200, `"offsets":[0`)
	s.expect(`POST /api/v2/variables {"key": "new_secret", "value": "later-known"}`, 201)
	s.become(auth.Viewer)

	s.expect(task+"marked", 200, `"result":{"kind":"rows","rows":1}`)
	s.expect(task+"marked/tries/1/rendered", 200, `"SELECT 'then' AS mark, '***' = '***' AS same","rendered":true`)
	s.expect(task+"retold/tries/1/rendered", 200, "length('***')")
	s.expect(task+"retold/preview", 200, `"rows":[[12]]`)
	s.expect(task+"never/tries/0/rendered", 200, `{{ ref('checked') }}","rendered":false`)
	s.expect(task+"file/tries/1/rendered", 200, `"FROM range(2000)","rendered":true`)
	s.expect(task+"file/count", 200, `{"rows":2000}`)
	s.expect(task+"marked/count", 404)
	s.expect(task+"checked", 200, `"tries":[{"state":"failed","try_number":1`, `},{"state":"failed","try_number":2`, `"file":"dags/t.yaml","line":10`,
		`{"check":"id.unique","message":"an earlier value again in 2 of 4 rows","columns":[{"name":"id","type":"BIGINT"},{"name":"word","type":"VARCHAR"}],"rows":[[`,
		`[1,"***"]`, `{"check":"many","message":"found false in 4 rows, but wanted count(*) > 9","columns":[],"rows":[],"masked":[]}`, `"masked":[[0,1],[1,1],`)

	s.expect(task+"each/items?limit=1&offset=2", 200, `"map_index":2,"item":"9"}],"total_entries":3,"states":{"failed":1,"success":2}`)
	s.expect(task+"each/items?state=failed", 200, `"map_index":1,"item":"***"}],"total_entries":1`)
	s.expect(task+"each?map_index=3", 404, "each[3]")

	s.expect(task+"each/tries/1/log?map_index=1", 200, `"start":0`, `string '***' to`)
	s.expect(task+"each/tries/1/log/download?map_index=1", 200, "Task failed: ", `string '***' to`)
	s.expect(task+"each/tries/1/log/search?map_index=1&text=LATER-kn", 200, `{"offsets":[]}`)
	s.expect(task+"never/tries/0/log", 200, `"size":0,"lines":[]`)
	s.expect(task+"checked/tries/3/log", 404, "has had 2")
	s.expect(task+"checked/tries/1/log?from=0&before=1", 422)
}
