package db_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/dbtest"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/postgres"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlite"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// databases has a connection to each kind of database.
type databases struct {
	*testing.T
	manager *db.Manager
	scratch string
}

func startDatabases(t *testing.T) databases {
	server := postgrestest.Start(t)
	t.Chdir(t.TempDir())
	connections := connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		`AIRFLOW_CONN_DUCK={"conn_type": "duckdb", "host": "a.duckdb"}`,
		`AIRFLOW_CONN_LITE={"conn_type": "sqlite", "host": "a.sqlite"}`,
		`AIRFLOW_CONN_FLEETING={"conn_type": "sqlite", "host": ":memory:"}`,
		"AIRFLOW_CONN_PG=" + server,
	}))
	manager := db.NewManager(connections, map[string]database.Driver{
		"duckdb": duckdb.NewDriver(duckdb.Options{Home: "."}), "sqlite": sqlite.NewDriver(), "postgres": postgres.NewDriver(),
	})
	t.Cleanup(func() {
		if err := manager.Close(); err != nil {
			t.Error(err)
		}
	})
	return databases{t, manager, t.TempDir()}
}

func (d databases) in(connID string, work func(*db.Session) error) error {
	session, err := d.manager.Open(d.Context(), db.Request{ConnID: connID, Scratch: d.scratch})
	if err != nil {
		return err
	}
	return errors.Join(work(session), session.Close())
}

func (d databases) execute(connID string, script sqlbuild.Script) (text string, err error) {
	err = d.in(connID, func(session *db.Session) error {
		rows, err := session.Execute(d.Context(), script)
		if err == nil {
			text = string(dag.AppendJSON(nil, rows))
		}
		return err
	})
	return text, err
}

// carry takes a DuckDB query's rows through some connections and back.
func (d databases) carry(query string, route ...string) (string, error) {
	rows := sqlbuild.Text(query)
	for i, connID := range append([]string{"duck"}, route...) {
		err := d.in(connID, func(session *db.Session) error {
			table, err := tablewrite.Run(d.Context(), session, tablewrite.Write{Table: fmt.Sprint("hop", i), Query: rows})
			rows = sqlbuild.Value(table)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return d.execute("duck", sqlbuild.Script{SQL: sqlbuild.Format("FROM {} ORDER BY 1", rows)})
}

func TestAcrossDatabases(t *testing.T) {
	d := startDatabases(t)
	t.Run("ordinary values survive", func(t *testing.T) {
		want, _ := d.carry(dbtest.Samples)
		for _, route := range [][]string{{"lite", "pg"}, {"pg", "lite"}, {"fleeting", "pg"}} {
			if got, err := d.carry(dbtest.Samples, route...); got != want || err != nil {
				t.Errorf("through %v\n got %s, %v\nwant %s", route, got, err, want)
			}
		}
	})
	t.Run("odd values survive or fail by name", func(t *testing.T) {
		for _, value := range []string{
			"'nan'::DOUBLE", "'-inf'::DOUBLE", "0.1::FLOAT", "170141183460469231731687303715884105727::HUGEINT", "18446744073709551615::UBIGINT",
			"'infinity'::TIMESTAMPTZ", "TIMESTAMP_NS '2026-01-02 03:04:05.123456789'", "INTERVAL '1 year -2 days 3 seconds'", "'a' || chr(0)",
			"12345678901234567890.123456789", "[12345678901234567890.123456789]", "[170141183460469231731687303715884105727::HUGEINT]", `['\x00\xFF\x5C'::BLOB]`,
			"[DATE '2026-01-02']", "[TIMESTAMPTZ '2026-01-02 03:04:05+02']", "[[1], [2, 3]]", "[0.1::DOUBLE, 'inf'::DOUBLE]", "{'a': 1, 'b': 'x'}", "MAP {'k': 1}",
		} {
			query := "SELECT " + value + " AS odd"
			want, _ := d.carry(query)
			for _, connID := range []string{"lite", "pg"} {
				// What no type of DuckDB's is sure to hold comes back as text.
				got, err := d.carry(query, connID)
				if strings.ReplaceAll(got, `"`, "") != strings.ReplaceAll(want, `"`, "") && (err == nil || !strings.Contains(err.Error(), "odd")) {
					t.Errorf("%s through %s\n got %s, %v\nwant %s", value, connID, got, err, want)
				}
			}
		}
	})
	t.Run("each dialect is read as its own", func(t *testing.T) {
		const text = "a]`\"'"
		for _, test := range []struct {
			connID string
			script sqlbuild.Script
			want   string
		}{
			{"lite", sqlbuild.Script{SQL: sqlbuild.Format("SELECT 1 AS [{}], 2 AS `;{}`, e'\\' FROM (SELECT 3 AS e)", text, text)},
				"[{\"a]`\\\"'\":1,\";a]`\\\"'\":2,\"\\\\\":3}]"},
			{"lite", sqlbuild.Script{SQL: sqlbuild.Text(`CREATE TABLE a (n); CREATE TABLE b (n);
				CREATE TRIGGER copy AFTER INSERT ON a BEGIN INSERT INTO b SELECT CASE WHEN 1 THEN new.n END; INSERT INTO b VALUES (2); END;
				INSERT INTO a VALUES (1); SELECT sum(n) AS n FROM b`)}, `[{"n":3}]`},
			{"pg", sqlbuild.Script{SQL: sqlbuild.Text(`CREATE FUNCTION one() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 0; SELECT 1; END;
				CREATE FUNCTION two() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN 2; END $$; SELECT one() + two() AS n`)}, `[{"n":3}]`},
			{"pg", sqlbuild.Script{SQL: sqlbuild.Text(`SELECT '{"a": 1}'::jsonb ? 'a' AS has`)}, `[{"has":true}]`},
			{"pg", sqlbuild.Script{SQL: sqlbuild.Text(`SELECT '{"a": 1}'::jsonb ? %s AS has`), Parameters: []any{"a"}}, `[{"has":true}]`},
		} {
			if got, err := d.execute(test.connID, test.script); got != test.want {
				t.Errorf("%s\n got %s, %v\nwant %s", test.script.SQL, got, err, test.want)
			}
		}
	})
}
