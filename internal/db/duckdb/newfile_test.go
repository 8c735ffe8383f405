package duckdb_test

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/db"
)

// The test plays a process that has made the file, and not yet written its header.
func TestAFileThatAnotherProcessIsMakingIsWaitedFor(t *testing.T) {
	f := setUp(t)
	dir, err := os.Open(".")
	if err != nil {
		t.Fatal(err)
	}
	f.ok(errors.Join(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX), os.WriteFile("b.duckdb", nil, 0o644)))
	opened := make(chan error, 1)
	go func() { opened <- f.try("b", "CREATE TABLE t (n INT)") }()
	select {
	case err := <-opened:
		t.Fatalf("the file was opened while it was empty: %v", err)
	case <-time.After(200 * time.Millisecond):
	}
	f.ok(errors.Join(os.Remove("b.duckdb"), dir.Close()))
	f.ok(<-opened)
}

// leave writes a file as a process did some time ago.
func (f fixture) leave(name string, content []byte) {
	f.ok(errors.Join(os.WriteFile(name, content, 0o644), os.Chtimes(name, time.Time{}, time.Now().Add(-time.Hour))))
}

// newHeader gives the bytes of a database that has nothing in it.
func (f fixture) newHeader() []byte {
	f.ok(f.try("memory", "ATTACH 'new.duckdb'"))
	header, err := os.ReadFile("new.duckdb")
	f.ok(err)
	return header
}

func TestAFileThatACrashLeftUnfinishedIsMadeAgain(t *testing.T) {
	for _, size := range []int{0, 4096, 8192} {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			f := setUp(t)
			start := f.newHeader()[:size]
			for _, name := range []string{"b.duckdb", "attached.db", "lent.duckdb"} {
				f.leave(name, start)
			}
			f.gives(`[{"n":1}]`, "b", "CREATE TABLE t AS SELECT 1 AS n; FROM t")
			f.gives(`[{"n":2}]`, "memory", "ATTACH 'attached.db' AS other; CREATE TABLE other.t AS SELECT 2 AS n; FROM other.t")

			lent, err := db.RealPath("lent.duckdb")
			f.ok(err)
			end, err := f.manager.TakeTurn(t.Context(), db.Turn{Path: lent, Borrower: "a task"})
			if err != nil {
				t.Fatal(err)
			}
			defer end()
			if _, err := os.Stat(lent); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the borrower would find the unfinished file: %v", err)
			}
		})
	}
}

func TestASmallFileThatMayHaveHeldDataIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		content, beside string
		connID, sql     string
	}{
		"text":              {content: "my notes about DUCKs", connID: "b", sql: "SELECT 1"},
		"with a log":        {beside: "b.duckdb.wal", connID: "b", sql: "SELECT 1"},
		"only to be read":   {connID: "memory", sql: "ATTACH 'b.duckdb' (READ_ONLY)"},
		"of another system": {connID: "memory", sql: "SELECT error('stop'); ATTACH 'b.duckdb' (TYPE sqlite)"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.leave("b.duckdb", []byte(test.content))
			f.leave(cmp.Or(test.beside, "other"), []byte("rows"))
			if err := f.try(test.connID, test.sql); err == nil {
				t.Error("the file was taken for a database")
			}
			if kept, err := os.ReadFile("b.duckdb"); err != nil || string(kept) != test.content {
				t.Errorf("the file now has %d bytes: %v", len(kept), err)
			}
		})
	}
}

// The test plays a program other than Pintail, which has made the file and not yet locked it.
func TestANewFileIsLeftToItsMaker(t *testing.T) {
	f := setUp(t)
	header := f.newHeader()
	file, err := os.Create("b.duckdb")
	if err != nil {
		t.Fatal(err)
	}
	opened := make(chan error, 1)
	go func() { opened <- f.try("b", "CREATE TABLE t (n INT)") }()
	for range 20 { // Truncating keeps it new.
		time.Sleep(5 * time.Millisecond)
		f.ok(file.Truncate(0))
	}
	_, err = file.Write(header)
	f.ok(errors.Join(err, <-opened))
	made, _ := file.Stat()
	if used, err := os.Stat("b.duckdb"); err != nil || !os.SameFile(made, used) {
		t.Errorf("the maker's file was replaced: %v", err)
	}
	f.ok(file.Close())
}
