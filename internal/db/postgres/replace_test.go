package postgres_test

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

const furnishings = `
	CREATE TABLE orders (id int PRIMARY KEY, amount int NOT NULL DEFAULT 0 CHECK (amount >= 0), note text);
	INSERT INTO orders VALUES (1, 10, 'a');
	CREATE INDEX by_amount ON orders (amount);
	CREATE INDEX by_note ON orders (lower(note));
	COMMENT ON TABLE orders IS 'table'; COMMENT ON COLUMN orders.amount IS 'it''s';
	GRANT SELECT, UPDATE (amount) ON orders TO reader;
	CREATE VIEW big WITH (security_barrier) AS SELECT id, amount FROM orders WHERE amount > 5;
	CREATE MATERIALIZED VIEW total AS SELECT sum(amount)::int AS total FROM big;
	CREATE UNIQUE INDEX by_total ON total (total);
	COMMENT ON VIEW big IS 'view';
	GRANT SELECT ON big TO reader;
	ALTER MATERIALIZED VIEW total OWNER TO reader;
	ALTER DEFAULT PRIVILEGES GRANT INSERT ON TABLES TO PUBLIC`

const survey = `SELECT
	ARRAY(SELECT concat_ws(' ', relname, relowner::regrole, coalesce(relacl, acldefault('r', relowner)), reloptions, obj_description(oid)) FROM pg_class
		WHERE relnamespace = current_schema()::regnamespace AND relname <> 'by_note' ORDER BY 1) AS relations,
	ARRAY(SELECT conname FROM pg_constraint WHERE conrelid = 'orders'::regclass ORDER BY 1) AS constraints,
	(SELECT concat_ws(' ', attnotnull, atthasdef, attacl, col_description(attrelid, attnum)) FROM pg_attribute
		WHERE attrelid = 'orders'::regclass AND attname = 'amount') AS amount`

func TestReplace(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	connect(t, server).run("CREATE ROLE reader")
	for _, test := range []struct{ name, selected, want, failure string }{
		{"same", "id, amount * 2 AS amount, note", `[{"id":1,"amount":20,"note":"a"}]`, ""},
		{"added", "id, 20 AS amount, note, true AS paid", `[{"id":1,"amount":20,"note":"a","paid":true}]`, ""},
		{"dropped", "id, 20 AS amount", `[{"id":1,"amount":20}]`, ""},
		{"reordered", "note, 20 AS amount, id", `[{"note":"a","amount":20,"id":1}]`, ""},
		{"retyped", "id::bigint, 20.0 AS amount, 7 AS note", `[{"id":1,"amount":20.0,"note":7}]`, ""},
		{"needed", "id, note", `[{"id":1,"amount":10,"note":"a"}]`, "view big does not work"},
		{"invalid", "id, -1 AS amount, note", `[{"id":1,"amount":10,"note":"a"}]`, "orders_amount_check"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c, reader := connect(t, server), connect(t, server)
			c.run("ALTER DEFAULT PRIVILEGES REVOKE INSERT ON TABLES FROM PUBLIC; CREATE SCHEMA " + test.name + "; SET search_path = " + test.name +
				"; GRANT USAGE ON SCHEMA " + test.name + " TO reader;" + furnishings)
			before := c.rows(survey)
			reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
			if err := c.replace("orders", "SELECT "+test.selected+" FROM orders"); test.failure != "" {
				wantError(t, err, test.failure)
			} else {
				c.must(err)
				c.expect("SELECT amount::int FROM big", `[{"amount":20}]`)
				c.expect("SELECT count(total) AS n FROM total", `[{"n":1}]`)
			}
			c.expect(survey, string(dag.AppendJSON(nil, &before)))
			reader.expect("TABLE "+test.name+".orders", test.want)
		})
	}
	t.Run("names", func(t *testing.T) {
		c := connect(t, server)
		c.must(c.load("sales", dag.Column{Name: "Amount", Type: "VARCHAR"}, "1"))
		c.expect("SELECT Amount FROM Sales", `[{"amount":"1"}]`)
		c.must(c.load("sales", dag.Column{Name: "Order Date", Type: "VARCHAR"}, "2"))
		c.expect(`SELECT "Order Date" FROM sales`, `[{"Order Date":"2"}]`)
		wantError(t, c.load("sales", dag.Column{Name: strings.Repeat("x", 64), Type: "VARCHAR"}), "xxx", "63 bytes")
		c.run(`CREATE TABLE "Theirs" (); CREATE VIEW seen AS SELECT 1`)
		wantError(t, c.replace("theirs", "SELECT 1"), `"Theirs" exists`)
		wantError(t, c.replace("seen", "SELECT 1"), "not a table")
	})
}
