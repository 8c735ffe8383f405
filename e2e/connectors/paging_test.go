package connectors

import (
	"cmp"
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

func TestHowPagesEnd(t *testing.T) {
	const (
		key        = "open sesame-0123456789abcdefghijklm"
		two, third = `{"data":[{"id":1},{"id":2}],"more":true}`, `{"data":[{"id":3}],"more":true}`
		twoMore    = `{"data":[{"id":3},{"id":4}],"more":true}`
		byPage     = "records: data, paginate: page"
		ids2, ids3 = `[{"id":1},{"id":2}]`, `[{"id":1},{"id":2},{"id":3}]`
	)
	// A page is a body, or a status and a body. Past the last of them, the answer is 404.
	cases := []struct {
		keys  string
		pages []string
		want  string
	}{
		{byPage, []string{two, `{"data":null,"why":"busy"}`, third}, `page 2 has null as "data"; if that is how this API ends, set has_more in paginate. Nothing was kept; the response starts with: {"data":null,"why":"busy"}`},
		{byPage, []string{two, "", third}, "page 2 is empty"},
		{byPage, []string{two, `{"data":{"why":"busy"}}`}, "page 2 has an object"},
		{byPage, []string{two, `{"data":[],"errors":[{"why":"busy"}]}`}, "page 2 reports an error"},
		{byPage, []string{two, `{"why":"busy"}`}, `the response starts with: {"why":"busy"}`},
		{"paginate: page", []string{ids2, "null"}, "page 2 has null"},
		{"records: data", []string{`{"data":null,"error":"busy"}`}, "page 1 reports an error"},
		{byPage, []string{`{"data":null}`}, "[]"},
		{byPage, []string{two, `{"data":[],"errors":[],"error":null}`}, ids2},
		{byPage, []string{two, "204 "}, ids2},
		{"records: data, paginate: {page: page, has_more: more}", []string{two, `{"data":null,"more":false}`}, ids2},

		{byPage, []string{two, third}, ids3},
		{byPage, []string{two}, ids2},
		{byPage, nil, "404 Not Found"},
		{byPage, []string{two, "404 gone", twoMore}, "the page after it has records"},
		{"records: data, paginate: {page: page, has_more: more}", []string{two}, "404 Not Found"},

		{byPage, []string{two, "once " + third}, ids3},
		{byPage, []string{two, "403 no"}, "403 Forbidden: no"},

		{"records: data, paginate: {cursor: data.-1.id, param: page}", []string{two, third, `{"data":[]}`}, ids3},
		{"records: data, paginate: {cursor: data.-1.id, param: page, has_more: more}", []string{two, `{"more":false,"data":[{"id":3}]}`}, ids3},
		{"paginate: {cursor: -1.id, param: page}", []string{ids2, `[{"id":3}]`, "[]"}, ids3},
		{"records: data, paginate: {cursor: data.0.n.after, param: page}", []string{`{"data":[{"n":{"after":2}},{}]}`, `{"data":[]}`}, `[{"n":{"after":2}},{}]`},
		{"records: data, paginate: {cursor: data.-1.key, param: page}", []string{two}, `no value at "data.-1.key"`},

		{"", []string{"401 " + strings.Repeat("x ", 234) + key}, "x ***"},
		{"records: data", []string{`{"why":"` + strings.Repeat("x ", 240) + key + `"}`}, "x ***"},

		{"output_table: a", []string{`endless [{"a":"|x`}, "over the limit of 16 MiB"},
		{"output_table: b", []string{`endless {|"a":"` + strings.Repeat("x", 1000) + `",`}, "over the limit of 16 MiB"},
		{"records: data", []string{`endless {"other":"|x`}, "over the limit of 16 MiB"},
		{"records: data", []string{`endless {"other":|[`}, "nested deeper than the limit"},
		{"", []string{`endless |x`}, "over 1 MiB"},
		{"", []string{"400 endless |no "}, "400 Bad Request: no no"},
	}
	var refused atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.Path[1:])
		number, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		if number > len(cases[i].pages) {
			http.NotFound(w, r)
			return
		}
		body, once := strings.CutPrefix(cases[i].pages[number-1], "once ")
		if once && !refused.Swap(true) {
			w.Header().Set("Retry-After", "0")
			body = "403 slow down"
		}
		word, rest, _ := strings.Cut(body, " ")
		if status, err := strconv.Atoi(word); err == nil {
			w.WriteHeader(status)
			body = rest
		}
		body, endless := strings.CutPrefix(body, "endless ")
		body, filler, _ := strings.Cut(body, "|")
		_, err := io.WriteString(w, body)
		for endless && err == nil {
			_, err = io.WriteString(w, strings.Repeat(filler, 1<<16/len(filler)))
		}
	}))
	defer server.Close()

	text := "tasks:\n"
	for i, c := range cases {
		text += fmt.Sprintf("  case%d: {http: '%[1]d', query: {q: '{{ var.value.api_key }}'}, %s}\n", i, c.keys)
	}
	p := harness.NewProject(t, "api.yaml", text)
	p.Env = []string{"AIRFLOW_CONN_HTTP_DEFAULT=" + server.URL, "AIRFLOW_VAR_API_KEY=" + key}
	run := p.Run(1, "run", "api.yaml")
	for i, c := range cases {
		task := run.Tasks[fmt.Sprint("case", i)]
		if got := harness.Compact(task.Result); got != c.want && (c.want[0] == '[' || !strings.Contains(task.Error, c.want)) || strings.Contains(task.Error, "open") {
			t.Errorf("%s of %.100q gives %s %s, want %s", c.keys, c.pages, got, task.Error, c.want)
		}
	}
}
