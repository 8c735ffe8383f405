package sqldest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

func TestDestinations(t *testing.T) {
	for _, e := range []engine{sqlite, duckDB, postgres} {
		t.Run(string(e), func(t *testing.T) {
			address := map[engine]string{sqlite: "file:" + newFile(t) + "?mode=rwc&_journal_mode=WAL", duckDB: newFile(t) + "?access_mode=read_write&threads=2"}[e]
			if e == postgres {
				server, err := connection.Parse("server", postgrestest.Start(t))
				if err != nil {
					t.Fatal(err)
				}
				address = fmt.Sprintf("postgresql://%s:%s@127.0.0.1:%d/postgres?sslmode=disable&pool_max_conns=4&lock_timeout=5s", server.Login, server.Password, server.Port)
			}
			for name, test := range map[string]func(fixture){
				"types": types, "upserts": upserts, "many rows": manyRows, "carrying on": carryingOn, "migrations": migrations, "children": children,
			} {
				t.Run(name, func(t *testing.T) { test(open(t, e, address)) })
			}
		})
	}
}

func types(f fixture) {
	const id = "00010203-0405-0607-0809-0a0b0c0d0e0f"
	for i, test := range []struct {
		field arrow.Field
		value string
		// Each is the declared type and then the stored value as text.
		sqlite, duckDB, postgres string
	}{
		{field("v", arrow.FixedWidthTypes.Boolean), `true`, "boolean 1", "BOOLEAN true", "boolean true"},
		{field("v", arrow.PrimitiveTypes.Int8), `-8`, "integer -8", "TINYINT -8", "smallint -8"},
		{field("v", arrow.PrimitiveTypes.Uint16), `65535`, "integer 65535", "UINTEGER 65535", "integer 65535"},
		{field("v", arrow.PrimitiveTypes.Uint64), `"18446744073709551615"`, "integer -1", "UBIGINT 18446744073709551615", "numeric(20,0) 18446744073709551615"},
		{field("v", arrow.PrimitiveTypes.Float32), `1.5`, "real 1.5", "FLOAT 1.5", "real 1.5"},
		{field("v", &arrow.Decimal128Type{Precision: 9, Scale: 2}), `"12.25"`, "text 12.25", "VARCHAR 12.25", "numeric(9,2) 12.25"},
		{field("v", arrow.BinaryTypes.Binary), `"YWI="`, "text ab", "BLOB ab", `bytea \x6162`},
		{field("v", arrow.FixedWidthTypes.Date32), `"2026-01-02"`, "text 2026-01-02", "TIMESTAMP 2026-01-02 00:00:00", "date 2026-01-02"},
		{field("v", arrow.FixedWidthTypes.Time64us), `"03:04:05.000006"`, "text 03:04:05.000006", "VARCHAR 03:04:05.000006", "time without time zone 03:04:05.000006"},
		{field("v", arrow.FixedWidthTypes.Timestamp_s), `"2026-01-02T03:04:05Z"`, "timestamp 2026-01-02T03:04:05Z", "TIMESTAMP 2026-01-02 03:04:05", "timestamp without time zone 2026-01-02 03:04:05"},
		{field("v", arrow.FixedWidthTypes.Timestamp_ns), `"2026-01-02T03:04:05.000006Z"`, "timestamp 2026-01-02T03:04:05.000006Z", "TIMESTAMP 2026-01-02 03:04:05.000006", "timestamp without time zone 2026-01-02 03:04:05.000006"},
		{uuid("v"), `"AAECAwQFBgcICQoLDA0ODw=="`, "text " + id, "UUID " + id, "uuid " + id},
		{field("v", arrow.BinaryTypes.Binary, "json"), `"WzFd"`, "text [1]", "JSON [1]", "jsonb [1]"},
		{text("v", "inet"), `"10.0.0.1/8"`, "text 10.0.0.1/8", "VARCHAR 10.0.0.1/8", "inet 10.0.0.1/8"},
		{field("v", arrow.BinaryTypes.Binary, "mac"), `"AAECAwQF"`, "text 00:01:02:03:04:05", "VARCHAR 00:01:02:03:04:05", "macaddr 00:01:02:03:04:05"},
		{field("v", arrow.ListOf(arrow.BinaryTypes.String)), `["a\"b",null]`, `text ["a\"b",null]`, `VARCHAR[] ['a"b', NULL]`, `text[] {"a\"b",NULL}`},
		{field("v", arrow.ListOf(arrow.ListOf(arrow.PrimitiveTypes.Int64))), `[[1],[2]]`, "text [[1],[2]]", "BIGINT[][] [[1], [2]]", "bigint[] {{1},{2}}"},
		{field("v", arrow.ListOf(arrow.PrimitiveTypes.Float64)), `[1.5,"+Inf"]`, `text [1.5,"+Inf"]`, "DOUBLE[] [1.5, inf]", "double precision[] {1.5,Infinity}"},
		{field("v", arrow.ListOf(arrow.BinaryTypes.Binary)), `["YWI="]`, `text ["YWI="]`, "BLOB[] [ab]", `bytea[] {"\\x6162"}`},
		{field("v", arrow.ListOfField(uuid("item"))), `["AAECAwQFBgcICQoLDA0ODw=="]`, `text ["` + id + `"]`, "UUID[] [" + id + "]", "uuid[] {" + id + "}"},
		{field("v", arrow.ListOf(arrow.StructOf(number("a")))), `[{"a":1}]`, `text [{"a":1}]`, `JSON[] [{"a":1}]`, `text[] {"{\"a\":1}"}`},
		{field("v", arrow.StructOf(text("b"), number("a"))), `{"a":1}`, `text {"a":1,"b":null}`, `JSON {"a":1,"b":null}`, `text {"a":1,"b":null}`},
		{field("v", arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64)), `[{"key":"k","value":1}]`, `text [{"key":"k","value":1}]`, `JSON [{"key":"k","value":1}]`, `text [{"key":"k","value":1}]`},
	} {
		name := fmt.Sprint("types_", i)
		schema := schemaOf(name, number("n", "key"), test.field)
		rows := f.insert(schema, `[{"n": 1, "v": `+test.value+`}, {"n": 2}]`)
		f.write(plugin.MigrateTable{Schema: schema}, rows)
		f.write(plugin.MigrateTable{Schema: schema}, rows)
		native, value := f.engine.column(test.field).native, f.query("SELECT CAST(v AS TEXT) FROM "+name+" ORDER BY n")
		if want := map[engine]string{sqlite: test.sqlite, duckDB: test.duckDB, postgres: test.postgres}[f.engine] + "; <nil>"; native+" "+value != want {
			f.Errorf("%s is stored as %s %s, want %s", test.field.Type, native, value, want)
		}
		if !arrow.IsNested(test.field.Type.ID()) {
			var read string
			f.ok(f.Read(f.Context(), schema, func(record arrow.RecordBatch) error { read += record.Column(1).String(); return nil }))
			if want := rows.Record.Column(1).String(); read != want {
				f.Errorf("%s is read as %s, want %s", test.field.Type, read, want)
			}
		}
		f.write(plugin.DeleteRecord{Table: name, Where: equal(f, test.field, test.value)})
		f.expect("SELECT n FROM "+name, "2")
	}
	if f.engine == postgres {
		schema := schemaOf("nul", text("t"), text("j", "json"))
		f.write(plugin.MigrateTable{Schema: schema}, f.insert(schema, `[{"t": "a\u0000b", "j": "[\"a\\u0000\\\\u0000\"]"}]`))
		f.expect("SELECT t, j::text FROM nul", `ab ["a\\u0000"]`)
	}
}

