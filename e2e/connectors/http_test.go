package connectors

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// startAPI serves five records in pages of two, in every way at once, and some fixed answers.
func startAPI(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("/items", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Paging struct{ From int } }
		_ = json.NewDecoder(r.Body).Decode(&body)
		from, _ := strconv.Atoi(r.FormValue("from"))
		page, _ := strconv.Atoi(r.FormValue("page"))
		from = max(from, body.Paging.From, 2*page-2)
		items, meta := []any{}, map[string]any{"more": from+2 < 5}
		for id := from + 1; id <= min(from+2, 5); id++ {
			items = append(items, map[string]int{"id": id})
		}
		if from+2 < 5 {
			meta["cursor"], meta["next"] = from+2, fmt.Sprint("?from=", from+2)
			w.Header().Set("Link", fmt.Sprintf(`<%s>; rel="next"`, meta["next"]))
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": items, "meta": meta})
	})
	mux.HandleFunc("/echo/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header["X-Day"], " ", string(body))
	})
	var tries atomic.Int32
	mux.HandleFunc("/flaky", func(w http.ResponseWriter, _ *http.Request) {
		rows := "[" + strings.Repeat(`{"id":1},`, 20000) + `{"id":1}]`
		w.Header().Set("Content-Length", strconv.Itoa(len(rows)))
		fmt.Fprint(w, rows[:len(rows)-int(tries.Add(1)%2)])
	})
	for path, body := range map[string]string{
		"/exact": `{"n": 12345678901234567890.123, "a": null}`, "/empty": "[]", "/table.csv": "a;b;c\n1;x;2,5\n",
		"/large": `["` + strings.Repeat("x", 1<<20) + `"]`,
		"/rows":  "[{\"b\": \"NaN\",\n \"u\": {\"id\": 7}, \"at\": \"20240101T010203\", \"A\": 1, \"a\": 2}, {\"b\": 1.5, \"u\": null, \"at\": \"2024-01-02T00:00:00\"}]",
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTP(t *testing.T) {
	const all = `[{"id":1},{"id":2},{"id":3},{"id":4},{"id":5}]`
	const items = "http: items, records: data, paginate: "
	// want is the task's result or part of its error, or with a query, that query's rows.
	cases := []struct{ task, query, want string }{
		{task: items + "link", want: all},
		{task: items + "page", want: all},
		{task: items + "{page: page, max_pages: 3}", want: all},
		{task: items + "{page: page, has_more: meta.more}", want: all},
		{task: items + "{next: meta.next, max_pages: 3}", want: all},
		{task: items + "{cursor: meta.cursor, param: from}", want: all},
		{task: items + "{cursor: meta.cursor, param: paging.from, in: json}, json: {}", want: all},
		{task: items + "{offset: from}", want: all},
		{task: items + "{link: true, max_pages: 2}, to: cut.csv", want: "more than 2 pages"},
		{task: items + "{page: page, max_pages: 2}", want: "more than 2 pages"},
		{task: items + "{page: p}", want: "page 2 repeats an earlier page"},
		{task: items + "{cursor: meta.cursor}", want: "leads back to an earlier page"},
		{task: items + "{next: meta.cursor}", want: "meta.cursor is not a URL"},
		{task: items + "{cursor: meta.cursr}", want: `did you mean "meta.cursor"?`},
		{task: items + "{next: links.Next}", want: `did you mean "meta.next"?`},
		{task: items + "{cursor: meta.token}", want: `[{"id":1},{"id":2}]`},
		{task: "http: exact, to: folder/", want: "it is a folder"},
		{"http: echo/, to: echo.csv.gz", "SELECT hex(content)[:4] AS magic FROM read_blob({})", `[{"magic":"1F8B"}]`},
		{"http: table.csv, to: table.csv.zst", "SELECT a FROM {}", `[{"a":1}]`},
		{"http: table.csv, to: table.xlsx", "SELECT hex(content)[:4] AS magic FROM read_blob({})", `[{"magic":"504B"}]`},
		{"http: table.csv, to: table.pq, columns: {c: DOUBLE, a: VARCHAR}", "FROM read_parquet({})", `[{"c":2.5,"a":"1"}]`},
		{task: "http: items, paginate: link", want: "set records"},
		{task: "http: exact", want: `{"n":12345678901234567890.123,"a":null}`},
		{task: "http: large", want: "to a table with output_table"},
		{task: "http: nowhere", want: "404 Not Found: 404 page not found"},
		{
			task: `http: "echo/{{ 'a/b' }}", query: {v: 1.10, id: [1, 2], no: null, at: "gt.{{ logical_date }}"}, headers: {X-Day: "{{ logical_date }}", No: "{{ none }}"}`,
			want: `"GET /echo/a%2Fb?at=gt.2026-01-02T00%3A00%3A00Z&id=1&id=2&v=1.10 [2026-01-02T00:00:00Z] "`,
		},
		{task: `http: echo/, json: {at: "{{ logical_date }}"}`, want: `"POST /echo/ [] {\"at\":\"2026-01-02T00:00:00Z\"}"`},
		{task: `http: echo/, method: put, data: {a: [1, b c]}`, want: `"PUT /echo/ [] a=1&a=b+c"`},
		{task: `http: echo/, headers: {X-Day: "{{ 'a\\nb' }}"}`, want: "holds a line break"},
		{task: "http: echo/, to: text.parquet", want: "set format"},
		{task: "http: echo/, to: text.xlsx", want: "set format"},
		{task: "http: empty, to: none.csv", want: "the response is empty"},
		{task: "http: rows, columns: {b: INTEGER}", want: `cannot hold exactly the value "1.5"`},
		{"http: flaky, output_table: flaky", "SELECT count(*) n FROM {}", `[{"n":20001}]`},
		{items + "link, if_exists: replace", "FROM {}", all},
		{items + "link, to: all.csv.gz", "FROM {}", all},
		{"http: exact, to: exact.json", "SELECT size FROM read_text({})", `[{"size":42}]`},
		{"http: table.csv, to: table.parquet", "FROM {}", `[{"a":1,"b":"x","c":2.5}]`},
		{"http: table.csv, columns: {c: DOUBLE, a: VARCHAR}", "FROM {}", `[{"c":2.5,"a":"1"}]`},
		{
			"http: rows, columns: {u.id: INT, at: TIMESTAMP, b: DOUBLE}", `SELECT * REPLACE ("at"::VARCHAR AS "at") FROM {}`,
			`[{"u.id":7,"at":"2024-01-01 01:02:03","b":null},{"u.id":null,"at":"2024-01-02 00:00:00","b":1.5}]`,
		},
	}
	text := "tasks:\n"
	for i, c := range cases {
		if c.query == "" {
			text += fmt.Sprintf("  case%d: {%s}\n", i, c.task)
		} else {
			text += fmt.Sprintf("  get%d: {%s}\n  case%[1]d:\n    sql: %[3]s\n", i, c.task, strings.Replace(c.query, "{}", fmt.Sprintf("{{ ref('get%d') }}", i), 1))
		}
	}
	p := harness.NewProject(t, "api.yaml", text)
	p.Env = []string{"AIRFLOW_CONN_HTTP_DEFAULT=" + startAPI(t)}
	run := p.Run(1, "run", "api.yaml", "--logical-date", "2026-01-02")
	for i, c := range cases {
		task := run.Tasks[fmt.Sprint("case", i)]
		if got := harness.Compact(task.Result); got != c.want && !strings.Contains(task.Error, c.want) {
			t.Errorf("%s gives %s %s%s, want %s", c.task, got, task.Error, run.Tasks[fmt.Sprint("get", i)].Error, c.want)
		}
	}
	if cut := p.Read("cut.csv"); cut != "" {
		t.Errorf("paging that failed wrote %q", cut)
	}
}
