// Package storetest runs tests a second time, with the store on PostgreSQL.
// A test asks URL where its store is, and Main or Rerun decides the answer.
package storetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/internal/store"
)

const everyTest = ""

var (
	// servers has the server for the subtests of a test, or for everyTest.
	servers   sync.Map
	databases atomic.Int64
)

// Main is a TestMain that runs all of a package's tests on SQLite and then,
// where it is installed, on PostgreSQL.
func Main(m *testing.M) {
	status := m.Run()
	server, err := launch()
	if err == nil {
		fmt.Println("Again, with the store on PostgreSQL:")
		servers.Store(everyTest, server)
		status = max(status, m.Run())
		server.Stop()
	} else if !errors.Is(err, postgrestest.ErrNotInstalled) {
		fmt.Println(err)
		status = 1
	}
	os.Exit(status)
}

// Rerun runs some of a package's tests as subtests of t, on PostgreSQL.
func Rerun(t *testing.T, tests ...func(*testing.T)) {
	server, err := launch()
	if errors.Is(err, postgrestest.ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	servers.Store(t.Name(), server)
	for _, test := range tests {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(strings.TrimPrefix(path.Ext(name)[1:], "Test"), test)
	}
}

func launch() (*postgrestest.Server, error) {
	return postgrestest.Launch("", "fsync=off", "full_page_writes=off", "max_connections=400")
}

// URL makes an empty database that lasts as long as the test, or gives "" if
// the test is to use SQLite.
func URL(t testing.TB) string {
	t.Helper()
	outermost, _, _ := strings.Cut(t.Name(), "/")
	found, ok := servers.Load(outermost)
	if !ok {
		if found, ok = servers.Load(everyTest); !ok {
			return ""
		}
	}
	site := fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/", postgrestest.Login, postgrestest.Password, found.(*postgrestest.Server).Port)
	administer := func(statement string) {
		ctx := context.Background() // The test's own ends before its cleanups.
		conn, err := pgx.Connect(ctx, site+postgrestest.Database)
		if err == nil {
			_, err = conn.Exec(ctx, statement)
			err = errors.Join(err, conn.Close(ctx))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	name := fmt.Sprint("store_", databases.Add(1))
	administer("CREATE DATABASE " + name)
	t.Cleanup(func() { administer("DROP DATABASE " + name + " WITH (FORCE)") })
	return site + name
}

// Setenv has the workspaces that the test opens keep their state where URL says.
func Setenv(t testing.TB) {
	t.Helper()
	t.Setenv("PINTAIL_HOME", "")
	t.Setenv(store.URLVariable, URL(t))
}

// Connect opens a store's database, for a test that must see behind the store. The caller closes it.
func Connect(t testing.TB, at store.Address) *sql.DB {
	t.Helper()
	driver, source := "pgx", at.URL
	if source == "" {
		file := url.URL{Scheme: "file", Path: filepath.Join(at.Home, "pintail.db"), RawQuery: "_busy_timeout=60000"}
		driver, source = "sqlite3", file.String()
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	return db
}
