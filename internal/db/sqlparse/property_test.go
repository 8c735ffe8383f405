package sqlparse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/database/sqltext"
)

func TestSpellingChangesNothing(t *testing.T) {
	gaps := rapid.SampledFrom([]string{" ", "\n\t", " /* FROM x; */ ", " -- INSERT INTO y;\n"})
	names := rapid.StringMatching(`t_[a-z ;'é]{0,6}`)
	forms := rapid.SampledFrom([]string{
		"INSERT INTO {w} SELECT 'FROM z' FROM {r}", "CREATE OR REPLACE TABLE {w} AS WITH c AS ( FROM {r} ) FROM c",
		"DELETE FROM {w} WHERE 1 IN ( SELECT 1 FROM {r} )", "UPDATE {w} SET n = 1 FROM {r}",
	})
	rapid.Check(t, func(t *rapid.T) {
		written, read := names.Draw(t, "written")+"w", names.Draw(t, "read")+"r"
		var text strings.Builder
		for word := range strings.FieldsSeq(forms.Draw(t, "form")) {
			if rapid.Bool().Draw(t, "lower") {
				word = strings.ToLower(word)
			}
			text.WriteString(word + gaps.Draw(t, "gap"))
		}
		script := Parse(sqltext.DuckDB, strings.NewReplacer("{w}", `"`+written+`"`, "{r}", `"`+read+`"`).Replace(text.String()))
		others := slices.DeleteFunc(script.Reads(), func(ref Ref) bool { return ref.Name == written })
		if len(script) != 1 || script.StoresNothing() || !slices.Equal(script.ChangedTables(), []string{written}) || show(others...) != read {
			t.Fatalf("%s writes %q and reads %s", &text, script.ChangedTables(), show(others...))
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"WITH a AS (FROM 'x.csv') INSERT INTO s.t FROM a; DROP TABLE t", "ATTACH IF NOT EXISTS 'a.db' AS a (READ_ONLY, TYPE", "COPY (FROM t) TO",
		"CREATE TEMP TABLE t AS FROM read_duckdb(", "MERGE INTO", ")) WITH (", "SET x TO", "UPDATE " + sqltext.Hole + " SET", "$a$;", "ALTER TABLE t RENAME TO",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, syntax := range []sqltext.Syntax{sqltext.DuckDB, sqltext.SQLite, sqltext.PostgreSQL} {
			for _, statement := range Parse(syntax, text) {
				_ = fmt.Sprint(statement.Reads(), statement.GivesOnlyStatus(), statement.NeedsNoTransaction())
				if !strings.HasPrefix(text[statement.Offset:], statement.Text) || statement.IsQuery() && !statement.StoresNothing() {
					t.Errorf("%q has the statement %+v", text, statement)
				}
			}
		}
	})
}

func TestForSession(t *testing.T) {
	for statement, want := range map[string]string{
		"SET default_order = 'desc'": "SET SESSION default_order = 'desc'", "reset /**/ TimeZone": "reset /**/ SESSION TimeZone",
		"SET threads = 1": "", "SET GLOBAL default_order = 'desc'": "", "SET VARIABLE x = 1": "", "SET no_such TO 1": "", "SELECT x = 1": "",
	} {
		if got := ForSession(statement); got != cmp.Or(want, statement) {
			t.Errorf("%s becomes %s", statement, got)
		}
	}
}
