package dbtest

import (
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

const awkward = `it's \ "a" $$ ; -- ? %s :x é`

func parameters(f fixture) {
	list, named := []any{int64(7), awkward}, new(dag.Object).Set("n", int64(7)).Set("text", awkward)
	want := string(dag.AppendJSON(nil, []any{int64(8), awkward}))
	for sql, values := range map[string]any{
		"SELECT ? + 1, ?":                         list,
		"SELECT ?; SELECT 8, ?":                   list,
		"SELECT $1 + $1 - 6, $2":                  list,
		"SELECT %s %% 10 + 1, %s":                 list,
		"SELECT $n + 1, $text":                    named,
		"SELECT %(n)s + 1, %(text)s":              named,
		"SELECT :n + 1, :text /* :other ? $9 */ ": named,
	} {
		if got, err := f.execute(tested, sqlbuild.Script{SQL: sqlbuild.Text(sql), Parameters: values}); got != want {
			f.Errorf("%s gives %s, %v", sql, got, err)
		}
	}
	_, err := f.execute(tested, sqlbuild.Script{SQL: sqlbuild.Text("SELECT :txt"), Parameters: named})
	f.fails(err, `no "txt"`)
	table, err := f.write(tested, tablewrite.Write{Table: "bound", Query: sqlbuild.Text("SELECT ? + 1 AS n, ? AS t"), Parameters: list})
	f.ok(err)
	f.gives(want, "SELECT * FROM {}", table)
}

func values(f fixture) {
	f.gives(string(dag.AppendJSON(nil, []any{awkward, "<" + awkward + ">", int64(3), nil})), "SELECT {}, '<{}>', 1-{}, {}", awkward, awkward, -2, nil)
	none, some := []any{}, []any{int64(1), int64(2)}
	f.gives("[1]", "SELECT 1 WHERE 1 IN {} AND 3 NOT IN ({}) AND 1 NOT IN {} AND 1 NOT IN ({}) AND NOT 1 IN ({})", some, some, none, none, none)
	f.gives("", "SELECT 1 WHERE 1 IN {} OR 1 IN ({})", none, none)
	objects := []any{new(dag.Object).Set("a", int64(1)), new(dag.Object).Set("b", "x")}
	f.gives(`[1,"x"]`, "SELECT max(a), max(b) FROM {}", objects)

	table, err := f.load(tablewrite.Write{Table: "moments", Query: sqlbuild.Text(
		`SELECT DATE '2026-01-02' AS day, TIMESTAMPTZ '2026-01-02 03:04:05+00' AS moment, 12.50 AS price, 'a\x00'::BLOB AS bytes`)})
	f.ok(err)
	moment := time.Date(2026, 1, 2, 5, 4, 5, 0, time.FixedZone("", 2*60*60))
	const find = "SELECT 1 FROM {} WHERE day = {} AND moment = {} AND price = {}"
	f.gives("[1]", find, table, dag.Date("2026-01-02"), moment, dag.Decimal("12.50"))
	f.ok(f.in(tested, func(session *db.Session) error {
		rows, err := session.Query(f.Context(), sqlbuild.Format("SELECT * FROM {}", table))
		if err == nil {
			f.gives("[1]", "SELECT 1 FROM {} AS a JOIN {} AS b USING (day, moment, price, bytes)", table, rows)
		}
		return err
	}))
}

func unions(f fixture) {
	var tables []any
	for i, query := range []string{"SELECT 1 AS a, 'x' AS b", "SELECT 'y' AS b, 2 AS a", "SELECT 3 AS a, 30 AS c"} {
		table, err := f.write([]string{tested, memory, tested}[i], tablewrite.Write{Table: fmt.Sprint("part", i), Query: sqlbuild.Text(query)})
		f.ok(err)
		tables = append(tables, table)
	}
	f.gives(`[1,"x",null][2,"y",null][3,null,30]`, "SELECT * FROM {} ORDER BY a", tables)
}

// Samples is a DuckDB query for values that must survive any journey between databases.
const Samples = `FROM (VALUES
	(1, true, 9223372036854775807, 0.1::DOUBLE, 123456.123456789, 12.50, '', DATE '2026-01-02', TIMESTAMP '2026-01-02 03:04:05.678901',
		TIMESTAMPTZ '2026-01-02 03:04:05.5+05:30', TIME '03:04:05', UUID '0193f0a0-0000-7000-8000-00000000000a', '[1,"a"]'::JSON, ''::BLOB, [1, NULL], ['a,"b', '']),
	(2, false, -1, 1e300, -0.000000001, 0, e'tab\t, line\n, \\N and é', DATE '0001-01-01', TIMESTAMP '1969-12-31 23:59:59',
		TIMESTAMPTZ '1999-12-31 23:00:00-08', TIME '23:59:59.999999', NULL, '"null"', '\x00\xFF\x5C'::BLOB, [], ['NULL', NULL]),
	(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
) t(id, flag, big, ratio, exact, price, note, day, stamp, moment, clock, code, document, bytes, numbers, words)`

// roundTrip sends a table from DuckDB to the database and back, in both of the ways.
func roundTrip(f fixture) {
	original, err := f.write(memory, tablewrite.Write{Table: "original", Query: sqlbuild.Text(Samples)})
	f.ok(err)
	want, err := f.execute(memory, sqlbuild.Script{SQL: sqlbuild.Format("FROM {} ORDER BY id", original)})
	f.ok(err)
	referred, err := f.write(tested, tablewrite.Write{Table: "referred", Query: sqlbuild.Value(original)})
	f.ok(err)
	loaded, err := f.load(tablewrite.Write{Table: "loaded", Query: sqlbuild.Text(Samples)})
	f.ok(err)
	_, err = f.load(tablewrite.Write{Table: "loaded", Query: sqlbuild.Text(Samples), IfExists: database.Merge, Key: []string{"id"}})
	f.ok(err)
	for _, table := range []dag.Table{referred, loaded} {
		if got, err := f.execute(memory, sqlbuild.Script{SQL: sqlbuild.Format("FROM {} ORDER BY id", table)}); got != want {
			f.Errorf("%s\n got %s, %v\nwant %s", table.Name, got, err, want)
		}
	}
	f.ok(f.in(tested, func(session *db.Session) error {
		workbench, err := session.DuckDBSession(f.Context())
		if err != nil {
			return err
		}
		brought, err := workbench.Bring(f.Context(), session, sqlbuild.Text("SELECT * FROM loaded ORDER BY id"))
		if err != nil {
			return err
		}
		rows, err := workbench.Query(f.Context(), brought)
		if err == nil && show(rows) != want {
			f.Errorf("brought %s\nwant %s", show(rows), want)
		}
		return err
	}))
}
