package dbtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

// A step is a write, and what comes of it. Its detail is the key or the condition.
type step struct {
	mode                       database.Mode
	detail, query, fails, want string
}

func (s step) write(table string) tablewrite.Write {
	write := tablewrite.Write{Table: table, IfExists: s.mode, Query: sqlbuild.Text(s.query)}
	if s.mode == database.ReplaceWhere {
		write.Where = sqlbuild.Text(s.detail)
	} else {
		write.Key = strings.Fields(s.detail)
	}
	return write
}

// follow takes steps on one table. One that fails must leave it as it was.
func (f fixture) follow(name string, write func(tablewrite.Write) (dag.Table, error), steps []step) {
	f.Helper()
	want := ""
	for _, step := range steps {
		table, err := write(step.write(name))
		if f.fails(err, step.fails); step.fails == "" {
			want = step.want
			if int(table.Rows) != strings.Count(want, "[") {
				f.Errorf("%s leaves %d rows in %s, want %s", step.query, table.Rows, name, want)
			}
		}
		f.gives(want, "SELECT * FROM {} ORDER BY 1, 2", dag.Table{Name: name})
	}
}

func modes(f fixture) {
	f.eachWay(func(f fixture, way string, write func(tablewrite.Write) (dag.Table, error)) {
		f.follow(`shop.my "`+way, write, []step{
			{database.Fail, "", "SELECT 0 AS id, 'z' AS old; -- done", "", `[0,"z"]`},
			{database.Fail, "", "SELECT 1", "already exists", ""},
			{database.Replace, "", "SELECT 1 AS id, 'a' AS day, 10 AS n", "", `[1,"a",10]`},
			{database.Replace, "", "SELECT nothing_here", "nothing_here", ""},
			{database.Append, "", `SELECT 'b' AS day, 2 AS "ID"`, "", `[1,"a",10][2,"b",null]`},
			{database.Merge, "ID", "SELECT 2 AS id, 20 AS n UNION ALL SELECT 3, 30", "", `[1,"a",10][2,"b",20][3,null,30]`},
			{database.Merge, "id", "SELECT 7 AS id, 1 AS n UNION ALL SELECT 7, 2", "(id = 7) is repeated", ""},
			{database.Merge, "id day", "SELECT 8 AS id, NULL AS day", "NULL in its key", ""},
			{database.Merge, "idd", "SELECT 8 AS id", `no column "idd"`, ""},
			{database.Merge, "id", "SELECT 1 AS id", "", `[1,"a",10][2,"b",20][3,null,30]`},
			{database.Ignore, "id day", "SELECT 1 AS id, 'a' AS day, 0 AS n UNION ALL SELECT 1, 'b', 5", "", `[1,"a",10][1,"b",5][2,"b",20][3,null,30]`},
			{database.ReplaceWhere, "day = 'b' -- one day", "SELECT 4 AS id, 'b' AS day", "", `[1,"a",10][3,null,30][4,"b",null]`},
			{database.ReplaceWhere, "day = 'b'", "SELECT 5 AS id, 'c' AS day", "outside where", ""},
			{database.ReplaceWhere, "day = 'b'", "SELECT 5 AS id", "outside where", ""},
			{database.ReplaceWhere, "day = 'b' OR id = 3", "SELECT 5 AS id, 'b' AS day WHERE false", "", `[1,"a",10]`},
			{database.Merge, "id", "SELECT 1 AS id, 'x' AS note", "", `[1,"a",10,"x"]`},
			{database.Merge, "", "SELECT 1 AS id", "needs key", ""},
			{database.Append, "id", "SELECT 1 AS id", "key does nothing", ""},
		})
	})
	f.follow("itself", func(write tablewrite.Write) (dag.Table, error) { return f.write(tested, write) }, []step{
		{database.Replace, "", "SELECT 1 AS a, 2 AS b", "", `[1,2]`},
		{database.Replace, "", "SELECT a, b + 1 AS b FROM itself", "", `[1,3]`},
		{database.Append, "", "SELECT a + 1 AS a, b FROM itself", "", `[1,3][2,3]`},
		{database.ReplaceWhere, "b = 3", "SELECT max(a) AS a, 3 AS b FROM itself", "", `[2,3]`},
	})
}

func newTables(f fixture) {
	f.eachWay(func(f fixture, way string, write func(tablewrite.Write) (dag.Table, error)) {
		for _, step := range []step{
			{database.Merge, "id", "SELECT 1 AS id UNION ALL SELECT 1", "repeated", ""},
			{database.Ignore, "id", "SELECT 1 AS id UNION ALL SELECT NULL", "NULL in its key", ""},
			{database.ReplaceWhere, "id = 1", "SELECT 1 AS id UNION ALL SELECT NULL", "outside where", ""},
		} {
			_, err := write(step.write("new_" + way))
			f.fails(err, step.fails)
			if found, err := f.manager.Exists(f.Context(), dag.Table{ConnID: tested, Name: "new_" + way}); found || err != nil {
				f.Errorf("%s left a table: %v", step.query, err)
			}
		}
	})
}

