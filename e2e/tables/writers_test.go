package tables

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestEveryWriterFollowsItsTable(t *testing.T) {
	harness.Need(t, "python3")
	days := map[string]string{
		"1": `[{"id": "A1", "n": 1, "late": null, "old": "x"}, {"id": "1.50", "n": 2, "late": null, "old": "y"}]`,
		"2": `[{"id": "1.50", "late": 100.25, "new": 1}, {"id": "2", "n": 2.5, "late": 9.5, "new": 2}]`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, days[strings.Trim(r.URL.Path, "/")])
	}))
	t.Cleanup(server.Close)
	harness.OnEachDatabase(t, func(t *testing.T, p *harness.Project) {
		for day, records := range days {
			p.Write(day+".json", records)
		}
		p.Write("read.py", "import json\ndef records(day): return json.load(open(f'{day}.json'))\n")
		p.Write("d.yaml", `
params: {day: 1, policy: evolve}
default_args: {conn_id: db, if_exists: merge, key: [id], on_schema_change: "{{ params.policy }}"}
tasks:
  loaded: {load: "{{ params.day }}.json", output_table: loaded}
  fetched: {http: "`+server.URL+`/{{ params.day }}", output_table: fetched}
  returned: {python: "read.py:records", args: {day: "{{ params.day }}"}, output_table: returned}
`)
		p.Run(0, "run", "d.yaml")
		refused := p.Run(1, "run", "d.yaml", "--param", "day=2", "--param", "policy=fail")
		for table, task := range p.Run(0, "run", "d.yaml", "--param", "day=2").Tasks {
			harness.ExpectAll(t, refused.Tasks[table].Error, "on_schema_change", "added new", "widened ", "n from ", "missing old")
			harness.ExpectAll(t, harness.Compact(task.Result), `"inserted":1,"updated":1`, "added new", "widened ", "n from ", "missing old")
			p.ExpectRows("SELECT id, n, late, old FROM "+table+" ORDER BY late DESC NULLS LAST",
				`[{"id":"1.50","n":2.0,"late":100.25,"old":"y"},{"id":"2","n":2.5,"late":9.5,"old":null},{"id":"A1","n":1.0,"late":null,"old":"x"}]`, "--conn-id", "db")
		}
	})
}

func TestALoginThatCannotRetypeAColumnStillFillsIt(t *testing.T) {
	t.Parallel()
	p, _ := hostedProject(t, `CREATE SCHEMA shop; CREATE TABLE shop.orders (id bigint, zip text); INSERT INTO shop.orders VALUES (1);
		GRANT ALL ON SCHEMA shop TO ann; GRANT ALL ON shop.orders TO ann`, "d.yaml", hostedDAG, "orders.csv", "id,zip\n2,12345\n")
	p.Run(0, "run", "d.yaml")
	p.ExpectRows("SELECT zip FROM shop.orders WHERE id = 2", `[{"zip":"12345"}]`, "--conn-id", "admin")
}
