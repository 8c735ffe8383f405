package duckdb_test

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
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
