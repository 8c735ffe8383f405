package load_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

type idle struct{}

func (idle) Run(context.Context, *operator.Task) (any, error) { return nil, errors.ErrUnsupported }

type bash struct {
	idle
	Script string            `key:"bash"`
	Env    map[string]string `key:"env"`
}

const oneTask = "\ntasks: {a: {bash: x}}"

func project(t testing.TB, files map[string]string) load.Loader {
	t.Helper()
	c, err := registry.New(&bash{})
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return load.New(dir, yaml.Frontend{Catalog: c})
}

func source(text string) model.Source {
	return model.Source{File: "d.yaml", Files: map[string]string{"d.yaml": text}}
}

func mustLoad(t *testing.T, text string) *model.DAG {
	t.Helper()
	d, err := project(t, nil).Source(source(text))
	if err != nil {
		t.Fatalf("%.2000v", err)
	}
	return d
}

func TestDiscoverAndFind(t *testing.T) {
	loader := project(t, map[string]string{
		"dags/a/b/ducks.yml": oneTask, "dags/x.yaml": "dag_id: geese" + oneTask, "dags/broken.yaml": "dag_id: [",
		"dags/twin.yaml": oneTask, "dags/a/twin.yaml": oneTask, "dags/.old/ducks.yaml": oneTask,
		"dags/pintail.yaml": "", "dags/spec.yaml": "kind: source\nspec:\n  tables: [${T}]",
	})
	if paths, err := loader.Discover(loader.Dir); len(paths) != 5 || err != nil {
		t.Errorf("got %v, %v", paths, err)
	}
	for id, file := range map[string]string{"ducks": "dags/a/b/ducks.yml", "geese": "dags/x.yaml"} {
		if d, err := loader.Find(t.Context(), id); err != nil || d.Source.File != file {
			t.Errorf("%s: got %v, %v", id, d, err)
		}
	}
	if _, err := loader.Find(t.Context(), "gease"); !errors.Is(err, load.ErrNotFound) || !strings.Contains(err.Error(), `"geese"`) {
		t.Errorf("got %v", err)
	}
	if _, err := loader.Find(t.Context(), "twin"); err == nil || !strings.Contains(err.Error(), "also has the id") {
		t.Errorf("got %v", err)
	}
}

func TestParams(t *testing.T) {
	d := mustLoad(t, `
params:
  n: 3
  zip: 02134
  flag: false
  list: [a]
  version: {type: string, default: 1.10}
  size: {type: [integer, null], minimum: 1}`+oneTask)
	for given, want := range map[string]string{
		"size=null": `{"n":3,"zip":"02134","flag":false,"list":["a"],"version":"1.10","size":null}`,
		"size=2 n=08 zip=1 flag=True list=[1] version=a=b": `{"n":8,"zip":"1","flag":true,"list":[1],"version":"a=b","size":2}`,
		"n=1":          "--param size=VALUE",
		"size=0":       `param "size": minimum`,
		"size=1 n=2.5": `param "n": expected a whole number`,
		"sise=1":       `did you mean "size"`,
		"size":         "name=value",
	} {
		values, err := load.Params(d, strings.Fields(given))
		if got := fmt.Sprintf("%s %v", dag.AppendJSON(nil, values), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