func changingColumns(f fixture) {
	f.eachWay(func(f fixture, way string, write func(tablewrite.Write) (dag.Table, error)) {
		f.follow("changing_"+way, write, []step{
			{database.Replace, "", "SELECT 1 AS n, 'a' AS t", "", `[1,"a"]`},
			{database.Append, "", "SELECT '1.5 kg' AS n, 1 AS extra", `column "n"`, ""},
			{database.Append, "", "SELECT '007' AS n", `column "n"`, ""},
			{database.Append, "", "SELECT 'many' AS n", `column "n"`, ""},
			{database.Append, "", "SELECT '2' AS n, 7 AS t", "", `[1,"a"][2,"7"]`},
			{database.Append, "", "SELECT 5000000000 AS n, NULL AS t", "", `[1,"a"][2,"7"][5000000000,null]`},
			{database.Merge, "t", "SELECT CAST(NULL AS TEXT) AS n, 'a' AS t WHERE false", "", `[1,"a"][2,"7"][5000000000,null]`},
			{database.Merge, "n", "SELECT '2' AS n, 'b' AS t", "", `[1,"a"][2,"b"][5000000000,null]`},
			{database.Append, "", "SELECT CAST(0.5 AS DOUBLE PRECISION) AS n", "", `[0.5,null][1.0,"a"][2.0,"b"][5000000000.0,null]`},
		})
	})
}

func indexes(f fixture) {
	f.eachWay(func(f fixture, way string, write func(tablewrite.Write) (dag.Table, error)) {
		name := sqlbuild.Text("keyed_" + way)
		f.gives("", `CREATE TABLE {} (id INTEGER PRIMARY KEY, day TEXT NOT NULL, n INTEGER DEFAULT 9);
			CREATE INDEX {}_day ON {} (day); SELECT 1 WHERE false`, name, name, name)
		f.follow(name.String(), write, []step{
			{database.Append, "", "SELECT 1 AS id, 'a' AS day", "", `[1,"a",9]`},
			{database.Merge, "id", "SELECT 1 AS id, 'b' AS day UNION ALL SELECT 2, 'c'", "", `[1,"b",9][2,"c",9]`},
			{database.Merge, "id", "SELECT 1 AS id, 3 AS n", "", `[1,"b",3][2,"c",9]`},
			{database.ReplaceWhere, "day = 'c'", "SELECT 2 AS id, 'c' AS day, 4 AS n", "", `[1,"b",3][2,"c",4]`},
			{database.Append, "", "SELECT 1 AS id, 'a' AS day", "onstraint", ""},
			{database.Merge, "id", "SELECT 1 AS id, 'x' AS note", "", `[1,"b",3,"x"][2,"c",4,null]`},
		})
	})
}

func writersAtOnce(f fixture) {
	isDuckDB := false
	f.ok(f.in(tested, func(session *db.Session) error {
		isDuckDB = session.Syntax() == sqltext.DuckDB
		return nil
	}))
	for _, day := range []string{"first", "second"} {
		f.together(6, func(i int) error {
			f := f
			if i%2 == 1 && !isDuckDB { // Two processes never have a DuckDB file at once.
				f.manager = f.stranger
			}
			_, err := f.load(tablewrite.Write{
				Table: "race.days", IfExists: database.ReplaceWhere, Where: sqlbuild.Format("day = {}", day),
				Query: sqlbuild.Format("SELECT {} AS day, n FROM range(10) t(n)", day), By: db.Writer{RunKey: fmt.Sprint(day, i)},
			})
			return err
		})
	}
	f.gives(`["first",10]["second",10]`, "SELECT day, count(*) FROM {} GROUP BY day ORDER BY day", dag.Table{Name: "race.days"})
}

