package registry_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

type idle struct{}

func (idle) Run(context.Context, *operator.Task) (any, error) { return nil, errors.ErrUnsupported }

type limits struct {
	Min  *float64 `key:"min"`
	Mode string   `key:"mode" enum:"fast,safe" default:"safe"`
}

type sample struct {
	Paths []dag.Path `key:"sample"`
	idle
	limits
	Name   string            `key:"name"`
	Flag   bool              `key:"flag"`
	Codes  []int             `key:"codes"`
	Wait   time.Duration     `key:"wait"`
	Env    map[string]string `key:"env"`
	Nested *limits           `key:"nested"`
	Extra  any               `key:"extra"`
	Object *dag.Object       `key:"object"`
}

func (s *sample) Validate() error {
	if s.Flag && s.Mode == "fast" {
		return errors.New("flag is not for fast")
	}
	return nil
}

// render knows a few whole templates, and takes all others as text.
func render(t model.Template) ([]dag.Piece, error) {
	value, found := map[string]any{
		"{{n}}": int64(7), "{{none}}": nil, "{{lists}}": []any{[]any{"a", "{{n}}"}, "b"}, "{{up}}": []any{"../x"},
		"{{day}}": dag.Date("2026-01-02"), "{{map}}": new(dag.Object).Set("min", int64(1)),
		"{{rows}}": &dag.Rows{Columns: []dag.Column{{Name: "c"}}, Values: [][]any{{true}}},
	}[t.Source]
	if !found {
		return []dag.Piece{{Text: t.Source}}, nil
	}
	return []dag.Piece{{Text: fmt.Sprint(value), IsValue: true, Value: value}}, nil
}

func parse(t *testing.T, text string) (*registry.Kind, []model.Arg) {
	t.Helper()
	c, err := registry.New(&sample{})
	root, problems := yamldoc.Parse("f", text)
	if err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	var args []model.Arg
	for _, entry := range root.Entries {
		args = append(args, model.Arg{Key: entry.Key, Value: entry.Value.Raw(), At: entry.At})
	}
	return c.Kind("sample"), args
}

func TestBuild(t *testing.T) {
	for text, change := range map[string]func(*sample){
		"name: 2024":                    func(s *sample) { s.Name = "2024" },
		"name: '{{n}}'":                 func(s *sample) { s.Name = "7" },
		"env: {V: 1.10, '{{n}}': True}": func(s *sample) { s.Env = map[string]string{"V": "1.10", "{{n}}": "True"} },
		"env: '{{map}}'":                func(s *sample) { s.Env = map[string]string{"min": "1"} },
		"codes: '{{n}}'":                func(s *sample) { s.Codes = []int{7} },
		"codes: [1, '2']":               func(s *sample) { s.Codes = []int{1, 2} },
		"wait: 1.5":                     func(s *sample) { s.Wait = 1500 * time.Millisecond },
		"min: 0":                        func(s *sample) { s.Min = new(0.0) },
		"min: '{{none}}'\nmode:":        func(*sample) {},
		"nested: '{{map}}'":             func(s *sample) { s.Nested = &limits{Min: new(1.0), Mode: "safe"} },
		"extra: [1.10, '{{day}}']":      func(s *sample) { s.Extra = []any{1.1, "2026-01-02"} },
		"extra: '{{rows}}'":             func(s *sample) { s.Extra = &dag.Rows{Columns: []dag.Column{{Name: "c"}}, Values: [][]any{{true}}} },
		"object: {k: '{{n}}'}":          func(s *sample) { s.Object = new(dag.Object).Set("k", int64(7)) },
	} {
		kind, args := parse(t, "sample: p\n"+text)
		want := &sample{Paths: []dag.Path{{URL: "p"}}, limits: limits{Mode: "safe"}}
		change(want)
		if got, err := kind.Build(args, render); err != nil || !reflect.DeepEqual(got, want) || kind.Check(args) != nil {
			t.Errorf("%s: got %+v, %v, %v", text, got, err, kind.Check(args))
		}
	}
}

func TestWrongKeysFailBothWhenCheckedAndWhenBuilt(t *testing.T) {
	for text, want := range map[string]string{
		"mode: fats":             `f:2:1: mode: "fats" is not allowed; did you mean "fast"?`,
		"flag: yes":              `expected true or false, not "yes"`,
		"codes: [1, 2.5]":        "codes: item 2: expected a whole number",
		"name: [a]":              "expected text, not a list",
		"env: 'a {{n}}'":         "expected a map",
		"nested: {mni: 1}":       `nested: unknown key "mni"`,
		"wait: soon":             "expected a duration",
		"nme: x":                 `did you mean "name"`,
		"flag: true\nmode: fast": "f:1:1: flag is not for fast",
	} {
		kind, args := parse(t, "sample: p\n"+text)
		_, err := kind.Build(args, render)
		if checked := kind.Check(args).Error(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(checked, want) {
			t.Errorf("%s: got %v and %s, want %s", text, err, checked, want)
		}
	}
}

func TestItemsOfAValueStayValues(t *testing.T) {
	kind, args := parse(t, "sample: [../mine, '{{lists}}']")
	op, err := kind.Build(args, render)
	if err != nil {
		t.Fatal(err)
	}
	if main, _ := kind.BuildMain(args, render); main != "../mine\na\n{{n}}\nb" || kind.Main(op) != main {
		t.Errorf("got %q and %q", main, kind.Main(op))
	}
	kind, args = parse(t, "sample: '{{up}}'")
	if _, err := kind.Build(args, render); err == nil || !strings.Contains(err.Error(), `".." step`) {
		t.Errorf("got %v", err)
	}
}

func TestNewRefuses(t *testing.T) {
	for want, op := range map[string]operator.Operator{
		"pointer to a struct": idle{},
		"no field":            &idle{},
		"both called":         &sample{},
		"every task": &struct {
			idle
			A string `key:"pool"`
		}{},
		"is the name of": &struct {
			idle
			A string `key:"env"`
		}{},
		"bad default": &struct {
			idle
			A int `key:"a" default:"x"`
		}{},
		"cannot have type": &struct {
			idle
			A chan int `key:"a"`
		}{},
	} {
		if _, err := registry.New(&sample{}, op); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
