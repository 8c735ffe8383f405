package render_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
)

func renderWith(t *testing.T, source string, params *dag.Object) ([]dag.Piece, error) {
	scope := &render.Context{DAG: &model.DAG{}, MapIndex: model.NotMapped, Params: params}
	return new(render.Renderer).Render(t.Context(), model.Template{Source: source}, scope)
}

func TestPathsMatchAirflow(t *testing.T) {
	cases, err := os.ReadFile("testdata/object_paths.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(cases)) {
		var c struct {
			ID, URL, Op, Suspect string
			ConnID               any `json:"conn_id"`
			Args                 []any
			Expected             any
			Error                bool
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		if c.Suspect != "" {
			continue
		}
		use := map[string]string{
			"str": "", "join": strings.Repeat(" / params.args.pop(0)", len(c.Args)),
			"with_suffix": ".with_suffix(params.args[0])", "relative_to": ".relative_to(path(params.args[0], params.conn))",
		}
		tail, isSpecial := use[c.Op]
		if !isSpecial {
			tail = "." + c.Op
		}
		params := new(dag.Object).Set("url", c.URL).Set("conn", c.ConnID).Set("args", c.Args)
		pieces, err := renderWith(t, "{{ path(params.url, conn_id=params.conn)"+tail+" }}", params)
		want := strings.Replace(fmt.Sprint(c.Expected), "<nil>", "None", 1)
		if (err != nil) != c.Error || err == nil && pieces[0].Text != want {
			t.Errorf("%s: %s of %s gives %v, %v; want %q", c.ID, c.Op, c.URL, pieces, err, want)
		}
	}
}

func TestPathsInTemplates(t *testing.T) {
	for source, want := range map[string]string{
		"{{ path('abfss://box@acct.dfs.core.windows.net/a/b').conn_id }}":     "None",
		"{{ path('abfss://box@acct.dfs.core.windows.net/a/b').container }}":   "box",
		"{{ path('abfss://box@acct.dfs.core.windows.net/a/b', 'x').parent }}": "abfss://x@box@acct.dfs.core.windows.net/a",
		"{{ path('s3://c@b/x/y.csv').relative_to('s3://c@b/x/') }}":           "y.csv",
		"{{ path('out', conn_id='unused') / 2026 / 'a.csv' }}":                "out/2026/a.csv",
		"{{ path('a.csv').with_name('b.csv') == path('b.csv') }}":             "True",
	} {
		if pieces, err := renderWith(t, source, nil); err != nil || pieces[0].Text != want {
			t.Errorf("%s gives %v, %v; want %s", source, pieces, err, want)
		}
	}
}

func TestJoinedValuesCannotLeaveTheFolder(t *testing.T) {
	for _, step := range []string{"", "..", "a/../../b"} {
		pieces, err := renderWith(t, "{{ (path('data') / params.step / 'x').parent }}", new(dag.Object).Set("step", step))
		if err != nil {
			t.Fatal(err)
		}
		if path := new(dag.Path); path.Compose(pieces) == nil {
			t.Errorf("%q gave the path %s", step, path)
		}
	}
}