func repeats(f fixture) {
	appendAs := func(task string, want int64) dag.Table {
		table, err := f.load(tablewrite.Write{
			Table: "once", IfExists: database.Append, Query: sqlbuild.Text("SELECT 1 AS n"), By: db.Writer{RunKey: "run", TaskID: task},
		})
		if err != nil || table.Rows != want {
			f.Errorf("%s leaves %d rows, want %d: %v", task, table.Rows, want, err)
		}
		return table
	}
	appendAs("a", 1)
	appendAs("a", 1)
	appendAs("b", 2)
	f.ok(f.stranger.Release(f.Context(), "run", []dag.Table{appendAs("b", 2)}))
	appendAs("b", 3) // Its marker has gone.

	double := tablewrite.Write{Table: "once", Query: sqlbuild.Text("SELECT n FROM once UNION ALL SELECT n FROM once"), By: db.Writer{RunKey: "run", TaskID: "c"}}
	for range 2 {
		if table, err := f.write(tested, double); err != nil || table.Rows != 6 {
			f.Errorf("a replace that reads its table leaves %d rows, want 6: %v", table.Rows, err)
		}
	}
}

func verify(f fixture) {
	sumUnder := func(limit string) func(context.Context, db.Inspector) error {
		return func(ctx context.Context, table db.Inspector) error {
			columns, err := table.Columns(ctx)
			if err != nil {
				return err
			}
			rows, err := table.Query(ctx, sqlbuild.Format("SELECT sum({}) FROM {} AS t", sqlbuild.Column(columns[0].Name), table.Name()))
			if err == nil && show(rows) >= limit {
				err = errors.New("too much: " + show(rows))
			}
			return err
		}
	}
	write := tablewrite.Write{Table: "verified", IfExists: database.Append, Query: sqlbuild.Text("SELECT 2 AS n"), Verify: sumUnder("[3]")}
	for _, fails := range []string{"", "too much: [4]"} {
		_, err := f.load(write)
		f.fails(err, fails)
		f.gives("[2]", "SELECT n FROM verified")
	}
	for query, fails := range map[string]string{"verified": "", "SELECT n * 3 AS m FROM verified;": "too much: [6]"} {
		f.fails(f.in(tested, func(session *db.Session) error {
			return session.Inspect(f.Context(), sqlbuild.Text(query), sumUnder("[3]"))
		}), fails)
	}
}

func rowsFromGo(f fixture) {
	const count = 3*database.BatchRows + 1
	columns := []dag.Column{{Name: "n", Type: "BIGINT"}, {Name: "day", Type: "DATE"}, {Name: "note", Type: "VARCHAR"}}
	for _, last := range []error{nil, errors.New("the source broke")} {
		rows := func(yield func([]any, error) bool) {
			for n := range int64(count) {
				notes := []any{nil, "", "a note too long to be inline"}
				if !yield([]any{n, time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), notes[n%3]}, nil) {
					return
				}
			}
			if last != nil {
				yield(nil, last)
			}
		}
		err := f.in(tested, func(session *db.Session) error {
			_, err := tablewrite.RunRows(f.Context(), session, tablewrite.Write{Table: "made", IfExists: database.Append}, columns, db.Batched(columns, rows))
			return err
		})
		if !errors.Is(err, last) {
			f.Errorf("error is %v, want %v", err, last)
		}
		f.gives(`[6145,4096,6144,"2026-01-02","a note too long to be inline"]`, "SELECT count(*), count(note), max(n), max(day), max(note) FROM made")
	}
	columns = []dag.Column{{Name: "n", Type: "DOUBLE"}}
	for _, step := range []struct {
		policy      database.SchemaPolicy
		fails, want string
	}{{database.FailOnChange, "widened n", "[0]"}, {database.Evolve, "", "[1]"}} {
		f.fails(f.in(tested, func(session *db.Session) error {
			write := tablewrite.Write{Table: "made", IfExists: database.Append, OnSchemaChange: step.policy}
			_, err := tablewrite.RunRows(f.Context(), session, write, columns, db.Batched(columns, func(yield func([]any, error) bool) { yield([]any{0.5}, nil) }))
			return err
		}), step.fails)
		f.gives(step.want, "SELECT count(*) FROM made WHERE n = 0.5")
	}
}

func temporaryTables(f fixture) {
	table, err := f.write(tested, tablewrite.Write{Query: sqlbuild.Text("SELECT 1 AS n UNION ALL SELECT 1"), By: db.Writer{RunKey: "run", TaskID: "Group.Task"}})
	f.ok(err)
	if rows, err := f.manager.Preview(f.Context(), table, 1); err != nil || show(rows) != "[1]" {
		f.Errorf("the preview is %v, %v", rows, err)
	}
	for _, want := range []bool{true, false} {
		if found, err := f.manager.Exists(f.Context(), table); found != want || err != nil {
			f.Errorf("exists is %v, want %v: %v", found, want, err)
		}
		f.ok(f.manager.Release(f.Context(), "run", []dag.Table{table}))
	}
	f.ok(f.manager.CheckSyntax(f.Context(), tested, sqlbuild.Format("SELECT * FROM {} WHERE n > {}", table, 1)))
}
