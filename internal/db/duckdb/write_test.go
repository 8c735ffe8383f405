package duckdb_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

func TestWrites(t *testing.T) {
	f := setUp(t)
	const first, wider = `[{"a":1,"c":3}]`, `[{"a":1,"c":3,"d":null},{"a":2,"c":3,"d":"x"}]`
	for i, step := range []struct {
		mode                     database.Mode
		task, query, fails, want string
	}{
		{database.Fail, "make", "SELECT 1 AS a, 2 AS b; -- done", "", `[{"a":1,"b":2}]`},
		{database.Replace, "swap", `SELECT a, b + 1 AS c FROM shop."my ""t"`, "", first},
		{database.Fail, "again", "SELECT 1", "already exists", first},
		{database.Replace, "bad", "SELECT error('no')", "no", first},
		{database.Replace, "bad", "SELECT 1; SELECT 2", "one query", first},
		{database.Append, "add", "SELECT 'x' AS a, 1 AS e", `column "a" is INTEGER`, first},
		{database.Append, "add", "SELECT '007' AS c", `column "c" is INTEGER`, first},
		{database.Append, "add", `SELECT 'x' AS d, * REPLACE (2.0 AS A) FROM shop."my ""t"`, "", wider},
		{database.Append, "add", "SELECT 9 AS a", "", wider},
		{database.Replace, "pivot", `PIVOT (SELECT a FROM shop."my ""t") ON a`, "", `[{"1":1,"2":1}]`},
	} {
		table, err := f.write("a", `shop.my "t`, step.mode, step.task, step.query)
		if step.fails != "" {
			f.fails(err, step.fails)
		} else if err != nil || int(table.Rows) != strings.Count(step.want, "{") {
			t.Errorf("step %d gives %+v, %v", i, table, err)
		}
		f.gives(step.want, "a", `FROM shop."my ""t"`)
	}
}

func TestReleaseDropsWhatIsTemporary(t *testing.T) {
	f := setUp(t)
	temporary, err := f.write("a", "", "", "group.task", "SELECT 1 AS n")
	named, namedErr := f.write("a", "a.kept", database.Append, "keep", "{}", temporary)
	f.ok(errors.Join(err, namedErr, f.manager.Release(t.Context(), "run", []dag.Table{temporary, named})))
	for table, want := range map[dag.Table]bool{temporary: false, named: true, {ConnID: "b", Name: "t"}: false} {
		if found, err := f.manager.Exists(t.Context(), table); found != want || err != nil {
			t.Errorf("%s exists: %v, %v", table.Name, found, err)
		}
	}
	f.gives(`[]`, "a", "FROM _pintail.writes")
}

func TestTablesCrossInBothDirections(t *testing.T) {
	f := setUp(t)
	conns := []string{"a", "b", "memory"}
	var tables []any
	for i, conn := range conns {
		table, err := f.write(conn, "t", "", "make", "SELECT {} AS n", i+1)
		f.ok(err)
		tables = append(tables, table, nil)
	}
	f.together(9, func(i int) error {
		table, err := f.write(conns[i%3], "", "", fmt.Sprint(i), "SELECT sum(n) AS n FROM {}", tables)
		if err != nil {
			return err
		}
		rows, err := f.manager.Preview(t.Context(), table, 5)
		if err == nil && rows.Values[0][0] != int64(6) {
			t.Errorf("got %v", rows.Values)
		}
		return err
	})
}

func TestACancelledWriteLeavesTheOldTable(t *testing.T) {
	f := setUp(t)
	f.ok(f.try("a", "CREATE TABLE t AS SELECT 1 AS n"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	session := f.open(db.Request{ConnID: "a"})
	_, err := tablewrite.Run(ctx, session, tablewrite.Write{Table: "t", Query: sqlbuild.Text("SELECT sum(range) FROM range(1000000000000)")})
	f.fails(errors.Join(err, session.Close()), "deadline")
	f.gives(`[{"n":1}]`, "a", "FROM t")
}
