package sqlport_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestValuesAreExactInBothFormats(t *testing.T) {
	t.Parallel()
	conn := newPort(t).connect()
	for value, want := range map[string]string{
		"true": "t", "255::UTINYINT": "255", "4294967295::UINTEGER": "4294967295", "18446744073709551615::UBIGINT": "18446744073709551615",
		"-0.007::DECIMAL(9,4)": "-0.0070", "'12345678901234567890.000000000000000001'::DECIMAL(38,18)": "12345678901234567890.000000000000000001",
		"0.1::FLOAT": "0.1", `'\x00a'::BLOB`: `\x0061`, "'101'::BIT": "101", "'1969-12-31 23:59:59.25'::TIMESTAMP": "1969-12-31 23:59:59.25",
		"'0044-03-15 (BC)'::DATE": "0044-03-15 BC", "'-infinity'::DATE": "-infinity", "[1, NULL]": "{1,NULL}", "{'a': [1.10]}": `{"a":[1.10]}`,
		"'ffffffff-0000-4000-8000-000000000001'::UUID": "ffffffff-0000-4000-8000-000000000001",
	} {
		expect(t, conn, "SELECT "+value, want)
		result := conn.PgConn().ExecParams(t.Context(), "SELECT "+value, nil, nil, nil, []int16{pgtype.BinaryFormatCode}).Read()
		if result.Err != nil {
			t.Fatal(value, result.Err)
		}
		// What was sent in binary must be read back as the same value.
		oids := []uint32{result.FieldDescriptions[0].DataTypeOID}
		back := conn.PgConn().ExecParams(t.Context(), "SELECT $1", result.Rows[0], oids, []int16{pgtype.BinaryFormatCode}, nil).Read()
		if back.Err != nil || string(back.Rows[0][0]) != want {
			t.Errorf("%s came back as %q, %v", value, back.Rows, back.Err)
		}
	}
	expect(t, conn, "SELECT INTERVAL '14 months -1 day 1.5 seconds', '01:02:03+05:30'::TIMETZ", "1 year 2 mons -1 days +00:00:01.5|01:02:03+05:30")
	expect(t, conn, "SET TIME ZONE 'Asia/Kolkata'; SELECT placed, hour(placed) FROM orders WHERE id = 1", "2026-01-02 08:34:05.5+05:30|8")
	expect(t, conn, "SET search_path = raw; SELECT count(*) FROM events", "5000")
	var amount string
	err := conn.QueryRow(t.Context(), "SELECT amount FROM orders WHERE id = ANY($1) AND amount < $2 LIMIT $3", []int{1, 2}, 0.5, 1).Scan(&amount)
	if err != nil || amount != "-0.07" {
		t.Errorf("got %q, %v", amount, err)
	}
}

func TestAReaderReadsOnlyTables(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	conn, ann := p.connect(), *p.Server
	ann.Token = p.Call(http.StatusCreated, "POST", "/auth/token", `{"username": "ann", "password": "`+password+`"}`)["access_token"].(string)
	expect(t, conn, "FROM outside", "hidden")
	ann.Call(http.StatusOK, "POST", "/api/pintail/query", `{"sql": "FROM outside"}`)
	ann.Call(http.StatusForbidden, "POST", "/api/pintail/query", `{"sql": "SELECT 1", "conn_id": "other"}`)
	for sql, code := range map[string]string{
		"FROM 'private.csv'": "42P01", "FROM private.csv": "42P01", "DESCRIBE 'private.csv'": "42P01", "FROM duckdb_databases": "42P01",
		"FROM read_text('private.csv')": "42501", "FROM query('FROM orders')": "42501", "SET threads = 1": "42501",
		"WITH 'private.csv' AS (FROM 'private.csv') FROM 'private.csv'": "42P01", "SELECT current_setting('temp_directory')": "22000",
		"DELETE FROM orders": "25006", "COPY orders TO 'out.csv'": "25006", "EXPLAIN FROM outside": "25006",
	} {
		harness.ExpectAll(t, ask(conn, sql), "SQLSTATE "+code)
		ann.Call(http.StatusBadRequest, "POST", "/api/pintail/query", `{"sql": "`+sql+`"}`)
	}
	p.Write("private.csv", "word\n\xff\xfe")
	harness.ExpectNone(t, ask(conn, "FROM outside"), "private")
}

func TestSnapshotCancelAndRevocation(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	conn := p.connect()
	expect(t, conn, "BEGIN; SELECT count(*) FROM orders", "2")
	p.Call(http.StatusOK, "POST", "/api/pintail/query", `{"sql": "INSERT INTO orders (id, amount) VALUES (3, 1)"}`)
	expect(t, conn, "SELECT count(*) FROM orders", "2")
	expect(t, conn, "COMMIT; SELECT count(*) FROM orders", "3")
	expectCancel(t, conn)

	_, err := pgx.Connect(t.Context(), p.url("ann", "wrong"))
	harness.ExpectAll(t, err.Error(), "28P01")
	account := p.Call(http.StatusOK, "GET", "/api/pintail/users/ann", "")
	if len(account["read"].([]any)) != 1 {
		t.Errorf("ann is %v", account)
	}
	p.Says(0, "users", "set", "ann", "--read", "")
	harness.Eventually(t, "the session to end", func() bool { return ask(conn, "SELECT 1") != "1" })
	_, err = pgx.Connect(t.Context(), p.url("ann", password))
	harness.ExpectAll(t, err.Error(), "42501")
	harness.ExpectAll(t, p.Fetch("/api/pintail/audit?search=SQL+port"), `"status":200`, `"status":401`, `"status":403`)
}

func TestLoginsAreThrottled(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "failures are counted in memory")
	p := newPort(t)
	open := p.connect()
	harness.Eventually(t, "guesses to be throttled", func() bool {
		_, err := pgx.Connect(t.Context(), p.url("ann", "wrong"))
		return strings.Contains(err.Error(), "too many logins have failed")
	})
	p.Call(http.StatusTooManyRequests, "POST", "/auth/token", `{"username": "ann", "password": "`+password+`"}`)
	expect(t, open, "SELECT count(*) FROM orders", "2")
}

func expectCancel(t *testing.T, conn *pgx.Conn) {
	answer := make(chan string, 1)
	go func() { answer <- ask(conn, "SELECT max(range) FROM range(1000000000000)") }()
	harness.Eventually(t, "the query to be cancelled", func() bool { return conn.PgConn().CancelRequest(t.Context()) == nil && len(answer) > 0 })
	harness.ExpectAll(t, <-answer, "57014")
	expect(t, conn, "SELECT 1", "1")
}

func TestAServerAnswersForAWorkersFile(t *testing.T) {
	t.Parallel()
	c := harness.NewCluster(t, "dags/d.yaml", "tasks: {a: {transform: FROM range(300000), output_table: t}}")
	p := portOf(c.Serve("--sql", "127.0.0.1:0"))
	c.Worker()
	p.AwaitRun("d", p.Trigger("d"), "success")
	conn := p.connect()
	if rows := ask(conn, "FROM t"); strings.Count(rows, "|") != 299999 {
		t.Errorf("got %.200s", rows)
	}
	var n int
	if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM t WHERE range < $1", 7).Scan(&n); err != nil || n != 7 {
		t.Errorf("got %d, %v", n, err)
	}
	harness.ExpectAll(t, ask(conn, "FROM 'dags/d.yaml'"), "42P01")
	expectCancel(t, conn)
}
