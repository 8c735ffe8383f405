package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

const ownProgram = `package main

import (
	"context"
	"os"

	"github.com/pintail-data/pintail"
)

func main() {
	app := pintail.New()
	app.RegisterOperator(&ExcelToDuckDB{})
	d := app.DAG("mine", pintail.DAGOptions{})
	first := pintail.Task(d, "first", func(context.Context) (int, error) { return 20, nil })
	pintail.Task1(d, "second", func(_ context.Context, n int) (int, error) {
		_, err := os.Stat("ready")
		return n + 1, err
	}, first)
	if os.Getenv("BREAK") != "" {
		first.With(pintail.TaskOptions{TriggerRule: "all_succes"})
	}
	app.Main()
}
`

func TestAProgramInAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	checkout, _ := filepath.Abs("..")
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	const module = "github.com/pintail-data/pintail"
	operator, _, _ := strings.Cut(read("examples/go/excel/main.go"), "func main()")
	p := harness.NewProject(t, "main.go", ownProgram, "excel.go", operator,
		"dags/pond.yaml", read("examples/go/excel/dags/pond.yaml"), "go.sum", read("go.sum"),
		"go.mod", strings.Replace(read("go.mod"), module, "example.com/mine", 1)+"require "+module+" v0.0.0\nreplace "+module+" => "+checkout+"\n")
	p.Env = []string{"GOPROXY=off"}
	p.Command("go", "build", "-o", "mine", ".").Begin().Expect(0)
	p.Program = p.Path("mine")

	harness.ExpectAll(t, p.Start("check").Expect(0).Stdout.String(), "go:mine: mine, 2 tasks", "dags/pond.yaml: pond, 3 tasks")
	if err := validateYAML(t, printedSchema(p), p.Read("dags/pond.yaml")); err != nil {
		t.Errorf("the schema lacks the custom operator: %v", err)
	}
	if got := string(p.Run(0, "run", "pond").Tasks["total"].Result); got != `[{"birds":9}]` {
		t.Errorf("the custom operator led to %s", got)
	}
	server := p.Serve()
	server.AwaitAnswer("/api/pintail/assets/lineage?uri=table://duckdb_default/ducks_in_the_pond", `"changed_at"`, `"tasks":["pond"]`, `"tasks":["total"]`)
	server.Kill()
	failed := p.Run(1, "run", "mine")
	harness.ExpectAll(t, failed.Tasks["second"].Error, "main.go:15:")
	p.Write("ready", "")
	if got := string(p.Run(0, "retry", failed.RunID).Tasks["second"].Result); got != "21" {
		t.Errorf("the retry gave %s", got)
	}

	p.Write("dags/typo.yaml", "tasks: {t: {excel_to_duckdb: true, excel_path: a, table_name: b, sheet: c}}")
	p.Env = []string{"BREAK=1"}
	harness.ExpectAll(t, p.Start("check").Expect(2).Stderr.String(), `did you mean "sheet_name"`, "main.go:14:", `did you mean "all_success"`)

	p.Write("main.go", strings.Replace(ownProgram, "n int) (int, error) {", "n float64) (float64, error) {", 1))
	harness.ExpectAll(t, p.Command("go", "vet", ".").Begin().Expect(1).Stderr.String(), "Output[float64]")
}
