package godag_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/frontend/godag"
	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

type query struct {
	SQL string `key:"sql" file:".sql"`
}

func (*query) Run(context.Context, *operator.Task) (any, error) { return nil, errors.ErrUnsupported }

type dagOptions struct {
	Description string `key:"description"`
}

type taskOptions struct {
	RetryDelay time.Duration `key:"retry_delay"`
	Retries    int           `key:"retries"`
}

func double(_ context.Context, decode func(...any) error) (any, error) {
	var n int
	err := decode(&n)
	return 2 * n, err
}

// compile gives the front end of a program that defines the DAGs.
func compile(t rapid.TB, dags ...*godag.DAG) godag.Frontend {
	sources, operators, err := godag.Compile(dags, nil)
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := registry.New(operators...)
	if err != nil {
		t.Fatal(err)
	}
	return godag.Frontend{YAML: yaml.Frontend{Catalog: catalog}, Sources: sources}
}

// parse reads the DAG d, in a project where every file holds the same query.
func parse(f godag.Frontend) (*model.DAG, error) {
	file := frontend.File{Name: "go:d", Read: func(string) (string, error) { return "SELECT 1", nil }}
	return f.Parse(context.Background(), file)[0].Result()
}

func TestADAGIsRebuiltFromItsSourceAlone(t *testing.T) {
	defined := godag.New("d", dagOptions{})
	first := defined.AddOperator("first", &query{SQL: "first.sql"})
	first.Set(taskOptions{RetryDelay: 90 * time.Second})
	second := defined.AddFunction("second", double, "", "{{ "+first.Ref()+" }}", "{{ "+defined.AddParam("rate", 1.0)+" }}")
	defined.AddOperator("third", &query{SQL: "SELECT 3"}).After(second)
	f := compile(t, defined)

	d, err := parse(f)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%v %v %v %s %s", d.Tasks[0].RetryDelay, d.Tasks[1].Upstream, d.Tasks[2].Upstream, d.Source.Files["first.sql"], dag.AppendJSON(nil, d.Params[0].Schema))
	if want := `1m30s [first] [second] SELECT 1 {"default":1,"type":"number"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if again, err := f.Rebuild(d.Source); err != nil || !reflect.DeepEqual(again, d) {
		t.Errorf("got %+v, %v", again, err)
	}

	other := compile(t)
	if _, err := other.Rebuild(d.Source); !other.Match("go:d") || !strings.Contains(fmt.Sprint(err), "lacks the Go tasks of the DAG d") {
		t.Errorf("another program got %v", err)
	}
	if other.Match("go:d.yaml") {
		t.Error("it took a YAML file")
	}
}

func TestTextIsNotReadAsYAML(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"\n", ": ", " #", `"`, `\`, "'", "- ", "null", "*a", "é", "\t", "🦆"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(tricky, 1, 8).Draw(t, "parts"), "")
		defined := godag.New("d", dagOptions{Description: text})
		defined.AddOperator("a", &query{SQL: "SELECT " + text})
		d, err := parse(compile(t, defined))
		if err != nil {
			t.Fatal(err)
		}
		if sql := d.Tasks[0].Args[0].Value.(model.Template).Source; d.Description != text || sql != "SELECT "+text {
			t.Fatalf("got %q and %q", d.Description, sql)
		}
	})
}

func TestMistakesAreReportedTogether(t *testing.T) {
	first, second := godag.New("d", dagOptions{}), godag.New("d", dagOptions{})
	first.AddOperator("a", (*query)(nil))
	first.AddParam("p", make(chan int))
	_, _, err := godag.Compile([]*godag.DAG{first, second}, nil)
	for _, want := range []string{"must be a pointer to a struct", "param p: ", `there is already a DAG "d"`} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAProblemPointsIntoGoCode(t *testing.T) {
	defined := godag.New("d", dagOptions{})
	_, file, line, _ := runtime.Caller(0)
	defined.AddOperator("a", &query{SQL: "SELECT 1"}).Set(taskOptions{Retries: -1})
	_, err := parse(compile(t, defined))
	if want := fmt.Sprintf("%s:%d:1: retries: expected 0 or more", file, line+1); !strings.HasPrefix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestARegisteredOperatorIsKept(t *testing.T) {
	defined, registered := godag.New("d", dagOptions{}), &query{}
	defined.AddOperator("a", &query{SQL: "SELECT 1"})
	_, operators, err := godag.Compile([]*godag.DAG{defined}, []operator.Operator{registered})
	if err != nil || len(operators) != 2 || operators[0] != registered {
		t.Errorf("got %v, %v", operators, err)
	}
}

func TestCallFindsTheFunctionOfItsDAG(t *testing.T) {
	defined := godag.New("d", dagOptions{})
	defined.AddFunction("a", double, "", "21")
	call := compile(t, defined).YAML.Catalog.Kind("go").Prototype.(*godag.Call)
	call.Name = "a"
	for _, c := range []struct {
		dagID  string
		inputs *dag.Object
		want   string
	}{
		{"d", new(dag.Object).Set("1", int64(21)), "42 <nil>"},
		{"d", new(dag.Object).Set("1", []any{}), "input 1: "},
		{"d", new(dag.Object), "takes 1 inputs, but the run was started when it took 0"},
		{"other", nil, "no Go task a in the DAG other"},
	} {
		call.Inputs = c.inputs
		if got := fmt.Sprintln(call.Run(t.Context(), &operator.Task{DagID: c.dagID})); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
