package lineage

import (
	"slices"
	"testing"
)

func TestEffectsOfScripts(t *testing.T) {
	for sql, want := range map[string][]Effect{
		"INSERT INTO a VALUES (1); COPY b (n) FROM 'x.csv'":                           {{Kind: Append, Target: "a"}, {Kind: Append, Target: "b"}},
		"INSERT OR IGNORE INTO a FROM s; INSERT INTO b FROM s ON CONFLICT DO NOTHING": {{Kind: Update, Target: "a"}, {Kind: Update, Target: "b"}},
		"WITH s AS (FROM x) UPDATE a SET n = 1; CREATE TABLE IF NOT EXISTS b (n INT)": {{Kind: Update, Target: "a"}, {Kind: Update, Target: "b"}},
		"WITH gone AS (DELETE FROM a WHERE n > 1 RETURNING n) SELECT 1":               {{Kind: Delete, Target: "a"}},
		"DELETE FROM a; TRUNCATE TABLE ONLY s.b, c":                                   {{Kind: Empty, Target: "a"}, {Kind: Empty, Target: "s.b"}, {Kind: Empty, Target: "c"}},
		"DROP TABLE IF EXISTS a, b; ALTER TABLE c RENAME TO a":                        {{Kind: Drop, Target: "a"}, {Kind: Drop, Target: "b"}, {Kind: Create, Target: "a"}},
		"COPY (FROM a) TO 'out.csv'; COPY a TO 'b.csv'":                               {{Kind: Export, Target: "out.csv"}, {Kind: Export, Target: "b.csv"}},
		"CREATE TEMP TABLE t AS FROM a; INSERT INTO t FROM a; DROP TABLE t":           nil,
		"SELECT 'DROP TABLE a' FROM b FOR UPDATE; ALTER TABLE b RENAME n TO m":        nil,
		"TRUNCATE; DROP TABLE ,; COPY":                                                nil,
	} {
		got := Effects(sql)
		if !slices.EqualFunc(got, want, func(a, b Effect) bool { return a.Kind == b.Kind && a.Target == b.Target }) {
			t.Errorf("%q has the effects %v, want %v", sql, got, want)
		}
	}
}

func TestAScriptReadsBackOnlyWhatItHasWritten(t *testing.T) {
	const script = `CREATE OR REPLACE TABLE a AS FROM a; CREATE TABLE b AS FROM d; COPY a2 TO 'c.csv';
		CREATE TABLE d AS FROM b, 'c.csv'`
	var got []string
	for _, effect := range Effects(script) {
		if effect.ReadBack {
			got = append(got, effect.Target)
		}
	}
	if !slices.Equal(got, []string{"b", "c.csv"}) {
		t.Errorf("it reads back %v", got)
	}
}
