package gateway

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
)

func TestCursors(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	conn := p.connect()
	expect(t, conn,
		"DECLARE c CURSOR FOR FROM t", state(noTransaction),
		`BEGIN; DECLARE C NO SCROLL CURSOR WITHOUT HOLD FOR FROM t; DECLARE "C" CURSOR FOR SELECT -n FROM t`, "DECLARE CURSOR")
	p.task("DELETE FROM t WHERE n > 2")
	expect(t, conn,
		"FETCH c", "0|FETCH 1", `FETCH FORWARD 2 FROM "C"`, "0|-1|FETCH 2", "MOVE 9997 IN c", "MOVE 9997",
		"FETCH ALL FROM c", "9998|9999|FETCH 2", "FETCH NEXT FROM c", "FETCH 0", "CLOSE c", "CLOSE CURSOR",
		"COMMIT; FETCH \"C\"", state(noPortal))
	for sql, code := range map[string]string{
		"DECLARE c CURSOR FOR FROM t": duplicateCursor, "DECLARE d CURSOR FOR FROM 'a.csv'": noTable, "DECLARE d CURSOR FOR DELETE FROM t": readOnly,
		"DECLARE d SCROLL CURSOR FOR FROM t": unsupported, "DECLARE d CURSOR WITH HOLD FOR FROM t": unsupported, "DECLARE d": syntaxError,
		"FETCH -1 c": unsupported, "FETCH BACKWARD 1 c": unsupported, "FETCH": syntaxError, "CLOSE ALL; FETCH c": noPortal, "CLOSE d": noPortal,
		"DECLARE d CURSOR FOR SELECT error('no') FROM t; FETCH d": badData,
	} {
		expect(t, conn, "ROLLBACK; BEGIN; DECLARE c CURSOR FOR FROM t; "+sql, state(code))
	}
	expect(t, conn, "ROLLBACK; BEGIN", "BEGIN")
	if _, err := conn.Exec(t.Context(), "DECLARE c CURSOR FOR FROM t WHERE n > $1", 0); err != nil {
		t.Fatal(err)
	}
	for _, want := range []int{1, 2} {
		var got int
		if err := conn.QueryRow(t.Context(), "FETCH c").Scan(&got); got != want {
			t.Errorf("got %d, %v, want %d", got, err, want)
		}
	}
}

func TestOnlyLiteralsAreRemembered(t *testing.T) {
	t.Parallel()
	conn := newPort(t).connect()
	for range 3 {
		expect(t, conn, "VALUES (1, 'a'), (2, NULL)", "1|a|2||SELECT 2", "SELECT 7", "7|SELECT 1", "SELECT 7", "7|SELECT 1")
		var got int
		if err := conn.QueryRow(t.Context(), "SELECT 7").Scan(&got); got != 7 {
			t.Errorf("in binary got %d, %v", got, err)
		}
	}
	if first := ask(conn, "SELECT uuid()"); first == ask(conn, "SELECT uuid()") {
		t.Errorf("got %s twice", first)
	}
	expect(t, conn, "BEGIN; SELECT 7; SELECT nothing", state("42703"), "SELECT 7", state(failedTransaction), "ROLLBACK; SELECT 7", "7|SELECT 1")
}

func TestEveryTypeCanBeSent(t *testing.T) {
	t.Parallel()
	p := newPort(t)
	p.task(`CREATE VIEW every AS FROM test_all_types();
		CREATE VIEW odd AS SELECT {a: 1}::VARIANT, {"VARIANT": 2::VARIANT}, [3::VARIANT], 'POINT(1 2)'::GEOMETRY, ['POINT(1 2)'::GEOMETRY], union_value(k := 4)`)
	conn := p.connect()
	expect(t, conn, "FROM odd", `{"a":1}|{"VARIANT":2}|{3}|POINT (1 2)|{"POINT (1 2)"}|{"k":4}|SELECT 1`, "FROM every", "SELECT 3")
	// The furthest dates, and nanoseconds, are beyond PostgreSQL.
	rows, _ := conn.Query(t.Context(), "SELECT COLUMNS(lambda c: NOT regexp_matches(c, 'date|timestamp|_ns')) FROM every", pgx.QueryResultFormats{pgx.BinaryFormatCode})
	count := 0
	for ; rows.Next(); count++ {
		if _, err := rows.Values(); err != nil {
			t.Error(err)
		}
	}
	if count != 3 {
		t.Errorf("got %d rows, %v", count, rows.Err())
	}
	described, err := conn.Prepare(t.Context(), "", "FROM every")
	if err != nil {
		t.Fatal(err)
	}
	listed := ask(conn, "SELECT '', attname, atttypid FROM pg_attribute WHERE attrelid = 'every'::regclass")
	for _, field := range described.Fields {
		if !strings.Contains(listed, fmt.Sprintf("|%s|%d|", field.Name, field.DataTypeOID)) {
			t.Errorf("%s is sent as %d, but the catalog has %s", field.Name, field.DataTypeOID, listed)
		}
	}
}

func TestAPortalThatFailedStaysFailed(t *testing.T) {
	t.Parallel()
	var answers bytes.Buffer
	s, err := newSession(t.Context(), func(error) {}, newDatabases(t), Start{Database: "shop"}, &answers)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	describe := &pgproto3.Describe{ObjectType: 'P', Name: "p"}
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.Query{String: "BEGIN; SAVEPOINT s"}, &pgproto3.Parse{Query: "FROM t"},
		&pgproto3.Bind{DestinationPortal: "p", ResultFormatCodes: []int16{0, 0}}, describe, &pgproto3.Sync{},
		&pgproto3.Query{String: "ROLLBACK TO s"}, describe, &pgproto3.Execute{Portal: "p"}, &pgproto3.Sync{},
	} {
		if err := s.handle(message); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(answers.String(), "2 formats for 1 values") != 2 {
		t.Errorf("got %q", answers.String())
	}
}

func BenchmarkPing(b *testing.B) {
	conn := newPort(b).connect()
	for _, sql := range []string{"SELECT 1", "SELECT 1 + 1"} {
		b.Run(sql, func(b *testing.B) {
			for b.Loop() {
				expect(b, conn, sql, "SELECT 1")
			}
		})
	}
}
