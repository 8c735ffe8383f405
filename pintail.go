// Package pintail builds programs that run data pipelines.
//
// A program makes an [App], adds DAGs and operators of its own, and calls
// [App.Main]. It then has the whole command line of the stock binary, and runs
// the project's DAG files too. A task is an ordinary function: see [Task].
// From its context it reaches databases with [DB], and files with [Files].
package pintail

import (
	"context"
	"os"
	"reflect"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/app/program"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cli"
	"github.com/pintail-data/pintail/internal/connectors/mysql"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/postgres"
	"github.com/pintail-data/pintail/internal/db/sqlite"
	"github.com/pintail-data/pintail/internal/run/notify"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/files"
	"github.com/pintail-data/pintail/operators/flow"
	"github.com/pintail-data/pintail/operators/mail"
	"github.com/pintail-data/pintail/operators/python"
	"github.com/pintail-data/pintail/operators/shell"
	cqsync "github.com/pintail-data/pintail/operators/sync"
	"github.com/pintail-data/pintail/operators/tables"
	"github.com/pintail-data/pintail/operators/web"
)

// An App is a Pintail program.
type App program.App

// New returns an App with everything that the stock binary has.
func New() *App {
	testers := notify.Testers()
	testers["mysql"] = mysql.Test
	return (*App)(program.NewApp(workspace.Parts{
		Operators: []operator.Operator{
			&shell.Bash{},
			&tables.SQL{},
			&tables.Load{},
			&tables.Extract{},
			&tables.Transform{},
			&tables.View{},
			&tables.Export{},
			&tables.Check{},
			&web.HTTP{},
			&mail.Mail{},
			&python.Python{},
			&cqsync.Sync{},
			&files.Mkdir{},
			&files.List{},
			&files.Copy{},
			&files.Move{},
			&files.Delete{},
			&flow.Wait{},
			&flow.Trigger{},
			&flow.Branch{},
			&flow.Empty{},
		},
		Drivers: drivers,
		Testers: testers,
	}))
}

func drivers(w *workspace.Workspace) map[string]database.Driver {
	duck := duckdb.NewDriver(duckdb.Options{Home: w.Home, Connections: w.Connections, Files: w.Files})
	return map[string]database.Driver{"duckdb": duck, "duckdb_aws": duck, "sqlite": sqlite.NewDriver(), "postgres": postgres.NewDriver()}
}

// DAG starts a DAG. Mistakes in it are reported, with their lines, when the
// program runs or checks it.
func (a *App) DAG(id string, options DAGOptions) *DAG {
	return &DAG{(*program.App)(a).AddDAG(id, options)}
}

// RegisterOperator lets DAG files use an operator, given as a pointer to its
// struct. Each attempt gets a copy, so fields that are not keys carry over.
func (a *App) RegisterOperator(prototype operator.Operator) {
	(*program.App)(a).Change(func(parts *workspace.Parts) {
		parts.Operators = slices.DeleteFunc(parts.Operators, func(known operator.Operator) bool {
			return reflect.TypeOf(known) == reflect.TypeOf(prototype)
		})
		parts.Operators = append(parts.Operators, prototype)
	})
}

// A ConnectionType says what to do with connections of a conn_type. Tasks can
// read the fields of any connection, of a registered type or not.
type ConnectionType struct {
	// Test, if set, serves `pintail connections test`.
	Test func(context.Context, connection.Connection) error
	// Driver, if set, makes the type a database for SQL tasks and [DB].
	Driver database.Driver
}

// RegisterConnectionType adds a conn_type.
func (a *App) RegisterConnectionType(name string, kind ConnectionType) {
	(*program.App)(a).Change(func(parts *workspace.Parts) {
		others := parts.Drivers
		parts.Testers[name] = kind.Test
		parts.Drivers = func(w *workspace.Workspace) map[string]database.Driver {
			all := others(w)
			if kind.Driver != nil {
				all[name] = kind.Driver
			}
			return all
		}
	})
}

// Main runs the command line, and exits with its status. So as to outlast a
// crash, it may start the program again with the same arguments: whatever comes
// before Main then runs in each copy too.
func (a *App) Main() { os.Exit(cli.Program((*program.App)(a).Parts)) }

// Execute runs one command line, and returns its exit status. Meanwhile the
// process's working folder is the project's, so run one at a time. It starts no
// copies of the program, so nothing brings it back from a crash.
func (a *App) Execute(args []string) int { return cli.Main((*program.App)(a).Parts, args) }
