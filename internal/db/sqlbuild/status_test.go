package sqlbuild

import "testing"

func TestStatusVerb(t *testing.T) {
	for sql, want := range map[string]string{
		"create table t as from range(5)":                         "CREATE",
		"SELECT 1; INSERT INTO t SELECT 1; -- done":               "INSERT",
		"WITH a AS (SELECT 1), b(n) AS (SELECT 2) DELETE FROM t":  "DELETE",
		"BEGIN; SELECT 1; COMMIT":                                 "COMMIT",
		"COPY t TO 'a.csv'":                                       "COPY",
		"COPY t TO 'a.csv' (RETURN_FILES)":                        "",
		"CREATE TABLE t (a INT); FROM t":                          "",
		"UPDATE t SET a = 'x' RETURNING a":                        "",
		"WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a":   "",
		"WITH a AS (SELECT 1) SELECT * FROM f(1) FOR UPDATE OF a": "",
		"(SELECT 1) UNION (SELECT 2)":                             "",
		"SUMMARIZE t":                                             "",
		"":                                                        "",
	} {
		if got := StatusVerb(Text(sql)); got != want {
			t.Errorf("%s gave %q, want %q", sql, got, want)
		}
	}
}
