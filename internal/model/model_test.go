package model_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func TestCanonicalAsset(t *testing.T) {
	local, err := filepath.Abs("out/a.csv")
	if err != nil {
		t.Fatal(err)
	}
	for uri, want := range map[string]string{
		`table://db/Main."Sales"`: "table://db/sales",
		"table://db/raw.Orders":   "table://db/raw.orders",
		"s3://aws@bucket/a/b/":    "s3://bucket/a/b",
		"./out/../out/a.csv":      "file://" + local,
		"file://" + local:         "file://" + local,
		"orders":                  "orders",
	} {
		if got := model.CanonicalAsset(uri); got != want || model.CanonicalAsset(got) != got {
			t.Errorf("%s: got %s, and then %s; want %s", uri, got, model.CanonicalAsset(got), want)
		}
	}
}

func TestWhichAssetChangesStartARun(t *testing.T) {
	assets := []string{"a", "b", "c"}
	for _, c := range []struct {
		schedule model.Schedule
		// want lists the sets of changed assets that start a run.
		want string
	}{
		{model.Schedule{}, ""},
		{model.Schedule{Assets: assets}, "abc"},
		{model.Schedule{Assets: assets, AnyAsset: true}, "a c ab abc"},
		{model.Schedule{Assets: assets, AnyAsset: true, AssetSets: [][]string{{"a", "b"}, {"c"}}}, "c ab abc"},
	} {
		met := slices.DeleteFunc([]string{"x", "a", "c", "ab", "abc"}, func(letters string) bool {
			changed := map[string]bool{}
			for _, letter := range letters {
				changed[string(letter)] = true
			}
			return !c.schedule.IsMetBy(changed)
		})
		if got := strings.Join(met, " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.schedule, got, c.want)
		}
	}
}

func TestTheInnermostGroupResolvesAName(t *testing.T) {
	ids := []string{"x", "y", "a.x", "a.b.x", "a.b.c"}
	for _, c := range [][3]string{
		{"a.b.c", "x", "a.b.x"}, {"a.x", "x", "a.x"}, {"a.b.c", "y", "y"}, {"a.x", "b.c", "a.b.c"}, {"y", "c", ""},
	} {
		id, found := model.ResolveName(c[0], c[1], func(id string) bool { return slices.Contains(ids, id) })
		if id != c[2] || found != (id != "") {
			t.Errorf("%s in %s: got %q, want %q", c[1], c[0], id, c[2])
		}
	}
}

func TestAProblemPointsAtItsColumn(t *testing.T) {
	source := model.Source{File: "d.yaml", Files: map[string]string{"d.yaml": "tasks:\r\n\té: x\r\n"}}
	problem := model.Problemf(dag.Position{File: "d.yaml", Line: 2, Column: 5}, "bad %s", "task")
	source.Quote(problem)
	if want := "d.yaml:2:5: bad task\n    2 |  é: x\n      |     ^"; problem.Error() != want {
		t.Errorf("got:\n%s\nwant:\n%s", problem, want)
	}

	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.IntRange(0, 400).Draw(t, "before"), rapid.IntRange(0, 400).Draw(t, "after")
		long := model.Problem{At: dag.Position{Line: 1, Column: before + 1}, Excerpt: strings.Repeat(".", before) + "X" + strings.Repeat(".", after)}
		excerpt, caret, _ := strings.Cut(long.Pointer(), "\n")
		if strings.Index(excerpt, "X") != strings.Index(caret, "^") || len(excerpt) > 170 {
			t.Fatalf("got:\n%s\n%s", excerpt, caret)
		}
	})
}

// Runs store a Source as JSON, so its field names can never change.
func TestAStoredSourceOpens(t *testing.T) {
	inGo := dag.Position{File: "main.go", Line: 12, Column: 1}
	var source model.Source
	stored := `{"file": "go:d", "files": {"go:d": "a\nb\n"}, "origins": {"2": {"file": "main.go", "line": 12, "column": 1}}}`
	if err := json.Unmarshal([]byte(stored), &source); err != nil {
		t.Fatal(err)
	}
	first, second := model.Problemf(dag.Position{File: "go:d", Line: 1}, ""), model.Problemf(dag.Position{File: "go:d", Line: 2}, "")
	source.Quote(first, second)
	if first.Excerpt != "a" || second.At != inGo || second.Excerpt != "" {
		t.Errorf("got %#v and %#v", *first, *second)
	}
}

func TestSameFilesIgnoresTheParsedDefinition(t *testing.T) {
	source := func(text, definition string) model.Source {
		return model.Source{Files: map[string]string{"d.py": text, model.DefinitionFile: definition}}
	}
	first := source("a", "1")
	if !first.SameFiles(source("a", "2")) || first.SameFiles(source("b", "1")) || len(first.Files) != 2 {
		t.Error("it compared the wrong files, or changed them")
	}
}

func TestPositionOf(t *testing.T) {
	at := dag.Position{File: "f", Line: 10, Column: 5}
	for _, c := range []struct {
		verbatim     bool
		line, column int
		want         string
	}{{false, 1, 3, "f:10:7"}, {false, 2, 3, "f:10:5"}, {true, 2, 3, "f:11:7"}, {true, 0, 0, "f:10:5"}} {
		if got := (model.Template{At: at, Verbatim: c.verbatim}).PositionOf(c.line, c.column); got.String() != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTransformLeavesItsInputAlone(t *testing.T) {
	value := new(dag.Object).Set("b", []any{int64(1), "x"}).Set("a", &dag.Rows{Values: [][]any{{"y", nil}}})
	changed := model.Transform(value, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return text + "!"
		}
		return leaf
	})
	if got := [][]string{model.Leaves[string](value), model.Leaves[string](changed)}; !reflect.DeepEqual(got, [][]string{{"x", "y"}, {"x!", "y!"}}) {
		t.Errorf("got %q", got)
	}
}

func TestRunsAreNamedAsInAirflow(t *testing.T) {
	moment := time.Date(2026, 1, 2, 4, 0, 0, 0, time.FixedZone("", 3600))
	before := model.Now()
	whole, exact := model.NewRun("d", model.ScheduledRun, moment), model.NewRun("d", model.ManualRun, moment.Add(time.Millisecond))
	if whole.ID != "scheduled__2026-01-02T03:00:00+00:00" || exact.ID != "manual__2026-01-02T03:00:00.001000+00:00" {
		t.Errorf("got %s and %s", whole.ID, exact.ID)
	}
	if whole.Key == exact.Key || whole.Made().Before(before) || whole.Made().After(model.Now()) {
		t.Errorf("got the keys %s and %s, the first made at %s", whole.Key, exact.Key, whole.Made())
	}
}
