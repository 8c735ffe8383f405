package duckdb

import (
	"errors"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

func TestMotherDuckNeedsATokenAndNeverShowsIt(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("motherduck_token", "")
	t.Setenv("MOTHERDUCK_TOKEN", "")
	keys := repository(t, nil)
	s := newSite(t, `BARE={"conn_type": "duckdb", "extra": {`+keys+`}}`,
		`HYBRID={"conn_type": "duckdb", "password": "t0k/en", "extra": {"database": ":memory:", `+keys+`}}`,
		`CLOUD={"conn_type": "duckdb", "password": "t0k/en", "extra": {`+keys+`}}`)
	for _, attach := range []string{"ATTACH 'md:'", "attach /* 'x' */ if not exists 'MotherDuck:shop' AS s", "ATTACH 'shop' (TYPE motherduck)"} {
		s.expect("bare", attach, "MotherDuck needs a token")
		for _, connID := range []string{"hybrid", "cloud"} {
			if got := s.expect(connID, attach, "motherduck.duckdb_extension.gz"); strings.Contains(got, "t0k") {
				t.Errorf("the token is in %s", got)
			}
		}
	}
	s.expect("hybrid", "SELECT error('t0k/en t0k%2Fen')", "*** ***")
}

// joinLocalTable joins a table in a local file with one on another connection.
func joinLocalTable(t *testing.T, cloud string) {
	s := newSite(t, "LOCAL=duckdb:///"+t.TempDir()+"/local.duckdb", "CLOUD="+cloud)
	session, err := s.manager.Open(t.Context(), db.Request{ConnID: "local", Scratch: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	local, err := tablewrite.Run(t.Context(), session, tablewrite.Write{Query: sqlbuild.Text("SELECT 2 AS id, 'teal' AS name"), Table: "ducks"})
	if err = errors.Join(err, session.Close()); err != nil {
		t.Fatal(err)
	}
	s.expect("cloud", "CREATE OR REPLACE TABLE pintail_test AS SELECT range AS id, range * 10 AS seen FROM range(5); SELECT count(*) AS n FROM pintail_test", `"n":5`)
	defer s.expect("cloud", "DROP TABLE pintail_test")
	if got := s.outcome("cloud", sqlbuild.Format("SELECT name, seen FROM {} JOIN pintail_test USING (id)", local)); got != `[{"name":"teal","seen":20}]` {
		t.Errorf("the join gives %s", got)
	}
}

func TestHybridQuery(t *testing.T) { joinLocalTable(t, "duckdb:///"+t.TempDir()+"/cloud.duckdb") }
