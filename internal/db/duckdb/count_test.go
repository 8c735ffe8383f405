package duckdb

import (
	"sync/atomic"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

func TestRowsAreCountedAsTheyCome(t *testing.T) {
	connections := connection.NewResolver(&secret.Masker{})
	driver := NewDriver(Options{Home: t.TempDir(), Connections: connections, Files: storage.NewClient(connections)})
	session, err := db.NewManager(connections, map[string]database.Driver{"duckdb": driver}).
		Open(t.Context(), db.Request{Connection: &connection.Connection{Type: "duckdb", Host: database.InMemory}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	var counted atomic.Int64
	query, stop := session.Counted(sqlbuild.Text("FROM range(5000) t(i)"), func(rows int) { counted.Add(int64(rows)) })
	defer stop()
	rows, err := session.Query(t.Context(), sqlbuild.Format("SELECT count(i) FROM ({})", query))
	if err != nil || rows.Values[0][0] != int64(5000) || counted.Load() != 5000 {
		t.Errorf("got %v and %v, and counted %d", rows, err, counted.Load())
	}
}