func equal(f fixture, column arrow.Field, value string) []plugin.PredicateGroup {
	record := f.insert(schemaOf("", column), fmt.Sprintf(`[{%q: %s}]`, column.Name, value)).Record
	return []plugin.PredicateGroup{{Predicates: []plugin.Predicate{{Column: column.Name, Value: record}}}}
}

func upserts(f fixture) {
	const name = `Odd "name".x'; --`
	keyed, keyless := schemaOf(name, number("A", "key"), text(`b"%s`, "key"), text("rowid")), schemaOf("keyless", text("v"))
	row := func(a int, b, v string) plugin.Message {
		return f.insert(keyed, fmt.Sprintf(`[{"A": %d, "b\"%%s": %q, "rowid": %q}]`, a, b, v))
	}
	for _, last := range []string{"first", "second"} {
		f.write(plugin.MigrateTable{Schema: keyed}, plugin.MigrateTable{Schema: keyless},
			row(1, "x", "lost"), f.insert(keyless, `[{"v": "same"}]`), row(1, "y", "kept"), row(1, "x", last))
		f.expect("SELECT * FROM "+sqltext.QuoteName(name)+" ORDER BY 2", "1 x "+last+"; 1 y kept")
	}
	f.expect("SELECT v FROM keyless", "same; same")
}

