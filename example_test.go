package pintail_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
)

// command runs a command line in an empty project. A real program calls app.Main.
func command(app *pintail.App, args ...string) {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	app.Execute(append([]string{"-C", dir}, args...))
}

func Example() {
	app := pintail.New()
	d := app.DAG("greet", pintail.DAGOptions{Schedule: "@daily"})
	name := pintail.Param(d, "name", "world")
	loud := pintail.Task1(d, "shout", func(_ context.Context, name string) (string, error) {
		return strings.ToUpper(name), nil
	}, name)
	pintail.Task1(d, "greet", func(_ context.Context, name string) (int, error) {
		return fmt.Println("Hello,", name)
	}, loud)

	command(app, "run", "greet", "--param", "name=ducks", "--quiet")
	// Output: Hello, DUCKS
}

func ExampleMap() {
	app := pintail.New()
	d := app.DAG("squares", pintail.DAGOptions{})
	numbers := pintail.Param(d, "numbers", []int{1, 2, 3})
	squares := pintail.Map(d, "square", func(_ context.Context, n int) (int, error) { return n * n, nil }, numbers)
	pintail.Task1(d, "print", func(_ context.Context, squares []int) (int, error) { return fmt.Println(squares) }, squares)

	command(app, "run", "squares", "--quiet")
	// Output: [1 4 9]
}

func ExampleAdd() {
	type bird struct {
		Name  string
		Grams int
	}
	app := pintail.New()
	d := app.DAG("weigh", pintail.DAGOptions{})
	birds := pintail.Task(d, "birds", func(context.Context) ([]bird, error) {
		return []bird{{"Teal", 340}, {"Eider", 2200}}, nil
	})
	heavy := pintail.Add[[]bird](d, "heavy", &tables.Transform{
		Query: sqlbuild.Text(fmt.Sprintf("SELECT * FROM %s WHERE grams > 1000", birds)),
	})
	pintail.Task1(d, "print", func(_ context.Context, heavy []bird) (int, error) { return fmt.Println(heavy) }, heavy)

	command(app, "run", "weigh", "--quiet")
	// Output: [{Eider 2200}]
}

func ExampleFollow() {
	app := pintail.New()
	d := app.DAG("choose", pintail.DAGOptions{})
	say := func(text string) func(context.Context) (int, error) {
		return func(context.Context) (int, error) { return fmt.Println(text) }
	}
	pick := pintail.Task(d, "pick", func(context.Context) (pintail.Follow, error) { return pintail.Follow{"left"}, nil })
	left := pintail.Task(d, "left", say("left")).After(pick)
	right := pintail.Task(d, "right", say("right")).After(pick)
	pintail.Task(d, "join", say("join")).After(left, right).With(pintail.TaskOptions{TriggerRule: dag.NoneFailed})

	command(app, "run", "choose", "--quiet")
	// Output:
	// left
	// join
}

// Greet is an operator: a struct whose first key names it, and a Run method.
type Greet struct {
	Name  string `key:"greet" doc:"Whom to greet."`
	Times int    `key:"times" default:"2" doc:"How often."`
}

func (g *Greet) Run(context.Context, *operator.Task) (any, error) {
	return fmt.Print(strings.Repeat("Hello, "+g.Name+"\n", g.Times))
}

func ExampleApp_RegisterOperator() {
	app := pintail.New()
	app.RegisterOperator(&Greet{}) // DAG files may now say `greet: world`.
	pintail.Add[int](app.DAG("hello", pintail.DAGOptions{}), "hello", &Greet{Name: "{{ ds }}"})

	command(app, "run", "hello", "--logical-date", "2026-05-04", "--quiet")
	// Output:
	// Hello, 2026-05-04
	// Hello, 2026-05-04
}

func ExampleApp_RegisterConnectionType() {
	app := pintail.New()
	app.RegisterConnectionType("pond", pintail.ConnectionType{Test: func(_ context.Context, c connection.Connection) error {
		_, err := fmt.Println("Looking at", c.Host)
		return err
	}})
	_ = os.Setenv("AIRFLOW_CONN_MILL", "pond://mill")

	command(app, "connections", "test", "mill")
	// Output:
	// Looking at mill
	// Connection mill works.
}
