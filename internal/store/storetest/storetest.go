// Package storetest runs tests a second time, with the store on PostgreSQL.
// A test asks URL where its store is, and Run decides the answer.
package storetest

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/internal/store"
)

var (
	// secondPass is set while Run repeats the tests.
	secondPass bool
	// stores has the name of each test that asked for a store, and whether it is
	// to be repeated. onPostgreSQL has those that called OnlyOnPostgreSQL.
	stores, onPostgreSQL sync.Map
	databases            atomic.Int64

	// One server has the databases of all tests. It starts when the first needs it.
	server *postgrestest.Server
	launch = sync.OnceValue(func() (err error) {
		server, err = postgrestest.Launch("", "fsync=off", "full_page_writes=off", "max_connections=400")
		return err
	})
)

// Main is Run as a TestMain.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run runs a package's tests on SQLite and then, where it is installed, on
// PostgreSQL. With -short, or PINTAIL_TEST_ONE_PASS set, there is no second pass.
// It returns the exit status.
func Run(m *testing.M) (status int) {
	defer func() {
		if server != nil {
			server.Stop()
		}
	}()
	status = m.Run()
	if testing.Short() || os.Getenv("PINTAIL_TEST_ONE_PASS") != "" || !planSecondPass() {
		return status
	}
	if err := launch(); errors.Is(err, postgrestest.ErrNotInstalled) {
		return status
	} else if err != nil {
		fmt.Println(err)
		return 1
	}
	fmt.Println("Again, with the store on PostgreSQL:")
	secondPass = true
	return max(status, m.Run())
}

// planSecondPass adds the tests that called Once to -skip, which leaves them out
// without reporting a skip. It returns false if no test is left to repeat.
func planSecondPass() (needed bool) {
	skip := flag.Lookup("test.skip").Value
	for name, repeat := range stores.Range {
		if repeat.(bool) {
			needed = needed || !runsOnce(name.(string))
			continue
		}
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(name.(string)), "/", "$/^") + "$"
		_ = skip.Set(strings.TrimPrefix(skip.String()+"|"+pattern, "|")) // Any text is a valid value.
	}
	return needed
}

// lookUp reports whether a test, or one above it, has an entry with this value.
func lookUp(entries *sync.Map, name string, want bool) bool {
	for ; name != "."; name = path.Dir(name) {
		if value, _ := entries.Load(name); value == want {
			return true
		}
	}
	return false
}

func runsOnce(name string) bool { return lookUp(&stores, name, false) }

// Once keeps a test and its subtests from being repeated on PostgreSQL, for the given reason.
func Once(t testing.TB, why string) {
	t.Helper()
	t.Log("not repeated with the store on PostgreSQL:", why)
	stores.Store(t.Name(), false)
}

// OnlyOnPostgreSQL runs a test and its subtests once, with the store on PostgreSQL.
func OnlyOnPostgreSQL(t testing.TB) {
	stores.Store(t.Name(), false)
	onPostgreSQL.Store(t.Name(), true)
}

// URL makes an empty database that lasts as long as the test, or gives "" if
// the test is to use SQLite.
func URL(t testing.TB) string {
	t.Helper()
	stores.LoadOrStore(t.Name(), true)
	if !secondPass && !lookUp(&onPostgreSQL, t.Name(), true) {
		return ""
	}
	if err := launch(); errors.Is(err, postgrestest.ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	site := fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/", postgrestest.Login, postgrestest.Password, server.Port)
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