func manyRows(f fixture) {
	const keys, count = 2 * database.BatchRows, 3*database.BatchRows + 1
	schema := schemaOf("many", number("n", "key"), number("v"))
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"n": %d, "v": %d}`, i%keys, i)
	}
	f.write(plugin.MigrateTable{Schema: schema}, f.insert(schema, "["+strings.Join(rows, ",")+"]"))
	f.expect("SELECT count(*), min(v), max(v) FROM many", fmt.Sprint(keys, count-keys, count-1))
}

// carryingOn starts from a table as CloudQuery leaves it.
func carryingOn(f fixture) {
	f.query(map[engine]string{
		sqlite:   `CREATE TABLE "comics" ("_cq_sync_time" timestamp,"_cq_source_name" text,"_cq_id" text NOT NULL,"num" integer, CONSTRAINT "comics_cqpk" PRIMARY KEY ("num"))`,
		duckDB:   `CREATE TABLE "comics" ("_cq_sync_time" timestamp,"_cq_source_name" varchar,"_cq_id" uuid UNIQUE NOT NULL,"num" bigint NOT NULL, PRIMARY KEY ("num"))`,
		postgres: `CREATE TABLE "comics" ("_cq_sync_time" timestamp without time zone,"_cq_source_name" text,"_cq_id" uuid UNIQUE NOT NULL,"num" bigint NOT NULL, PRIMARY KEY ("num"))`,
	}[f.engine])
	for num, source := range []string{"xkcd", "xkcd", "other"} {
		f.query(fmt.Sprintf("INSERT INTO comics VALUES ('2026-01-02T03:04:05Z', '%s', '00000000-0000-0000-0000-00000000000%d', %[2]d)", source, num))
	}
	schema := schemaOf("comics", syncTime(), text(plugin.SourceNameColumn), uuid(plugin.IDColumn, "unique", "required"), number("num", "key"))
	f.write(plugin.MigrateTable{Schema: schema},
		f.insert(schema, `[{"_cq_sync_time": "2026-01-02T03:04:05.000001Z", "_cq_source_name": "xkcd", "_cq_id": "AAECAwQFBgcICQoLDA0ODw==", "num": 1}]`),
		plugin.DeleteStale{Table: "comics", SourceName: "xkcd", SyncTime: time.Date(2026, 1, 2, 3, 4, 5, 1999, time.UTC)})
	f.expect("SELECT num FROM comics ORDER BY num", "1; 2")
}

func migrations(f fixture) {
	key, id, kept := number("n", "key"), text(plugin.IDColumn, "unique", "required"), text("v")
	for i, test := range []struct {
		fields []arrow.Field
		// refused is the column to blame, except in the engine that manages.
		refused string
		manages engine
	}{
		{fields: []arrow.Field{key, id, kept, text("added")}},
		{fields: []arrow.Field{key, id}},
		{fields: []arrow.Field{key, id, number("v")}, refused: "v"},
		{fields: []arrow.Field{key, id, text("added", "required")}, refused: "added"},
		{fields: []arrow.Field{key, id, text("v", "key")}, refused: "v"},
		{fields: []arrow.Field{id, kept}, refused: "n"},
		{fields: []arrow.Field{number("n"), text(plugin.IDColumn, "unique", "required", "key")}, refused: "n", manages: postgres},
	} {
		name := fmt.Sprint("migrated_", i)
		before, after := schemaOf(name, key, id, kept), schemaOf(name, test.fields...)
		f.write(plugin.MigrateTable{Schema: before}, f.insert(before, `[{"n": 1, "_cq_id": "a"}]`))
		left := "1"
		if err := f.try(plugin.MigrateTable{Schema: after}); test.refused == "" || test.manages == f.engine {
			f.ok(err)
		} else {
			left = "0"
			for _, want := range []string{"table " + name, "column " + test.refused, "migrate_mode: forced"} {
				if !strings.Contains(fmt.Sprint(err), want) {
					f.Errorf("error is %v, want %q", err, want)
				}
			}
		}
		f.expect("SELECT count(*) FROM "+name, "1")
		f.write(plugin.MigrateTable{Schema: after, Force: true}, plugin.MigrateTable{Schema: after})
		f.expect("SELECT count(*) FROM "+name, left)
	}
}

func children(f fixture) {
	if f.engine == duckDB { // CloudQuery indexes _cq_id, which the other levels do not.
		f.query("CREATE TABLE level_1 (_cq_id VARCHAR UNIQUE, _cq_parent_id VARCHAR, n BIGINT PRIMARY KEY)")
	}
	for _, sync := range []string{"first", "second"} {
		var migrations, inserts []plugin.Message
		for depth := range 3 {
			schema := schemaOf(fmt.Sprint("level_", depth), text(plugin.IDColumn, "unique"), text(plugin.ParentIDColumn), number("n", "key"))
			migrations = append(migrations, plugin.MigrateTable{Schema: schema})
			for n := range 2 {
				inserts = append(inserts, f.insert(schema, fmt.Sprintf(`[{"_cq_id": "%s%d%d", "_cq_parent_id": "%[1]s%[4]d%[3]d", "n": %[3]d}]`, sync, depth, n, depth-1)))
			}
		}
		f.write(append(migrations, inserts...)...)
	}
	f.write(plugin.DeleteRecord{Table: "level_0", Where: equal(f, number("n"), "0"), Relations: []plugin.Relation{
		{Table: "level_1", Parent: "level_0"}, {Table: "level_2", Parent: "level_1"}, {Table: "skipped", Parent: "level_0"},
	}})
	f.expect("SELECT _cq_id FROM level_0 UNION SELECT _cq_id FROM level_1 UNION SELECT _cq_id FROM level_2 ORDER BY 1", "second01; second11; second21")
}

func TestDuckDBIndexesIDsOnlyWhereThereIsNoKey(t *testing.T) {
	f, id := open(t, duckDB, newFile(t)), uuid(plugin.IDColumn, "unique")
	f.write(plugin.MigrateTable{Schema: schemaOf("keyed", id, number("n", "key"), text("email", "unique"))}, plugin.MigrateTable{Schema: schemaOf("keyless", id)})
	f.expect("SELECT table_name, constraint_column_names[1] FROM duckdb_constraints() WHERE constraint_type = 'UNIQUE' ORDER BY 1", "keyed email; keyless _cq_id")
}

func TestTasksUseTheFileWhileASyncWaits(t *testing.T) {
	file := newFile(t)
	f, schema := open(t, duckDB, file), schemaOf("shared", number("n"))
	f.ok(f.Write(t.Context(), func(yield func(plugin.Message) bool) {
		yield(plugin.MigrateTable{Schema: schema})
		// Other settings need the file to be opened again.
		task, err := f.hub.Open(t.Context(), db.Request{Connection: &connection.Connection{Type: "duckdb", Host: file}, HookParams: new(dag.Object).Set("threads", 1)})
		f.ok(err)
		f.ok(task.Transact(t.Context(), []sqltext.Name{{"shared"}}, func(db *db.Conn) error { return db.Exec(t.Context(), "INSERT INTO shared VALUES (1)") }))
		f.ok(task.Close())
		yield(f.insert(schema, `[{"n": 2}]`))
	}))
	f.expect("FROM shared ORDER BY n", "1; 2")
}

func TestConnectionStrings(t *testing.T) {
	for _, test := range []struct {
		engine     engine
		text, want string
	}{
		{postgres, `host=127.0.0.1 password = 'my s3\'cret' work_mem=1MB`, `{"host":"127.0.0.1","password":"my s3'cret","options":" -c work_mem=1MB"}`},
		{postgres, "postgres://me:my%20s3'cret@[::1]:5/shop", `{"dbname":"shop","host":"::1","password":"my s3'cret","port":"5","user":"me","options":""}`},
		{duckDB, "md:shop?motherduck_token=my+s3'cret&saas_mode=true", `{"motherduck_token":"my s3'cret","database":"md:shop?saas_mode=true"}`},
	} {
		conn, err := test.engine.connection(test.text)
		if got := string(dag.AppendJSON(nil, conn.Extra)); err != nil || got != test.want {
			t.Errorf("%s gives %s, %v", test.text, got, err)
		}
		if !open(t, test.engine, test.text).masker.Holds("my s3'cret") { // Opening does not connect.
			t.Errorf("the secret in %s is not masked", test.text)
		}
	}
}

func FuzzConnectionErrorsHoldNoSecret(f *testing.F) {
	f.Add("password='")
	f.Add("postgres://me:%zz")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := postgres.connection(text + "s3cret"); err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Error(err)
		}
	})
}

func TestUnsupported(t *testing.T) {
	inner := new(dag.Object).Set("batch_size", 1).Set("create_performance_indexes", false).Set("pgx_log_level", "warn")
	if inPostgres, inSQLite := Unsupported("postgresql", inner), Unsupported("sqlite", inner); inPostgres != "" || inSQLite != "pgx_log_level" {
		t.Errorf("got %q and %q", inPostgres, inSQLite)
	}
}
