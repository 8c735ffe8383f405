package render

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// In each case, ^ marks the place in both the template and what it gave.
func TestOrigin(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT ax, ^x FROM t", "CREATE TABLE x AS SELECT ax, ^x FROM t"},
		{"{# x #}SELECT {{ n }}, ^x FROM t", "SELECT 12345, ^x FROM t"},
		{"{% if a %}SELECT x FROM a{% else %}SELECT ^x FROM b{% endif %}", "SELECT ^x FROM b"},
		{"SELECT {% for c in cs %}^x AS {{ c }}, {% endfor %}1", "SELECT x AS a, ^x AS b, 1"},
		{"SELECT {{ a }}, ^{{ b }} FROM {{ t }}", `SELECT "a", ^"b" FROM t`},
		{"SELECT {{ a }}, ^{{ cents('x') }} FROM {{ t }}", "SELECT 1, round(^price / 100) FROM t"},
		{"FROM {{ a }} WHERE x UNION FROM {{ b }} WHERE ^x UNION FROM {{ c }}", "FROM a WHERE x UNION FROM b WHERE ^x UNION FROM c"},
		{"SELECT 'é', ^é", "SELECT 'é', ^é"},
	} {
		before, after, _ := strings.Cut(c[0], "^")
		task := &model.Task{Args: []model.Arg{{Value: model.Template{Source: before + after, At: dag.Position{File: "a.sql", Line: 1, Column: 1}, Verbatim: true}}}}
		at, found := Origin(model.Source{}, task, strings.Replace(c[1], "^", "", 1), strings.Index(c[1], "^"))
		if want := len([]rune(before)) + 1; !found || at.Column != want {
			t.Errorf("%s gave column %d, want %d", c[0], at.Column, want)
		}
	}
}

func TestOriginInTheFileThatDefinesATask(t *testing.T) {
	source := model.Source{Files: map[string]string{"m.sql": "{{ config() }}\nSELECT x FROM {{ ref('t') }}"}}
	at, _ := Origin(source, &model.Task{At: dag.Position{File: "m.sql", Line: 1}}, "SELECT x FROM t", len("SELECT "))
	if at.String() != "m.sql:2:8" {
		t.Errorf("got %s", at)
	}
}
