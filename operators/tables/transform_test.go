package tables

import (
	"errors"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/operator"
)

func TestTransformHandsItsTableToSQL(t *testing.T) {
	t.Chdir(t.TempDir())
	connections := connection.NewResolver(new(secret.Masker), connection.Environment([]string{"AIRFLOW_CONN_DUCKDB_DEFAULT=duckdb:///w.db"}))
	hub := db.NewManager(connections, map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: "."})})
	task := &operator.Task{TaskID: "make", RunKey: "run", MapIndex: -1, Scratch: "scratch", Env: &taskenv.Env{Databases: hub}}

	transform := &Transform{Query: sqlbuild.Text("FROM range(?) t(n)"), Parameters: []any{int64(3)}}
	transform.HookParams = new(dag.Object).Set("database", "other.db")
	table, err := transform.Run(t.Context(), task)
	if err != nil || table.(dag.Table).Name != transform.Effects(task).Result.Table.Name {
		t.Fatalf("got %v, %v", table, err)
	}
	rows, err := (&SQL{Statements: sqlbuild.Format("SELECT sum(n) AS n FROM {}", table)}).Run(t.Context(), task)
	if got := string(dag.AppendJSON(nil, rows)); errors.Join(err, hub.Close()) != nil || got != `[{"n":3}]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOutputValidate(t *testing.T) {
	key, where := []string{"id"}, sqlbuild.Text("day = 1")
	for output, want := range map[*Output]string{
		{IfExists: "merge", Key: key}:             "",
		{IfExists: "replace_where", Where: where}: "",
		{IfExists: "ignore"}:                      "needs key",
		{IfExists: "replace_where"}:               "needs where",
		{Key: key}:                                "key does nothing",
		{IfExists: "append", Where: where}:        "where does nothing",
	} {
		if err := output.Validate(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", output, err, want)
		}
	}
}
