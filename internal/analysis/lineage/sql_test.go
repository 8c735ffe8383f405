package lineage

import (
	"fmt"
	"testing"
)

func TestOnlyTablesAreTakenFromSQL(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT a, b FROM Orders o, s."Big" JOIN c USING (id), d ORDER BY a, b`:            "{[orders s.big c d] [] []}",
		"SELECT 'FROM a', x.from, extract(year FROM day), trim(FROM b) FROM t -- JOIN c":   "{[t] [] []}",
		"SELECT substring((a) FROM b), x IS NOT DISTINCT FROM y FROM range(3), (FROM t) u": "{[t] [] []}",
		"WITH a AS (FROM a), b(n) AS MATERIALIZED (FROM a) SELECT * FROM b, c":             "{[a c] [] []}",
		"WITH RECURSIVE r AS (SELECT 1 UNION SELECT n FROM r) FROM r SELECT n, m":          "{[] [] []}",
		"CREATE TEMP TABLE x AS FROM a; INSERT INTO b (n) FROM x; DELETE FROM c USING d":   "{[a d] [b c] []}",
		"CREATE OR REPLACE VIEW v AS (FROM a); CREATE TABLE IF NOT EXISTS t (n INT)":       "{[a] [v t] []}",
		"MERGE INTO t USING s ON t.a = s.a WHEN MATCHED THEN UPDATE SET a = 1, b = 2":      "{[s] [t] []}",
		"FROM 'a.csv' JOIN read_parquet('b/*.parquet') ON [x, y] = z, read_csv('c' || d)":  "{[] [] [a.csv b/*.parquet]}",
		"USE other; FROM a JOIN s.b; FROM information_schema.tables; COPY t FROM STDIN":    "{[s.b] [] []}",
		"FROM events_\x00 JOIN \x00 ON true":                                               "{[] [] []}",
		"sales.orders\n":                                                                   "{[sales.orders] [] []}",
		"CHECKPOINT":                                                                       "{[] [] []}",
		")) FROM (":                                                                        "{[] [] []}",
	} {
		if got := fmt.Sprint(scanSQL(sql)); got != want {
			t.Errorf("%q names %s, want %s", sql, got, want)
		}
	}
}
