package parampolicy_test

import (
	"errors"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/parampolicy"
	"github.com/pintail-data/pintail/internal/model"
)

func TestAPythonDAGTakesOnlyHarmlessText(t *testing.T) {
	object := func(text string) *dag.Object {
		value, err := dag.ParseJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return value.(*dag.Object)
	}
	d := &model.DAG{Options: model.Options{PastesValues: true}}
	for name, schema := range object(`{"x": {"default": "a b"}, "chosen": {"enum": ["/a b"]}, "each": {"items": {"pattern": "^a b$"}},
		"pair": {"prefixItems": [{}], "items": {"const": "a b"}}, "map": {"properties": {"a b": {"const": "/c"}}}}`).All() {
		d.Params = append(d.Params, model.Param{Name: name, Schema: schema.(*dag.Object)})
	}
	guard := parampolicy.Guard{Dir: "/p", Protected: []string{"/p/dags", "/p/pintail.yaml"}}
	for allowed, confs := range map[bool][]string{
		true: {
			`{"x": "a b"}`, `{"x": "in/Zürich_1.csv"}`, `{"x": "2026-01-02T03:04:05+00:00"}`, `{"x": "dags2"}`, `{"chosen": "/a b"}`,
			`{"each": ["a b"]}`, `{"map": {"a b": "/c", "d": "e"}}`, `{"other": [-1, 2.5e30, true, null, {"a": ["b"]}]}`,
		},
		false: {
			`{"x": "b c"}`, `{"x": "a;b"}`, `{"x": "a'"}`, `{"x": "a$b"}`, `{"x": "a\n"}`, `{"x": "a*"}`, `{"x": "{{a}}"}`, `{"x": ""}`,
			`{"x": "-r"}`, `{"x": "/a"}`, `{"x": "a/../b"}`, `{"x": ".env"}`, `{"x": "1--"}`, `{"x": "s3://a"}`, `{"x": "file:/a"}`,
			`{"x": "dags/a.py"}`, `{"x": "Pintail.yaml"}`, `{"pair": ["b c"]}`, `{"map": {"d": "e f"}}`,
			`{"other": [{"a": ["b c"]}]}`, `{"other": {"a b": 1}}`, `{"a b": 1}`, `{"a b": null}`,
		},
	} {
		for _, conf := range confs {
			if err := guard.Check(d, object(conf), "manual__2026-01-02T03:04:05+00:00"); errors.Is(err, parampolicy.ErrRefused) == allowed {
				t.Errorf("%s gave %v", conf, err)
			}
		}
	}
	if err := guard.Check(d, nil, "-r"); !errors.Is(err, parampolicy.ErrRefused) {
		t.Errorf("a run id that is an option gave %v", err)
	}
}
