package dag_test

import (
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func text(s string) dag.Piece  { return dag.Piece{Text: s} }
func value(s string) dag.Piece { return dag.Piece{Text: s, IsValue: true, Value: s} }
func typed(v any) dag.Piece    { return dag.Piece{Text: "printed", IsValue: true, Value: v} }

func TestPathCompose(t *testing.T) {
	for _, c := range []struct {
		pieces      []dag.Piece
		want, fault string
	}{
		{pieces: []dag.Piece{text("../out/"), value("a b/c..d"), text(".csv")}, want: "../out/a b/c..d.csv"},
		{pieces: []dag.Piece{typed(dag.Path{URL: "../in"}), text("/../x")}, want: "../in/../x"},
		{pieces: []dag.Piece{text("a/"), typed(dag.Path{URL: "../in"})}, fault: `has a ".."`},
		{pieces: []dag.Piece{text("a/x"), value("../b")}, fault: `has a ".."`},
		{pieces: []dag.Piece{text("a/"), value("."), value(".")}, fault: `forms a ".."`},
		{pieces: []dag.Piece{value("a/"), text("..")}, fault: `forms a ".."`},
		{pieces: []dag.Piece{text("a/"), value("")}, fault: "is empty"},
		{pieces: []dag.Piece{value("a\x00")}, fault: "NUL"},
		{pieces: []dag.Piece{typed(nil)}, fault: "is null"},
		{pieces: []dag.Piece{typed([]any{})}, fault: "is a list"},
		{pieces: []dag.Piece{typed(&dag.Object{})}, fault: "is an object"},
		{pieces: []dag.Piece{value("s3://lake/"), text("/a")}, want: "s3://lake/a"},
		{fault: "path is empty"},
	} {
		var p dag.Path
		err := p.Compose(c.pieces)
		if p.String() != c.want || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%v: got %q, %v; want %q, %s", c.pieces, p, err, c.want, c.fault)
		}
	}
}

func TestValuesNeverLeaveTheFolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []dag.Piece{text("root/")}
		for _, part := range rapid.SliceOf(rapid.StringMatching(`[./a]{1,4}`)).Draw(t, "values") {
			pieces = append(pieces, value(part))
		}
		var p dag.Path
		if p.Compose(pieces) == nil && !strings.HasPrefix(path.Clean(p.URL)+"/", "root/") {
			t.Fatalf("%q is outside root", p)
		}
	})
}

func TestResolveName(t *testing.T) {
	exists := func(id string) bool { return slices.Contains([]string{"a.b.x", "a.x", "x", "a.y", "y", "z"}, id) }
	for name, want := range map[string]string{"x": "a.b.x", "y": "a.y", "z": "z", "b.x": "a.b.x", "a.x": "a.x", "w": ""} {
		if got, found := model.ResolveName("a.b.c", name, exists); got != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for in, want := range map[string]time.Duration{"30s": 30 * time.Second, "1.5": 1500 * time.Millisecond, "1d12h": 36 * time.Hour, "0": 0} {
		if got, err := model.ParseDuration(in); got != want || err != nil {
			t.Errorf("%s: got %v, %v", in, got, err)
		}
	}
	for _, in := range []string{"", "d", "-1", "soon", "999999999d"} {
		if got, err := model.ParseDuration(in); err == nil {
			t.Errorf("%q: got %v", in, got)
		}
	}
}

func TestJSONKeepsOrderAndDigits(t *testing.T) {
	const document = `{"z":[1,2.0,123456789012345678901234567890,0.10000000000000000001],"a":{"é":"<\n","b":null}}`
	parsed, err := dag.ParseJSON([]byte(document))
	if got := string(dag.AppendJSON(nil, parsed)); got != document || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestProblemPointsAtItsColumn(t *testing.T) {
	problem := model.Problemf(dag.Position{File: "f", Line: 2, Column: 3}, "wrong")
	model.Source{Files: map[string]string{"f": "one\r\nétwo\r\n"}}.Quote(problem)
	if want := "f:2:3: wrong\n    2 | étwo\n      |   ^"; problem.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", problem, want)
	}
}
